"""The language contract: what a conversation needs to know of the speaker's language."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from deixis.predictions import Alternative

__all__ = ["Language", "Question", "Reference", "Reply"]


class Reference(NamedTuple):
    text: str
    """What to ask the model."""
    word: int
    """The index of the word that its gesture goes with, such as "that"."""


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

    @abstractmethod
    def reply(self, text: str, question: Question) -> Reply | None:
        """None if the text, which may be empty, is a new request or other talk."""
