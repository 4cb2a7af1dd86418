"""Words that tell boxes apart, for a question such as "The left one or the right one?"."""

from collections.abc import Sequence
from itertools import pairwise

from deixis.samples import Box

CLEARLY_APART = 0.3
"""The least gap between two centres that words can name, as a share of the boxes' mean extent."""


def tell_apart(boxes: Sequence[Box]) -> dict[int, str]:
    """By index, in the order to say them. The boxes are fractions of the image, likeliest first.

    Left and right are the image's, as they are in a reply that doesn't say whose they are.
    """
    if len(boxes) == 1:
        third = min(int(1.5 * (boxes[0].x1 + boxes[0].x2)), 2)
        return {0: f"the one {('on the left', 'in the middle', 'on the right')[max(third, 0)]}"}
    # Low in an image, things stand on a table or the floor, and higher up on shelves.
    on_a_surface = all(box.y2 > 0.5 for box in boxes)
    axes = {
        ("left", "right"): [(box.x1, box.x2) for box in boxes],
        ("back", "front") if on_a_surface else ("top", "bottom"): [(b.y1, b.y2) for b in boxes],
    }
    (first, last), spans = max(axes.items(), key=lambda axis: _least_gap(axis[1]))
    if _least_gap(spans) >= CLEARLY_APART:
        order = sorted(range(len(boxes)), key=lambda index: sum(spans[index]))
    elif len(boxes) > 2:
        return tell_apart(boxes[:-1])
    else:  # one holds the other
        first, last = "smaller", "bigger"
        order = sorted(range(len(boxes)), key=lambda index: boxes[index].area)
    words = [first, *["middle"] * (len(boxes) - 2), last]
    return {index: f"the {word} one" for index, word in zip(order, words, strict=True)}


def _least_gap(spans: Sequence[tuple[float, float]]) -> float:
    return min(
        (sum(b) - sum(a)) / (a[1] - a[0] + b[1] - b[0] + 1e-9)
        for a, b in pairwise(sorted(spans, key=sum))
    )
