"""A figure of when gestures come, relative to their deictic words."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deixis import InputError
from deixis.kit import whole
from deixis.plugins import how_to_install
from deixis_stats.timing import Made, bin_edges_s, lags_s

SUFFIXES = (".pdf", ".png", ".svg")
COLOURS = {"Onset to hold": "#9ecae1", "Hold": "#08519c", "Hold to end": "#bdbdbd"}


def check(file: Path) -> None:
    if file.suffix.lower() not in SUFFIXES or file.is_dir():
        raise InputError(f"--plot {file}: expected the name of a .pdf, .png or .svg file.")
    if not find_spec("matplotlib"):
        raise InputError(f"--plot needs matplotlib: {how_to_install('plugins/stats', 'plot')}.")


def save(gestures: Sequence[Made], file: Path, simulated: bool) -> None:
    """A histogram of the lags, over a line for each gesture with its phases."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    lags = lags_s(gestures)
    if not lags:
        raise InputError(
            "--plot: no gesture has both a hold and a deictic word. If the study isn't in English, "
            "give its words in `gestures.deictic_words`."
        )
    times_s = _since_word_s(gestures)
    figure = Figure(figsize=(6, 5), layout="constrained")
    counts, lines = figure.subplots(2, sharex=True, height_ratios=[1, 2])
    counts.hist(lags, bin_edges_s(lags), color=COLOURS["Hold"], edgecolor="white")
    counts.set(ylabel="Holds that start", title="Simulated data" if simulated else "")
    counts.yaxis.set_major_locator(MaxNLocator(integer=True))
    thickness = np.clip(180 / len(lags), 0.2, 8)
    for phase, (name, colour) in enumerate(COLOURS.items()):
        starts_s, ends_s = times_s[:, phase], times_s[:, phase + 1]
        lines.hlines(range(len(lags)), starts_s, ends_s, colour, label=name, linewidth=thickness)
    lines.set(xlabel="Time from the start of the deictic word (s)", yticks=[])
    lines.set(ylabel=f"Gestures, by lag (n = {len(lags)})")
    for axes in (counts, lines):
        axes.axvline(0, color="black", linewidth=0.8)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(COLOURS), frameon=False)
    with whole(file) as draft:
        figure.savefig(draft, dpi=200)


def _since_word_s(gestures: Sequence[Made]) -> NDArray[np.float64]:
    """(gestures with a lag, 4) in order of lag, with NaN for a time that wasn't seen."""
    rows_s = []
    for _, gesture in gestures:
        if gesture.word and gesture.lag_s is not None:
            times_ns = np.array(gesture.phases.times, float)
            rows_s.append((times_ns - gesture.word.start_ns) / 1e9)
    return np.array(sorted(rows_s, key=lambda row_s: row_s[1]))
