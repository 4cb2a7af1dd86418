"""The tracker contract."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from PIL.Image import Image

from deixis.samples import Box
from deixis.samples.people import Person

__all__ = ["Person", "Tracker"]

HEAD_JOINTS = ("HEAD", "NOSE", "EYE", "EAR")
"""How their names begin."""


class Tracker(ABC):
    """Finds people in photos and in the frames of recorded or live video.

    It is built from its options for each session, so a model is loaded once a process, on first
    use. Deixis chooses the speaker among the people, and a gesture's apex among the frames.
    """

    faces_apart_ns: int = 0
    """`faces` is given only frames that lie this far apart. In those between, Deixis blurs each
    face's way from one to the next."""

    def warm_up(self) -> None:  # noqa: B027
        """Loads the model now. Without its weights, this and `track` raise an `InputError` that
        says how to get them."""

    @abstractmethod
    def track(self, image: Image) -> Sequence[Person]:
        """Everyone in an upright RGB image of any size. The same image gives the same result."""

    def follow(self, frames: Iterable[tuple[int, Image]]) -> Iterator[Sequence[Person]]:
        """Everyone in each of a clip's frames, which come with their times in ns.

        Override it to start from where people were in the frame before, which is quicker.
        """
        for _, image in frames:
            yield self.track(image)

    def face_method(self) -> str:
        """What `faces` goes by, for an export's datasheet. Cached faces are tied to it too."""
        return "the faces and head joints that it tracks"

    def faces(self, frames: Iterable[tuple[int, Image]]) -> Iterator[Sequence[Box]]:
        """What exports blur in each of a clip's frames, which come with their times in ns.

        Override it to search harder than `track`, or to follow faces from frame to frame. A box
        may reach beyond the image. Deixis widens it, and bridges frames in which a face is lost.
        """
        for _, image in frames:
            yield [box for person in self.track(image) if (box := _head_px(person))]


def _head_px(person: Person) -> Box | None:
    """Their face, or else the place of their head's joints."""
    joints = [px for name, px in person.joints_px.items() if name.startswith(HEAD_JOINTS)]
    if person.face_px or not joints:
        return person.face_px
    (xs, ys), reach_px = zip(*joints, strict=True), person.height_px / 16
    return Box(min(xs) - reach_px, min(ys) - reach_px, max(xs) + reach_px, max(ys) + reach_px)
