"""The figures as tables: for the terminal, and in Markdown for a datasheet or a dataset card."""

from collections.abc import Sequence

from rich.table import Column, Table

from deixis.study import Interaction, Study
from deixis_agreement.figures import HEADINGS, Figure, figures_of
from deixis_agreement.pairs import Pair, pairs_in

HEADERS = ("Compared", "Value", "95% interval")
METHOD = (
    "Each figure compares only what both annotators labelled or accepted, before any disagreement "
    "was settled. Both began from the same automatic words, bounds and moments, so those figures "
    "show how alike their corrections are. Intervals are over interactions. Kappa is undefined "
    "where both only ever gave one answer."
)


def terminal_table(pair: Pair) -> Table:
    columns = (Column(header, justify="right") for header in HEADERS)
    table = Table("", *columns, box=None, pad_edge=False)
    for row in _rows(pair):
        table.add_row(*row)
    return table


def datasheet_section(study: Study, released: Sequence[Interaction]) -> str | None:
    """Of all interactions in the released sessions, since the verdicts decided which leave."""
    pairs = [pair for pair in pairs_in(study, {each.session for each in released}) if pair.shared]
    if not pairs:
        return None
    names = dict.fromkeys(name for pair in pairs for name in pair.annotators)
    numbers = {name: number for number, name in enumerate(names, 1)}
    lines = ["## Agreement between annotators", "", METHOD]
    for pair in pairs:
        first, second = (numbers[name] for name in pair.annotators)
        title = f"Annotators {first} and {second}, on {len(pair.shared):,} of the interactions"
        rows = [(title, *HEADERS), ("---", *["---:"] * len(HEADERS)), *_rows(pair)]
        lines += ["", *(f"| {' | '.join(row)} |" for row in rows)]
    return "\n".join(lines) + "\n"


def _rows(pair: Pair) -> list[tuple[str, ...]]:
    figures = figures_of(pair.shared)
    return [(heading, *_cells(figures[name])) for name, heading in HEADINGS.items()]


def _cells(figure: Figure) -> tuple[str, str, str]:
    if figure.value is None:
        return f"{figure.count:,}", "undefined" if figure.count else "", ""
    interval = "{:.2f} to {:.2f}".format(*figure.interval) if figure.interval else ""
    return f"{figure.count:,}", f"{figure.value:.2f}", interval
