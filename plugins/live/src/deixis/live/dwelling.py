"""Weighs gaze and pointing over an utterance, to find the moment that shows what is meant."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deixis.cues.gaze import BLINK_NS, RADIUS
from deixis.cues.pointing import gesture_of
from deixis.geometry.camera import Floats
from deixis.samples import Cues
from deixis.sessions.items import Body, Gaze

SPREAD_NS, ELSEWHERE = 350_000_000, 0.25
"""Assumed: a gesture counts most this near its word, and this much in the rest of its phrase."""
AIM_RAD = math.radians(5)
"""How far a held arm wavers."""
SACCADE_NS = 50_000_000
"""Gaze that moves by a fixation's radius in this time has jumped. More slowly, it follows an
object across the image of a camera that turns."""
REACH_NS = 200_000_000
"""A sample says nothing of a moment further off than this."""


class Phrase(NamedTuple):
    """When one reference is spoken."""

    start_ns: int
    word_ns: int
    end_ns: int

    def weights(self, times_ns: NDArray[np.int64]) -> Floats:
        near = np.exp(-(((times_ns - self.word_ns) / SPREAD_NS) ** 2) / 2)
        is_within = (self.start_ns <= times_ns) & (times_ns <= self.end_ns)
        return np.where(is_within, near + ELSEWHERE, 0)


class Aims(NamedTuple):
    """Where one cue aims over time. Aims much more than 1 apart are at different things."""

    times_ns: NDArray[np.int64]
    aims: Floats
    """(N, D); NaN while there is no aim."""

    def support(self, phrase: Phrase, moments_ns: NDArray[np.int64]) -> Floats:
        """For each moment, the weighted share of the phrase for which its aim is held."""
        if not (weights := phrase.weights(self.times_ns)).any():
            return np.zeros(len(moments_ns))
        gaps_ns = abs(moments_ns[:, None] - self.times_ns)
        apart = np.linalg.norm(self.aims[gaps_ns.argmin(1), None] - self.aims, axis=-1)
        held: Floats = np.nan_to_num(np.exp(-(apart**2) / 2)) @ weights / weights.sum()
        return np.where(gaps_ns.min(1) <= REACH_NS, held, 0.0)


def arm_aims(bodies: Sequence[tuple[int, Body]]) -> Aims:
    aims = np.full((len(bodies), 3), np.nan)
    for row, (_, body) in enumerate(bodies):
        if gesture := gesture_of(body):
            reach_mm = body.joints_mm[gesture.arm.wrist] - body.joints_mm[gesture.arm.shoulder]
            aims[row] = reach_mm / np.linalg.norm(reach_mm) / AIM_RAD
    return Aims(_times_ns(bodies), aims)


def ray_aims(frames: Sequence[tuple[int, Cues]]) -> Aims:
    """By the ray's direction alone, which a camera's turn hardly changes."""
    aims = np.full((len(frames), 2), np.nan)
    for row, (_, cues) in enumerate(frames):
        if cues.rays and (length_px := math.dist(cues.rays[0][:2], cues.rays[0][2:4])):
            aims[row] = np.subtract(cues.rays[0][2:4], cues.rays[0][:2]) / length_px / AIM_RAD
    return Aims(_times_ns(frames), aims)


def gaze_aims(gazes: Sequence[tuple[int, Gaze]], size_px: tuple[int, int]) -> Aims:
    """By the jumps of the gaze, added up. So its drift while the head turns doesn't count."""
    times_ns, points_px = _usable(gazes, size_px)
    aims = np.zeros_like(points_px)
    if len(times_ns):
        earlier = (times_ns.searchsorted(times_ns - SACCADE_NS, "right") - 1).clip(0)
        moved = np.linalg.norm(points_px - points_px[earlier], axis=1) / (RADIUS * size_px[0])
        jumps = (moved[1:] > 1) | (np.diff(times_ns) > BLINK_NS)
        aims[1:] = np.cumsum(np.diff(points_px, axis=0) * jumps[:, None], axis=0)
    return Aims(times_ns, aims / (RADIUS * size_px[0]))


def gaze_at(
    gazes: Sequence[tuple[int, Gaze]], time_ns: int, size_px: tuple[int, int]
) -> tuple[float, float] | None:
    """In the frame of that very moment, where a fixation's centre would lag a turning head."""
    times_ns, points_px = _usable(gazes, size_px)
    if not (near := abs(times_ns - time_ns) <= SACCADE_NS).any():
        return None
    x_px, y_px = np.median(points_px[near], axis=0).tolist()
    return x_px, y_px


def merits(phrase: Phrase, moments_ns: Sequence[int], cues: Iterable[Aims]) -> Floats:
    """How well each moment shows the phrase's gesture. Of equals, the nearest to its word wins."""
    times_ns = np.array(moments_ns, np.int64)
    nearness: Floats = 0.02 / (1 + abs(times_ns - phrase.word_ns) / SPREAD_NS)
    return sum((aims.support(phrase, times_ns) for aims in cues), nearness)


def _usable(
    gazes: Sequence[tuple[int, Gaze]], size_px: tuple[int, int]
) -> tuple[NDArray[np.int64], Floats]:
    width, height = size_px
    kept = [(t, g) for t, g in gazes if g.worn and 0 <= g.x_px < width and 0 <= g.y_px < height]
    return _times_ns(kept), np.array([gaze[:2] for _, gaze in kept], float).reshape(-1, 2)


def _times_ns(timed: Sequence[tuple[int, object]]) -> NDArray[np.int64]:
    return np.array([time_ns for time_ns, _ in timed], np.int64)
