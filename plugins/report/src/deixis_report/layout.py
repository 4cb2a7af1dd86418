"""Ways to arrange results: the paper's grid of backbones and residuals, and breakdowns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from deixis.contracts.reporter import Summary, Variant
from deixis.samples import Sample
from deixis.spec import ModelSection

Subsets = dict[str, NDArray[np.bool_]]
"""Which test samples have each value."""


@dataclass(frozen=True)
class Grid:
    residuals: list[str]
    rows: dict[str, list[Variant | None]]
    """By setting, one entry for each residual; None where the sweep left the cell out."""

    @classmethod
    def of(cls, summary: Summary) -> Self | None:
        """None unless both the residual and something else vary."""
        cells = {}
        for variant in summary.variants:
            if not (variant.model and isinstance(model := variant.model.options, ModelSection)):
                return None
            rest = [v for key, v in variant.labels.items() if not key.startswith("model.residual")]
            cells[", ".join(rest), model.residual.label] = variant
        residuals = list(dict.fromkeys(residual for _, residual in cells))
        rows = {setting: [cells.get((setting, r)) for r in residuals] for setting, _ in cells}
        is_grid = 1 < len(rows) < len(cells) and len(residuals) > 1
        return cls(residuals, rows) if is_grid else None


def breakdowns(test: Sequence[Sample]) -> dict[str, Subsets]:
    """By each tag, such as the cues present, and by participant, where those vary."""
    facts = [
        {**sample.tags, **({"participant": sample.participant} if sample.participant else {})}
        for sample in test
    ]
    names = dict.fromkeys(name for each in facts for name in each)
    columns = {name: np.array([each.get(name, "other") for each in facts]) for name in names}
    return {
        name: {str(value): column == value for value in values}
        for name, column in columns.items()
        if len(values := np.unique(column)) > 1
    }


def owner(test: Sequence[Sample], members: NDArray[np.bool_]) -> str | None:
    """The participant whose samples these all are. The row is then theirs, and goes with them."""
    people = {sample.participant for sample in compress(test, members)}
    return people.pop() if len(people) == 1 else None


def mean_within(variant: Variant, metric: str, members: NDArray[np.bool_]) -> str:
    values = variant.values[metric][members]
    return "–" if np.isnan(values).all() else f"{np.nanmean(values):.1f}"
