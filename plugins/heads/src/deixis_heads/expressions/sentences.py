"""Reads a whole utterance. It is a request only if the grammar accounts for every word."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from parsimonious.nodes import Node

from deixis.contracts.language import Mention, Sentence
from deixis.predictions import Intent
from deixis_heads.expressions import speech
from deixis_heads.expressions import vocabulary as known
from deixis_heads.expressions.clauses import Clauses, verb_of
from deixis_heads.expressions.grammar import find, first, text_of, tree_of
from deixis_heads.expressions.names import CLOSED
from deixis_heads.expressions.phrases import Expression
from deixis_heads.expressions.things import Thing
from deixis_heads.expressions.words import END, Word, is_english, lemmas, split

LONGEST_TEXT = 1000
MOST_WORDS = 80
"""No more is read. A longer text is no request, as its end may take it back."""
SURELY_ENGLISH = (
    known.DEMONSTRATIVES | known.SIDES.keys() | known.COLOUR_WORDS.keys() | {"the", "my", "your"}
)
STRONGEST_FIRST: tuple[Intent, ...] = ("prohibition", "question", "remark")


def parse(text: str) -> Expression:
    """The first object that the text mentions, whatever it says of it."""
    return _read(text[: LONGEST_TEXT + 1])[1]


def read_sentence(text: str) -> Sentence:
    return _read(text[: LONGEST_TEXT + 1])[0]


@lru_cache(maxsize=65536)
def _read(text: str) -> tuple[Sentence, Expression]:
    *words, end = split(text[:LONGEST_TEXT])
    is_too_long = len(text) > LONGEST_TEXT or len(words) > MOST_WORDS
    words = words[:MOST_WORDS]
    if not text.strip() or _is_foreign(words):
        doubt = "the words are not English" if words else "there were no words to go by"
        plain = " ".join(each.type for each in words)
        pointed = Mention("that one", len(text.split()) // 2, is_pointed_at=True)
        return Sentence("request", (pointed,), doubts=(doubt,)), Expression(plain, subject=plain)

    tree = tree_of([*words, end])
    clauses = Clauses.of(tree)
    _apply_refusals(clauses)
    intent = _intent(clauses, tree, [*words, end])
    unread = _runs([*clauses.unread, *_unknown(clauses, words)], words) + _unsure_denials(clauses)
    doubts = []
    if intent == "request" and unread:
        doubts.append("not understood: " + ", ".join(f'"{each}"' for each in unread))
    if intent == "request" and is_too_long:
        doubts.append("the text is too long to be read to its end")

    things = clauses.wanted if intent == "request" and clauses.wanted else _talked_about(clauses)
    if not things:
        return Sentence(intent, doubts=tuple(doubts)), Expression(
            text_of(tree).removesuffix(END).strip(), refers=False
        )
    if intent in ("question", "remark"):
        things = [replace(each, verb=None) for each in things]
    said = things[0].expression()
    if not clauses.has_verb and not clauses.refusals and (unread or intent == "remark"):
        said = _with_the_rest(things[0], clauses, words)
    if words == [words[0]] and words[0].type in ("right", "back"):  # a side, or a shout
        doubts.append(f'not understood: "{words[0].type}"')
    return Sentence(intent, tuple(each.mention() for each in things), tuple(doubts)), said


def _is_foreign(words: Sequence[Word]) -> bool:
    """A misspelt word or two don't make it so."""
    texts = [each.type for each in words]
    strange = [each for each in texts if each not in CLOSED and _is_strange(each)]
    if not SURELY_ENGLISH.isdisjoint(texts):
        return 3 * len(strange) > 2 * len(texts)
    is_no_slip = any(each in speech.FOREIGN or not each.isascii() for each in strange)
    return 2 * len(strange) > len(texts) or (is_no_slip and 3 * len(strange) >= len(texts))


def _is_strange(word: str) -> bool:
    """The dictionary has many short words of other languages."""
    is_short = len(word) in (2, 3) and word.isalpha() and not lemmas(word)
    return word in speech.FOREIGN or is_short or not is_english(word)


def _apply_refusals(clauses: Clauses) -> None:
    """In "don't take the cup, take the bowl", the refusal only rules the cup out."""
    if not clauses.wanted:
        return
    wanted = {each.expression().description for each in clauses.wanted}
    refused = [thing for each in clauses.refusals for thing in each.things]
    named = [each.expression() for each in (*refused, *clauses.wanted[:1])]
    is_about_others = all(each.things and each.has_clear_end for each in clauses.refusals)
    is_about_others &= all(each.subject or each.sides for each in named)
    is_about_others &= wanted.isdisjoint(each.description for each in named[:-1])
    if clauses.has_verb and is_about_others and not clauses.unread:
        clauses.wanted[0].ruled_out += refused
        clauses.refusals = []
    clauses.wanted[0].ruled_out += clauses.ruled_out


def _intent(clauses: Clauses, tree: Node, words: Sequence[Word]) -> Intent:
    talk = clauses.other_talk | (set() if clauses.has_verb else clauses.harmless_talk)
    is_only_ruled_out = clauses.ruled_out and not (clauses.wanted or talk)
    if "question" in talk and not clauses.is_withdrawn:
        return "question"
    if clauses.refusals or clauses.is_withdrawn or is_only_ruled_out:
        return "prohibition"
    is_polite = any(text_of(each) in speech.POLITE for each in find(tree, "FILLER"))
    is_asked = any("?" in each.after for each in words)
    if is_asked and not (clauses.has_verb or is_polite):
        return "question"
    if not (clauses.wanted or clauses.has_verb or (clauses.unread and clauses.mentioned)):
        talk.add("remark")
    return next((each for each in STRONGEST_FIRST if each in talk), "request")


def _talked_about(clauses: Clauses) -> list[Thing]:
    """All that is forbidden, or else the first thing that has a name or is pointed at."""
    for refusal in clauses.refusals:
        if refusal.things:
            verb = verb_of(refusal.node)
            things = [each for thing in refusal.things for each in thing.alternatives()]
            return [replace(each, verb=each.verb or verb) for each in things]
    things = [*clauses.wanted, *clauses.mentioned, *clauses.ruled_out]
    is_asked = "question" in clauses.other_talk

    def merit(thing: Thing) -> tuple[bool, bool]:
        said = thing.expression()
        is_determined = bool(thing.head and first(thing.head, "determiner"))
        is_first = thing is things[0] and bool(clauses.wanted)
        is_pointed_at = is_asked and said.deictic
        return bool(said.subject) or is_pointed_at, is_determined or is_pointed_at or is_first

    return [max(things, key=merit)] if things else []


def _with_the_rest(thing: Thing, clauses: Clauses, words: Sequence[Word]) -> Expression:
    """The likeliest object of a text such as "the man is wearing red", from all that it says."""
    rest = [each for each in clauses.mentioned if each.head is not thing.head or not each.head]
    nodes = [node for each in rest for node in (each.head, *each.modifiers) if node]
    modifiers = list({each.start: each for each in (*thing.modifiers, *nodes)}.values())
    said = replace(thing, modifiers=modifiers).expression()
    return replace(said, description=" ".join(each.type for each in words).replace(" 's", "'s"))


def _unknown(clauses: Clauses, words: Sequence[Word]) -> list[Word]:
    """With no verb, side or "the" to show that it is English, every word must be known."""
    if clauses.has_verb or any(each.type in SURELY_ENGLISH for each in words):
        return []
    return [each for each in words if not is_english(each.type)]


def _unsure_denials(clauses: Clauses) -> list[str]:
    """ "The cup, not needed" doesn't say which cup, and "the cup, not the cup" takes it back."""
    denials = []
    for thing in clauses.wanted:
        said = thing.expression()
        relatives = " ".join(text_of(each) for each in thing.modifiers if first(each, "relative"))
        for unclear in (each for each in said.unclear if each.startswith("not ")):
            is_another = unclear.endswith(" one") and unclear != f"not {said.description}"
            if not is_another and (unclear not in relatives or not clauses.has_verb):
                denials.append(unclear)
    return denials


def _runs(unread: Sequence[Word], words: Sequence[Word]) -> list[str]:
    """The unread words as phrases."""
    runs = groupby(words, key=set(unread).__contains__)
    return [" ".join(each.type for each in run) for is_unread, run in runs if is_unread]
