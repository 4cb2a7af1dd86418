"""A study's statistics as tables for the terminal."""

from collections.abc import Mapping
from typing import Any

from rich.table import Column, Table

from deixis_stats.amounts import FACTORS, UNSTATED

COUNTS = {
    "participants": "People",
    "sessions": "Sessions",
    "interactions": "Interactions",
    "frames": "Frames",
    "canonical_frames": "Canonical frames",
}


def breakdown_table(rows: Mapping[str, Any]) -> Table:
    headers = (*COUNTS.values(), "Mean duration", "Total duration")
    columns = (Column(each.replace(" ", "\n"), justify="right", no_wrap=True) for each in headers)
    table = Table(Column(overflow="fold"), *columns, box=None, pad_edge=False, padding=(0, 0, 0, 1))
    for factor in FACTORS:
        if set(rows[factor]) - {UNSTATED}:
            table.add_row(factor.capitalize(), style="bold")
            for level, row in rows[factor].items():
                table.add_row(f" {level}", *_cells(row))
    table.add_row("Total", *_cells(rows["total"]), style="bold")
    return table


def survey_table(tallies: Mapping[str, Mapping[str, Any]]) -> Table:
    figures = (Column(header, justify="right") for header in ("People", "Share"))
    texts = (Column(header, overflow="fold") for header in ("Question", "Answer"))
    table = Table(*texts, *figures, box=None, pad_edge=False)
    for question, tally in tallies.items():
        summary = ""
        if "mean" in tally:
            spread = "" if tally["sd"] is None else f", SD {tally['sd']:.2f}"
            summary = f"mean {tally['mean']:.2f}{spread}, {tally['min']:g} to {tally['max']:g}"
        elif tally["answered"] and not tally["counts"]:
            summary = "free text"
        table.add_row(question, summary, str(tally["answered"]), style="bold")
        for answer, count in tally["counts"].items():
            table.add_row("", answer, str(count), f"{count / tally['answered']:.1%}")
    return table


def _cells(row: Mapping[str, Any]) -> list[str]:
    mean_s, total_s = row["mean_duration_s"], row["total_duration_s"]
    return [
        *(f"{row[key]:,}" for key in COUNTS),
        "" if mean_s is None else f"{mean_s:.3f} s",
        f"{total_s / 3600:.2f} h" if total_s >= 3600 else f"{total_s / 60:.2f} min",
    ]
