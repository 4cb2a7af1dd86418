"""The figures of agreement between two annotators, each with a 95% interval over interactions."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz.distance import Levenshtein

from deixis.runner.intervals import estimate
from deixis.study import both_judged, box_ious, is_kept, plain_words
from deixis_agreement.pairs import Both

Answers = tuple[str, str]
"""What the first annotator chose, and what the second did."""

HEADINGS = {
    "mean_iou": "Boxes: mean IoU",
    "perspective_kappa": "Perspective: Cohen's kappa",
    "perspective_agreement": "Perspective: share alike",
    "verdict_kappa": "Verdict: Cohen's kappa",
    "verdict_agreement": "Verdict: share alike",
    "word_error_rate": "Words: word error rate",
    "start_difference_s": "Start: mean difference (s)",
    "end_difference_s": "End: mean difference (s)",
    "moment_difference_s": "Moment: mean difference (s)",
}


@dataclass(frozen=True)
class Figure:
    count: int
    """Of the boxes, choices, transcripts or times that it compares."""
    value: float | None = None
    interval: tuple[float, float] | None = None
    """None if the interactions are too few, or all alike, to show how sure the value is."""


def figures_of(shared: Sequence[Both]) -> dict[str, Figure]:
    """By the keys of `HEADINGS`. Each takes only what both annotators labelled or accepted."""
    verdicts = [(one.status, other.status) for one, other in shared if one.status and other.status]
    kept = [both for both in shared if all(map(is_kept, both))]
    perspectives = [
        (a.perspective, b.perspective) for a, b in kept if a.perspective and b.perspective
    ]
    worded, bounded, marked = (
        [both for both in kept if both_judged(part, *both)]
        for part in ("transcript", "bounds", "canonical")
    )
    return {
        "mean_iou": _mean([box_ious(*both) for both in kept], most=1),
        "perspective_kappa": _kappa(perspectives),
        "perspective_agreement": _share_alike(perspectives),
        "verdict_kappa": _kappa(verdicts),
        "verdict_agreement": _share_alike(verdicts),
        "word_error_rate": _word_error_rate(worded),
        "start_difference_s": _mean([[abs(a.start_ns - b.start_ns) / 1e9] for a, b in bounded]),
        "end_difference_s": _mean([[abs(a.end_ns - b.end_ns) / 1e9] for a, b in bounded]),
        "moment_difference_s": _mean([_moments_apart_s(both) for both in marked]),
    }


def _mean(by_interaction: Sequence[Sequence[float]], most: float = math.inf) -> Figure:
    values = [value for own in by_interaction for value in own]
    if not values:
        return Figure(0)
    groups = [str(number) for number, own in enumerate(by_interaction) for _ in own]
    mean = estimate(np.array(values), groups, unit="")
    return Figure(len(values), mean.mean, _clipped(mean.interval, 0, most))


def _share_alike(answers: Sequence[Answers]) -> Figure:
    if not answers:
        return Figure(0)
    are_alike = np.array([first == second for first, second in answers], float)
    percent = estimate(are_alike, _each_alone(len(answers)))
    interval = percent.interval and (percent.interval[0] / 100, percent.interval[1] / 100)
    return Figure(len(answers), percent.mean / 100, interval)


def _kappa(answers: Sequence[Answers]) -> Figure:
    """The interval is the jackknife's. Leaving out any of the like answers gives the same kappa."""
    table, count = Counter(answers), len(answers)
    kappa = _kappa_of(table)
    if math.isnan(kappa):
        return Figure(count)
    without = {cell: _kappa_of(table - Counter([cell])) for cell in table}
    influences = [(count - 1) * (kappa - without[cell]) for cell in answers]
    return Figure(count, kappa, _clipped(_around(kappa, influences), -1, 1))


def _kappa_of(table: Counter[Answers]) -> float:
    """NaN where both only ever gave one and the same answer, as chance then explains it all."""
    from sklearn.metrics import cohen_kappa_score  # slow to import, and exports rarely need it

    if len({answer for cell in table for answer in cell}) < 2:
        return math.nan
    firsts, seconds = zip(*table, strict=True)
    return float(cohen_kappa_score(firsts, seconds, sample_weight=list(table.values())))


def _word_error_rate(worded: Sequence[Both]) -> Figure:
    """The words to insert, delete or change, over the number of the first annotator's words."""
    texts = [(plain_words(a.transcript), plain_words(b.transcript)) for a, b in worded]
    errors = np.array([Levenshtein.distance(first, second) for first, second in texts])
    lengths = np.array([len(first) for first, _ in texts])
    if not lengths.any():
        return Figure(len(texts))
    rate = float(errors.sum() / lengths.sum())
    influences = (errors - rate * lengths) / lengths.mean()
    return Figure(len(texts), rate, _clipped(_around(rate, influences), 0, math.inf))


def _moments_apart_s(both: Both) -> list[float]:
    """If one marked more moments, each of the other's is compared with the nearest of them."""
    fewer_ns, more_ns = sorted((each.canonical_ns for each in both), key=len)
    if len(fewer_ns) == len(more_ns):
        return [abs(one - other) / 1e9 for one, other in zip(fewer_ns, more_ns, strict=True)]
    return [min(abs(one - other) for other in more_ns) / 1e9 for one in fewer_ns]


def _around(value: float, influences: ArrayLike) -> tuple[float, float] | None:
    """The interval of a figure that is no mean, from each interaction's influence on it."""
    spread = np.asarray(influences, float)
    if np.isnan(spread).any():
        return None
    return estimate(value + spread - spread.mean(), _each_alone(len(spread)), unit="").interval


def _each_alone(count: int) -> list[str]:
    return list(map(str, range(count)))


def _clipped(
    interval: tuple[float, float] | None, least: float, most: float
) -> tuple[float, float] | None:
    return None if interval is None else (max(interval[0], least), min(interval[1], most))
