import json
import shutil
from unittest.mock import ANY

import numpy as np
import pytest
from PIL import Image

import deixis
from deixis import InputError
from deixis.geometry import Camera
from deixis.kit import read_json
from deixis.kit.files import read_jsonl

QUESTIONS = {"data": "questions", "model.head": "choice", "train.epochs": 6}


def test_results_name_each_cell_its_metrics_and_its_model(bench):
    out = bench.run({"sweep.model.residual": ["none", {"use": "mures", "heads": 2}]}).out
    entries = read_json(out / "results.json")
    assert [entry["cell"]["model.residual"] for entry in entries] == [
        "none",
        {"use": "mures", "heads": 2},
    ]
    for entry in entries:
        assert (entry["n"], list(entry["metrics"])) == (6, ["iou25", "iou50", "iou75"])
        assert (out / entry["model"] / "weights.safetensors").is_file()


def test_a_moved_model_predicts_what_it_did_in_the_run(bench, tmp_path_factory, cli):
    [result] = bench.run().results
    expected = read_jsonl(result.predictions)[0]["box"]
    model = shutil.move(result.model, tmp_path_factory.mktemp("moved") / "model")
    shutil.rmtree(bench.folder / ".deixis")
    predictor = deixis.load(model, device="cpu", plugins=[bench.plugin])
    path = bench.folder / "images" / "3.png"
    for image in (path, Image.open(path), np.array(Image.open(path)), predictor.see(path)):
        assert predictor.predict(image, "the red square").box == pytest.approx(expected, abs=1e-3)
    printed = cli(
        "predict",
        model,
        "--image",
        path,
        "--text",
        "the red square",
        "--json",
        "--plugin",
        bench.plugin,
    )
    assert json.loads(printed.out) == {
        "box": pytest.approx(expected, abs=1e-3),
        "score": None,
        "decision": "ask",
        "question": ANY,
        "label": ANY,
        "rays": [],
        "alternatives": [],
        "references": [],
        "intent": "request",
        "text": "the red square",
        "role": "object",
        "verb": None,
        "name": None,
    }


def test_depth_gives_a_point_and_a_hole_gives_a_note(bench):
    predictor = deixis.load(bench.run().results[0].model, plugins=[bench.plugin])
    camera, image = Camera(96, 64, 100, 100, 48, 32), bench.folder / "images" / "3.png"
    wall = np.full((64, 96), 2000, np.uint16)
    assert predictor.predict(image, "it", depth=wall, camera=camera).point_mm[2] == pytest.approx(
        2000
    )
    hole = predictor.predict(image, "it", depth=wall * 0, camera=camera)
    assert (hole.point_mm, hole.notes) == (None, ("no depth reading inside the box",))


def test_evaluate_agrees_with_the_run_and_reports_overlap(bench, cli):
    [result] = bench.run().results
    arguments = ("evaluate", result.model, bench.spec, "--json", "--plugin", bench.plugin)
    assert json.loads(cli(*arguments).out) == {
        "n": 6,
        "metrics": result.metrics,
        "overlap": {"images": 0, "samples": 0},
    }
    bench.table.write_text(bench.table.read_text().replace("train", "test"))
    again = cli(*arguments)
    assert json.loads(again.out)["overlap"] == {"images": 6, "samples": 12}
    assert "trained on 6 of these images" in again.err


def test_a_model_refuses_other_backbone_weights_and_follows_moved_ones(bench, tiny_backbone):
    from tests.fakes.tiny_checkpoints import tiny_vit

    vision = shutil.copytree(tiny_backbone["vision"], bench.folder / "vit")
    model = bench.run({"model.backbone": tiny_backbone | {"vision": "vit"}}).results[0].model
    tiny_vit(vision, seed=1)
    with pytest.raises(InputError, match="other weights"):
        deixis.load(model)
    predictor = deixis.load(model, overrides={"model.backbone.vision": tiny_backbone["vision"]})
    assert predictor.predict(bench.folder / "images" / "0.png", "the cup").box.area > 0


def test_a_model_of_a_later_format_is_refused(bench):
    model = bench.run({"train.epochs": 0}).results[0].model
    (model / "model.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="newer Deixis"):
        deixis.load(model)


def test_an_image_in_two_splits_is_refused_with_counts(bench):
    shutil.copy(bench.folder / "images" / "0.png", bench.folder / "images" / "3.png")
    with pytest.raises(InputError, match="images in test and train: 1, with 4 samples"):
        bench.run()


def test_questions_with_any_number_of_options_and_no_image_are_learnt(bench):
    run = bench.run(QUESTIONS)
    assert run.results[0].metrics == {"accuracy": 100}
    chance, commonest = (row.estimates["accuracy"].mean for row in run.summaries[0].baselines)
    assert (chance, commonest) == (pytest.approx(100 * (1 / 2 + 1 / 3 + 1 / 4) / 3), 100)
    predictor = deixis.load(run.results[0].model, plugins=[bench.plugin])
    answer = predictor.predict(
        None, "question 3 has quite a few words", choices=["no", "not", "right"]
    )
    assert answer.choice == 2
    assert answer.score + sum(other.score for other in answer.alternatives) == pytest.approx(1)


def test_long_questions_are_cut_and_counted_but_their_options_are_not(bench, capsys):
    bench.run(QUESTIONS | {"model.backbone.max_words": 4}, until="features")
    assert "text question 0 has right" in bench.lines()
    assert "72 of 72 texts are longer" in capsys.readouterr().err


def test_an_option_longer_than_the_backbone_takes_is_refused(bench):
    with pytest.raises(InputError, match="has 1 tokens, and apart takes 0"):
        bench.run(QUESTIONS | {"model.backbone.max_words": 0})


def test_a_blind_model_sees_one_blank_image(bench):
    bench.run({"model.blind": True})
    assert bench.work()["image"] == 1
