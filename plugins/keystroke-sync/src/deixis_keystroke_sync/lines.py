"""Fits straight pieces to the round trips or arrivals of one clock.

A delay only ever makes an observation late, so the truth lies along the edge of the evidence, not
through its middle: under the arrivals, and midway between the two edges of the round trips.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from deixis.contracts.synchronizer import Piece
from deixis_keystroke_sync.evidence import Evidence, Floats
from deixis_keystroke_sync.windows import Run, Windows

USUAL_DRIFT = 500e-6
"""How wrong a rate may be that couldn't be measured. Kinects run about 390 ppm slow."""
CRYSTAL_WANDER = 1e-6
"""How wrong even a well measured rate may be, beyond the evidence."""
LEAST_NOISE_NS = 20e3
LEAST_DELAY_NS = 10e6
"""What the quickest items of a USB or network device are taken to need at most."""
WANDER_NS = 1e6
"""A piece is split if its clock strays further than this from one line, as it does with heat."""
BACKLOG_NS = 10e6
"""Arrivals this far above the line were held up, and say nothing about wander."""
BLOCK = 15
"""The fewest windows that wander is judged from, or a piece is split into."""


@dataclass(frozen=True)
class Line:
    piece: Piece
    rate_error: float
    """By how much the error grows with each nanosecond beyond the evidence."""

    def worse_by(self, error_ns: float) -> Self:
        worse = replace(self.piece, error_ns=self.piece.error_ns + round(error_ns))
        return replace(self, piece=worse)


def fit(evidence: Evidence) -> list[Line]:
    windows = Windows(evidence)
    runs = [part for run in windows.between_steps() for part in _straight(windows, run)]
    # A window next to a step may hold observations from its other side.
    runs = [
        run[int(index > 0) : len(run) - (index + 1 < len(runs))] if len(run) > 4 else run
        for index, run in enumerate(runs)
    ]
    slopes = [_slope(windows, run) for run in runs]
    best = min(slopes, key=lambda slope: slope[1])
    lines = []
    for run, (slope, error) in zip(runs, slopes, strict=True):
        # One crystal drives every piece, so a short piece borrows the rate of a long one.
        if error > 4 * best[1] and abs(slope - best[0]) <= error:
            slope, error = best
        lines.append(_line(windows, run, slope, error))
    return lines


def _straight(windows: Windows, run: Run) -> Iterator[Run]:
    """Splits a run where its residuals change side, until a line fits each part."""
    if len(run) >= 2 * BLOCK:
        residuals_ns = _residuals(windows, run, _slope(windows, run)[0])
        if windows.one_sided:
            residuals_ns[residuals_ns > np.quantile(residuals_ns, 0.05) + BACKLOG_NS] = np.nan
            residuals_ns = np.nan_to_num(residuals_ns - np.nanmedian(residuals_ns))
        noise_ns = _spread(np.diff(residuals_ns)) / np.sqrt(2)
        blocks_ns = [np.median(block) for block in np.array_split(residuals_ns, len(run) // BLOCK)]
        clipped_ns = np.clip(residuals_ns, *np.quantile(residuals_ns, [0.02, 0.98]))
        sums_ns = np.abs(np.cumsum(clipped_ns - clipped_ns.mean()))
        if np.ptp(blocks_ns) > WANDER_NS and sums_ns.max() > 2.5 * noise_ns * np.sqrt(len(run)):
            split = int(np.clip(sums_ns.argmax() + 1, BLOCK, len(run) - BLOCK))
            yield from _straight(windows, run[:split])
            yield from _straight(windows, run[split:])
            return
    yield run


def _slope(windows: Windows, run: Run) -> tuple[float, float]:
    """The offset's slope over the windows' trend, and how wrong it may be."""
    at_ns, levels_ns = windows.at_ns[run], windows.levels_ns[run]
    unmeasured = -windows.trend, USUAL_DRIFT
    if np.ptp(at_ns) < 1e9:
        return unmeasured
    if _has_edges(windows, run):
        slope = _edge_slope(*windows.upper[:, run])
        if not windows.one_sided:
            slope = (slope - _edge_slope(windows.lower[0, run], -windows.lower[1, run])) / 2
    else:
        half = len(run) // 2
        slope = float(
            np.median(
                (levels_ns[-half:] - levels_ns[:half]) / np.maximum(at_ns[-half:] - at_ns[:half], 1)
            )
        )
    # A few points lie near a line whatever their noise, so it is taken to be sizeable.
    least_ns = 10e6 if len(run) < 4 else 1e6 if len(run) < 8 else 0
    noise_ns = max(_spread(_residuals(windows, run, slope)), least_ns)
    error = 3 * noise_ns / (at_ns.std() * np.sqrt(len(run)))
    if error > max(USUAL_DRIFT, abs(slope + windows.trend) / 3):
        return unmeasured
    return slope, float(error)


def _line(windows: Windows, run: Run, slope: float, slope_error: float) -> Line:
    first, end = windows.edges[run[0]], windows.edges[run[-1] + 1]
    start_ns, end_ns = (int(windows.evidence.at_ns[index]) for index in (first, end - 1))
    upper_ns = (windows.upper[1, run] - slope * windows.upper[0, run]).min()
    lower_ns = (windows.lower[1, run] - slope * windows.lower[0, run]).max()
    if not _has_edges(windows, run):
        level_ns = np.median(windows.levels_ns[run] - slope * windows.at_ns[run])
        error_ns = 3 * _spread(_residuals(windows, run, slope))
    elif windows.one_sided:
        # The least delay can't be seen from one side, and among few items none may be quick.
        usual_ns = max(np.quantile(windows.excess_ns[first:end], 0.2), LEAST_DELAY_NS)
        level_ns, error_ns = upper_ns, usual_ns + windows.slack_ns(end - first)
    else:
        # Bounds that cross show a step too small to find, which is larger than their overlap.
        level_ns, room_ns = (upper_ns + lower_ns) / 2, upper_ns - lower_ns
        quickest_ns = np.abs(windows.upper[1, run] - windows.lower[1, run]).min()
        error_ns = room_ns / 2 if room_ns > 0 else quickest_ns - room_ns
    slope += windows.trend
    offset_ns = windows.zero_offset_ns + round(level_ns + slope * (start_ns - windows.zero_ns))
    piece = Piece(
        raw_ns=start_ns - offset_ns,
        start_ns=start_ns,
        end_ns=end_ns,
        drift_ppm=-slope * 1e6,
        error_ns=round(error_ns + slope_error * (end_ns - start_ns) / 2),
    )
    return Line(piece, max(slope_error, CRYSTAL_WANDER))


def _has_edges(windows: Windows, run: Run) -> bool:
    """Whether the observations are bounds. A probe that took no time is an estimate."""
    first, evidence = windows.edges[run], windows.evidence
    if evidence.lower_ns is None:
        return True
    return bool(np.median(evidence.upper_ns[first] - evidence.lower_ns[first]) > 0)


def _edge_slope(at_ns: Floats, bounds_ns: Floats) -> float:
    """The slope of the line under all the points that is nearest to them on the whole: the edge
    of their convex hull that passes under their mean."""
    hull: list[tuple[float, float]] = []
    for x, y in sorted(zip(at_ns.tolist(), bounds_ns.tolist(), strict=True)):
        while len(hull) > 1:
            (x0, y0), (x1, y1) = hull[-2:]
            if (y1 - y0) * (x - x0) < (y - y0) * (x1 - x0):
                break
            hull.pop()
        hull.append((x, y))
    right = int(np.clip(np.searchsorted([x for x, _ in hull], at_ns.mean()), 1, len(hull) - 1))
    (x0, y0), (x1, y1) = hull[right - 1 : right + 1]
    return (y1 - y0) / max(x1 - x0, 1)


def _residuals(windows: Windows, run: Run, slope: float) -> Floats:
    levels_ns: Floats = windows.levels_ns[run] - slope * windows.at_ns[run]
    return levels_ns - float(np.median(levels_ns))


def _spread(deviations_ns: Floats) -> float:
    """A standard deviation that outliers don't move."""
    return max(1.48 * float(np.median(np.abs(deviations_ns))), LEAST_NOISE_NS)
