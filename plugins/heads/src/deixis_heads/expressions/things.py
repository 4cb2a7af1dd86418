"""Each object or place that a sentence names, with its role."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from parsimonious.nodes import Node

from deixis.contracts.language import Anchor, Mention
from deixis.predictions import Role
from deixis.samples import Perspective
from deixis_heads.expressions import speech
from deixis_heads.expressions import vocabulary as known
from deixis_heads.expressions.grammar import find, first, text_of, words_in
from deixis_heads.expressions.phrases import Expression, name_of, read_phrase
from deixis_heads.expressions.words import is_plural, lemmas

NEGATIVE = ("exclusion", "lacking")
MODIFIERS = ("modifier", "event", "fronted", "lone_back")


@dataclass
class Thing:
    head: Node | None
    """The `phrase` that names it."""
    modifiers: list[Node] = field(default_factory=list)
    verb: str | None = None
    role: Role = "object"
    relation: str | None = None
    is_spot: bool = False
    last_word: str = ""
    instead_of: "Thing | None" = None
    """What the speaker said before they corrected themselves."""
    ruled_out: list["Thing"] = field(default_factory=list)
    unclear: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, node: Node) -> "Thing":
        """From a node that has a phrase, modifiers or both."""
        found = list(find(node, "phrase", "LAST_WORD", *MODIFIERS))
        head = next((each for each in found if each.expr_name == "phrase"), None)
        last_word = "".join(text_of(each) for each in found if each.expr_name == "LAST_WORD")
        return cls(
            head, [each for each in found if each.expr_name in MODIFIERS], last_word=last_word
        )

    @property
    def is_pronoun(self) -> bool:
        return self.head is not None and first(self.head, "PRONOUN") is not None

    def alternatives(self) -> list["Thing"]:
        """Two for "the mug or the bowl"."""
        things = [replace(self, modifiers=[])]
        for each in self.modifiers:
            if text_of(each).startswith("or "):
                things.append(replace(self, head=first(each, "phrase"), modifiers=[]))
            else:
                things[-1].modifiers.append(each)
        return things

    def expression(self) -> Expression:
        own = [each for each in self.modifiers if not _negative(each)]
        nodes = sorted(filter(None, [self.head, *own]), key=lambda each: each.start)
        texts = [f"{text_of(each)} {self.last_word * (each is self.head)}" for each in nodes]
        said = read_phrase(self.head, own, " ".join(" ".join(texts).split()))
        if self.last_word:
            said = replace(said, subject=f"{said.subject} {self.last_word}")
        if self.instead_of:  # "the red cup, no, the blue one" asks for a cup
            said = _of_kind(said, self.instead_of.expression().kind)
        negations = filter(None, map(_negative, self.modifiers))
        excluded = [*map(_excluded, negations), *(each.expression() for each in self.ruled_out)]
        for each in excluded:  # and so does "not the left cup, the right one"
            if each.colours or each.is_placed:
                said = _of_kind(said, each.kind)
        usable, unusable = _usable(excluded, said)
        return replace(
            said,
            excluded=usable,
            unclear=(*said.unclear, *self.unclear, *unusable),
            perspective=_perspective(" ".join([said.description, *map(text_of, self.modifiers)])),
        )

    def mention(self) -> Mention:
        said, count = self.expression(), self._count()
        text = said.description
        if count != 1 and not self.is_pronoun:  # each of them is looked for
            singular = lemmas(said.noun).get("NOUN", (said.noun,))[0]
            name = f"{said.subject.removesuffix(said.noun)}{singular}" if said.kind else ""
            sides = " ".join(map(text_of, find(self.head, "SIDE"))) if self.head else ""
            rest = [text_of(each) for each in self.modifiers if not _negative(each)]
            words = ["that" if said.deictic else "the", sides, name or f"{said.subject} one", *rest]
            text = " ".join(" ".join(words).split())
        if text in ("this", "that") or (self.head is None and self.role == "destination"):
            text = "that one"
        anchor = None
        if said.beside_that:
            link = next(each for each in self.modifiers if first(each, "relation"))
            anchor = Anchor(said.beside_that, is_earlier=first(link, "PRONOUN") is not None)
            text = text.replace(text_of(link), "").strip()
        ruled_out = [text_of(each) for each in self.modifiers if _negative(each)]
        ruled_out += [f"not {each.expression().description}" for each in self.ruled_out]
        return Mention(
            ", ".join([text or "that one", *ruled_out]),
            self._gesture_word(),
            verb=self.verb,
            role=self.role,
            relation=self.relation,
            count=count,
            any_will_do=self._is_indefinite(said),
            is_named=bool(said.kind),
            is_placed=said.is_placed,
            is_pointed_at=said.deictic or self.is_spot,
            is_spot=self.is_spot,
            is_earlier=self.is_pronoun,
            anchor=anchor,
        )

    def _count(self) -> int | None:
        """None for all that there are."""
        if self.head is None or text_of(self.head) == "it":
            return 1
        if self.is_pronoun:
            return None
        name, words = name_of(self.head), text_of(self.head).split()
        is_several = not name or is_plural(name.split()[-1]) or words[-1] in ("ones", "things")
        if words[0] in ("each", "every", "everything"):
            return None
        if not is_several or words[0] in ("one", "any", "either", "some"):
            return 1
        if number := first(self.head, "NUMBER"):
            return known.NUMBERS[text_of(number)]
        return 2 if "both" in words else None if "all" in words else 1

    def _is_indefinite(self, said: Expression) -> bool:
        """With no verb, "a man in a hat" describes one man."""
        opening = text_of(self.head).partition(" ")[0]
        is_indefinite = opening in known.INDEFINITES or opening in known.NUMBERS
        is_short = not self.modifiers and said.kind == said.noun
        is_wanted = self.verb is not None or is_short or opening == "any"
        return is_indefinite and is_wanted and bool(said.subject) and not said.deictic

    def _gesture_word(self) -> int:
        """The first pointing word, or else the start of the name."""
        nodes = list(filter(None, [self.head, *self.modifiers]))
        for name in ("DEMONSTRATIVE", "THERE", "items"):
            for node in nodes if name != "DEMONSTRATIVE" else nodes[:1]:
                if found := first(node, name):
                    return words_in(found)[0].position
        return words_in(nodes[0])[0].position


def with_destination(thing: Thing, verb: str) -> list[Thing]:
    """Parts "the cup on the left in that box" into the cup and the box, if the verb has one."""
    ranks = [_rank_as_destination(each, verb, thing) for each in thing.modifiers]
    if not any(ranks):
        return [thing]
    best = [index for index, rank in enumerate(ranks) if rank == max(ranks)]
    at = best[0] if thing.is_pronoun else best[-1]
    link, rest = thing.modifiers[at], thing.modifiers[at + 1 :]
    phrase = first(link, "phrase")
    relation = text_of(first(link, "side_of", "RELATION", "CONTACT", "INSIDE"))
    moved = replace(thing, modifiers=thing.modifiers[:at])
    if phrase and first(link, "between"):
        ends = [Thing(it, role="destination", relation="between") for it in find(link, "phrase")]
        ends[-1].modifiers = rest
        return [moved, *ends]
    if phrase and _names_something(phrase):
        place = Thing(phrase, rest, relation=relation)
    else:  # "in there" is in something
        is_inside = phrase is None and relation.startswith("in")
        place = Thing(None, [link, *rest], relation="in" if is_inside else None)
        place.is_spot = not is_inside
    place.role = "object" if verb == "swap" else "destination"
    if best[1:] and not thing.is_pronoun:  # "put the cup on the tray in the box"
        place.unclear.append(text_of(thing.modifiers[best[-2]]))
    return [moved, place]


def _rank_as_destination(modifier: Node, verb: str, thing: Thing) -> int:
    """Zero if it can't be one. "Into the box" is surer than "in the box", and that than "by it"."""
    is_placing = verb in speech.PLACING
    if first(modifier, "relative", "participle", "VIEWER", *NEGATIVE):
        return 0
    if first(modifier, "right_there"):
        is_taken = verb in speech.CARRYING and thing.is_pronoun and "there" in text_of(modifier)
        return 2 * (is_placing or is_taken)
    if first(modifier, "relation", "between"):
        return 3 * is_placing
    phrase = first(modifier, "phrase")
    preposition = text_of(first(modifier, "CONTACT", "HAVING"))
    if phrase is None or not _names_something(phrase):  # "to the left"
        return is_placing and preposition in known.TOWARDS | known.INSIDE
    if verb == "swap":
        return preposition in ("with", "for")
    if preposition in known.TOWARDS:
        return 5 * (is_placing or verb in speech.CARRYING)
    return 4 * (is_placing and preposition in known.INSIDE)


def _names_something(phrase: Node) -> bool:
    return bool(name_of(phrase) or first(phrase, "DEMONSTRATIVE", "PLACEHOLDER", "PRONOUN"))


def _negative(modifier: Node) -> Node | None:
    return first(modifier, *NEGATIVE)


def _excluded(negation: Node) -> Expression:
    said = Thing.of(negation).expression()
    if negation.expr_name == "lacking":
        description = f"the one with {said.description}"
        return Expression(description, relation="with", landmark=said.subject)
    return said


def _of_kind(said: Expression, kind: str) -> Expression:
    if said.kind or not kind:
        return said
    words = said.description.split()
    if "one" in words:
        words[words.index("one")] = kind
    elif words and words[0] in known.CONTACT:
        words.insert(0, f"the {kind}")
    else:
        words.append(kind)
    return replace(said, subject=f"{said.subject} {kind}".strip(), description=" ".join(words))


def _usable(
    excluded: Sequence[Expression], said: Expression
) -> tuple[tuple[Expression, ...], list[str]]:
    """The exclusions that can be checked, and the others. A detector is asked about one name."""
    usable, unusable, names_so_far = [], [], 0
    for each in excluded:
        # "Not the striped one" and "isn't broken" have an adjective where the noun would be.
        opening, *rest = each.description.split()
        is_determined = opening in known.ARTICLES or opening in known.DEMONSTRATIVES
        has_noun = is_determined and known.PLACEHOLDERS.isdisjoint(rest)
        is_same_kind = each.kind in ("", said.kind, said.noun)
        kept = replace(each, subject="" if is_same_kind else each.kind)
        names = sum(map(bool, (kept.subject, kept.landmark, kept.second_landmark)))
        says_something = names or kept.colours or kept.sides
        if says_something and (is_same_kind or has_noun) and names_so_far + names <= 1:
            usable.append(kept)
            names_so_far += names
        else:
            unusable.append(f"not {each.description}")
    return tuple(usable), unusable


def _perspective(text: str) -> Perspective | None:
    plain = " ".join(each for each in text.split() if each not in ("far", "very", "hand", "side"))
    whose: list[tuple[Perspective, str, str]] = [("speaker", "my", "me"), ("robot", "your", "you")]
    for perspective, owner, person in whose:
        phrases = [f"{owner} {each}" for each in ("left", "right", "perspective", "point of view")]
        phrases += [f"{side} of {person}" for side in ("left", "right")]
        if any(f" {each} " in f" {plain} " for each in phrases):
            return perspective
    return None
