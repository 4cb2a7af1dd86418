"""Test samples to show, right and wrong alike, each with every variant's answer."""

import base64
import io
import math
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from deixis.kit.digests import digest
from deixis.kit.files import read_jsonl
from deixis.predictions import Prediction, Scores
from deixis.report.summary import Summary
from deixis.samples import Picture, Ray, Sample
from deixis.samples.pictures import open_image

SHOWN = 24
THUMBNAIL_PX = 420


@dataclass(frozen=True)
class Answer:
    prediction: Prediction
    is_right: bool | None
    iou: float | None


@dataclass(frozen=True)
class Example:
    sample: Sample
    thumbnail: str | None
    """A data URL."""
    rays: list[Ray]
    """Lengthened to leave the picture."""
    answers: list[Answer]
    """Of each variant's first seed."""


def examples(summary: Summary) -> list[Example]:
    """Half that the leading variant gets right and half that it gets wrong, drawn by lot."""
    test = summary.data.test
    chosen = _chosen(test, summary.leader.results[0].scores)
    answers: dict[int, list[Answer]] = {index: [] for index in chosen}
    for result in (variant.results[0] for variant in summary.variants):
        rows = read_jsonl(result.predictions)
        for index in chosen:
            prediction, truth = Prediction.from_json(rows[index]), test[index].box
            iou = truth.iou(prediction.box) if truth and prediction.box else None
            answers[index].append(Answer(prediction, _is_right(result.scores[index]), iou))
    return [_example(test[index], answers[index]) for index in chosen]


def _chosen(test: list[Sample], scores: list[Scores]) -> list[int]:
    by_lot = sorted(range(len(test)), key=lambda index: digest(test[index].id))
    showable = [index for index in by_lot if test[index].may_show]
    right = [index for index in showable if _is_right(scores[index])]
    wrong = [index for index in showable if not _is_right(scores[index])]
    in_turn = (index for index in chain(*zip_longest(right, wrong)) if index is not None)
    return list(islice(in_turn, SHOWN))


def _is_right(scores: Scores) -> bool | None:
    value = scores.get("iou50", scores.get("accuracy"))
    return None if value is None else value == 1


def _example(sample: Sample, answers: list[Answer]) -> Example:
    if sample.image is None:
        return Example(sample, None, [], answers)
    rays = []
    for ray in sample.cues.rays:
        dx, dy = ray.x1 - ray.x0, ray.y1 - ray.y0
        if (length := math.hypot(dx, dy)) > 0:
            reach = 2 * (sample.image.width + sample.image.height) / length
            rays.append(ray._replace(x1=ray.x0 + dx * reach, y1=ray.y0 + dy * reach))
    return Example(sample, _thumbnail(sample.image), rays, answers)


def _thumbnail(picture: Picture) -> str:
    image, jpeg = open_image(picture.path), io.BytesIO()
    image.thumbnail((THUMBNAIL_PX, THUMBNAIL_PX))
    image.save(jpeg, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
