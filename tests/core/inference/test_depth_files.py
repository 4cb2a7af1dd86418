"""`deixis predict --depth`, with a wall at 1.5 m in each form that `deixis import` reads."""

import json

import numpy as np
import pytest
from PIL import Image

from deixis import InputError
from deixis.geometry import read_depth, read_intrinsics
from tests.fakes import guessing_plugin, maskers

WALL = np.ones((60, 80))
MM, METRES = (1500 * WALL).astype(np.uint16), (1.5 * WALL).astype(np.float32)
LENS = {"fx": 100, "fy": 100, "cx": 39.5, "cy": 29.5}


@pytest.fixture
def predict(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    image = np.full((60, 80, 3), 200, np.uint8)
    image[20:40, 50:70] = 255, 0, 0
    Image.fromarray(image).save("photo.png")
    (tmp_path / "depth").mkdir()

    def run(name, values, *options):
        if name.endswith(".npy"):
            np.save(f"depth/{name}", values)
        else:
            Image.fromarray(values).save(f"depth/{name}")
        model = "--plugin", guessing_plugin.__file__, "--set", "model=colour"
        model += "--plugin", maskers.__file__, "--set", "features.masker=paint"
        arguments = "--image", "photo.png", "--text", "the red one", "--depth", f"depth/{name}"
        return cli("predict", *arguments, *model, "--json", *options)

    return run


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("d.png", MM, []),
        ("d.pgm", MM, []),
        ("d.npy", METRES, []),
        ("d.npy", MM[::2, ::2, None], []),
        ("d.tiff", METRES, []),
        ("d.tiff", 1000 * METRES, []),
        ("d.png", MM * 5, ["--depth-unit-mm", "0.2"]),
    ],
)
def test_each_form_of_depth_gives_the_same_point(predict, name, values, options):
    done = predict(name, values, "--intrinsics", "100, 100, 39.5, 29.5", *options)
    assert json.loads(done.out)["point_mm"] == pytest.approx([300, 0, 1500], abs=16)


def test_intrinsics_and_the_unit_come_from_a_file_above_the_depth(predict, tmp_path):
    (tmp_path / "intrinsics.json").write_text(json.dumps(LENS | {"depth_scale": 5000}))
    done = predict("d.png", MM * 5)
    assert json.loads(done.out)["point_mm"] == pytest.approx([300, 0, 1500], abs=16)


@pytest.mark.parametrize(
    ("name", "values", "lens", "message"),
    [
        ("d.png", MM, "", "both --depth and --intrinsics"),
        ("d.png", MM, "0,9,4,4", "fx is a number above 0"),
        ("d.png", MM, "100,100,40", "it has 3 numbers"),
        ("d.png", MM.astype(np.uint8), "100,100,40,30", "holds no distances"),
        ("d.png", 5 * MM, "100,100,40,30", "with --depth-unit-mm"),
    ],
)
def test_what_would_give_a_wrong_point_is_refused(predict, name, values, lens, message):
    done = predict(name, values, "--intrinsics", lens)
    assert done.code == 2
    assert message in done.err


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(tmp_path):
    Image.new("1", (5000, 5000)).save(tmp_path / "huge.png")
    with pytest.raises(InputError, match="too many"):
        read_depth(tmp_path / "huge.png")
    levels = [f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(12)]
    nested = "\n".join(["a0: &a0 1", *levels, "k: *a12"])
    with pytest.raises(InputError, match="too large"):
        read_intrinsics(nested.encode(), [(80, 60)], "intrinsics")
