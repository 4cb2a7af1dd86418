"""The masker, which imports torch and loads SAM only when it is first asked."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from PIL import Image

from deixis.contracts.masker import Mask, Masker, Outline
from deixis.samples import Box
from deixis.spec import FeaturesSection
from deixis_sam import SamOptions

if TYPE_CHECKING:
    from deixis_sam.cropping import Cropping


class SamMasker(Masker):
    def __init__(self, options: SamOptions, features: FeaturesSection) -> None:
        self._settings = options, features

    def warm_up(self) -> None:
        self.mask(Image.new("RGB", (8, 8)), Box(2, 2, 6, 6))

    def mask(self, image: Image.Image, box_px: Box) -> Mask:
        return _loaded(*self._settings).mask(image, box_px)

    def outlines(
        self, image: Image.Image, points_px: Sequence[tuple[float, float]], region_px: Box
    ) -> list[Outline]:
        return _loaded(*self._settings).outlines(image, points_px, region_px)


@cache
def _loaded(options: SamOptions, features: FeaturesSection) -> "Cropping":
    from deixis_sam.cropping import Cropping

    return Cropping(options, features)
