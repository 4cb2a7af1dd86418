"""An object's pixels, as an array and in COCO's run-length encoding."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

__all__ = ["Mask", "from_rle", "to_rle"]

Mask = NDArray[np.bool_]
"""(height, width) of the whole image, and true on the object."""


def to_rle(mask: Mask) -> dict[str, Any]:
    """JSON that `pycocotools.mask.decode` reads: `size` is height and width, `counts` a text."""
    rle = coco.encode(np.asfortranarray(mask, np.uint8))
    return {"size": list(rle["size"]), "counts": rle["counts"].decode()}


def from_rle(rle: Mapping[str, Any]) -> Mask:
    """The inverse of `to_rle`."""
    return np.ascontiguousarray(coco.decode(dict(rle)), bool)
