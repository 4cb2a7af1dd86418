"""95% intervals that allow for groups, as the samples of one participant aren't independent.

The variance of a mean comes from leaving out one group at a time, and is never taken to be less
than that of independent samples. Student's t, with a degree of freedom fewer than there are groups,
allows for how little a few groups tell about that variance.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from deixis.contracts.metric import PERCENT
from deixis.contracts.reporter import Estimate

__all__ = ["estimate"]

LEVEL = 0.9545
"""Two standard errors. Scores are skewed near 0 and 100, where 0.95 covers too little."""


def scale_of(unit: str) -> float:
    """What turns a sample's score into the unit."""
    return 100 if unit == PERCENT else 1


def estimate(values: NDArray[np.float64], groups: Sequence[str], unit: str = PERCENT) -> Estimate:
    """The mean of one score a sample, NaN aside. Scores from 0 to 1 give a percentage.

    Percentages get Wilson's interval, for the number of independent samples that would give the
    same variance. It stays between 0 and 100, and has a width even if every answer is right.
    """
    mean, variance, t, count = _moments(scale_of(unit) * values, groups)
    if t is None or unit != PERCENT:
        return _symmetric(mean, variance, t)
    share = mean / 100
    spread = share * (1 - share)
    weight = t**2 * (variance / 100**2 / spread if variance > 1e-9 else 1 / count)
    centre, half = share + weight / 2, math.sqrt(weight * spread + weight**2 / 4)
    low, high = (100 * (centre + side * half) / (1 + weight) for side in (-1, 1))
    return Estimate(mean, (max(low, 0.0), min(high, 100.0)))


def estimate_gain(
    differences: NDArray[np.float64], groups: Sequence[str], unit: str = PERCENT
) -> Estimate:
    """The mean of one paired difference a sample, NaN aside."""
    mean, variance, t, count = _moments(scale_of(unit) * differences, groups)
    if t is None or unit != PERCENT:
        return _symmetric(mean, variance, t)
    # As if one more pair had disagreed: two models that agree on a few samples may still differ.
    half = t * math.sqrt(variance + (100 / count) ** 2)
    return Estimate(mean, (max(mean - half, -100.0), min(mean + half, 100.0)))


def _symmetric(mean: float, variance: float, t: float | None) -> Estimate:
    if t is None or math.isclose(variance, 0, abs_tol=1e-18):
        return Estimate(mean, None)
    return Estimate(mean, (mean - t * math.sqrt(variance), mean + t * math.sqrt(variance)))


def _moments(
    values: NDArray[np.float64], groups: Sequence[str]
) -> tuple[float, float, float | None, int]:
    """The mean, its variance, the quantile of t (None for one group) and the number of values."""
    known = ~np.isnan(values)
    values, group = values[known], np.unique(np.asarray(groups)[known], return_inverse=True)[1]
    mean, count, sizes = float(values.mean()), len(values), np.bincount(group)
    if len(sizes) < 2:
        return mean, 0.0, None, count
    shifts = np.bincount(group, values - mean) / (count - sizes)
    jackknife = (1 - 1 / len(sizes)) * np.square(shifts).sum()
    t = float(stdtrit(len(sizes) - 1, (1 + LEVEL) / 2))
    return mean, float(max(jackknife, values.var(ddof=1) / count)), t, count
