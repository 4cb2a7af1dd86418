"""A study's statistics as tables for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from rich.bar import Bar
from rich.table import Column, Table

from deixis_stats.amounts import FACTORS, UNSTATED
from deixis_stats.timing import MEASURES, bin_edges_s

BAR_WIDTH = 30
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


def timing_table(summary: Mapping[str, Any]) -> Table:
    hands = ", ".join(f"{count} {hand}" for hand, count in summary["hands"].items())
    headers = ("Gestures", "Median", "Quartiles", "Mean [95% interval]")
    columns = (Column(header, justify="right", no_wrap=True) for header in headers)
    title = f"{summary['count']} pointing gestures ({hands}), in seconds"
    table = Table("", *columns, title=title, title_justify="left", box=None, pad_edge=False)
    for name, heading in MEASURES.items():
        row = summary[name]
        if row is None:
            table.add_row(heading, "0")
            continue
        interval = " [{:.2f}, {:.2f}]".format(*row["interval_s"]) if row["interval_s"] else ""
        quartiles = "{:.2f} to {:.2f}".format(*row["quartiles_s"])
        mean = f"{row['mean_s']:.2f}{interval}"
        table.add_row(heading, str(row["n"]), f"{row['median_s']:.2f}", quartiles, mean)
    return table


def lag_histogram(lags_s: Sequence[float]) -> Table:
    counts, edges_s = np.histogram(lags_s, bin_edges_s(lags_s))
    columns = Column("Lag (s)", justify="right"), Column("Gestures", justify="right"), ""
    table = Table(*columns, box=None, pad_edge=False)
    for count, low_s, high_s in zip(counts, edges_s, edges_s[1:], strict=False):
        bar = Bar(counts.max(), 0, count, width=BAR_WIDTH)
        table.add_row(f"{low_s:+.1f} to {high_s:+.1f}", str(count), bar)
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
