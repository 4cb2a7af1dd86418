"""The checks of tasks, metrics, predictors and reporters catch what they are meant to."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from deixis import Component, Options, hookimpl
from deixis.contracts.dataset import Sources
from deixis.contracts.predictor import Predictor
from deixis.contracts.reporter import Reporter
from deixis.kit import Cache
from deixis.plugins import Registry
from deixis.predictions import Prediction
from deixis.samples import Box
from deixis.testing.metric import check_metric
from deixis.testing.predictor import check_predictor
from deixis.testing.reporter import check_reporter
from deixis.testing.task import check_task
from deixis_tasks.boxes import Boxes, Iou50
from tests.fakes.guessing_plugin import Colour, Remembering, Words


@pytest.fixture
def samples(bench):
    table = Registry().part("dataset", "table", {"path": str(bench.table)}).build()
    return table.samples(Sources(Cache(bench.folder / "cache")))[:4]


def altered(base, **members):
    return type("Altered", (base,), members)


@pytest.mark.parametrize(
    ("members", "rule"),
    [
        ({"score": lambda _, p, s: {"px": 30.0}}, "from 0 to 1"),
        ({"score": lambda _, p, s: {"error": float(p.box is None)}}, "higher score"),
        ({"draw": lambda _, box: [[box]]}, "list of lines"),
        ({"baselines": lambda *_: {"cheat": lambda s: [Prediction(box=s.box)]}}, "cheat reads"),
    ],
)
def test_a_faulty_task_is_caught(samples, members, rule):
    right = [Prediction(box=sample.box) for sample in samples]
    with pytest.raises(AssertionError, match=rule):
        check_task(altered(Boxes, **members)(Options()), samples, right)


@pytest.mark.parametrize(
    ("members", "rule"),
    [
        ({"higher_is_better": False}, "which way"),
        ({"score": lambda _, p, s: p.box and p.box.iou(s.box)}, "even one with no answer"),
        ({"score": lambda _, p, s: 100.0}, "from 0 to 1"),
    ],
)
def test_a_faulty_metric_is_caught(samples, members, rule):
    answers = Prediction(box=samples[0].box), Prediction(box=Box(0, 0, 1, 1))
    with pytest.raises(AssertionError, match=rule):
        check_metric(altered(Iou50, **members)(Options()), samples[0], *answers)


def check(predictor, samples, folder):
    plugin = SimpleNamespace(deixis_predictors=hookimpl(lambda: [Component("it", predictor)]))
    check_predictor({"model": "it"}, samples, folder, [plugin])


@pytest.mark.parametrize("predictor", [Colour, Remembering])
def test_a_sound_predictor_passes(samples, tmp_path, predictor):
    check(predictor, samples, tmp_path)


def test_the_assembled_model_passes(samples, bench, tmp_path):
    spec = {"model": {"backbone": "apart"}, "train": {"epochs": 1}}
    check_predictor(spec, samples, tmp_path, [bench.plugin])


def by_file(_, samples):
    return [Prediction(box=Box(0, 0, 9, len(s.image.path.name))) for s in samples]


@pytest.mark.parametrize(
    ("base", "members", "rule"),
    [
        (Predictor, {"predict": lambda _, ss: [Prediction(box=s.box) for s in ss]}, "s answer"),
        (Predictor, {"predict": by_file}, "in memory"),
        (Remembering, {"save": lambda *_: {"boxes": {}}}, "`restore`"),
        (
            Colour,
            {"predict": lambda it, ss: Colour.predict(it, [replace(ss[0])] * len(ss))},
            "its batch",
        ),
    ],
)
def test_a_faulty_predictor_is_caught(samples, tmp_path, base, members, rule):
    with pytest.raises(AssertionError, match=rule):
        check(altered(base, **members), samples, tmp_path)


def test_a_reporter_that_erases_too_little_is_caught():
    check_reporter(Words(Options()))
    everything = {"render": lambda _, report: {"all": repr(report.summaries[0].test)}}
    check_reporter(altered(Reporter, **everything)(Options()))  # the core has done the checking
    with pytest.raises(AssertionError, match="`erase` must remove"):
        check_reporter(altered(Words, erase=lambda _, name, content, *rest: content)(Options()))
