"""Reads an outlet's header, and joins the parts of an outlet that was restarted."""

from collections.abc import Mapping
from typing import Any

import numpy as np

Outlet = dict[str, Any]
"""A stream as pyxdf gives it."""

IDENTITY = ("name", "type", "hostname", "channel_format", "channel_count", "nominal_srate")


def joined(outlets: list[Outlet]) -> list[Outlet]:
    """LabRecorder begins a new stream when an outlet with no source id comes back.

    Outlets that are alike but ran at the same time are different devices, and stay apart.
    """
    lives: dict[int, list[Outlet]] = {}
    for index, outlet in sorted(
        enumerate(outlets), key=lambda each: list(each[1]["time_stamps"][:1])
    ):
        earlier = (parts for parts in lives.values() if _continues(parts[-1], outlet))
        (next(earlier, None) or lives.setdefault(index, [])).append(outlet)
    return [_whole(parts) for _, parts in sorted(lives.items())]


def _continues(earlier: Outlet, later: Outlet) -> bool:
    both = earlier, later
    sources = {text(each["info"], "source_id") for each in both}
    return (
        all(len(each["time_stamps"]) and each["clock_times"] for each in both)
        and all(text(earlier["info"], tag) == text(later["info"], tag) for tag in IDENTITY)
        and len(sources) == 1
        and earlier["time_stamps"][-1] < later["time_stamps"][0]
    )


def _whole(parts: list[Outlet]) -> Outlet:
    if len(parts) == 1:
        return parts[0]
    series = [part["time_series"] for part in parts]
    is_text = isinstance(series[0], list)
    return parts[0] | {
        "time_stamps": np.concatenate([part["time_stamps"] for part in parts]),
        "time_series": [row for rows in series for row in rows] if is_text else np.vstack(series),
    }


def child(element: Mapping[str, Any], tag: str) -> Mapping[str, Any]:
    """pyxdf gives each tag as a list of mappings, texts or Nones."""
    first = (element.get(tag) or [None])[0]
    return first if isinstance(first, Mapping) else {}


def text(element: Any, tag: str) -> str:
    first = (element.get(tag) or [None])[0] if isinstance(element, Mapping) else None
    return first.strip() if isinstance(first, str) else ""
