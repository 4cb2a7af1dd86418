"""The paper's layout: a row for each backbone, and columns for each residual and metric."""

from dataclasses import dataclass
from typing import Self

from deixis.report.summary import Summary, Variant


@dataclass(frozen=True)
class Grid:
    residuals: list[str]
    rows: dict[str, list[Variant | None]]
    """By setting, one entry for each residual; None where the sweep left the cell out."""

    @classmethod
    def of(cls, summary: Summary) -> Self:
        cells = {(each.setting, each.residual): each for each in summary.variants}
        residuals = list(dict.fromkeys(residual for _, residual in cells))
        rows = {setting: [cells.get((setting, r)) for r in residuals] for setting, _ in cells}
        return cls(residuals, rows)

    def is_best(self, variant: Variant, metric: str) -> bool:
        rivals = [each for each in self.rows[variant.setting] if each and metric in each.estimates]
        best = max(each.estimates[metric].mean for each in rivals)
        return len(rivals) > 1 and variant.estimates[metric].mean == best
