"""Leaves out a part of the image, such as the robot's own arm."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from deixis import InputError
from deixis.contracts.masker import Mask
from deixis.samples import SAME_OBJECT_IOU, Box, Ray, Sample
from deixis.samples.pictures import excluded_area, open_image

COVERED = 0.4
"""A box is left out if this share of it is excluded. An arm fills less than half of its box."""
GRID = 12
"""A box is sampled at this many points each way."""


def with_exclusion(sample: Sample, exclude: tuple[float, ...] | Path | None) -> Sample:
    """Adds the head's option to what the sample excludes, and drops the rays that lie in it."""
    try:
        given = _read_mask(exclude) if isinstance(exclude, Path) else exclude
        mask = excluded_area(given, sample.image)
    except InputError as error:
        raise InputError(f"model.head.exclude: {error}") from None
    if sample.excluded is not None:
        mask = sample.excluded if mask is None else mask | sample.excluded
    if mask is None:
        return sample
    cues = sample.cues
    if cues.bodies_px is not None:  # a tracker may have taken the robot's hand for a person's
        cues = replace(
            cues,
            rays=tuple(ray for ray in cues.rays if not lies_in(ray, mask)),
            possible_rays=tuple(it for it in cues.possible_rays if not lies_in(it.ray, mask)),
        )
    return replace(sample, excluded=mask, cues=cues)


def are_excluded(boxes: Tensor, mask: Mask | None) -> Tensor:
    """(K,) for boxes (K, 4) as fractions: mostly covered by the mask, or the box around it."""
    if mask is None or not mask.any():
        return torch.zeros_like(boxes[:, 0], dtype=torch.bool)
    (height, width), corners = mask.shape, boxes.cpu().numpy()
    steps = (np.arange(GRID) + 0.5) / GRID
    xs = (corners[:, [0]] + steps * (corners[:, [2]] - corners[:, [0]])) * width
    ys = (corners[:, [1]] + steps * (corners[:, [3]] - corners[:, [1]])) * height
    rows, columns = ys.astype(int).clip(0, height - 1), xs.astype(int).clip(0, width - 1)
    covered = mask[rows[:, :, None], columns[:, None]].mean(axis=(1, 2))

    used_columns, used_rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    around_px = Box(used_columns[0], used_rows[0], used_columns[-1] + 1, used_rows[-1] + 1)
    overlaps = np.array([Box(*box).scaled(width, height).iou(around_px) for box in corners])
    return torch.from_numpy((covered >= COVERED) | (overlaps >= SAME_OBJECT_IOU)).to(boxes.device)


def lies_in(ray: Ray, mask: Mask) -> bool:
    """With both its ends."""
    height, width = mask.shape
    ends_px = np.nan_to_num(np.reshape(ray[:4], (2, 2))).clip(0, (width - 1, height - 1))
    return all(mask[int(y), int(x)] for x, y in ends_px)


@lru_cache(1)
def _read_mask(file: Path) -> Mask:
    return np.asarray(open_image(file).convert("L")) > 0
