"""The predictor contract as a check."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from deixis.contracts.predictor import Splits, Workspace
from deixis.contracts.task import without_answer
from deixis.inference import folder
from deixis.inference.model import load
from deixis.kit.cache import Cache
from deixis.plugins.registry import Plugin
from deixis.predictions import Prediction
from deixis.samples import Sample
from deixis.samples.pictures import open_image
from deixis.spec.loader import load_spec
from deixis.testing.task import stored

__all__ = ["check_predictor"]


def check_predictor(
    spec: Mapping[str, Any], samples: Sequence[Sample], work: Path, plugins: Iterable[Plugin] = ()
) -> None:
    """Trains the spec's `model` on the samples, in the folder `work`, and checks its answers.

    They must be the same alone and in a batch, without the truth, and from the saved folder.
    """
    plugins, cache, saved = list(plugins), Cache(work / "cache"), work / "model"
    sections = load_spec(spec, plugins=plugins).sections
    trained = folder.build_predictor(sections, cache)
    with sections.executor.build() as executor:
        trained.prepare([(trained, Splits(samples, samples, samples))], executor)
    workspace = Workspace("check", work / "checkpoints", work / "logs", without_answer(samples[0]))
    curve = trained.fit(samples, samples, workspace)
    saved.mkdir(parents=True)
    folder.save(saved, trained, curve or [], samples, cache)

    expected = trained.predict(samples)
    assert len(expected) == len(samples), "there must be one prediction for each sample"
    assert all(p.score is None or 0 <= p.score <= 1 for p in expected), "a score is a probability"
    task = trained.setup.task
    assert any(task.answer(each) is not None for each in expected), "it must answer its task"
    assert _same(trained.predict(list(map(without_answer, samples))), expected), (
        "a prediction depends on the sample's answer"
    )
    alone = [prediction for sample in samples for prediction in trained.predict([sample])]
    assert _same(alone, expected), "a prediction depends on its batch"
    restored = folder.build_predictor(sections, cache, saved)
    assert _same(restored.predict(samples), expected), "`restore` must bring back what was learnt"

    model = load(saved, plugins=plugins)
    asked = [
        model.predictor.predict(
            [replace(sample, image=sample.image and model.see(open_image(sample.image)).picture)]
        )[0]
        for sample in samples
    ]
    assert _same(asked, expected), "an image in memory must get the answer that its file gets"


def _same(first: Sequence[Prediction], second: Sequence[Prediction]) -> bool:
    def close(a: Any, b: Any) -> bool:
        try:
            return a is b or bool(np.allclose(a, b, rtol=1e-3, atol=1e-3))
        except (TypeError, ValueError):
            return bool(a == b)

    pairs = zip(map(stored, first), map(stored, second), strict=True)
    return all(
        close(getattr(a, name), getattr(b, name))
        for a, b in pairs
        for name in ("box", "choice", "value", "score")
    )
