"""Splits speech into words, and tells what a word can be in English."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from spellchecker import SpellChecker

from deixis_heads.expressions.vocabulary import listed

END = "<end>"
RAREST_COUNT = 50
"""The count that the dictionary gives a word it has never seen used, as it does to many loans."""
LONGEST_STUTTER = 4

_PIECES = re.compile(r"\w+(?:'\w+)*|'s\b|\S")
_HESITATION = re.compile("u+[hm]+|e+r+m*|h+m+|mm+|eh")
_PAUSES = ",;:.!?…–—()。、"
_ENDINGS = {"n't": "not", "'d": "would", "'ll": "will", "'m": "am", "'re": "are", "'ve": "have"}
_BEFORE_IS = listed("it, that, what, where, who, how, there, here, he, she, one")
_SHORT_FORMS = {
    **dict.fromkeys(("can't", "cant", "cannot"), "can not"),
    **dict.fromkeys(("let's", "lets"), "let us"),
    **{f"{verb}nt": f"{verb} not" for verb in listed("do, does, did, is, are, should, must")},
    **{f"{word}s": f"{word} is" for word in ("that", "what", "where", "there")},
    "won't": "will not",
    "shan't": "shall not",
    "donot": "do not",
    "im": "i am",
    "gimme": "give me",
    "lemme": "let me",
    "wanna": "want to",
    "gonna": "going to",
    "ya": "you",
}
_NEW_NOUNS = listed(
    """tv, usb, dvd, lcd, cd, pc, suv, ipad, iphone, smartphone, cellphone, hoodie, tshirt, remote,
    mobile, wii, t, saw, bit, rose, felt, ground"""
)
"""The dictionaries lack these, or know them better as something else."""


class Word(NamedTuple):
    type: str
    """The word in lower case, under the name that the parser looks for."""
    position: int
    """Its place among the words as they were given."""
    after: str = ""
    """The punctuation since the word before."""

    @property
    def follows_a_pause(self) -> bool:
        return any(mark in _PAUSES for mark in self.after)


def split(text: str) -> list[Word]:
    """Without hesitations and stutters, with "don't" as "do not", and with `END` last."""
    words: list[Word] = []
    marks = ""
    for index, piece in _pieces(text):
        if _HESITATION.fullmatch(piece):
            marks += ","
        elif not any(map(str.isalnum, piece)):
            marks += piece
        else:
            for part in _written_out(piece):
                words.append(Word(part, index, marks))
                marks = ""
                _drop_stutter(words)
    return [*words, Word(END, len(text.split()), marks)]


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """Some datasets put spaces around a hyphen or an apostrophe."""
    for index, given in enumerate(text.replace(" ' ", "'").split()):
        plain = unicodedata.normalize("NFKC", given.replace("\N{ACUTE ACCENT}", "'")).lower()
        plain = plain.replace("’", "'").replace("`", "'").replace("&", " and ")
        if plain.endswith("-") and plain[:-1].isalpha() and len(plain) <= 3:  # "the b- the bowl"
            continue
        for piece in ["~"] if plain == "-" else _PIECES.findall(plain.replace("--", "—")):
            yield index, piece


def _written_out(word: str) -> list[str]:
    if word in _SHORT_FORMS:
        return _SHORT_FORMS[word].split()
    for ending, full in _ENDINGS.items():
        if word.endswith(ending):
            return [word.removesuffix(ending), full]
    if word.endswith("'s") and word != "'s":
        return [word[:-2], "is" if word[:-2] in _BEFORE_IS else "'s"]
    return [word]


def _drop_stutter(words: list[Word]) -> None:
    """ "Give me, give me" is said once, unlike "could you, you know"."""
    texts = [word.type for word in words[-2 * LONGEST_STUTTER :]]
    for length in range(1, len(texts) // 2 + 1):
        if texts[-length:] == texts[-2 * length : -length] != ["you"]:
            del words[-length:]
            return


@lru_cache(maxsize=65536)
def lemmas(word: str) -> Mapping[str, tuple[str, ...]]:
    """By part of speech: NOUN, ADJ, VERB, ADV or AUX. Empty for many names and new words."""
    from lemminflect import getAllLemmas

    return {"NOUN": (word,)} if word in _NEW_NOUNS else dict(getAllLemmas(word))


def is_english(word: str) -> bool:
    is_code = word.isascii() and (len(word) == 1 or any(map(str.isdigit, word)))
    return is_code or bool(lemmas(word)) or count(word) > RAREST_COUNT


def can_be_noun(word: str) -> bool:
    return "NOUN" in lemmas(word) or not lemmas(word)


def is_plural(word: str) -> bool:
    return word == "people" or word not in lemmas(word).get("NOUN", (word,))[:1]


def is_inflected_verb(word: str) -> bool:
    return word not in lemmas(word).get("VERB", (word,))[:1]


def is_mostly_verb(word: str) -> bool:
    """Whether "leaked" and "leaking" are much commoner than "leaks", unlike with "cup"."""
    if "VERB" not in lemmas(word):
        return False
    if "NOUN" not in lemmas(word):
        return True
    verb = lemmas(word)["VERB"][0]
    stems = {verb, verb.removesuffix("e"), verb + verb[-1]}
    as_verb = sum(count(stem + ending) for stem in stems for ending in ("ed", "ing"))
    return as_verb > count(verb + "s") + count(verb + "es")


def count(word: str) -> int:
    """How often the word occurs in the dictionary's texts."""
    return _dictionary()[word]


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker()
