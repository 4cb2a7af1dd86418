"""A predictor that is not the assembled model works wherever that does."""

import json
import subprocess
import sys

import pytest

import deixis
from deixis import InputError
from deixis.kit import read_json
from tests.fakes.bench import GUESSING


def test_it_runs_evaluates_and_predicts_without_torch(bench):
    program = f"""
import sys, deixis
from pathlib import Path
from deixis.runner.evaluation import evaluate
from deixis.spec import load_spec
spec = {{"data": {{"use": "table", "path": {str(bench.table)!r}}}, "model": {{"use": "colour"}}}}
plugins = [{str(GUESSING)!r}]
[result] = deixis.run(spec, plugins=plugins).results
assert evaluate(result.model, load_spec(spec, plugins=plugins), plugins).metrics == result.metrics
box = deixis.load(result.model, plugins=plugins).predict("images/3.png", "the red square").box
assert (box, result.metrics["iou75"]) == (result.answers[0].box, 100)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=bench.folder)


def test_one_that_learns_nothing_needs_no_training_samples_and_overlaps_with_none(bench, cli):
    bench.table.write_text(bench.table.read_text().replace("train", "test").replace("val", "test"))
    [result] = bench.guess("colour", train={"epochs": 3}).results
    printed = cli("evaluate", result.model, bench.spec, "--json", "--plugin", GUESSING)
    assert json.loads(printed.out)["overlap"] == {"images": 0, "samples": 0}


def test_what_one_learnt_is_in_its_folder_and_is_learnt_again_from_other_data(bench):
    first = bench.guess("remembering").results[0].model
    model = deixis.load(first, plugins=[GUESSING])
    assert model.predict(bench.folder / "images/0.png", "the red square").box.area == 28 * 28
    bench.table.write_text(bench.table.read_text().replace("the red", "a red", 1))
    assert bench.guess("remembering").results[0].model != first


def test_a_missing_answer_counts_as_a_miss_and_is_reported(bench, capsys):
    lines = bench.table.read_text().splitlines()
    bench.table.write_text("\n".join(x.replace("the", "a") if "test" in x else x for x in lines))
    run = bench.guess("remembering")
    assert read_json(run.out / "results.json")[0]["n"] == 6
    assert run.results[0].metrics["iou25"] == 0
    assert "In 6 of 6 test samples, the words were new." in capsys.readouterr().err


def test_it_is_compared_with_the_assembled_model_in_one_sweep(bench):
    models = [{"backbone": "apart"}, {"backbone": "apart", "blind": True}, "colour"]
    run = bench.guess({}, sweep__model=models, train__epochs=0, compare_to="colour")
    *assembled, colour = run.summaries[0].variants
    assert [each.name for each in assembled] == [
        "apart, MuRes(V+L), box",
        "apart, MuRes(V+L), box, blind",
    ]
    for each in assembled:
        assert each.reference is colour
        assert each.gains["iou75"].mean == each.estimates["iou75"].mean - 100


def test_a_predictor_of_another_task_is_refused_before_any_work(bench):
    with pytest.raises(
        InputError, match='predictor "colour" needs boxes, which the dataset "quest'
    ):
        bench.guess("colour", data="questions")
