import csv
import json

import pytest

from deixis import Component, InputError, hookimpl, run
from deixis.contracts.metric import Metric
from deixis.kit import read_json
from deixis.learn import Head
from deixis_heads import MlpOptions
from deixis_heads.box import BoxHead
from tests.fakes.bench import GUESSING


def test_choosing_metrics_scores_every_row_and_keeps_the_same_checkpoint(bench):
    before = bench.run().results[0]
    trained_ns = (before.job.saved_model / "weights.safetensors").stat().st_mtime_ns
    after = bench.run({"metrics": ["iou50", "centre"]})
    [result] = after.results
    assert result.model == before.model
    assert (result.job.saved_model / "weights.safetensors").stat().st_mtime_ns == trained_ns
    assert list(read_json(after.out / "results.json")[0]["metrics"]) == ["iou50", "centre"]
    rows = list(csv.DictReader((after.out / "results.csv").read_text().splitlines()))
    assert [(row["variant"][:4], row["metric"]) for row in rows] == [
        (name, metric) for name in ("apar", "mean") for metric in ("iou50", "centre")
    ]


def test_one_metric_can_be_used_with_several_options_and_in_evaluate(bench, cli):
    metrics = [{"use": "within", "px": 0}, {"use": "within", "px": 12}]
    [result] = bench.guess("remembering", metrics=metrics).results
    assert result.metrics["within(px=0.0)"] < result.metrics["within(px=12.0)"] == 100
    arguments = ("--json", "--plugin", GUESSING, "--set", f"metrics={json.dumps(metrics)}")
    printed = cli("evaluate", result.model, bench.spec, *arguments)
    assert json.loads(printed.out)["metrics"] == result.metrics


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"metrics": ["center"]}, 'no metric "center". Did you mean "centre"'),
        ({"metrics": "accuracy"}, 'the metric "accuracy" scores choices, and the task is boxes'),
        ({"metrics": []}, "metrics: .* at least 1"),
        ({"task": "choices"}, 'the head "box" is for the task "boxes", not "choices"'),
    ],
)
def test_a_metric_or_a_task_that_does_not_fit_is_refused(bench, overrides, message):
    with pytest.raises(InputError, match=message):
        bench.run(overrides)
    assert not bench.work()


class Pixels(Metric):
    def score(self, prediction, sample):
        return 30


class OwnScores(BoxHead):
    """As written for version 1 of the contracts."""

    def score(self, prediction, sample):
        return super().score(prediction, sample) | {"half": 0.5}

    @classmethod
    def lessons(cls, options, samples):
        return samples[:2]


class Plugin:
    @hookimpl
    def deixis_metrics(self):
        return [Component("pixels", Pixels)]

    @hookimpl
    def deixis_heads(self):
        return [Component("own", OwnScores, MlpOptions, needs=("boxes",))]


def test_a_percentage_out_of_range_is_refused(bench):
    overrides = {"metrics": ["pixels"], "train.epochs": 0}
    with pytest.raises(InputError, match='"pixels" gave 30 for the sample'):
        run(bench.spec, overrides=overrides, plugins=[bench.plugin, Plugin()])


def test_a_head_of_version_1_keeps_its_own_scores_and_training_samples(bench):
    done = run(bench.spec, overrides={"model.head": "own"}, plugins=[bench.plugin, Plugin()])
    assert list(done.results[0].metrics) == ["iou25", "iou50", "iou75", "half"]
    assert done.results[0].metrics["half"] == 50
    assert bench.work()["image"] == 1 + 1 + 3
    assert Head.training_samples(None, [1, 2, 3]) == [1, 2, 3]
