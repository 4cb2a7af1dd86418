"""Which words can be part of a name. Many can be verbs too, so their neighbours decide."""

from collections.abc import Sequence

from deixis_heads.expressions import speech
from deixis_heads.expressions import vocabulary as known
from deixis_heads.expressions.vocabulary import listed
from deixis_heads.expressions.words import (
    END,
    RAREST_COUNT,
    Word,
    can_be_noun,
    count,
    is_inflected_verb,
    is_mostly_verb,
    is_plural,
    lemmas,
)

AND = listed("and, plus, as well as, then, and then, along with, together with")
CLOSED = frozenset().union(
    *(speech.FUNCTION_WORDS, speech.AUXILIARIES, speech.SUBJECTS, speech.ASKING, AND, [END]),
    *(known.ARTICLES, known.DEMONSTRATIVES, known.CONTACT, known.RELATIONS, known.NEGATIONS),
    *(known.UNSUPPORTED_LINKS, known.DEGREES, speech.FILLERS, listed("no, never, nobody")),
) - {"robot", "well", "dear", "mate", "pal"}
"""These words name nothing. Any other may be part of a name."""
PLURAL_MODIFIERS = listed("sports, glasses, kids, clothes, drinks, mens, womens, mans, womans")


def base_form(verb: str) -> str:
    return lemmas(verb).get("VERB", (verb,))[0]


def is_ing_verb(word: str) -> bool:
    is_excepted = word in CLOSED or word in known.NOUNS_IN_ING
    return word.endswith("ing") and not is_excepted and is_inflected_verb(word)


def is_past(word: str) -> bool:
    is_excepted = word in CLOSED or word in known.SIDES or word.endswith(("s", "ing"))
    return not is_excepted and is_inflected_verb(word)


def is_adjective(word: str) -> bool:
    return word not in CLOSED and ("ADJ" in lemmas(word) or is_past(word))


def is_adverb(word: str) -> bool:
    return word not in CLOSED and word.endswith("ly") and lemmas(word).keys() == {"ADV"}


def describes(word: str) -> bool:
    """Whether a noun is likely to follow, as after "red" or "wooden"."""
    return word in known.COLOUR_WORDS or (is_adjective(word) and not can_be_noun(word))


def is_plain_noun(word: str) -> bool:
    is_another = word in CLOSED or word in known.SIDES or is_adjective(word) or is_ing_verb(word)
    return word in known.BODY or (can_be_noun(word) and not is_another)


def is_name_word(words: Sequence[Word], at: int) -> bool:
    word, before = words[at].type, words[at - 1].type
    following = words[at + 1] if word != END else words[at]
    is_last = following.follows_a_pause or following.type in CLOSED
    if word == "can":  # a tin, unless it is "can you" or "the cup can wait"
        is_verb = following.type in speech.SUBJECTS or following.type in ("not", "be")
        fits = not is_verb and (is_last or not is_mostly_verb(following.type))
    elif word in CLOSED or word in known.SIDES or (word in speech.TIMES and is_last):
        fits = False
    elif word in known.NUMBERS and word.isalpha():
        fits = before == "number"
    elif word in speech.FOREIGN:
        fits = before == "the"
    else:
        fits = not (is_ing_verb(word) and is_plain_noun(before))
    return fits


def is_finite(words: Sequence[Word], at: int) -> bool:
    """Whether a word after a noun is a verb or a verdict, as in "cup leaks" or "cup broken"."""
    word, before = words[at].type, words[at - 1].type
    if word in CLOSED or word in known.SIDES or word in known.COLOUR_WORDS:
        return False
    if before in known.NUMBERS:
        return False
    if before in ("these", "those"):
        return word + "s" in speech.STATIVE_VERBS
    if before in CLOSED and before not in ("this", "that"):
        return False
    following = words[at + 1]
    is_last = (
        following.follows_a_pause or following.type in CLOSED or following.type in speech.TIMES
    )
    if before in ("this", "that") and is_last and is_plural(word) and "VERB" in lemmas(word):
        return word not in known.PAIRS
    if describes(before) or is_adverb(before):
        return False
    if is_last and (is_past(word) or not can_be_noun(word)):
        return not is_ing_verb(word)
    if "VERB" not in lemmas(word):
        return False
    if is_past(word):
        return word not in known.STATES and "ADJ" not in lemmas(word)
    if word.endswith("s") and is_inflected_verb(word):
        is_verb = is_mostly_verb(word) and word not in speech.PLURAL_NOUNS
        return is_verb or word in speech.STATIVE_VERBS or before == "one"
    if before in CLOSED or not is_plural(before) or is_ing_verb(word):
        return False
    return not can_be_noun(word) or (before not in PLURAL_MODIFIERS and word not in known.BODY)


def is_last_word(words: Sequence[Word], at: int) -> bool:
    """After a request's verb, the "drinks" of "energy drinks" can't be another verb."""
    is_noun = is_plural(words[at].type) and words[at].type not in speech.REFUSALS
    return is_noun and is_name_word(words, at) and is_finite(words, at)


def opens_a_clause(words: Sequence[Word], at: int) -> bool:
    return at == 0 or words[at].follows_a_pause or words[at - 1].type in speech.FILLERS


def is_verbal(words: Sequence[Word], at: int) -> bool:
    """Whether a clause that has no article opens with a verb, as "ditch bananas" does."""
    word = words[at].type
    is_listed = any(
        word in each
        for each in (CLOSED, known.BODY, known.NOUNS_IN_ING, known.ORDINALS, known.SIDES)
    )
    if is_listed or lemmas(word).keys() & {"ADJ", "ADV"} or not opens_a_clause(words, at):
        return False
    following = words[at + 1].type
    if following in known.PEOPLE or (word.endswith(("ed", "en")) and is_plain_noun(following)):
        return False
    is_noun = can_be_noun(word) and not is_inflected_verb(word) and not is_plain_noun(following)
    return (
        is_mostly_verb(word) and not is_noun and speech.PLURAL_NOUNS.isdisjoint((word, word + "s"))
    )


def continues(words: Sequence[Word], at: int) -> bool:
    """A name ends at a pause, and after the person in "guy red shirt"."""
    before = words[at - 1].type
    if before in known.PEOPLE:
        return words[at].type == "'s"
    return not words[at].follows_a_pause or (words[at].after == "," and describes(before))


def is_a_persons_name(word: str) -> bool:
    is_unlisted = not lemmas(word) and (count(word) > RAREST_COUNT or word in ("alexa", "siri"))
    return word in known.OWNERS or (is_unlisted and word not in CLOSED | speech.FOREIGN)
