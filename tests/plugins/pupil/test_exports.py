"""Tables that Pupil Cloud and Pupil's other tools export."""

import numpy as np
import pytest

from deixis.geometry import Camera
from tests.fakes.pupil_files import (
    FILLERS,
    START_NS,
    cloud_export,
    write_video,
)
from tests.plugins.pupil.test_import import cut, zipped


@pytest.mark.parametrize("pack", [lambda folder: folder, zipped], ids=["folder", "zip"])
def test_a_cloud_export(imported, tmp_path, pack):
    streams, _ = imported(pack(cloud_export(tmp_path / "r", click_s=0.5)))
    gaze, scene, audio = streams["ego.gaze"], streams["ego.scene"], streams["ego.audio"]
    assert gaze[0][1:3] == (START_NS, (0.5, 20, False, None, None))
    assert gaze[10].data == (10.5, 20, True, 3.5, 4.5)
    assert scene.times_ns[0] == START_NS + (FILLERS - 1) * 50_000_000 + 8_900_000
    assert [item.data.mean() for item in scene] == pytest.approx(range(0, 240, 8), abs=3)
    assert Camera.from_json(scene.details["camera"]).distortion[-1] == 0.2
    assert np.argmax(audio.span(START_NS, START_NS + 10**9)) == pytest.approx(8004, abs=16)
    assert streams["ego.events"][0].data == "look, there"
    assert streams["ego.fixations"][0].data == {"duration_ns": 300, "x_px": 5, "y_px": 6}


def test_cut_off_tables_import_their_whole_rows(imported, tmp_path):
    folder = cloud_export(tmp_path / "r")
    cut(folder / "gaze.csv", 9)
    cut(folder / "world_timestamps.csv", 4)
    streams, said = imported(folder)
    assert (len(streams["ego.gaze"]), len(streams["ego.scene"])) == (199, 29)
    assert "gaze.csv is cut off at line 201" in said


def test_a_title_above_the_header_is_named(refused, tmp_path):
    (tmp_path / "r").mkdir()
    (tmp_path / "r/gaze.csv").write_text("Take 1\ntimestamp [ns],gaze x [px],gaze y [px],worn\n")
    assert "gaze.csv:1: no column named timestamp" in " ".join(refused(tmp_path / "r").split())


def write_csv(path, header, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")


def test_neon_players_export_has_float_times_and_grey_frames(imported, tmp_path):
    times_ns = START_NS + np.arange(20) * 33_333_333
    write_csv(tmp_path / "r/world_timestamps.csv", "timestamp [ns]", zip(map(float, times_ns)))
    write_video(tmp_path / "r/world.mp4", times_ns, [160] * 5 + [40] * 12 + [160] * 3)
    write_video(tmp_path / "r/eye.mp4", times_ns, [0] * 20)
    streams, said = imported(tmp_path / "r")
    assert np.abs(streams["ego.scene"].times_ns - times_ns[5:17]).max() <= 128
    assert "overlays" in str(said)


def test_pl_rec_export_writes_worn_as_a_word(imported, tmp_path):
    rows = [("gaze ps1", START_NS + n, 8, 6, n < 3) for n in range(5)]
    write_csv(tmp_path / "r/gaze.csv", "file,timestamp [ns],gaze x [px],gaze y [px],worn", rows)
    write_csv(tmp_path / "r/blinks.csv", "blink id", [])
    gaze = imported(tmp_path / "r")[0]["ego.gaze"]
    assert [item.data.worn for item in gaze] == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("name", "header", "tool"),
    [
        ("gaze_positions.csv", "gaze_timestamp,world_index,norm_pos_x,norm_pos_y", "Pupil Core"),
        ("world_timestamps.csv", "# timestamps [seconds],pts", "Pupil Player"),
        ("gaze_positions.csv", "timestamp [s],gaze x [px],gaze y [px]", "Neon Player"),
    ],
)
def test_an_export_that_is_not_read_is_called_by_its_name(refused, tmp_path, name, header, tool):
    write_csv(tmp_path / "000" / name, header, [])
    assert tool in " ".join(refused(tmp_path / "000").split())


def test_times_that_a_script_rounded_are_refused(refused, tmp_path):
    write_csv(tmp_path / "r/gaze.csv", "timestamp,gaze x,gaze y,worn", [(1.76e18, 8, 6, 1)] * 5)
    assert "have been rounded" in " ".join(refused(tmp_path / "r").split())


def test_times_that_a_spreadsheet_rounded_are_refused(refused, tmp_path):
    gaze = cloud_export(tmp_path / "r") / "gaze.csv"
    gaze.write_text(gaze.read_text().replace(str(START_NS), "1.76E+18"))
    assert 'gaze.csv:2: "1.76E+18" is not a time' in refused(gaze.parent)
    assert not (tmp_path / "s").exists()
