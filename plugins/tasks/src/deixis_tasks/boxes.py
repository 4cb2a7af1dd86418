"""The task whose answer is a box, and its metrics."""

from collections.abc import Sequence
from statistics import fmean

from deixis import InputError
from deixis.contracts.metric import Metric
from deixis.contracts.task import Baseline, Line, Task
from deixis.predictions import Alternative, Prediction, Scores
from deixis.samples import Box, Sample
from deixis_tasks.questions import tell_apart

__all__ = ["mean_box"]

THRESHOLDS = {"iou25": 0.25, "iou50": 0.5, "iou75": 0.75}


class Boxes(Task):
    metrics = tuple(THRESHOLDS)
    main_metric = "iou50"
    takes_requests = True

    def target(self, sample: Sample) -> Box | None:
        return sample.box

    def answer(self, prediction: Prediction | Alternative) -> Box | None:
        return prediction.box

    def score(self, prediction: Prediction, sample: Sample) -> Scores:
        iou = _iou(prediction, sample)
        return {name: float(iou >= threshold) for name, threshold in THRESHOLDS.items()}

    def is_right(self, prediction: Prediction, sample: Sample) -> bool:
        return _iou(prediction, sample) >= THRESHOLDS["iou50"]

    def check_question(self, sample: Sample) -> None:
        if sample.choices or sample.image is None:
            raise InputError("This model finds a box: give an image, and no choices.")

    def baselines(self, train: Sequence[Sample]) -> dict[str, Baseline]:
        if (box := mean_box(train)) is None:
            return {}

        def guess(sample: Sample) -> list[Prediction]:
            image = sample.image
            return [Prediction(box=box.scaled(image.width, image.height) if image else None)]

        return {"mean box": guess}

    def describe(self, answer: Box, sample: Sample) -> str:
        if sample.box and answer is not sample.box:
            return f"IoU {sample.box.iou(answer):.2f}"
        return "box " + ", ".join(f"{edge:.0f}" for edge in answer)

    def labels(self, answers: Sequence[Box], sample: Sample) -> dict[int, str]:
        return self.offer([Alternative(1, box) for box in answers], (), sample)

    def offer(
        self, answers: Sequence[Alternative], in_view: Sequence[Alternative], sample: Sample
    ) -> dict[int, str]:
        assert sample.image is not None
        return tell_apart(answers, in_view, (sample.image.width, sample.image.height))

    def draw(self, answer: Box) -> list[Line]:
        x1, y1, x2, y2 = answer
        return [[(x1, y1), (x2, y1), (x2, y2), (x1, y2), (x1, y1)]]


class Iou50(Metric):
    title, threshold = "IoU ≥ 0.5", 0.5

    def score(self, prediction: Prediction, sample: Sample) -> float:
        return float(_iou(prediction, sample) >= self.threshold)


class Iou25(Iou50):
    title, threshold = "IoU ≥ 0.25", 0.25


class Iou75(Iou50):
    title, threshold = "IoU ≥ 0.75", 0.75


class Centre(Metric):
    title = "Centre in box"

    def score(self, prediction: Prediction, sample: Sample) -> float:
        if (box := prediction.box) is None or (truth := sample.box) is None:
            return 0.0
        x, y = (box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2
        return float(truth.x1 <= x <= truth.x2 and truth.y1 <= y <= truth.y2)


def mean_box(samples: Sequence[Sample]) -> Box | None:
    """In fractions of each image's width and height."""
    boxes = [
        sample.box.scaled(1 / sample.image.width, 1 / sample.image.height)
        for sample in samples
        if sample.box and sample.image
    ]
    return Box(*map(fmean, zip(*boxes, strict=True))) if boxes else None


def _iou(prediction: Prediction, sample: Sample) -> float:
    return sample.box.iou(prediction.box) if sample.box and prediction.box else 0.0
