"""Box conventions, and the checks that catch a wrong one."""

from collections.abc import Sequence

from deixis.samples import Box, Picture

OVERHANG = 0.05
"""The share of an image's side by which an annotator may overshoot its edge."""


def corners(numbers: Sequence[float], box_format: str) -> Box:
    if len(numbers) != 4:
        raise ValueError(f"a box is four numbers, not {len(numbers)}")
    a, b, c, d = map(float, numbers)
    if box_format == "xywh":
        box = Box(a, b, a + c, b + d)
    elif box_format == "cxcywh":
        box = Box(a - c / 2, b - d / 2, a + c / 2, b + d / 2)
    else:
        box = Box(a, b, c, d)
    if not (box.x1 < box.x2 and box.y1 < box.y2):
        raise ValueError(f"the box {_shown(numbers)} is inverted or empty, read as {box_format}")
    return box


def check_within(box: Box, picture: Picture) -> None:
    if max(box) <= 1:
        raise ValueError(
            f"the box {_shown(box)} is under one pixel. For shares of the image, "
            "say `units: fraction`"
        )
    width, height = picture.width, picture.height
    shares = box.x1 / width, box.y1 / height, box.x2 / width, box.y2 / height
    if min(shares) < -OVERHANG or max(shares) > 1 + OVERHANG:
        raise ValueError(
            f"the box {_shown(box)} lies outside its {picture.width}x{picture.height} image. "
            "Check `box_format` and `units`, and that the image wasn't resized or rotated"
        )


def _shown(numbers: Sequence[float]) -> str:
    return f"({', '.join(f'{number:g}' for number in numbers)})"
