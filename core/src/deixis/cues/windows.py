"""Turns a stream's items around a moment into arrays, the same way for a recording and live."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deixis.kit.errors import InputError
from deixis.samples.streams import Array, stacked
from deixis.sessions.items import Body
from deixis.sessions.storage import FRAME_KINDS
from deixis.spec.streams import Window

BODIES = 6
"""A skeleton's arrays have room for this many people, the nearest to the camera first."""
WITHIN_S = 0.25


@dataclass(frozen=True)
class StreamWindow:
    """Which items of a stream a sample gets, around its canonical frame."""

    stream: str
    kind: str
    rate_hz: float | None
    options: Window

    def to_json(self) -> dict[str, Any]:
        return {"stream": self.stream, "kind": self.kind, **self.options.model_dump(mode="json")}

    def choose(self, times_ns: NDArray[np.int64], moment_ns: int) -> list[int | None]:
        """Of items at these rising times, the one for each step; of audio, all in the span."""
        options, (start_ns, end_ns) = self.options, self._span_ns(moment_ns)
        if self.kind == "audio":
            first, end = times_ns.searchsorted([start_ns, end_ns], "right")
            return list(range(max(first - 1, 0), end))
        if options.steps == 1 and start_ns != end_ns:
            raise InputError(f"{self.stream} has a span of time, so give it 2 or more `steps`")
        if not len(times_ns):
            return [None] * options.steps
        steps_ns = start_ns + np.linspace(0, end_ns - start_ns, options.steps).astype(np.int64)
        after = times_ns.searchsorted(steps_ns)
        neighbours = np.stack([after - 1, after]).clip(0, len(times_ns) - 1)
        nearest = np.choose(np.abs(times_ns[neighbours] - steps_ns).argmin(axis=0), neighbours)
        within_s = options.within_s or max(WITHIN_S, 1 / self.rate_hz if self.rate_hz else 0)
        are_near = np.abs(times_ns[nearest] - steps_ns) <= within_s * 1e9
        return [int(at) if near else None for at, near in zip(nearest, are_near, strict=True)]

    def arrays(
        self,
        times_ns: NDArray[np.int64],
        moment_ns: int,
        read: Callable[[list[int]], Iterable[Any]],
    ) -> dict[str, Array]:
        """By name. `read` gives the data of items by their places in `times_ns`."""
        chosen = self.choose(times_ns, moment_ns)
        places = sorted({at for at in chosen if at is not None})
        items = zip(places, read(places), strict=True)
        if self.kind == "audio":
            return self._sound([(int(times_ns[at]), block) for at, block in items], moment_ns)
        steps: dict[int | None, dict[str, Array]] = {at: self._numbers(data) for at, data in items}
        names = {name for step in steps.values() for name in step}
        return {name: stacked([steps.get(at, {}).get(name) for at in chosen]) for name in names}

    def _span_ns(self, moment_ns: int) -> tuple[int, int]:
        before_ns, after_ns = round(self.options.before_s * 1e9), round(self.options.after_s * 1e9)
        return moment_ns - before_ns, moment_ns + after_ns

    def _numbers(self, data: Any) -> dict[str, Array]:
        if self.kind in FRAME_KINDS and data is not None:
            frame = stretched(data, self.options.size_px).astype(np.float32)
            if self.kind == "depth":
                frame[frame == 0] = np.nan
            return {self.stream: frame}
        if self.kind == "skeleton" and data:
            bodies = sorted(data, key=lambda body: np.linalg.norm(body.joints_mm[0]))
            data = {}
            for field in Body._fields[1:]:
                arrays = [np.asarray(getattr(body, field)) for body in bodies[:BODIES]]
                data[field] = stacked([*arrays, *[None] * (BODIES - len(arrays))])
        return numbers_in(self.stream, data)

    def _sound(self, blocks: list[tuple[int, Any]], moment_ns: int) -> dict[str, Array]:
        """A step for each frame of sound, with a number for each channel."""
        (start_ns, end_ns), per_ns = self._span_ns(moment_ns), (self.rate_hz or 0) / 1e9
        length = round((end_ns - start_ns) * per_ns)
        if not length:
            raise InputError(f"{self.stream} is sound, so give it `before_s` or `after_s`")
        if not blocks:
            return {}
        sound, end = np.full((length, blocks[0][1].shape[1]), np.nan, np.float32), None
        for time_ns, block in blocks:
            start = round((time_ns - start_ns) * per_ns)
            if end is not None and abs(start - end) < len(block) / 2:  # jitter, and no gap
                start = end
            end = start + len(block)
            low, high = max(start, 0), min(end, length)
            if low < high:
                sound[low:high] = block[low - start : high - start] / 32768
        return {self.stream: sound}


def stretched(frame: NDArray[Any], size_px: tuple[int, int]) -> NDArray[Any]:
    """Depth is never blended, as that would invent surfaces between near and far ones."""
    if frame.ndim == 3:
        image = Image.fromarray(frame.astype(np.uint8, copy=False))
        return np.asarray(image.resize(size_px, Image.Resampling.BILINEAR))
    return np.asarray(Image.fromarray(frame).resize(size_px, Image.Resampling.NEAREST))


def numbers_in(name: str, data: Any) -> dict[str, Array]:
    """An array for each field, named `<name>.<field>`. Texts are left out."""
    fields = data._asdict() if hasattr(data, "_asdict") else data
    if isinstance(fields, Mapping):
        parts = (numbers_in(f"{name}.{key}", value) for key, value in fields.items())
        return {key: array for part in parts for key, array in part.items()}
    try:
        array = np.asarray(data)
    except ValueError:
        raise InputError(f"{name} is a list of lists of unequal length") from None
    return {name: array.astype(np.float32)} if array.size and array.dtype.kind in "biuf" else {}
