"""The results for a spreadsheet and for a paper."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from deixis.contracts.reporter import Estimate, Report, Reporter, Summary, Variant
from deixis_report.layout import Grid

LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After the `\\` that ends a row, a bracket or a star would be read as its argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {'"': r"\texttt{\char34}", "`": r"\textasciigrave{}", "'": r"\textquotesingle{}"}
    | {"≥": r"$\geq$", "≤": r"$\leq$", "−": "$-$"}
)


class Sheet(Reporter):
    def erase(self, name: str, content: bytes, participant: str, interactions: object) -> bytes:
        """It holds only means, and names no one."""
        return content


class Csv(Sheet):
    def render(self, report: Report) -> dict[str, str]:
        text, rows = io.StringIO(), [row for each in report.summaries for row in each.records()]
        writer = csv.writer(text, lineterminator="\n")
        writer.writerows(rows[:1])  # its keys are the header
        writer.writerows(map(_for_a_spreadsheet, row.values()) for row in rows)
        return {"results.csv": text.getvalue()}


class Latex(Sheet):
    """A `tabular` for each dataset, with an outright best in bold. It needs `booktabs`."""

    def render(self, report: Report) -> dict[str, str]:
        lines = [line for each in report.summaries if each.metrics for line in _tabular(each)]
        return {"results.tex": "\n".join(lines)}


def _tabular(summary: Summary) -> Iterator[str]:
    """A row for each variant, or the paper's grid if both backbones and residuals vary."""
    grid, metrics = Grid.of(summary), summary.metrics
    rows = grid.rows if grid else {each.name: [each] for each in summary.variants}
    width = len(grid.residuals) if grid else 1

    def cell(estimate: Estimate | None, sign: str = "", bold: bool = False) -> str:
        if estimate is None:
            return "--"
        mean = f"{estimate.mean:{sign}.1f}"
        mean = rf"$\mathbf{{{mean}}}$" if bold else f"${mean}$"
        if estimate.interval is None:
            return mean
        ends = ", ".join(f"{end:{sign}.1f}" for end in estimate.interval)
        interval = rf"{{\scriptsize $[{ends}]$}}"
        return rf"\shortstack[r]{{{mean}\\{interval}}}" if grid else f"{mean} {interval}"

    def lines(name: str, row: Sequence[Variant | None]) -> Iterator[str]:
        rivals = [each for each in row if each] if grid else None
        yield _line(
            escaped(name),
            [
                cell(each.estimates.get(m), bold=each is summary.best(m, rivals)) if each else "--"
                for each in row
                for m in metrics
            ],
        )
        if compared := next((each for each in row if each and each.reference), None):
            gains = [each.gains.get(m) if each else None for each in row for m in metrics]
            title = rf"\quad gain over {escaped(compared.reference_label)}"
            yield _line(title, [cell(gain, "+") if gain else "" for gain in gains])

    yield f"% Means over seeds. Brackets hold 95% intervals over {summary.group_count} groups."
    if (
        summary.main_metric
        and summary.best(summary.main_metric)
        and not summary.is_clear_best(summary.main_metric)
    ):
        yield "% The best mean is in bold, but its interval doesn't lie clear of the others'."
    yield rf"\begin{{tabular}}{{l{'r' * len(metrics) * width}}}"
    yield r"\toprule"
    if grid:
        spans = [rf"\multicolumn{{{len(metrics)}}}{{c}}{{{escaped(r)}}}" for r in grid.residuals]
        yield _line("", spans)
    yield _line(escaped(summary.title), [escaped(m.heading) for m in metrics.values()] * width)
    yield r"\midrule"
    for name, row in rows.items():
        yield from lines(name, row)
    yield from [r"\midrule"] * bool(summary.baselines)
    for baseline in summary.baselines:
        yield from lines(baseline.name, [baseline])
    yield from (r"\bottomrule", r"\end{tabular}", "")


def escaped(text: str) -> str:
    """Text that LaTeX prints as it is, on one line."""
    one_line = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"([-,])(?=\1)", r"\1{}", one_line.translate(LATEX))  # `--` would be a dash


def _line(first: str, rest: Sequence[str]) -> str:
    return " & ".join([first, *rest]) + r" \\"


def _for_a_spreadsheet(value: object) -> object:
    """Rounds a number, and keeps text from being run as a formula."""
    if isinstance(value, float):
        return f"{value:.2f}"
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
