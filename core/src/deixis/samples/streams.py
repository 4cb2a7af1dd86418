"""A sample's further inputs, as named arrays of numbers. See docs/how-to/streams.md.

An array is (steps, ...) float32, with NaN wherever there was no reading.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from xxhash import xxh3_128_hexdigest

from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.samples.pictures import open_image

__all__ = ["Array", "Series", "read_step"]

Array = NDArray[np.float32]
"""An array of float32 numbers."""


@dataclass(frozen=True)
class Series:
    """One array, in memory or in a .npy file that is read when it is needed."""

    digest: str
    shape: tuple[int, ...]
    source: Path | Array = field(compare=False, repr=False)
    window: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)
    """If it is from a session: the `stream`, its `kind`, and the options that it was taken with."""

    @classmethod
    def of(cls, values: Any) -> Self:
        array = np.ascontiguousarray(values, np.float32)
        return cls(digest(array.shape, xxh3_128_hexdigest(array.tobytes())), array.shape, array)

    def load(self) -> Array:
        values: Array = np.load(self.source) if isinstance(self.source, Path) else self.source
        return values


def stacked(arrays: Sequence[NDArray[Any] | None]) -> Array:
    """Along a new first axis, each padded with NaN to the largest. At least one isn't None."""
    shapes = {each.shape for each in arrays if each is not None}
    if len({len(shape) for shape in shapes}) > 1:
        raise InputError(f"readings of the shapes {sorted(shapes)} can't be put in one array")
    whole = np.full((len(arrays), *map(max, zip(*shapes, strict=True))), np.nan, np.float32)
    for number, each in enumerate(arrays):
        if each is not None:
            whole[number, ...][tuple(slice(size) for size in each.shape)] = each
    return whole


def describe(samples: Iterable[Mapping[str, Series]]) -> dict[str, dict[str, Any]]:
    """Each array's `shape`, with None for an axis whose length varies, and its `window`."""
    found: dict[str, dict[str, Any]] = {}
    for streams in samples:
        for name, series in streams.items():
            facts = found.setdefault(name, {"shape": series.shape, "window": series.window})
            if len(facts["shape"]) != len(series.shape):
                raise InputError(
                    f'data.streams: "{name}" has the shape {series.shape[1:]} in one sample and '
                    f"{tuple(facts['shape'][1:])} in another. Each needs as many axes."
                )
            sizes = zip(facts["shape"], series.shape, strict=True)
            facts["shape"] = [size if size == other else None for size, other in sizes]
    return dict(sorted(found.items()))


def blank(shape: Sequence[int | None]) -> Array:
    """An array with no reading in it."""
    return np.full([size or 1 for size in shape], np.nan, np.float32)


def read_step(text: str, folder: Path) -> Array:
    """One reading as it is typed: numbers, a JSON list, or the path of a .npy file or an image."""
    try:
        if text.startswith("[["):
            return np.array(json.loads(text), np.float32)
        numbers = np.array(re.findall(r"[^\s,;()\[\]]+", text.replace("None", "nan")), np.float32)
        return numbers if len(numbers) != 1 or text[0] in "[(" else numbers.reshape(())
    except (ValueError, TypeError):
        path = folder / text.replace("\\", "/")
    try:
        if path.suffix.lower() == ".npy":
            return np.asarray(np.load(path, allow_pickle=False), np.float32)
        with Image.open(path) as image:
            is_measured = image.mode.startswith(("I", "F"))
            pixels = np.array(image if is_measured else open_image(image), np.float32)
    except (OSError, EOFError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise InputError(
            f'"{text[:80]}" is neither numbers, nor a .npy file or an image that can be read'
        ) from None
    return np.where(pixels == 0, np.float32("nan"), pixels) if is_measured else pixels
