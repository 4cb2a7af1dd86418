"""The masker contract."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from deixis.samples import Box, Outline
from deixis.spec.model import FeaturesSection

__all__ = ["Mask", "Masker", "Outline", "masker_of"]

Mask = NDArray[np.bool_]
"""(height, width) of the image: true on the object."""


class Masker(ABC):
    """Tells which pixels belong to an object.

    It is built from its options and the spec's `features`, which name the device and the engine.
    Building must be quick: a model is loaded once a process, on first use.
    """

    def warm_up(self) -> None:  # noqa: B027
        """Loads the model now. Without its weights, every method raises an `InputError` that says
        how to get them."""

    @abstractmethod
    def mask(self, image: Image, box_px: Box) -> Mask:
        """The object that fills this box of an RGB image. A box outside it gives an empty mask."""

    def outlines(
        self, image: Image, points_px: Sequence[tuple[float, float]], region_px: Box
    ) -> Sequence[Outline]:
        """The things at these points, as far as a region of the image shows them.

        A point may give several, such as a label and its bottle. `select` takes them as evidence
        of where whole objects lie along a ray, and does without if there are none.
        """
        return ()


def masker_of(features: FeaturesSection) -> Masker | None:
    """The masker that `features.masker` names, if any."""
    return features.masker.build(features) if features.masker else None
