"""Stands between Deixis and a predictor that passes its samples on to another computer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from deixis.contracts.executor import Executor
from deixis.contracts.predictor import Curve, Predictor, Splits, Workspace
from deixis.contracts.task import without_answer
from deixis.kit.errors import InputError
from deixis.kit.progress import warn
from deixis.predictions import Prediction, Scores
from deixis.release.samples import released
from deixis.samples import Sample

if TYPE_CHECKING:
    from PIL.Image import Image

NOT_SENT = "it may not be released, so it was not sent to the model"
WHY = "A sample needs consent, acceptance in `deixis review`, and no participant's name."


def guarded(predictor: Predictor) -> Predictor:
    return Remote(predictor) if predictor.is_remote else predictor


class Remote(Predictor):
    """Gives the predictor only the samples that may leave, as they may leave."""

    def __init__(self, inner: Predictor) -> None:
        super().__init__(inner.options, inner.setup)
        self._inner = inner

    @property
    def is_remote(self) -> bool:
        return True

    def predict(self, samples: Sequence[Sample]) -> list[Prediction]:
        sent = _sendable(samples)
        answers = iter(self._inner.predict(sent) if sent else ())
        missed = Prediction(failed=True, notes=(NOT_SENT,))
        return [next(answers) if sample.may_show else missed for sample in samples]

    def encode_image(self, image: "Image") -> Any:
        return self._inner.encode_image(image)

    def own_scores(self, prediction: Prediction, sample: Sample) -> Scores:
        sent = _sendable([sample])
        return self._inner.own_scores(prediction, sent[0]) if sent else {}

    @classmethod
    def prepare(cls, cells: Sequence[tuple[Self, Splits]], executor: Executor) -> None:
        tested = {sample.id: sample.may_show for _, splits in cells for sample in splits.test}
        if held := len(tested) - sum(tested.values()):
            what = f"{held} of {len(tested)} test samples may not be released"
            if held == len(tested):
                raise InputError(
                    f"{what}, so nothing was sent. {WHY} Use a model on this computer."
                )
            warn(f"{what}. They aren't sent to another computer, and count as misses. {WHY}")
        inner = [
            (each._inner, Splits(*map(_sendable, (splits.train, splits.val, splits.test))))
            for each, splits in cells
        ]
        prepare_each_kind(inner, executor)

    def fit(
        self, train: Sequence[Sample], val: Sequence[Sample], workspace: Workspace
    ) -> Curve | None:
        train, val = _sendable(train), _sendable(val)
        example = without_answer([*train, *val, released(workspace.example)][0])
        return self._inner.fit(train, val, replace(workspace, example=example))

    def save(self, folder: Path) -> Mapping[str, Any]:
        return self._inner.save(folder)

    def restore(self, folder: Path, facts: Mapping[str, Any]) -> None:
        self._inner.restore(folder, facts)


def prepare_each_kind(cells: Sequence[tuple[Predictor, Splits]], executor: Executor) -> None:
    """Lets each class of predictor do the work that its cells share."""
    for kind in dict.fromkeys(type(predictor) for predictor, _ in cells):
        kind.prepare([cell for cell in cells if type(cell[0]) is kind], executor)


def _sendable(samples: Sequence[Sample]) -> list[Sample]:
    return [released(sample) for sample in samples if sample.may_show]
