"""Goes through the parts of an utterance, and works out what the speaker is doing."""

from dataclasses import dataclass, field

from parsimonious.nodes import Node

from deixis.predictions import Intent
from deixis_heads.expressions import speech
from deixis_heads.expressions import vocabulary as known
from deixis_heads.expressions.grammar import find, first, text_of, words_in
from deixis_heads.expressions.names import base_form
from deixis_heads.expressions.things import Thing, with_destination
from deixis_heads.expressions.words import Word, is_mostly_verb

VERBS = ("VERB", "PLAIN_VERB", "ING_VERB", "PAST_VERB")
RETRACTING = {"no", "nope", "wait", "hold on", "hang on", "scratch that"}
"""A correction with one of these takes the request back, unless something follows."""
WISHED = "give"
"""The verb of "I'd like the cup"."""


@dataclass
class Refusal:
    node: Node
    things: list[Thing] = field(default_factory=list)
    has_clear_end: bool = True
    """False for "don't take the cup and pour the tea"."""


@dataclass
class Clauses:
    wanted: list[Thing] = field(default_factory=list)
    """What is requested, or described with no verb."""
    mentioned: list[Thing] = field(default_factory=list)
    """What is only talked about."""
    refusals: list[Refusal] = field(default_factory=list)
    ruled_out: list[Thing] = field(default_factory=list)
    unread: list[Word] = field(default_factory=list)
    other_talk: set[Intent] = field(default_factory=set)
    """Talk that may change what a request means, as "he said" does."""
    harmless_talk: set[Intent] = field(default_factory=set)
    has_verb: bool = False
    is_withdrawn: bool = False
    correction: str = ""
    """The words of a correction that nothing has followed yet."""
    previous: str = ""
    """The kind of the last part that was no filler."""
    after_filler: bool = False

    @classmethod
    def of(cls, utterance: Node) -> "Clauses":
        clauses = cls()
        for part in find(utterance, "part"):
            [node] = part.children
            getattr(clauses, f"_{node.expr_name.lower()}")(node)
            clauses.after_filler = node.expr_name in ("filler", "correction", "false_start")
            if not clauses.after_filler:
                clauses.previous, clauses.correction = node.expr_name, ""
        clauses.is_withdrawn |= clauses.correction in RETRACTING
        return clauses

    def _request(self, node: Node) -> None:
        if self.previous == "refusal":  # "don't try to take it"
            self.refusals[-1].things += _requested(node)
            return
        if self.is_withdrawn or self.correction:
            earlier, self.wanted = self.wanted, []
            self.mentioned += earlier
        is_set_off = words_in(node)[0].follows_a_pause or first(node, "lead") or self.after_filler
        if self.previous == "things" and not is_set_off and not self.has_verb:
            self.other_talk.add("remark")  # "Dad put it there"
        self.has_verb, self.is_withdrawn = True, False
        is_corrected = bool(self.correction and self.mentioned)
        for thing in _requested(node):
            thing.instead_of = self.mentioned[-1] if is_corrected else None
            self._want(thing)
        for each in self.wanted:  # "Anna, get the bowl" may be said to Anna
            if each.verb is None and each.head:
                self.unread += words_in(each.head)

    def _want(self, thing: Thing) -> None:
        places = [each for each in self.wanted if each.verb == "go"]
        self.wanted = [each for each in self.wanted if each.verb != "go"]
        self.mentioned += places  # "go to the table" only leads up to what follows
        objects = [each for each in self.wanted if each.role == "object"]
        if objects and thing.role == "object" and _stands_for(thing, objects[-1]):
            for each in objects if text_of(thing.head) == "them" else objects[-1:]:
                each.verb = thing.verb
            objects[-1].modifiers += thing.modifiers
            return
        if thing.is_pronoun and self.mentioned and not self.mentioned[-1].is_pronoun:
            thing.head = self.mentioned[-1].head
            thing.modifiers = [*self.mentioned[-1].modifiers, *thing.modifiers]
        self.wanted.append(thing)

    def _things(self, node: Node) -> None:
        things = [Thing.of(each) for each in find(node, "description", "places")]
        if self.previous == "refusal":
            self.refusals[-1].things += things
        elif self.correction and self.wanted:
            self._correct(things)
        elif self.wanted and self.previous in ("things", "request"):
            self._add(node, things)
        elif self.wanted or self.previous not in ("", "ruled_out", "aside", "idiom", "state"):
            self.other_talk |= set() if self.unread or self.is_withdrawn else {"remark"}
            self.mentioned += things
        else:
            self.wanted = things
            if _is_fragment(things[0]):
                self.unread += words_in(node)

    def _correct(self, things: list[Thing]) -> None:
        earlier = self.wanted.pop()
        if earlier.role == "destination" and things[0].head is None:  # "no, on the table"
            things = with_destination(things[0], "put")[-1:]
        for each in things:
            each.instead_of, each.verb, each.role = earlier, earlier.verb, earlier.role
            each.relation = each.relation or earlier.relation
        self.wanted += things

    def _add(self, node: Node, things: list[Thing]) -> None:
        """A second description is of the same object if one of them names no kind."""
        earlier, later = self.wanted[-1], things[0]
        kinds = {earlier.expression().kind, later.expression().kind} - {""}
        if words_in(node)[0].follows_a_pause and len(kinds) < 2 and not things[1:]:
            named = later if later.expression().kind else earlier
            earlier.head, earlier.modifiers = named.head, earlier.modifiers + later.modifiers
        elif earlier.head and _may_be_a_verb(earlier) and first(node, "determiner"):
            self.unread += words_in(earlier.head)
            self.wanted = things
        else:
            self.unread += words_in(node)
            self.mentioned += things

    def _refusal(self, node: Node) -> None:
        self.refusals.append(Refusal(node))

    def _ruled_out(self, node: Node) -> None:
        self.ruled_out += map(Thing.of, find(node, "exclusion"))

    def _withdrawal(self, node: Node) -> None:
        self.is_withdrawn = True

    def _correction(self, node: Node) -> None:
        words = [text_of(each) for each in find(node, "CORRECTION", "FILLER")]
        if self.wanted and not {"also", "and"} & {*words}:
            self.correction = next((each for each in words if each in RETRACTING), words[0])

    def _filler(self, node: Node) -> None:
        if text_of(node) in ("and", "then") and self.refusals and not self.wanted:
            is_negation = {"not", "never"} & {*text_of(self.refusals[-1].node).split()}
            self.refusals[-1].has_clear_end = not is_negation

    def _false_start(self, node: Node) -> None:
        pass

    def _aside(self, node: Node) -> None:
        is_warning = {"not", "careful"} & {*text_of(node).split()} and "i" not in text_of(
            node
        ).split()
        self.harmless_talk.add("prohibition" if is_warning else "remark")

    def _idiom(self, node: Node) -> None:
        self.harmless_talk.add("remark")

    def _introduction(self, node: Node) -> None:
        is_question = text_of(node).startswith(("do ", "can "))
        self.harmless_talk.add("question" if is_question else "remark")
        self.mentioned.append(Thing.of(node))

    def _state(self, node: Node) -> None:
        """ "The cup is dirty" may lead up to a request, and "it's on the left" may follow one."""
        description = first(node, "description")
        thing = Thing.of(description) if description else None
        places = [it for it in find(node, "description", "modifier") if it is not description]
        if thing and thing.is_pronoun and self.wanted and places:
            self.wanted[0].modifiers += places
        elif thing:
            thing.modifiers += places
            self.mentioned.append(thing)
        is_verdict = self.wanted and not (thing and thing.is_pronoun)
        (self.other_talk if is_verdict else self.harmless_talk).add("remark")

    def _question(self, node: Node) -> None:
        self.other_talk.add("question")

    def _statement(self, node: Node) -> None:
        self.other_talk.add("remark")

    _comment = _statement

    def _stray(self, node: Node) -> None:
        [word] = words_in(node)
        self.unread.append(word)
        if word.type in ("not", "never"):
            self.other_talk.add("prohibition" if self.has_verb else "remark")
        elif not self.has_verb and _makes_a_remark(word.type, follows_a_thing=bool(self.wanted)):
            self.other_talk.add("remark")


def verb_of(node: Node) -> str | None:
    """In its plain form, and with its particle: "pick up"."""
    verb = first(node, *VERBS, "GOING", "wishing", "WISHED_FOR")
    if verb is None:
        return None
    if verb.expr_name not in VERBS:
        return "go" if verb.expr_name == "GOING" else WISHED
    word, *rest = text_of(verb).split()
    nodes = find(node, "particle", "modifier", "lead")
    particles = [text_of(each) for each in nodes if each.expr_name == "particle"]
    return " ".join([word if word in speech.VERBS else base_form(word), *rest, *particles[:1]])


def _requested(request: Node) -> list[Thing]:
    [clause] = find(request, "command", "going", "ing_request", "past_request", "wish", "wish_last")
    verb = verb_of(clause) or ""
    things: list[Thing] = []
    for wanted in find(clause, "wanted"):
        things += with_destination(Thing.of(wanted), verb.split()[0])
    if there := clause.expr_name == "going" and not things and first(clause, "THERE"):
        things = [Thing(None, [there], role="destination", is_spot=True)]
    for each in things:
        each.verb = verb
    return things


def _stands_for(later: Thing, earlier: Thing) -> bool:
    """As in "find the cup and bring it", or "the cup, bring me that"."""
    is_that = text_of(later.head) in known.DEMONSTRATIVES
    return later.is_pronoun or (is_that and earlier.verb is None)


def _may_be_a_verb(thing: Thing) -> bool:
    """As the first word of "juggle the balls"."""
    is_one_word = " " not in text_of(thing.head) and not thing.modifiers
    return is_one_word and thing.verb is None and bool(thing.expression().kind)


def _is_fragment(thing: Thing) -> bool:
    """ "On the left" describes something, but "away from the stove" may be a warning."""
    if text_of(thing.head) in known.PLACEHOLDERS and not thing.modifiers:  # as in counting
        return True
    return thing.head is None and any(map(_has_a_name, thing.modifiers))


def _has_a_name(modifier: Node) -> bool:
    return first(modifier, "NAME_WORD", "VIEWER", "DEMONSTRATIVE", "PRONOUN", "ING") is not None


def _makes_a_remark(word: str, follows_a_thing: bool) -> bool:
    is_listed = word in speech.AUXILIARIES or word in speech.OPINIONS or word == "'s"
    return is_listed or (is_mostly_verb(word) and (follows_a_thing or word != base_form(word)))
