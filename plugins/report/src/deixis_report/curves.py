"""Learning curves as coordinates in a plot that is 100 wide and 100 high."""

from dataclasses import dataclass

from deixis.contracts.reporter import Summary

TITLES = {"train_loss": "Training loss", "val_loss": "Val loss", "val_score": "Val score, %"}


@dataclass(frozen=True)
class Plot:
    title: str
    low: float
    high: float
    epochs: int
    lines: list[tuple[int, str]]
    """The variant's number, and an SVG polyline's points: one line for each seed and fold."""


def plots(summary: Summary) -> list[Plot]:
    curves = [
        (number, curve)
        for number, variant in enumerate(summary.variants)
        for curve in variant.curves
    ]
    return [
        _plot(title, [(number, [epoch[name] for epoch in curve]) for number, curve in curves])
        for name, title in TITLES.items()
        if curves and all(name in epoch for _, curve in curves for epoch in curve)
    ]


def _plot(title: str, series: list[tuple[int, list[float]]]) -> Plot:
    everything = [value for _, values in series for value in values]
    low, high = min(everything), max(everything)
    epochs = max(len(values) for _, values in series)

    def point(epoch: int, value: float) -> str:
        return (
            f"{100 * epoch / max(epochs - 1, 1):.1f},{100 * (high - value) / (high - low or 1):.1f}"
        )

    # The first point is doubled, so that a single epoch still shows as a dot.
    lines = [
        (number, " ".join([point(0, values[0]), *map(point, range(epochs), values)]))
        for number, values in series
    ]
    return Plot(title, low, high, epochs, lines)
