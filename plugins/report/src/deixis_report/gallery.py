"""Test samples to show, right and wrong alike, each with every variant's answer."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Literal
from urllib.parse import quote

from deixis.contracts.reporter import Summary, Variant
from deixis.contracts.task import Line, Task
from deixis.kit import digest
from deixis.predictions import Prediction
from deixis.samples import Picture, Ray, Sample
from deixis.samples.pictures import open_image
from deixis_report import HtmlOptions

THUMBNAIL_PX = 420
REVIEW_PAGE = "http://127.0.0.1:8360/"
"""Where `deixis review` listens unless that port is taken."""

Verdict = Literal["right", "wrong", "unscored"]


@dataclass(frozen=True)
class Attempt:
    prediction: Prediction
    verdict: Verdict
    words: str
    lines: Sequence[Line]


@dataclass(frozen=True)
class Example:
    sample: Sample
    thumbnail: str | None
    """A data URL."""
    rays: list[Ray]
    """Lengthened to leave the picture."""
    truth: Sequence[Line]
    truth_words: str
    """For a target that can't be drawn."""
    attempts: list[Attempt]
    """Of each variant's first seed."""


@dataclass(frozen=True)
class Hidden:
    """A sample that the report can't show, and that the review page can."""

    sample: Sample
    scores: list[str]
    """Each variant's score in the main metric."""
    notes: list[Sequence[str]]


def review_link(interaction: str = "") -> str:
    return f"{REVIEW_PAGE}#{quote(interaction)}"


def hidden(summary: Summary, options: HtmlOptions) -> list[Hidden]:
    """Those that have an interaction to link to, with the best variant's worst first."""
    metric, test = summary.main_metric, summary.test
    indices = [at for at, sample in enumerate(test) if sample.interaction and not sample.may_show]
    if metric:
        sign = 1 if summary.metrics[metric].higher_is_better else -1
        values = leader(summary).values[metric]
        indices.sort(key=lambda index: sign * values[index])

    def score(variant: Variant, index: int) -> str:
        if metric not in variant.values or math.isnan(variant.values[metric][index]):
            return "not scored"
        return f"{summary.metrics[metric].heading}: {variant.values[metric][index]:.0f}"

    return [
        Hidden(
            test[index],
            [score(variant, index) for variant in summary.variants],
            [variant.predictions[0][index].notes for variant in summary.variants],
        )
        for index in indices[: options.failures]
    ]


def leader(summary: Summary) -> Variant:
    """The variant whose answers are shown first."""
    return (summary.main_metric and summary.best(summary.main_metric)) or summary.variants[0]


def examples(summary: Summary, options: HtmlOptions) -> list[Example]:
    """A random sample of the best variant's right and wrong answers, then the other failures."""
    task, test = summary.task, summary.test
    showable = [index for index, sample in enumerate(test) if sample.may_show]
    showable.sort(key=lambda index: digest(test[index].id))

    def verdict(variant: Variant, index: int) -> Verdict:
        return _verdict(task, variant.predictions[0][index], test[index])

    def is_notable(index: int) -> bool:
        variants = summary.variants
        return any(verdict(v, index) == "wrong" or v.predictions[0][index].notes for v in variants)

    best = leader(summary)
    is_right = {index: verdict(best, index) == "right" for index in showable}
    right, wrong = ([index for index in showable if is_right[index] is it] for it in (True, False))
    in_turn = [index for index in chain(*zip_longest(right, wrong)) if index is not None]
    listed = islice(filter(is_notable, in_turn[options.pictures :]), options.failures)
    return [
        *(_example(summary, index, pictured=True) for index in in_turn[: options.pictures]),
        *(_example(summary, index, pictured=False) for index in listed),
    ]


def _verdict(task: Task, prediction: Prediction, sample: Sample) -> Verdict:
    if task.target(sample) is None:
        return "unscored"
    return "right" if task.is_right(prediction, sample) else "wrong"


def _example(summary: Summary, index: int, pictured: bool) -> Example:
    task, sample = summary.task, summary.test[index]
    attempts = []
    for prediction in (variant.predictions[0][index] for variant in summary.variants):
        answer, verdict = task.answer(prediction), _verdict(task, prediction, sample)
        words = "no answer" if answer is None else task.describe(answer, sample)
        lines = [] if answer is None else task.draw(answer)
        attempts.append(Attempt(prediction, verdict, words, lines))
    target = task.target(sample)
    truth = [] if target is None else task.draw(target)
    truth_words = "" if target is None or truth else task.describe(target, sample)
    if sample.image is None or not pictured:
        return Example(sample, None, [], truth, truth_words, attempts)
    rays = []
    for ray in sample.cues.rays:
        dx, dy = ray.x1 - ray.x0, ray.y1 - ray.y0
        if (length := math.hypot(dx, dy)) > 0:
            reach = 2 * (sample.image.width + sample.image.height) / length
            rays.append(ray._replace(x1=ray.x0 + dx * reach, y1=ray.y0 + dy * reach))
    return Example(sample, _thumbnail(sample.image), rays, truth, truth_words, attempts)


def _thumbnail(picture: Picture) -> str:
    image, jpeg = open_image(picture), io.BytesIO()
    image.thumbnail((THUMBNAIL_PX, THUMBNAIL_PX))
    image.save(jpeg, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
