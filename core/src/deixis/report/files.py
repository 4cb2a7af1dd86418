"""Writes `report.html`, `results.csv` and `results.tex`."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from deixis.kit.digests import digest
from deixis.kit.files import write_text
from deixis.report.curves import plots
from deixis.report.gallery import examples
from deixis.report.layout import Grid
from deixis.report.sheets import as_csv, as_latex
from deixis.report.summary import Summary

REPORT = "report.html"


def write_report(title: str, summaries: Sequence[Summary], out: Path) -> None:
    pages = Environment(
        loader=PackageLoader("deixis.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = pages.get_template(REPORT).render(
        title=title,
        summaries=summaries,
        grid_of=Grid.of,
        plots_of=plots,
        examples_of=examples,
        nanmean=np.nanmean,
        owner_mark=_owner_mark,
    )
    write_text(out / REPORT, page)
    write_text(out / "results.csv", as_csv(summaries))
    write_text(out / "results.tex", as_latex(summaries))


def without_participant(page: str, participant: str) -> str:
    """A report's HTML less this participant's pictures, words and answers."""
    figure = rf'<figure data-owner="{_owner_mark(participant)}".*?</figure>'
    return re.sub(figure, "", page, flags=re.DOTALL)


def _owner_mark(participant: str | None) -> str:
    return digest("report", participant)[:16]
