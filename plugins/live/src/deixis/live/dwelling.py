"""Finds the moment of an utterance at which gaze and pointing show what is meant.

Each cue becomes a series of aims. A moment scores high if its aim is held for most of the phrase,
and above all around the phrase's own word, such as "that". So a glance elsewhere doesn't decide.
"""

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

NEAR_WORD_NS = 350_000_000
"""A gesture counts most this near its word. This is assumed, not measured."""
AWAY_FROM_WORD = 0.25
"""How much a gesture counts in the rest of its phrase. This is assumed too."""
TIE_BREAK = 0.02
"""What nearness to the word adds to a moment's score at most."""
WAVER_RAD = math.radians(5)
"""How far a held arm wavers."""
SACCADE_NS = 50_000_000
"""Gaze that moves by a fixation's radius in this time has jumped. Slower gaze is following an
object across the image while the head turns."""
STALE_NS = 200_000_000
"""An aim says nothing about a moment that is further away than this."""

Times = NDArray[np.int64]


class Phrase(NamedTuple):
    """When one reference is spoken."""

    start_ns: int
    word_ns: int
    end_ns: int

    def weights(self, times_ns: Times) -> Floats:
        """How much a gesture counts at each of these times."""
        near_word = _bell((times_ns - self.word_ns) / NEAR_WORD_NS)
        is_in_phrase = (self.start_ns <= times_ns) & (times_ns <= self.end_ns)
        return np.where(is_in_phrase, near_word + AWAY_FROM_WORD, 0)


class Aims(NamedTuple):
    """Where one cue aims over time."""

    times_ns: Times
    positions: Floats
    """(N, D), with NaN while there is no aim. The unit is how far a steady aim wavers, so two aims
    that are much more than 1 apart are at different things."""

    def held_shares(self, phrase: Phrase, moments_ns: Times) -> Floats:
        """For each moment, the weighted share of the phrase during which its aim is held."""
        weights = phrase.weights(self.times_ns)
        if not weights.any():
            return np.zeros(len(moments_ns))

        gaps_ns = abs(moments_ns[:, None] - self.times_ns)  # (moments, N)
        aims_at_moments = self.positions[gaps_ns.argmin(axis=1)]
        distances = np.linalg.norm(aims_at_moments[:, None] - self.positions, axis=-1)
        similarities = np.nan_to_num(_bell(distances))
        shares: Floats = similarities @ weights / weights.sum()

        is_observed = gaps_ns.min(axis=1) <= STALE_NS
        return np.where(is_observed, shares, 0.0)


def moment_scores(phrase: Phrase, moments_ns: Sequence[int], cues: Iterable[Aims]) -> Floats:
    """How well each moment shows the phrase's gesture. In a tie, the nearest to its word wins."""
    times_ns = np.array(moments_ns, np.int64)
    scores: Floats = TIE_BREAK / (1 + abs(times_ns - phrase.word_ns) / NEAR_WORD_NS)
    for aims in cues:
        scores = scores + aims.held_shares(phrase, times_ns)
    return scores


def arm_aims(bodies: Sequence[tuple[int, Body]]) -> Aims:
    """The direction from the shoulder to the wrist of the arm that points."""
    directions = np.full((len(bodies), 3), np.nan)
    for row, (_, body) in enumerate(bodies):
        gesture = gesture_of(body)
        if gesture:
            arm_mm = body.joints_mm[gesture.arm.wrist] - body.joints_mm[gesture.arm.shoulder]
            directions[row] = arm_mm / np.linalg.norm(arm_mm)
    return Aims(_times_ns(bodies), directions / WAVER_RAD)


def ray_aims(frames: Sequence[tuple[int, Cues]]) -> Aims:
    """The direction of the first ray in the image, which a camera's turn hardly changes."""
    directions = np.full((len(frames), 2), np.nan)
    for row, (_, cues) in enumerate(frames):
        if not cues.rays:
            continue
        ray = cues.rays[0]
        along_px = np.array([ray.x1 - ray.x0, ray.y1 - ray.y0])
        if along_px.any():
            directions[row] = along_px / np.linalg.norm(along_px)
    return Aims(_times_ns(frames), directions / WAVER_RAD)


def gaze_aims(gazes: Sequence[tuple[int, Gaze]], size_px: tuple[int, int]) -> Aims:
    """The sum of the gaze's jumps so far. Its drift while the head turns is left out."""
    times_ns, points_px = _usable(gazes, size_px)
    if not len(times_ns):
        return Aims(times_ns, points_px)
    points = points_px / (RADIUS * size_px[0])  # in radii of a fixation

    one_saccade_ago = times_ns.searchsorted(times_ns - SACCADE_NS, "right") - 1
    moved = np.linalg.norm(points - points[one_saccade_ago.clip(0)], axis=1)
    follows_a_gap = np.diff(times_ns, prepend=times_ns[0]) > BLINK_NS
    is_jump = (moved > 1) | follows_a_gap

    steps = np.diff(points, axis=0, prepend=points[:1])
    jumps = np.where(is_jump[:, None], steps, 0)
    return Aims(times_ns, jumps.cumsum(axis=0))


def gaze_at(
    gazes: Sequence[tuple[int, Gaze]], time_ns: int, size_px: tuple[int, int]
) -> tuple[float, float] | None:
    """The gaze at that very moment. A fixation's centre would lag behind a turning head."""
    times_ns, points_px = _usable(gazes, size_px)
    is_near = abs(times_ns - time_ns) <= SACCADE_NS
    if not is_near.any():
        return None
    x_px, y_px = np.median(points_px[is_near], axis=0).tolist()
    return x_px, y_px


def _usable(gazes: Sequence[tuple[int, Gaze]], size_px: tuple[int, int]) -> tuple[Times, Floats]:
    """The times and the (N, 2) points of the gaze that is inside the image of worn glasses."""
    width, height = size_px
    times_ns, points_px = [], []
    for time_ns, gaze in gazes:
        if gaze.worn and 0 <= gaze.x_px < width and 0 <= gaze.y_px < height:
            times_ns.append(time_ns)
            points_px.append((gaze.x_px, gaze.y_px))
    return np.array(times_ns, np.int64), np.array(points_px, float).reshape(-1, 2)


def _times_ns(timed: Sequence[tuple[int, object]]) -> Times:
    return np.array([time_ns for time_ns, _ in timed], np.int64)


def _bell(deviations: Floats) -> Floats:
    """1 at 0, and nearly 0 from 3 on."""
    return np.exp(-(deviations**2) / 2)
