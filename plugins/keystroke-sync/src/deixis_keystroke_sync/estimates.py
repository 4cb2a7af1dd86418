"""Fits lines to direct estimates of a clock's offset, which marks and sound give.

Unlike an arrival, an estimate errs to either side, so the truth lies through their middle and
their scatter tells how well it is known.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from deixis.contracts.synchronizer import Piece, Times
from deixis_keystroke_sync.evidence import Floats
from deixis_keystroke_sync.lines import CRYSTAL_WANDER, USUAL_DRIFT, WANDER_NS, Line

QUANTILE = 0.99
"""Stated errors are 98% confidence intervals."""
PRIOR_WEIGHT = 2
"""As how many estimates the expected scatter counts, beside the measured one."""
LOGGED_NS = 10e6
TYPED_NS = 20e6
SOUND_NS = 0.2e6
"""The expected scatter of a device's marks, of marks read from video frames, and of sound."""
SWAY_NS = 1e6
"""A speaker who moves by 34 cm changes the lag by this much, which looks like drift."""
LEAST_STEP_NS = 10e6
LASTING = 3
STRAIGHT_NS = 240e9
"""No crystal's rate changes much in less time than this."""


@dataclass(frozen=True)
class Estimates:
    """The same moments on a clock and in session time, in order."""

    raw_ns: Times
    session_ns: Times

    def __len__(self) -> int:
        return len(self.raw_ns)

    def __getitem__(self, which: slice | NDArray[np.intp] | NDArray[np.bool_]) -> Self:
        return type(self)(self.raw_ns[which], self.session_ns[which])

    @property
    def at_ns(self) -> Floats:
        return np.asarray(self.session_ns - self.session_ns[0], float)

    @property
    def offsets_ns(self) -> Floats:
        """Session time less raw time, counted from the first estimate's."""
        return np.asarray(self.at_ns - (self.raw_ns - self.raw_ns[0]), float)

    def residuals_ns(self, piece: Piece) -> Floats:
        return np.asarray(self.session_ns - piece.to_session(self.raw_ns), float)


def fit_marks(marks: Estimates, typed: bool) -> list[Line]:
    """`typed` marks err at random. A device's come late, by an amount that doesn't average out."""
    rounding_ns = max(map(_rounding_ns, (marks.raw_ns, marks.session_ns))) if typed else 0
    expected_ns = max(TYPED_NS, rounding_ns) if typed else LOGGED_NS
    runs = _between_steps(marks, max(LEAST_STEP_NS, 5 * expected_ns * typed))
    lasting = [run for run in runs if len(run) >= LASTING] or [marks]
    lines = []
    for run in lasting:
        line = _line(run, expected_ns, least_ns=rounding_ns / 2)
        late_ns = 0 if typed else 3 * _scatter_ns(run.residuals_ns(line.piece), expected_ns, 1)
        lines.append(line.worse_by(late_ns))
    if typed or lasting[0] is marks:
        return lines
    # A mark or two that disagree at either end were held up, or the clock stepped: nothing tells.
    first, last = (_unsure(runs[end], lines[end].piece) for end in (0, -1))
    return [*first, *lines, *last]


def fit_sound(heard: Estimates) -> list[Line]:
    """Split in halves for as long as the clock strays from one line, as it does with heat."""
    kept = heard
    for _ in range(3):  # the line follows the main speaker, and the others go into its error
        misses_ns = heard.residuals_ns((line := _line(kept, SOUND_NS)).piece)
        misses_ns -= np.median(misses_ns)
        kept = heard[np.abs(misses_ns) <= max(3 * np.median(np.abs(misses_ns)), SOUND_NS)]
    misses_ns = heard.residuals_ns(line.piece)
    if heard.at_ns[-1] > 2 * STRAIGHT_NS and len(heard) >= 64:
        strays_ns = [np.median(part) for part in np.array_split(misses_ns, 8)]
        if np.abs(strays_ns).max() > WANDER_NS / 2:
            half = len(heard) // 2
            return [*fit_sound(heard[:half]), *fit_sound(heard[half:])]
    line = replace(line, rate_error=max(line.rate_error, SWAY_NS / max(heard.at_ns[-1], 1)))
    return [line.worse_by(float(np.quantile(np.abs(misses_ns), 0.9)))]


def _line(run: Estimates, expected_ns: float, least_ns: float = 0) -> Line:
    """Least squares. The rate is fitted only if that tells more than assuming none."""
    at_ns, offsets_ns = run.at_ns - run.at_ns.mean(), run.offsets_ns
    deviations_ns, lever = offsets_ns - offsets_ns.mean(), float(at_ns @ at_ns)
    slope, slope_error, fitted = 0.0, USUAL_DRIFT, 1
    if lever:
        measured = float(at_ns @ deviations_ns) / lever
        residuals_ns = deviations_ns - measured * at_ns
        error = _margin_ns(residuals_ns, expected_ns, least_ns, 2) / np.sqrt(lever)
        if error < max(USUAL_DRIFT, abs(measured) / 2):
            slope, slope_error, fitted, deviations_ns = measured, error, 2, residuals_ns
    level_error_ns = _margin_ns(deviations_ns, expected_ns, least_ns, fitted) / np.sqrt(len(run))
    start_ns = int(run.session_ns[0])
    piece = Piece(
        raw_ns=int(run.raw_ns[0]) - round(offsets_ns.mean() + slope * at_ns[0]),
        start_ns=start_ns,
        end_ns=max(int(run.session_ns[-1]), start_ns),
        drift_ppm=0 - slope * 1e6,
        error_ns=round(level_error_ns + slope_error * np.abs(at_ns).max()),
    )
    return Line(piece, max(float(slope_error), CRYSTAL_WANDER))


def _scatter_ns(residuals_ns: Floats, expected_ns: float, fitted: int) -> float:
    """The standard deviation. A few estimates can agree by chance, so the expected one counts."""
    squares = residuals_ns @ residuals_ns + PRIOR_WEIGHT * expected_ns**2
    return float(np.sqrt(squares / (len(residuals_ns) - fitted + PRIOR_WEIGHT)))


def _margin_ns(residuals_ns: Floats, expected_ns: float, least_ns: float, fitted: int) -> float:
    """The standard deviation times Student's t."""
    freedom = len(residuals_ns) - fitted + PRIOR_WEIGHT
    t = float(stdtrit(freedom, QUANTILE))
    return t * max(_scatter_ns(residuals_ns, expected_ns, fitted), least_ns)


def _rounding_ns(times_ns: Times) -> int:
    """The unit that these times were typed in. One that is round by chance isn't believed."""
    units_ns = (10**9, 5 * 10**8, 10**8)[2 * (len(times_ns) < LASTING) :]
    return next((unit_ns for unit_ns in units_ns if not (times_ns % unit_ns).any()), 0)


def _between_steps(marks: Estimates, least_step_ns: float) -> list[Estimates]:
    """Marks that leave the line and come back to it, as a mistyped one does, are left out."""
    if len(marks) < 2 * LASTING:
        return [marks]
    at_ns, offsets_ns = marks.at_ns, marks.offsets_ns
    limit_ns = max(8 * float(np.median(np.abs(np.diff(offsets_ns)))), least_step_ns)

    def agree(i: int, j: int) -> bool:
        allowed_ns = limit_ns + USUAL_DRIFT * abs(at_ns[j] - at_ns[i])
        return bool(abs(offsets_ns[j] - offsets_ns[i]) <= allowed_ns)

    runs = [[0]]
    for index in range(1, len(marks)):
        if len(runs) > 1 and len(runs[-1]) < LASTING and agree(runs[-2][-1], index):
            runs.pop()
        if not agree(runs[-1][-1], index):
            runs.append([])
        runs[-1].append(index)
    return [marks[np.array(run)] for run in runs]


def _unsure(run: Estimates, beside: Piece) -> Iterator[Line]:
    if len(run) < LASTING:
        line = _line(run, LOGGED_NS).worse_by(float(np.abs(run.residuals_ns(beside)).max()))
        yield replace(line, piece=replace(line.piece, drift_ppm=beside.drift_ppm))
