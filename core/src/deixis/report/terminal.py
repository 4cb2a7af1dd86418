"""The results table in a terminal."""

from rich import box
from rich.table import Column, Table

from deixis.report.summary import Summary


def results_table(summary: Summary) -> Table:
    groups = summary.group_count
    interval = f" [95% interval over {groups} groups]" if groups > 1 else ""
    table = Table(
        Column("", overflow="fold"),
        *(Column(metric, justify="right", no_wrap=True) for metric in summary.metrics),
        title=f"{summary.title}: {len(summary.data.test)} test samples",
        caption=f"%, mean over seeds{interval}",
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
        pad_edge=False,
    )
    for row in summary.rows:
        cells = (row.estimates[m].text() if m in row.estimates else "" for m in summary.metrics)
        table.add_row(row.name, *cells, style=None if row.results else "dim")
        if row.gains:
            gains = (row.gains[m].text("+") if m in row.gains else "" for m in summary.metrics)
            table.add_row("  over none", *gains, style="dim")
    return table
