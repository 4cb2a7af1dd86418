"""How long the phases of pointing gestures last, and when they come relative to the words."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from deixis.cues import TimedGesture, timed_gestures
from deixis.kit import track
from deixis.runner.intervals import estimate
from deixis.study import Interaction, Study

MEASURES = {
    "preparation": "Onset to hold",
    "hold": "Hold",
    "retraction": "Hold to end",
    "lag": "Lag: deictic word to hold",
}
MOST_BINS = 15


class Made(NamedTuple):
    participant: str
    gesture: TimedGesture


def gestures_in(
    study: Study, interactions: Mapping[str, Sequence[Interaction]], deictic_words: Collection[str]
) -> list[Made]:
    return [
        Made(each.participant, gesture)
        for own in track(interactions.values(), "Timing gestures")
        for each in own
        for gesture in timed_gestures(study, each.id, deictic_words)
    ]


def summary(gestures: Sequence[Made]) -> dict[str, Any]:
    """Their `count` and `hands`, and each of `MEASURES` over the gestures that show it, or None."""
    hands = Counter(made.gesture.phases.hand or "unknown" for made in gestures)
    found: dict[str, Any] = {"count": len(gestures), "hands": dict(hands.most_common())}
    participants = [made.participant for made in gestures]
    table_s = np.array([_measures_s(made.gesture) for made in gestures], float)
    for name, values_s in zip(MEASURES, table_s.reshape(-1, len(MEASURES)).T, strict=True):
        known_s = values_s[~np.isnan(values_s)]
        found[name] = None
        if len(known_s):
            mean = estimate(values_s, participants, "s")
            found[name] = {
                "n": len(known_s),
                "median_s": float(np.median(known_s)),
                "quartiles_s": np.percentile(known_s, [25, 75]).tolist(),
                "mean_s": mean.mean,
                "interval_s": mean.interval,
            }
    return found


def lags_s(gestures: Sequence[Made]) -> list[float]:
    return [made.gesture.lag_s for made in gestures if made.gesture.lag_s is not None]


def bin_edges_s(values_s: Sequence[float]) -> list[float]:
    """Whole tenths of a second apart, so that 0 is an edge wherever it is in range."""
    low_s, high_s = min(values_s), max(values_s)
    width_s = max(math.ceil(10 * (high_s - low_s) / MOST_BINS), 1) / 10
    first, last = math.floor(low_s / width_s), math.floor(high_s / width_s) + 1
    return [round(step * width_s, 1) for step in range(first, last + 1)]


def _measures_s(gesture: TimedGesture) -> list[float | None]:
    """In the order of `MEASURES`. A gesture that leads straight to the next has no retraction."""
    onset, hold_start, hold_end, end = gesture.phases.times

    def between_s(start_ns: int | None, end_ns: int | None) -> float | None:
        return None if start_ns is None or end_ns is None else (end_ns - start_ns) / 1e9

    retraction_s = between_s(hold_end, end) or None
    return [
        between_s(onset, hold_start),
        between_s(hold_start, hold_end),
        retraction_s,
        gesture.lag_s,
    ]
