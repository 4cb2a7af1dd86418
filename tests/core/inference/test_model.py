"""`deixis run` and `predict` with a tiny OWL-ViT and the `select` head."""

import json

import numpy as np
import pytest
from PIL import Image

import deixis
from deixis.geometry import Camera
from deixis.predictions import Prediction
from deixis.samples import Box
from tests.fakes.pictures import SIZE_PX, write_pictures
from tests.fakes.tiny_detectors import tiny_detector

CAMERA = Camera(*SIZE_PX, 100, 100, 40, 30)
WALL_MM = np.full(SIZE_PX[::-1], 2000, np.uint16)


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    work = tmp_path_factory.mktemp("select")
    spec = {
        "data": {"use": "table", "path": str(write_pictures(work))},
        "model": {"backbone": tiny_detector(work / "detector"), "head": "select"},
        "executor": {"workers": 1},
        "sweep": {"train.epochs": [0, 2]},
    }
    (work / "spec.yaml").write_text(json.dumps(spec))
    return work


@pytest.fixture(scope="module")
def results(work):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DEIXIS_CACHE", raising=False)
        return deixis.run(work / "spec.yaml", work / "out").results


@pytest.fixture(scope="module")
def model(results):
    return deixis.load(results[0].model, "cpu", overrides={"features.masker": None})


@pytest.fixture
def image(work):
    return work / "images" / "3.png"


def on_the_wall(box):
    x, y = (box[0] + box[2]) / 2 - 0.5, (box[1] + box[3]) / 2 - 0.5
    return pytest.approx([(x - 40) * 20, (y - 30) * 20, 2000], abs=0.1)


@pytest.mark.parametrize("cell", [0, 1])
def test_predict_answers_as_the_run_did(results, cell):
    result = results[cell]
    sample, written = result.job.data.test[0], result.predictions.read_text().splitlines()[0]
    ran = Prediction.from_json(json.loads(written))
    asked = deixis.load(result.model, "cpu").predict(sample.image.path, sample.text)
    assert [*asked.box, asked.score, asked.presence] == pytest.approx(
        [*ran.box, ran.score, ran.presence], abs=1e-2
    )


def test_gaze_moves_the_answer(model, image):
    for x, y in ((15, 12), (80, 52)):
        box = model.predict(image, "that one", gaze=(x, y)).box
        assert box.iou(Box(x - 12, y - 12, x + 12, y + 12)) > 0


def test_the_command_gives_alternatives_notes_and_a_point(cli, results, image, tmp_path):
    Image.fromarray(WALL_MM).save(tmp_path / "depth.png")
    done = cli(
        *("predict", results[1].model, "--image", image, "--text", "", "--json"),
        *("--ray", "-5,5,-5,5", "--gaze", "nan,3"),
        *("--depth", tmp_path / "depth.png", "--intrinsics", "100, 100, 40, 30"),
        *("--set", "features.masker=null"),
    )
    answer = json.loads(done.out, parse_constant=pytest.fail)
    assert done.code == 0
    assert answer["point_mm"] == on_the_wall(answer["box"])
    assert answer["score"] >= answer["alternatives"][0]["score"] > 0
    for said in ("no length", "not inside the image", "no words"):
        assert said in done.err
        assert said in " ".join(answer["notes"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--ray", "1,2,3"), "expected 4 numbers"),
        (("--gaze", "left"), "expected 2 numbers"),
        (("--depth", "depth.png"), "both --depth and --intrinsics"),
        (("--depth", "absent.png", "--intrinsics", "9,9,4,4"), "absent.png: can't read it"),
    ],
)
def test_the_command_refuses_malformed_cues(cli, results, image, arguments, message):
    done = cli("predict", results[0].model, "--image", image, "--text", "cup", *arguments)
    assert done.code == 2
    assert message in done.err


def test_depth_and_camera_may_have_another_scale_than_the_image(model, image):
    camera = CAMERA.resized(*(2 * side for side in SIZE_PX))
    answer = model.predict(image, "cup", depth=WALL_MM[::2, ::2], camera=camera)
    assert answer.point_mm == on_the_wall(answer.box)


@pytest.mark.parametrize("hole", [WALL_MM * 0, WALL_MM * np.nan])
def test_a_depth_hole_costs_only_the_point(model, image, hole):
    answer = model.predict(image, "cup", depth=hole, camera=CAMERA)
    assert (answer.box, answer.point_mm) == (model.predict(image, "cup").box, None)
    assert "no depth reading inside the box" in answer.notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"camera": None}, "needs the image's `camera`"),
        ({"depth": WALL_MM / 1000}, "in metres"),
        ({"depth": WALL_MM.astype(np.uint8)}, "16 bits"),
        ({"depth": WALL_MM.T}, "another shape"),
        ({"perspective": "mine"}, "speaker, robot or neutral"),
    ],
)
def test_what_would_give_a_wrong_answer_is_refused(model, image, arguments, message):
    with pytest.raises(deixis.InputError, match=message):
        model.predict(image, "cup", **{"depth": WALL_MM, "camera": CAMERA, **arguments})
