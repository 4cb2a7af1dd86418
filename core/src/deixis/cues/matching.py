"""Finds what the wearer of glasses looks at in another camera's image.

The two see a scene from different sides. What they have in common is the colours of its objects,
and how those lie around each other, which also tells identical objects apart.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deixis.cues.seen import MissingCue, Seen
from deixis.geometry.camera import Floats

SIDE_PX, SMALLEST_PX, MOST_PATCHES = 240, 12, 24
LEAST_SATURATION, LEAST_VALUE = 0.45, 0.3
COMMON = 0.1
"""A colour that covers more of the image than this is the table's or the wall's."""
SAME_HUE = 0.04
"""As a share of the colour circle."""
PART_REACH = 1.3
"""A smaller patch within this many sides of a larger one is part of the same object."""
SLACK = 0.35
"""How far perspective may move a neighbour, as a share of its distance from the object."""
LEAD = 0.7
"""By how many well-placed neighbours the best match must beat the next."""


class Patches(NamedTuple):
    """An image's patches of one strong colour."""

    centres_px: NDArray[np.complex128]
    sides_px: Floats
    hues: Floats


def with_gaze_of(
    seen: Seen, image: NDArray[np.uint8], worn: NDArray[np.uint8], gaze_px: tuple[float, float]
) -> Seen:
    """Adds to the cues of `image` the gaze that lies at `gaze_px` of the glasses' image `worn`."""
    return with_matched_gaze(seen, patches_in(image), patches_in(worn), gaze_px)


def with_matched_gaze(
    seen: Seen, here: Patches, there: Patches, gaze_px: tuple[float, float]
) -> Seen:
    """The same from the two images' patches, which are slow to find and need no gaze."""
    misses = abs(there.centres_px - complex(*gaze_px)) / there.sides_px
    unmatched = seen._replace(lacks=(*seen.lacks, MissingCue.NO_MATCH))
    if misses.min(initial=np.inf) >= 1:
        return unmatched
    # A patch with no rival must still beat a score of -1, the last of these.
    scores = np.append(_scores(there, here, int(misses.argmin())), [-np.inf, -1])
    second, best = np.argsort(scores)[-2:]
    if best >= len(here.hues) or scores[best] - scores[second] < LEAD:
        return unmatched
    point = here.centres_px[best]
    return seen._replace(cues=replace(seen.cues, gaze_px=(point.real, point.imag)))


def _scores(there: Patches, here: Patches, target: int) -> Floats:
    """For each patch here, how many of the target's neighbours fall into place if it is the target.

    Points are complex numbers, so that dividing one offset by another gives a turn and a scale.
    Each pair of like neighbours gives one, and the best pair counts.
    """
    alike = abs((there.hues[:, None] - here.hues + 0.5) % 1 - 0.5) < SAME_HUE
    others = np.arange(len(there.hues)) != target
    offsets = (there.centres_px - there.centres_px[target])[others]
    scores = np.full(len(here.hues), -np.inf)
    for candidate in np.flatnonzero(alike[target]):
        around = here.centres_px - here.centres_px[candidate]
        pairs = alike[others] & (around != 0) & (offsets != 0)[:, None]
        rows, columns = np.nonzero(pairs)
        turns = (around[columns] / offsets[rows])[:, None, None]
        expected = turns * offsets[:, None]
        misplaced = abs(expected - around) / (SLACK * abs(expected) + 1)
        resized = np.log(abs(turns) * there.sides_px[others, None] / here.sides_px) / (2 * SLACK)
        fits = pairs * np.exp(-(misplaced**2 + resized**2) / 2)
        own = np.log(abs(turns.ravel()) * there.sides_px[target] / here.sides_px[candidate])
        placed = np.minimum(fits.max(2, initial=0).sum(1), fits.max(1, initial=0).sum(1))
        scores[candidate] = np.max(placed - (own / (2 * SLACK)) ** 2 / 2, initial=0)
    return scores


def patches_in(image: NDArray[np.uint8]) -> Patches:
    small = Image.fromarray(image)
    small.thumbnail((SIDE_PX, SIDE_PX), Image.Resampling.BOX)
    levels = np.array(small.convert("HSV").split())
    hue, saturation, value = levels / 256
    colour = (hue * 24).astype(int) * 4 + (saturation * 4).astype(int)
    is_rare = np.bincount(colour.ravel())[colour] < COMMON * colour.size
    strong = is_rare & (saturation > LEAST_SATURATION) & (value > LEAST_VALUE)
    found = _patches(strong, levels)
    largest = sorted(found, key=lambda each: -each[0])[:MOST_PATCHES]
    sides, hues, centres = np.array(largest, complex).reshape(-1, 3).T
    is_part = np.tril(abs(centres[:, None] - centres) < PART_REACH * sides.real, -1).any(1)
    sides, hues, centres = (each[~is_part] for each in (sides, hues, centres))
    scale = image.shape[1] / small.width
    return Patches(centres * scale, sides.real * scale, hues.real)


def _patches(
    strong: NDArray[np.bool_], levels: NDArray[np.uint8]
) -> Iterator[tuple[float, float, complex]]:
    """The side, hue and centre of each. A patch grows from the most saturated pixel that's left."""
    from scipy import ndimage  # slow to import, and seldom needed

    regions, _ = ndimage.label(ndimage.uniform_filter(strong.astype("f"), 3, mode="nearest") > 0.5)
    for number, (down, across) in enumerate(ndimage.find_objects(regions), 1):
        unassigned = regions[down, across] == number
        hue, saturation = levels[0, down, across], levels[1, down, across].astype(int)
        while np.count_nonzero(unassigned) >= SMALLEST_PX:
            seed = np.unravel_index(np.argmax(np.where(unassigned, saturation, -1)), hue.shape)
            apart = (hue - hue[seed]).view(np.int8) / 256  # around the circle
            similar, _ = ndimage.label(unassigned & (abs(apart) < SAME_HUE))
            rows, columns = np.nonzero(similar == similar[seed])
            unassigned[rows, columns] = False
            if len(rows) >= SMALLEST_PX:
                centre = complex(across.start + columns.mean(), down.start + rows.mean())
                mean_hue = hue[seed] / 256 + apart[rows, columns].mean()
                yield len(rows) ** 0.5, mean_hue, centre + complex(0.5, 0.5)
