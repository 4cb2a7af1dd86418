"""Crops an image for SAM, and puts its masks back in the image's pixels."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from PIL.Image import Image, Resampling
from torch import Tensor
from torch.nn.functional import interpolate

from deixis.contracts.masker import Mask, Outline
from deixis.learn import frozen
from deixis.samples import Box
from deixis.spec import FeaturesSection
from deixis_sam import SamOptions
from deixis_sam.network import BOTTOM_RIGHT, POINT, TOP_LEFT, Sam

Crop = tuple[int, int, int, int]
RECENT_CROPS = 4
"""So many stay encoded, as another sentence about an image leads to the same arm and ray."""


class Cropping:
    """SAM, loaded, with the methods of a masker."""

    def __init__(self, options: SamOptions, features: FeaturesSection) -> None:
        self._sam, self._size_px = frozen(Sam, options, features), options.size_px
        self._see = lru_cache(RECENT_CROPS)(self._encode)

    def mask(self, image: Image, box_px: Box) -> Mask:
        mask = np.zeros((image.height, image.width), bool)
        crop = _within(image, _with_surroundings(box_px))
        if not crop or not _within(image, box_px):
            return mask
        x1, y1, x2, y2 = crop
        corners_px = [[box_px[:2], box_px[2:]]]
        [logits], [scores] = self._decode(image, crop, corners_px, [TOP_LEFT, BOTTOM_RIGHT])
        # Of SAM's three masks, one may be a part of the object and one may spill out of the box.
        fits = torch.tensor([box.iou(box_px) for box in _boxes_px(logits, crop)])
        best = logits[(scores * fits).argmax()]
        enlarged = interpolate(best[None, None], (y2 - y1, x2 - x1), mode="bilinear")
        mask[y1:y2, x1:x2] = enlarged[0, 0].numpy() > 0
        return mask

    def outlines(
        self, image: Image, points_px: Sequence[tuple[float, float]], region_px: Box
    ) -> list[Outline]:
        crop = _within(image, region_px)
        if not crop or not points_px:
            return []
        logits, scores = self._decode(image, crop, [[point] for point in points_px], [POINT])
        boxes_px = _boxes_px(logits.flatten(0, 1), crop)
        found = map(Outline, boxes_px, scores.clamp(0, 1).flatten().tolist())
        return [each for each in found if each.box_px.area]

    @torch.no_grad()
    def _decode(
        self,
        image: Image,
        crop: Crop,
        prompts_px: Sequence[Sequence[Sequence[float]]],
        labels: list[int],
    ) -> tuple[Tensor, Tensor]:
        """Three masks of the crop for each prompt, as in `Sam.decode`."""
        sam, size_px = self._sam, self._size_px
        scaled = image.resize((size_px, size_px), Resampling.BILINEAR, crop, reducing_gap=2)
        fine, middle, coarse = self._see(scaled.tobytes())
        low, high = torch.tensor(crop).chunk(2)
        points = (torch.tensor(prompts_px) - low) / (high - low) * size_px
        points = points.clamp(0, size_px - 1).float().to(sam.device)
        all_labels = torch.tensor([labels] * len(points), device=sam.device)
        logits, scores = sam.decode(fine[0], middle[0], coarse[0], points, all_labels)
        return logits.cpu(), scores.cpu()

    def _encode(self, rgb: bytes) -> tuple[Tensor, ...]:
        sam, side = self._sam, self._size_px
        rows = torch.frombuffer(bytearray(rgb), dtype=torch.uint8).view(side, side, 3)
        pixels = rows.permute(2, 0, 1).to(sam.device)
        return sam.see(((pixels - sam.mean) / sam.std)[None].contiguous())


def _with_surroundings(box_px: Box) -> Box:
    """Twice as wide and high, and at least half as wide as it is high, and the reverse."""
    width, height = box_px.x2 - box_px.x1, box_px.y2 - box_px.y1
    across, down = max(width, height / 2) / 2, max(height, width / 2) / 2
    return Box(box_px.x1 - across, box_px.y1 - down, box_px.x2 + across, box_px.y2 + down)


def _within(image: Image, box_px: Box) -> Crop | None:
    """The whole pixels of the image that a box touches; None if there are none."""
    x1, y1 = max(math.floor(box_px.x1), 0), max(math.floor(box_px.y1), 0)
    x2, y2 = min(math.ceil(box_px.x2), image.width), min(math.ceil(box_px.y2), image.height)
    return (x1, y1, x2, y2) if x1 < x2 and y1 < y2 else None


def _boxes_px(logits: Tensor, crop: Crop) -> list[Box]:
    """Around each of a crop's masks (M, H, W). An empty mask's box has no area."""
    inside = logits > 0
    columns, rows = inside.any(dim=1).byte(), inside.any(dim=2).byte()
    side = inside.shape[-1]
    starts = torch.stack([columns.argmax(dim=1), rows.argmax(dim=1)], dim=-1)
    ends = side - torch.stack([columns.flip(1).argmax(dim=1), rows.flip(1).argmax(dim=1)], dim=-1)
    shares = torch.cat([starts, ends], dim=-1) / side * columns.amax(dim=1, keepdim=True)
    low, high = torch.tensor(crop).chunk(2)
    return [Box(*box) for box in (low.repeat(2) + shares * (high - low).repeat(2)).tolist()]
