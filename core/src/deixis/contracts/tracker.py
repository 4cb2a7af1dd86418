"""The tracker contract."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from PIL.Image import Image

from deixis.samples.people import Person

__all__ = ["Person", "Tracker"]


class Tracker(ABC):
    """Finds people in photos and in the frames of recorded or live video, one image at a time.

    It is built from its options for each session, so a model is loaded once a process, on first
    use. Deixis chooses the speaker among the people, and a gesture's apex among the frames.
    """

    def warm_up(self) -> None:  # noqa: B027
        """Loads the model now. Without its weights, this and `track` raise an `InputError` that
        says how to get them."""

    @abstractmethod
    def track(self, image: Image) -> Sequence[Person]:
        """Everyone in an upright RGB image of any size. The same image gives the same result."""
