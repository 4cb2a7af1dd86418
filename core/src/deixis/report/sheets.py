"""The results for a spreadsheet and for a paper."""

import csv
import io
import re
from collections.abc import Sequence

from deixis.report.intervals import Estimate
from deixis.report.layout import Grid
from deixis.report.summary import Summary, Variant

CSV_HEADER = "data variant seeds n metric mean low high gain gain_low gain_high".split()  # noqa: SIM905
LATEX_WORDS = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def as_csv(summaries: Sequence[Summary]) -> str:
    def numbers(estimate: Estimate | None) -> list[str]:
        values = (estimate.mean, *(estimate.interval or ())) if estimate else ()
        return [f"{value:.2f}" for value in values] + [""] * (3 - len(values))

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(CSV_HEADER)
    for summary in summaries:
        for row in summary.rows:
            names = [
                _inert(summary.title),
                _inert(row.name),
                len(row.results),
                len(summary.data.test),
            ]
            writer.writerows(
                [*names, _inert(metric), *numbers(estimate), *numbers(row.gains.get(metric))]
                for metric, estimate in row.estimates.items()
            )
    return text.getvalue()


def as_latex(summaries: Sequence[Summary]) -> str:
    """A `tabular` for each dataset, with each row's best in bold. It needs `booktabs`."""
    return "\n".join(_tabular(summary) for summary in summaries if summary.metrics)


def _tabular(summary: Summary) -> str:
    grid, metrics = Grid.of(summary), summary.metrics

    def cells(variant: Variant | None) -> list[str]:
        def cell(metric: str) -> str:
            if variant is None or metric not in variant.estimates:
                return "--"
            mean = f"{variant.estimates[metric].mean:.2f}"
            return (
                rf"\textbf{{{mean}}}" if variant.results and grid.is_best(variant, metric) else mean
            )

        return [cell(metric) for metric in metrics]

    def line(first: str, rest: list[str]) -> str:
        return " & ".join([_escaped(first), *rest]) + r" \\"

    spans = [rf"\multicolumn{{{len(metrics)}}}{{c}}{{{_escaped(r)}}}" for r in grid.residuals]
    lines = [
        rf"\begin{{tabular}}{{l{'r' * len(metrics) * len(spans)}}}",
        r"\toprule",
        line(summary.title, spans),
        line("", [_escaped(metric) for metric in metrics] * len(spans)),
        r"\midrule",
        *(line(name, [c for each in row for c in cells(each)]) for name, row in grid.rows.items()),
        r"\midrule",
        *(line(baseline.name, cells(baseline)) for baseline in summary.baselines),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return re.sub(r"[\\~^&%$#_{}]", lambda match: LATEX_WORDS.get(match[0], f"\\{match[0]}"), text)


def _inert(text: str) -> str:
    """Keeps a spreadsheet from running the text as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
