"""Checks the streams that a model is given against those that it was trained with."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from deixis.cues.windows import numbers_in, stretched
from deixis.kit.errors import InputError, suggest
from deixis.samples.streams import Series
from deixis.sessions.storage import FRAME_KINDS

Needed = Mapping[str, Mapping[str, Any]]
"""By name, as `deixis.samples.streams.describe` gives it."""


def series_of(given: Mapping[str, Any], needed: Needed) -> dict[str, Series]:
    """A lone step needs no axis of its own, and frames are stretched as they were in training."""
    series = {}
    for name, array in (it for pair in given.items() for it in numbers_in(*pair).items()):
        if name not in needed:
            advice = suggest(name, needed) if needed else "It was trained without `data.streams`."
            raise InputError(f'The model takes no stream "{name}". {advice}')
        shape, window = needed[name]["shape"], needed[name]["window"]
        steps = array.reshape(1, *array.shape) if array.ndim == len(shape) - 1 else array
        if window and window["kind"] in FRAME_KINDS and steps.ndim == len(shape):
            if list(steps.shape[1:3]) != shape[1:3] and list(steps.shape[3:]) == shape[3:]:
                steps = np.stack([stretched(each, tuple(window["size_px"])) for each in steps])
            steps = np.where(steps == 0, np.nan, steps) if window["kind"] == "depth" else steps
        series[name] = Series.of(steps)
    check_shapes({name: each.shape for name, each in series.items()}, needed)
    return series


def check_shapes(given: Mapping[str, Sequence[int | None]], needed: Needed) -> None:
    problems = []
    for name, facts in needed.items():
        if name not in given:
            problems.append(
                f'The model needs the stream "{name}", of the shape {_shown(facts["shape"])}. '
                "Give it with --stream, `streams=` or `data.streams`."
            )
        elif len(given[name]) != len(facts["shape"]) or any(
            size not in (None, other)
            for size, other in zip(facts["shape"], given[name], strict=True)
        ):
            problems.append(
                f'The stream "{name}" has the shape {_shown(given[name])}, and the model needs '
                f"{_shown(facts['shape'])}. The first axis is its steps in time."
            )
    if problems:
        raise InputError(*problems)


def _shown(shape: Sequence[int | None]) -> str:
    return f"({', '.join(str(size or 'any') for size in shape)})"
