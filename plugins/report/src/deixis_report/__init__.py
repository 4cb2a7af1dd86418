"""Deixis results as an HTML page, a spreadsheet and LaTeX tables."""

from pydantic import NonNegativeInt

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1


class HtmlOptions(Options):
    pictures: NonNegativeInt = 48
    """How many test samples are shown with their picture."""
    failures: NonNegativeInt = 1000
    """How many more are listed without a picture, if a model got them wrong or made a note."""


@hookimpl
def deixis_reporters() -> list[Component]:
    return [
        Component(
            "html",
            "deixis_report.page:Html",
            HtmlOptions,
            summary="`report.html`: results, breakdowns, learning curves and predictions.",
        ),
        Component(
            "csv", "deixis_report.sheets:Csv", summary="`results.csv`: means, intervals and gains."
        ),
        Component(
            "latex", "deixis_report.sheets:Latex", summary="`results.tex`: a table for a paper."
        ),
    ]
