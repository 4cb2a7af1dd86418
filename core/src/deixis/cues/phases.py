"""Finds the phases of pointing gestures in the path of one hand.

A hold is where the hand stays while it points. The movements to it and from it are timed by when
they pass 15%, 50% and 85% of their way. The hand is fast there, so jitter hardly shifts those.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from deixis.study.gestures import Hand, Phases

Floats = NDArray[np.float64]

WRIST_SMOOTHING_S, SHOULDER_SMOOTHING_S = 0.08, 0.45
"""Frames this near in time are averaged."""
STEP_S, STEADY_MM = 0.18, 55
"""A hand that moves less than this far in one step may be holding."""
HOLD_MM = 100
"""A hand that is further than this from where it held has left that target."""
RESTING_MM = 40
"""A movement began where a step back in time takes the hand less than this further away."""
LONGEST_GAP_S = 0.45
"""Nothing is inferred across a longer time in which the hand wasn't seen."""
LONGEST_EASING_S = 0.3


@dataclass(frozen=True)
class HandPath:
    """The frames in which a hand is seen, in order of time."""

    hand: Hand | None
    times_ns: NDArray[np.int64]
    wrists_mm: Floats
    """(frames, 3), or (frames, 2) from a picture."""
    shoulders_mm: Floats | None
    """The wrist is followed relative to these, so that the body or the camera may move."""
    points: Callable[[int], bool]
    """Whether this hand points in a frame."""


def phases_in(path: HandPath, start_ns: int, end_ns: int) -> list[Phases[int]]:
    """The gestures that are held at some time in this span. The path should reach beyond it.

    One that is held in all the frames has no times.
    """
    if len(path.times_ns) < 3:
        return []
    times_s = (path.times_ns - start_ns) / 1e9
    places_mm = _smoothed(times_s, path.wrists_mm, WRIST_SMOOTHING_S)
    if path.shoulders_mm is not None:
        places_mm -= _smoothed(times_s, path.shoulders_mm, SHOULDER_SMOOTHING_S)
    holds = [hold for hold in _still_frames(times_s, places_mm) if _points_in(path, hold)]

    def in_ns(time_s: float | None) -> int | None:
        return None if time_s is None else start_ns + round(time_s * 1e9)

    gestures = []
    for hold in holds:
        away_mm = np.linalg.norm(places_mm - np.median(places_mm[hold], axis=0), axis=1)
        middle = hold[len(hold) // 2]
        hold_start, onset = _movement(times_s[middle::-1], away_mm[middle::-1])
        hold_end, end = _movement(times_s[middle:], away_mm[middle:])
        gestures.append(Phases(path.hand, *map(in_ns, (onset, hold_start, hold_end, end))))
    return [
        gesture
        for gesture, hold in zip(_in_turn(gestures), holds, strict=True)
        if path.times_ns[hold[0]] < end_ns and path.times_ns[hold[-1]] >= start_ns
    ]


def _smoothed(times_s: Floats, places_mm: Floats, reach_s: float) -> Floats:
    """The median takes out a tracker's slip in one frame, and the mean its jitter."""
    padded = np.pad(places_mm, ((1, 1), (0, 0)), mode="edge")
    steadied = np.median([padded[:-2], padded[1:-1], padded[2:]], axis=0)
    firsts = times_s.searchsorted(times_s - reach_s)
    ends = times_s.searchsorted(times_s + reach_s, "right")
    sums = np.pad(steadied.cumsum(axis=0), ((1, 0), (0, 0)))
    means: Floats = (sums[ends] - sums[firsts]) / (ends - firsts)[:, None]
    return means


def _still_frames(times_s: Floats, places_mm: Floats) -> list[list[int]]:
    """The frames in which the hand is steady, in a list for each place at which it stays."""
    # The frame about a step later. It is the next one in a slow video.
    later = times_s.searchsorted(times_s + STEP_S).clip(max=len(times_s) - 1)
    waited_s = times_s[later] - times_s
    moved_mm = np.linalg.norm(places_mm[later] - places_mm, axis=1)
    is_steady = (moved_mm < STEADY_MM * waited_s / STEP_S) & (waited_s <= LONGEST_GAP_S)
    is_steady[later[is_steady]] = True

    places = places_mm.tolist()  # frame by frame, lists are quicker than arrays
    stays: list[list[int]] = []
    centre_mm: list[float] = []
    for frame in np.flatnonzero(is_steady).tolist():
        since = places[stays[-1][-1] : frame + 1] if stays else []
        if since and all(math.dist(place, centre_mm) < HOLD_MM for place in since):
            stays[-1].append(frame)
            offsets = zip(centre_mm, places[frame], strict=True)
            centre_mm = [mean + (mm - mean) / len(stays[-1]) for mean, mm in offsets]
        else:
            stays.append([frame])
            centre_mm = places[frame]
    return [stay for stay in stays if times_s[stay[-1]] - times_s[stay[0]] >= STEP_S]


def _points_in(path: HandPath, frames: list[int]) -> bool:
    """Whether it does so in two of three frames: a quarter, half and three quarters through."""
    early, middle, late = (frames[len(frames) * quarters // 4] for quarters in (1, 2, 3))
    points_early = path.points(early)
    return points_early if points_early == path.points(late) else path.points(middle)


def _movement(times_s: Floats, away_mm: Floats) -> tuple[float | None, float | None]:
    """When a movement is at the hold, and when at its far end; None for what wasn't seen.

    The frames lead away from the middle of the hold, forward or backward in time, and `away_mm` is
    the hand's distance from the hold in each.
    """
    elapsed_s = abs(times_s - times_s[0])
    has_left = away_mm > HOLD_MM
    if not has_left.any():
        return None, None
    left = max(int(has_left.argmax()), 1)
    gaps = np.flatnonzero(np.diff(elapsed_s) > LONGEST_GAP_S) + 1
    if left in gaps:
        return None, None
    seen = slice(max(gaps[gaps < left], default=0), min(gaps[gaps > left], default=len(times_s)))

    # It has stopped once another step takes it no further.
    stop = None
    for frame in range(left, seen.stop):
        later = int(elapsed_s.searchsorted(elapsed_s[frame] + STEP_S))
        if later < seen.stop and away_mm[later] - away_mm[frame] < RESTING_MM:
            stop = later
            break
    moving = slice(seen.start, seen.stop if stop is None else stop + 1)
    near_s, half_s, far_s = _crossings_s(elapsed_s[moving], away_mm[moving], left - seen.start)

    # With a bell-shaped speed, the first 15% of the way takes about as long as the next 35%.
    at_hold_s = max(near_s - min(half_s - near_s, LONGEST_EASING_S), 0)
    at_far_end_s = far_s + min(far_s - half_s, LONGEST_EASING_S)
    direction = np.sign(times_s[-1] - times_s[0])
    at_hold, at_far_end = (float(times_s[0] + direction * s) for s in (at_hold_s, at_far_end_s))
    return at_hold, None if stop is None else at_far_end


def _crossings_s(elapsed_s: Floats, away_mm: Floats, left: int) -> list[float]:
    """When the hand passes 15%, 50% and 85% of its way from the hold, which it has `left` by that
    frame."""
    furthest = int(away_mm.argmax())
    # Jitter may cross a level several times. Each counts where the hand leaves it for good.
    rising_mm = np.minimum.accumulate(away_mm[furthest::-1])[::-1]
    holding_mm = min(np.median(away_mm[: max(left - 1, 1)]), HOLD_MM / 2)
    levels_mm = holding_mm + np.array([0.15, 0.5, 0.85]) * (rising_mm[-1] - holding_mm)
    return list(np.interp(levels_mm, rising_mm, elapsed_s[: furthest + 1]))


def _in_turn(gestures: list[Phases[int]]) -> list[Phases[int]]:
    """Where the hand goes from one target straight to the next, that movement is the later
    gesture's, and the earlier one ends with its hold."""
    for index in range(1, len(gestures)):
        earlier, later = gestures[index - 1 : index + 1]
        if earlier.hold_end is None or later.hold_start is None or later.onset is None:
            continue
        returns = earlier.hold_end if earlier.end is None else earlier.end
        if later.onset < (earlier.hold_end + returns) / 2:
            parting = min(earlier.hold_end, later.hold_start)
            gestures[index - 1] = replace(earlier, hold_end=parting, end=parting)
            gestures[index] = replace(later, onset=parting)
        elif later.onset < returns:  # it went down and came up again without a rest
            gestures[index - 1] = replace(earlier, end=later.onset)
    return gestures
