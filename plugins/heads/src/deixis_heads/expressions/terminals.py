"""The grammar's terminals. Each takes the words and a position, and gives its end if it fits."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from deixis_heads.expressions import names, speech
from deixis_heads.expressions import vocabulary as known
from deixis_heads.expressions.vocabulary import listed
from deixis_heads.expressions.words import (
    END,
    Word,
    is_mostly_verb,
    lemmas,
)

Terminal = Callable[[Sequence[Word], int], int | None]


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


def word_where(holds: Callable[[Sequence[Word], int], bool]) -> Terminal:
    return lambda words, at: at + 1 if holds(words, at) else None


def here_if(holds: Callable[[Sequence[Word], int], bool]) -> Terminal:
    """It takes no word."""
    return lambda words, at: at if holds(words, at) else None


def after(fits: Callable[[str], bool] | Collection[str]) -> Terminal:
    """It takes no word, and looks at the one before."""
    test = fits if callable(fits) else fits.__contains__
    return here_if(lambda words, at: at > 0 and test(words[at - 1].type))


_VERB = one_of(speech.VERBS)


def _verb_in_form(has_form: Callable[[str], bool]) -> Terminal:
    def match(words: Sequence[Word], at: int) -> int | None:
        if not has_form(words[at].type):
            return None
        plain = words[at]._replace(type=names.base_form(words[at].type))
        length = _VERB([plain, *words[at + 1 :]], 0)
        return length and at + length

    return match


_COMPOUND = one_of(known.COMPOUNDS)


def _compound(words: Sequence[Word], at: int) -> int | None:
    """A listed name, or a word of place with a hyphen, as in "left-over pizza"."""
    if words[at].type in known.SIDES:
        second = words[at + 1]
        is_place = second.type in known.SIDES or second.type in listed("hand, most, side")
        if second.after == "-" and not is_place and second.type != END:
            return at + 2
        is_left_over = (words[at].type, second.type) == ("left", "over")
        if is_left_over and names.is_plain_noun(words[at + 2].type):
            return at + 2
    return _COMPOUND(words, at)


_LISTS: dict[str, Iterable[str]] = {
    "AMOUNT": known.AMOUNTS,
    "AND": names.AND,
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
    "ADJECTIVE": word_if(names.is_adjective),
    "ADVERB": word_if(names.is_adverb),
    "ANY": word_if(bool),
    "ANY_VERB": word_if(lambda word: "VERB" in lemmas(word)),
    "COMPOUND": _compound,
    "ING": word_if(names.is_ing_verb),
    "ING_VERB": _verb_in_form(lambda word: word.endswith("ing")),
    "LAST_WORD": word_where(names.is_last_word),
    "MOSTLY_VERB": word_if(lambda word: word not in known.SIDES and is_mostly_verb(word)),
    "NAME": word_if(names.is_a_persons_name),
    "NAME_WORD": word_where(names.is_name_word),
    "PAST": word_if(names.is_past),
    "PAST_VERB": _verb_in_form(bool),
    "AFTER_ADJECTIVE": after(lambda word: names.describes(word) or word == "toy"),
    "AFTER_ANYTHING": after(listed("anything, everything, one, all")),
    "AFTER_ARTICLE": after(known.ARTICLES),
    "AFTER_BODY": after(known.BODY),
    "AFTER_CONTACT": after(known.CONTACT),
    "AFTER_EDGE": after(listed("top, bottom, upper, lower")),
    "AFTER_HAND": after(listed("hand, hands, arm, gripper")),
    "AFTER_NOUN": after(names.is_plain_noun),
    "AFTER_PERSON": after(known.PEOPLE),
    "AFTER_PLACEHOLDER": after(known.PLACEHOLDERS),
    "AFTER_SIDE": after(known.SIDES.keys() | known.REGIONS | {"hand"}),
    "AFTER_SWITCHING": after(speech.SWITCHING | {"it", "them"}),
    "CONTINUES": here_if(names.continues),
    "FINITE": here_if(names.is_finite),
    "JOINED": here_if(lambda words, at: not words[at].follows_a_pause),
    "NOT_ASKED": here_if(lambda words, at: "?" not in words[at].after),
    "OPENS": here_if(names.opens_a_clause),
    "PAUSE": here_if(lambda words, at: words[at].follows_a_pause or words[at].type == END),
    "VERBAL": here_if(names.is_verbal),
}
