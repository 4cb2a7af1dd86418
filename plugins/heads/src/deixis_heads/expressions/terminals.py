"""The grammar's terminals. Each takes the words and a position, and gives its end if it fits."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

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

Terminal = Callable[[Sequence[Word], int], int | None]

AND = listed("and, plus, as well as, then, and then, along with, together with")
CLOSED = frozenset().union(
    *(speech.FUNCTION_WORDS, speech.AUXILIARIES, speech.SUBJECTS, speech.ASKING, AND, [END]),
    *(known.ARTICLES, known.DEMONSTRATIVES, known.CONTACT, known.RELATIONS, known.NEGATIONS),
    *(known.UNSUPPORTED_LINKS, known.DEGREES, speech.FILLERS, listed("no, never, nobody")),
) - {"robot", "well", "dear", "mate", "pal"}
"""These words name nothing. Any other may be part of a name."""
PLURAL_MODIFIERS = listed("sports, glasses, kids, clothes, drinks, mens, womens, mans, womans")


def one_of(phrases: Iterable[str]) -> Terminal:
    """The longest of the phrases that is said without a pause."""
    starting = defaultdict(list)
    for phrase in sorted((each.split() for each in phrases), key=len, reverse=True):
        starting[phrase[0]].append(phrase[1:])

    def match(words: Sequence[Word], start: int) -> int | None:
        for rest in starting.get(words[start].type, ()):
            end = start + 1 + len(rest)
            if rest == [each.type for each in words[start + 1 : end] if not each.follows_a_pause]:
                return end
        return None

    return match


def word_if(fits: Callable[[str], bool]) -> Terminal:
    return lambda words, at: at + 1 if words[at].type != END and fits(words[at].type) else None


def here_if(holds: Callable[[Sequence[Word], int], bool]) -> Terminal:
    """It takes no word."""
    return lambda words, at: at if holds(words, at) else None


def after(fits: Callable[[str], bool] | Collection[str]) -> Terminal:
    """It takes no word, and looks at the one before."""
    test = fits if callable(fits) else fits.__contains__
    return here_if(lambda words, at: at > 0 and test(words[at - 1].type))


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


def _is_adverb(word: str) -> bool:
    return word not in CLOSED and word.endswith("ly") and lemmas(word).keys() == {"ADV"}


def _describes(word: str) -> bool:
    """Whether a noun is likely to follow, as after "red" or "wooden"."""
    return word in known.COLOUR_WORDS or (is_adjective(word) and not can_be_noun(word))


def _is_plain_noun(word: str) -> bool:
    is_another = word in CLOSED or word in known.SIDES or is_adjective(word) or is_ing_verb(word)
    return word in known.BODY or (can_be_noun(word) and not is_another)


_VERB = one_of(speech.VERBS)


def _verb_in_form(has_form: Callable[[str], bool]) -> Terminal:
    def match(words: Sequence[Word], at: int) -> int | None:
        if not has_form(words[at].type):
            return None
        plain = words[at]._replace(type=base_form(words[at].type))
        length = _VERB([plain, *words[at + 1 :]], 0)
        return length and at + length

    return match


def _name_word(words: Sequence[Word], at: int) -> int | None:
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
        fits = not (is_ing_verb(word) and _is_plain_noun(before))
    return at + 1 if fits else None


def _is_finite(words: Sequence[Word], at: int) -> bool:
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
    if _describes(before) or _is_adverb(before):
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


def _last_word(words: Sequence[Word], at: int) -> int | None:
    """After a request's verb, the "drinks" of "energy drinks" can't be another verb."""
    is_noun = is_plural(words[at].type) and words[at].type not in speech.REFUSALS
    return _name_word(words, at) if is_noun and _is_finite(words, at) else None


def _opens_a_clause(words: Sequence[Word], at: int) -> bool:
    return at == 0 or words[at].follows_a_pause or words[at - 1].type in speech.FILLERS


def _is_verbal(words: Sequence[Word], at: int) -> bool:
    """Whether a clause that has no article opens with a verb, as "ditch bananas" does."""
    word = words[at].type
    is_listed = any(
        word in each
        for each in (CLOSED, known.BODY, known.NOUNS_IN_ING, known.ORDINALS, known.SIDES)
    )
    if is_listed or lemmas(word).keys() & {"ADJ", "ADV"} or not _opens_a_clause(words, at):
        return False
    following = words[at + 1].type
    if following in known.PEOPLE or (word.endswith(("ed", "en")) and _is_plain_noun(following)):
        return False
    is_noun = can_be_noun(word) and not is_inflected_verb(word) and not _is_plain_noun(following)
    return (
        is_mostly_verb(word) and not is_noun and speech.PLURAL_NOUNS.isdisjoint((word, word + "s"))
    )


def _continues(words: Sequence[Word], at: int) -> bool:
    """A name ends at a pause, and after the person in "guy red shirt"."""
    before = words[at - 1].type
    if before in known.PEOPLE:
        return words[at].type == "'s"
    return not words[at].follows_a_pause or (words[at].after == "," and _describes(before))


_COMPOUND = one_of(known.COMPOUNDS)


def _compound(words: Sequence[Word], at: int) -> int | None:
    """A listed name, or a word of place with a hyphen, as in "left-over pizza"."""
    if words[at].type in known.SIDES:
        second = words[at + 1]
        is_place = second.type in known.SIDES or second.type in listed("hand, most, side")
        if second.after == "-" and not is_place and second.type != END:
            return at + 2
        is_left_over = (words[at].type, second.type) == ("left", "over")
        if is_left_over and _is_plain_noun(words[at + 2].type):
            return at + 2
    return _COMPOUND(words, at)


def _is_a_persons_name(word: str) -> bool:
    is_unlisted = not lemmas(word) and (count(word) > RAREST_COUNT or word in ("alexa", "siri"))
    return word in known.OWNERS or (is_unlisted and word not in CLOSED | speech.FOREIGN)


_LISTS: dict[str, Iterable[str]] = {
    "AMOUNT": known.AMOUNTS,
    "AND": AND,
    "ARTICLE": known.ARTICLES,
    "ASIDE": speech.ASIDES,
    "ASKING": speech.ASKING,
    "ASKING_FOR": speech.ASKING_FOR,
    "AUXILIARY": speech.AUXILIARIES,
    "BE": listed("is, are, am"),
    "BEFORE_ING": speech.BEFORE_ING,
    "BEFORE_PAST": speech.BEFORE_PAST,
    "BEFORE_VERB": speech.BEFORE_VERB,
    "COLOUR": known.COLOUR_WORDS,
    "COLOURED": listed("colored, coloured, color, colour"),
    "COMMENT": speech.COMMENTS,
    "CONTACT": known.CONTACT,
    "CORRECTION": speech.CORRECTIONS,
    "DEFINITE": known.DEMONSTRATIVES | listed("the, my, your, our"),
    "DEGREE": known.DEGREES,
    "DEMONSTRATIVE": known.DEMONSTRATIVES,
    "EACH": listed("all, both, each, every"),
    "EDGE": known.EDGES,
    "EVERYTHING": listed("everything"),
    "FACING": listed("looking, facing, pointing, heading"),
    "FAR": listed("far, farthest, furthest"),
    "FILLER": speech.FILLERS,
    "GOING": speech.GOING,
    "HAVE": speech.HAVING,
    "HAVING": known.HAVING,
    "IDIOM": speech.IDIOMS,
    "IMAGE": known.IMAGE,
    "INSIDE": known.INSIDE,
    "INTERJECTION": speech.INTERJECTIONS,
    "INTRODUCTION": speech.INTRODUCTIONS,
    "LATERAL": listed("left, right, left hand, right hand"),
    "LIKING": listed("like, love, use, appreciate, do with"),
    "MAY": listed("can, could, may, might"),
    "NEGATION": known.NEGATIONS,
    "NUMBER": known.NUMBERS,
    "OPINION": speech.OPINIONS,
    "ORDINAL": known.ORDINALS,
    "PARTICLE": speech.PARTICLES,
    "PLACEHOLDER": known.PLACEHOLDERS,
    "PLAIN_VERB": speech.PLAIN_VERBS,
    "PRONOUN": listed("it, them, they"),
    "REASON": speech.REASONS,
    "REFUSAL": speech.REFUSALS,
    "REGION": known.REGIONS,
    "RELATION": known.RELATIONS,
    "SIDE": known.SIDES,
    "SOME": listed("any, either, some"),
    "STATE": known.STATES,
    "SUBJECT": speech.SUBJECTS,
    "SURFACE": known.SURFACES,
    "TAG": speech.TAGS,
    "THERE": listed("there, here"),
    "TOWARDS": known.TOWARDS,
    "UNSUPPORTED": known.UNSUPPORTED,
    "UNSUPPORTED_LINK": known.UNSUPPORTED_LINKS,
    "VERB": speech.VERBS,
    "VIEWER": known.VIEWERS,
    "WARNING": speech.WARNINGS,
    "WISH": speech.WISHES,
    "WISHED_FOR": speech.WISHED_FOR,
    "WITHDRAWAL": speech.WITHDRAWALS,
}
TERMINALS: dict[str, Terminal] = {
    **{name: one_of(phrases) for name, phrases in _LISTS.items()},
    "ADJECTIVE": word_if(is_adjective),
    "ADVERB": word_if(_is_adverb),
    "ANY": word_if(bool),
    "ANY_VERB": word_if(lambda word: "VERB" in lemmas(word)),
    "COMPOUND": _compound,
    "ING": word_if(is_ing_verb),
    "ING_VERB": _verb_in_form(lambda word: word.endswith("ing")),
    "LAST_WORD": _last_word,
    "MOSTLY_VERB": word_if(lambda word: word not in known.SIDES and is_mostly_verb(word)),
    "NAME": word_if(_is_a_persons_name),
    "NAME_WORD": _name_word,
    "PAST": word_if(is_past),
    "PAST_VERB": _verb_in_form(bool),
    "AFTER_ADJECTIVE": after(lambda word: _describes(word) or word == "toy"),
    "AFTER_ANYTHING": after(listed("anything, everything, one, all")),
    "AFTER_ARTICLE": after(known.ARTICLES),
    "AFTER_BODY": after(known.BODY),
    "AFTER_CONTACT": after(known.CONTACT),
    "AFTER_EDGE": after(listed("top, bottom, upper, lower")),
    "AFTER_HAND": after(listed("hand, hands, arm, gripper")),
    "AFTER_NOUN": after(_is_plain_noun),
    "AFTER_PERSON": after(known.PEOPLE),
    "AFTER_PLACEHOLDER": after(known.PLACEHOLDERS),
    "AFTER_SIDE": after(known.SIDES.keys() | known.REGIONS | {"hand"}),
    "AFTER_SWITCHING": after(speech.SWITCHING | {"it", "them"}),
    "CONTINUES": here_if(_continues),
    "FINITE": here_if(_is_finite),
    "JOINED": here_if(lambda words, at: not words[at].follows_a_pause),
    "NOT_ASKED": here_if(lambda words, at: "?" not in words[at].after),
    "OPENS": here_if(_opens_a_clause),
    "PAUSE": here_if(lambda words, at: words[at].follows_a_pause or words[at].type == END),
    "VERBAL": here_if(_is_verbal),
}
