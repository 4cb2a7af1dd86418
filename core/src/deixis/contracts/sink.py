"""The sink contract."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from deixis.sessions.items import StreamInfo

__all__ = ["Answer", "Preview", "Sink", "without"]

Answer = dict[str, Any]
"""JSON, with the keys that docs/how-to/live.md lists. Without a frame or depth, many are None."""


def without(answer: Answer, *keys: str) -> Answer:
    """A copy in which neither the answer nor its references have these keys, such as `mask`."""
    kept = {key: value for key, value in answer.items() if key not in keys}
    if kept.get("references"):
        kept["references"] = [without(each, *keys) for each in kept["references"]]
    return kept


@dataclass(frozen=True)
class Preview:
    """What the camera sees now."""

    unix_ns: int
    image: NDArray[np.uint8]
    """(H, W, 3) RGB"""
    skeletons: Sequence[Mapping[str, tuple[float, float]]] = ()
    """Each person's joints in the image's pixels, by their names in `deixis.geometry.Joint`."""


class Sink(ABC):
    """Takes live answers. It is built from its options, and may be slow or fail without harm.

    After `open`, it is called from one thread of its own. An error is shown as a warning, and
    the sink still gets the next answer.
    """

    previews: ClassVar[bool] = False
    """Whether it wants `show` to be called."""

    def open(self, view: StreamInfo) -> None:  # noqa: B027
        """Connects, or raises `InputError`. `view` is the video stream that is answered in."""

    @abstractmethod
    def send(self, answer: Answer) -> None:
        """Called with each answer in order. It is this sink's own copy."""

    def show(self, preview: Preview) -> None:  # noqa: B027
        """Called up to ten times a second, when no answer is waiting."""

    def close(self) -> None:  # noqa: B027
        """Delivers what is left, and lets go. Also called if `open` failed or was never called."""
