"""The language contract: what a conversation needs to know of the speaker's language."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from deixis.predictions import Alternative, Intent, Role

__all__ = ["Anchor", "Language", "Mention", "Question", "Reference", "Reply", "Sentence"]


class Reference(NamedTuple):
    """One object that a sentence refers to."""

    text: str
    """What to ask the model."""
    word: int
    """The index of the word that its gesture goes with, such as "that"."""


class Anchor(NamedTuple):
    """The object with no name from which another is found, as in "the thing next to that"."""

    relation: str
    """How the other lies to it: left, right, above, below, front, behind, near or far."""
    is_earlier: bool = False
    """Whether it may be the object that was last referred to, and not only the one pointed at."""


@dataclass(frozen=True)
class Mention:
    """The words for one object, one group of like objects, or one place."""

    text: str
    """What to ask the model. For a group, it describes one member."""
    word: int = 0
    """The index of the word that its gesture goes with."""
    _: KW_ONLY
    verb: str | None = None
    role: Role = "object"
    relation: str | None = None
    """For a destination, such as "in"."""
    count: int | None = 1
    """None for all that there are."""
    any_will_do: bool = False
    """As for "a glass"."""
    is_named: bool = False
    """Whether the words say what kind of thing it is."""
    is_placed: bool = False
    """Whether they say where it lies."""
    is_pointed_at: bool = False
    """Whether a word such as "that" promises a gesture."""
    is_spot: bool = False
    """A free place, such as "over there"."""
    is_earlier: bool = False
    """What was last referred to, as for "it". For "them", the count is None."""
    anchor: Anchor | None = None


@dataclass(frozen=True)
class Sentence:
    """What an utterance does. Only a request with no doubts can be acted on."""

    intent: Intent
    mentions: tuple[Mention, ...] = ()
    """In spoken order, and none for talk about no object."""
    doubts: tuple[str, ...] = ()
    """Why it may be no request after all, such as words that were not understood."""


@dataclass(frozen=True)
class Question:
    """What was asked back."""

    request: str
    """The words that left the doubt."""
    text: str
    objects: Sequence[Alternative]
    """The likely objects, the answer first, with boxes in fractions of the image. Those that the
    question names have a `label`."""
    facing_camera: bool | None = None
    others: Sequence[Alternative] = ()
    """The other objects that the request fits. A reply counts them on after `objects`."""


@dataclass(frozen=True)
class Reply:
    """If it leaves several objects, a new gesture chooses among them."""

    kept: tuple[int, ...] = ()
    """The indices of the objects that the words leave."""
    request: str = ""
    """For words that only a model can judge, such as "the red one": what to ask it now."""
    only_rejects: bool = False
    """Whether the words rule objects out, as "no" does, without choosing what is left."""
    cancels: bool = False


class Language(ABC):
    """Built from its options. It keeps no state, as an utterance may be read more than once."""

    @abstractmethod
    def references(self, words: Sequence[str]) -> list[Reference]:
        """One or more, in spoken order, for one or more words as they were transcribed."""

    def read(self, text: str) -> Sentence | None:
        """Its mentions go with `references`, one by one.

        With None, Deixis takes each reference as a request unless it reads as another in English.
        """
        return None

    @abstractmethod
    def reply(self, text: str, question: Question) -> Reply | None:
        """None if the text, which may be empty, is a new request or other talk."""
