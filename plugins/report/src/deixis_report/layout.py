"""Ways to arrange results: the paper's grid of backbones and residuals, and breakdowns."""

from collections.abc import Sequence
from dataclasses import dataclass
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
    """By each tag that varies, and by the cues present."""
    tags = [{"cues": _cues_present(sample), **sample.tags} for sample in test]
    names = dict.fromkeys(name for each in tags for name in each)
    people = [sample.participant for sample in test]
    columns = {name: [each.get(name, "other") for each in tags] for name in names}
    # A tag that repeats the participant would name them where a withdrawal doesn't look.
    return {name: subsets(column) for name, column in columns.items() if column != people}


def subsets(column: Sequence[str | None]) -> Subsets:
    """Empty if there is only one value."""
    values, array = sorted({value for value in column if value}), np.array(column)
    return {value: array == value for value in values} if len(values) > 1 else {}


def mean_within(variant: Variant, metric: str, members: NDArray[np.bool_]) -> str:
    values = variant.values[metric][members]
    return "–" if np.isnan(values).all() else f"{np.nanmean(values):.1f}"


def _cues_present(sample: Sample) -> str:
    sources = {ray.source for ray in sample.cues.rays}
    present = {
        "pointing": sources - {"head"},
        "head": "head" in sources,
        "gaze": sample.cues.gaze_px,
    }
    return " + ".join(name for name, cue in present.items() if cue) or "none"
