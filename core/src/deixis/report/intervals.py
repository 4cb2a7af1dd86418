"""Confidence intervals that resample groups, as the samples of a group aren't independent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000
LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    """In percent. A single group gives no interval."""

    mean: float
    interval: tuple[float, float] | None

    def text(self, sign: str = "") -> str:
        ends = ", ".join(f"{end:{sign}.1f}" for end in self.interval or ())
        return f"{self.mean:{sign}.1f}" + (f" [{ends}]" if ends else "")

    @property
    def excludes_zero(self) -> bool:
        return self.interval is not None and self.interval[0] * self.interval[1] > 0


def estimate(values: NDArray[np.float64], groups: Sequence[str]) -> Estimate:
    """The mean of one value a sample, NaN aside, with a percentile bootstrap over groups."""
    known = ~np.isnan(values)
    _, group = np.unique(np.asarray(groups)[known], return_inverse=True)
    sums, sizes = np.bincount(group, 100 * values[known]), np.bincount(group)
    mean = float(sums.sum() / sizes.sum())
    if len(sizes) < 2:
        return Estimate(mean, None)
    generator = np.random.default_rng(0)
    draws = (generator.integers(len(sizes), size=len(sizes)) for _ in range(RESAMPLES))
    means = [sums[draw].sum() / sizes[draw].sum() for draw in draws]
    low, high = np.quantile(means, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return Estimate(mean, (float(low), float(high)))
