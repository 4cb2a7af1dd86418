import json
import math
import shutil
from pathlib import Path

import av
import numpy as np
import pupil_labs.neon_recording as neon_recording
import pytest
from PIL import Image

from deixis import Session
from deixis.geometry import Camera
from deixis.kit import digest_file, files_under
from tests.fakes.pupil_files import (
    ID,
    START_NS,
    WEARER,
    cloud_export,
    every,
    invisible_recording,
    live_session,
)


@pytest.fixture
def neon(shared, tmp_path):
    folder = shared / "devices/neon_native_official"
    return lambda name: Path(
        shutil.copytree(folder / name, tmp_path / name, copy_function=shutil.copyfile)
    )


def cut(path, count):
    path.write_bytes(path.read_bytes()[:-count])


def zipped(folder):
    return Path(shutil.make_archive(folder, "zip", folder.parent, folder.name))


@pytest.mark.parametrize(
    ("name", "gaze_count", "imu_count"), [("demo_recording", 1788, 969), ("multi_part", 4200, 3844)]
)
def test_real_neon_recordings_read_as_pupils_library_reads_them(
    shared, imported, name, gaze_count, imu_count
):
    folder = shared / "devices/neon_native_official" / name
    streams, said = imported(folder)
    gaze, imu, theirs = streams["ego.gaze"], streams["ego.imu"], neon_recording.open(folder)
    assert (len(gaze), len(imu)) == (gaze_count, imu_count)
    assert np.array_equal(gaze.times_ns, theirs.gaze.time)
    assert np.array_equal(np.c_[gaze.rows["x_px"], gaze.rows["y_px"]], theirs.gaze.point)
    assert np.array_equal(gaze.rows["worn"], theirs.worn.worn == 255)
    assert np.array_equal(gaze.rows["pupil_right_mm"], theirs.pupil.diameter_right)
    assert np.array_equal(imu.times_ns, theirs.imu.time)
    assert np.allclose(imu.rows["accel_m_s2"], theirs.imu.acceleration * 9.80665)
    assert np.allclose(imu.rows["gyro_rad_s"], np.radians(theirs.imu.angular_velocity))
    assert np.array_equal(streams["ego.fixations"].times_ns, theirs.fixations.start_time)
    assert [event.data for event in streams["ego.events"]] == ["recording.begin", "recording.end"]
    assert "Neon Scene Camera v1 ps1.mp4 is missing" in said
    if name == "multi_part":
        assert np.diff(gaze.times_ns).max() / 1e9 == pytest.approx(18.9, abs=0.05)


def test_an_older_neon_app_has_only_the_protobuf_imu(neon, imported):
    folder = neon("demo_recording")
    expected_g = np.array(neon_recording.open(folder).imu.acceleration)
    for path in folder.glob("imu*"):
        path.unlink()
    cut(folder / "extimu ps1.raw", 3)
    streams, _ = imported(folder)
    assert np.allclose(streams["ego.imu"].rows["accel_m_s2"], expected_g[:-1] * 9.80665)


def test_the_folder_around_a_recording_will_do_unless_it_holds_more(imported, refused, tmp_path):
    cloud_export(tmp_path / "download" / "r")
    (tmp_path / "download" / "notes.txt").touch()
    assert len(imported(tmp_path / "download")[0]["ego.gaze"]) == 200
    (tmp_path / "download" / "exo.mkv").touch()
    assert "exo.mkv" in refused(tmp_path / "download")


def test_a_real_invisible_export(shared, imported):
    streams, said = imported(shared / "devices/invisible_cloud_csv/trampoline_02")
    gaze, imu = streams["ego.gaze"], streams["ego.imu"]
    assert (len(gaze), len(imu)) == (5338, 5180)
    assert gaze[0][1:3] == (1629390345036471431, (484.345, 525.118, True, None, None))
    assert (gaze.rows["x_px"].min(), gaze.rows["y_px"].min()) == pytest.approx(
        (-75.8, -20), abs=0.1
    )
    assert imu[0].data.gyro_rad_s[0] == pytest.approx(math.radians(-143.780487))
    assert streams["ego.blinks"][0].data == {"duration_ns": 476_424_000}
    assert 'no MP4: download "Timeseries Data + Scene Video"' in said


def test_a_real_invisible_video_is_copied_and_its_silence_is_not_taken_for_sound(
    shared, imported, tmp_path
):
    video = shared / "devices/invisible_scene_video/pi-world-ref.mp4"
    folder = invisible_recording(tmp_path / "r", parts=[1])
    shutil.copyfile(video, folder / "PI world v1 ps1.mp4")
    every(33_340_000, 8)[:216].tofile(folder / "PI world v1 ps1.time")
    streams, said = imported(folder)
    scene = streams["ego.scene"]
    assert (len(scene), scene.size_px) == (216, (1088, 1080))
    assert scene.files[0].read_bytes() == video.read_bytes()
    assert "ego.audio" not in streams
    assert "microphone was off" in said


def test_an_invisible_recording_in_parts(imported, tmp_path):
    streams, _ = imported(invisible_recording(tmp_path / "r"))
    gaze, scene = streams["ego.gaze"], streams["ego.scene"]
    assert [gaze[n].data[:3] for n in (0, 201, 599)] == [
        (1000, 7, False),
        (2001, 7, True),
        (10199, 7, True),
    ]
    assert streams["ego.imu"][0].data == ((0, 9.80665, 0), (math.pi / 2, 0, 0))
    assert scene[60].time_ns == START_NS + 10 * 10**9
    assert scene[60].data.mean() == pytest.approx(200, abs=3)
    camera = Camera.from_json(scene.details["camera"])
    assert (camera.width, camera.fy, camera.distortion[0]) == (64, 51, 0.1)


@pytest.mark.parametrize("count", [8, 3])
def test_a_short_raw_file_loses_its_last_sample_and_shifts_no_other(imported, tmp_path, count):
    folder = invisible_recording(tmp_path / "r")
    cut(folder / "gaze ps1.raw", count)
    streams, said = imported(folder)
    gaze = streams["ego.gaze"]
    assert len(gaze) == 599
    assert (gaze[199].time_ns, gaze[199].data.x_px) == (START_NS + 2 * 10**9, 2000)
    assert "gaze ps1.raw has 199 samples for 200 times" in said


@pytest.mark.parametrize("count", [8, 3])
def test_so_does_a_neons(neon, imported, count):
    folder = neon("multi_part")
    for path in folder.glob("*_200hz*"):
        path.unlink()
    whole = neon_recording.open(folder).gaze
    expected = np.delete(whole.time, 794), np.delete(whole.point[:, 0], 794)
    cut(folder / "gaze ps1.raw", count)
    gaze = imported(folder)[0]["ego.gaze"]
    assert np.array_equal(gaze.times_ns, expected[0])
    assert np.array_equal(gaze.rows["x_px"], expected[1])


def test_an_invisibles_mjpeg_eye_video_is_copied_if_asked_for(imported, tmp_path):
    folder = invisible_recording(tmp_path / "r", parts=[1])
    with (folder / "PI left v1 ps1.mjpeg").open("wb") as file:
        for level in range(0, 200, 10):
            Image.new("RGB", (192, 192), (level,) * 3).save(file, "JPEG")
    every(5_000_000, 1)[:20].tofile(folder / "PI left v1 ps1.time")
    eye = imported(folder, "--set", "pupil.eye_video=true")[0]["ego.left-eye"]
    assert [eye[n].data.mean() for n in (19, 0, 7)] == pytest.approx([190, 0, 70], abs=2)


def test_a_broken_first_frame_is_left_out_with_its_time(imported, tmp_path):
    video = invisible_recording(tmp_path / "r", parts=[1]) / "PI world v1 ps1.mp4"
    with av.open(video) as container:
        first = next(container.demux(video=0))
    with video.open("r+b") as file:
        file.seek(first.pos)
        file.write(b"\xff" * first.size)
    scene = imported(video.parent)[0]["ego.scene"]
    assert 20 <= len(scene) < 30
    assert np.array_equal(scene.times_ns, every(33_340_000, 1, START_NS + 10**9)[-len(scene) :])
    assert [item.data.mean() for item in scene] == pytest.approx([20] * len(scene), abs=3)


def test_a_recording_from_an_app_that_crashed(imported, tmp_path):
    folder = invisible_recording(tmp_path / "r")
    (folder / "PI world v1 ps10.mp4").write_bytes(b"\0\0\0\x10ftypmp42\0\0\0\0" + bytes(999))
    (folder / "event.time").unlink()
    cut(folder / "calibration.bin", 9)
    (folder / "info.json").write_bytes((folder / "info.json").read_bytes() + b'"}\0\0\xff')
    streams, said = imported(folder)
    assert (len(streams["ego.scene"]), len(streams["ego.gaze"])) == (60, 600)
    for lack in ("ps10.mp4 holds no readable video", "event.time is missing", "calibration is dam"):
        assert lack in said
    assert Session(tmp_path / "s").devices["ego"].details["recording_ids"] == [ID]


@pytest.mark.parametrize("make", [cloud_export, invisible_recording])
def test_the_source_is_unchanged_nothing_doubles_and_no_name_is_copied(imported, tmp_path, make):
    folder = make(tmp_path / WEARER)
    before = {path: digest_file(path) for path in files_under(folder)}
    counts = {name: len(stream) for name, stream in imported(folder)[0].items()}
    for again in (folder, zipped(folder)):
        assert {name: len(stream) for name, stream in imported(again)[0].items()} == counts
    assert {path: digest_file(path) for path in files_under(folder)} == before
    assert not any(b"Lovelace" in path.read_bytes() for path in files_under(tmp_path / "s"))


@pytest.mark.parametrize("ids", [[ID], []], ids=["by id", "by time and serial"])
def test_the_phones_recording_replaces_the_live_streams(imported, tmp_path, ids):
    live_session(tmp_path / "s", ids=ids)
    streams, _ = imported(cloud_export(tmp_path / "r"))
    session = Session(tmp_path / "s")
    assert (len(streams["head.gaze"]), len(streams["head.scene"])) == (200, 30)
    assert (list(session.devices), session.clocks) == (["head"], ["head.phone"])
    assert [len(stream) for stream in session.superseded] == [5, 5]
    assert len(session.probes("head.phone")) == 5


def test_an_export_without_video_leaves_the_live_video_in_use(imported, tmp_path):
    live_session(tmp_path / "s")
    next(cloud_export(tmp_path / "r").glob("*.mp4")).unlink()
    streams, said = imported(tmp_path / "r")
    assert (len(streams["head.gaze"]), len(streams["head.scene"])) == (200, 5)
    assert "There is no MP4" in said


def test_a_recording_that_ended_early_hides_no_live_data(imported, tmp_path):
    live_session(tmp_path / "s", seconds=10)
    streams, said = imported(cloud_export(tmp_path / "r"))
    assert (len(streams["head.scene"]), len(streams["head.gaze"])) == (50, 50)
    assert "the longer one stays in use" in said


def test_another_takes_recording_is_refused(refused, tmp_path):
    live_session(tmp_path / "s")
    other = cloud_export(tmp_path / "r", id="other", start_ns=START_NS + 3600 * 10**9)
    assert f"Its own recording has the id {ID}" in refused(other)


def test_a_second_pair_of_glasses_becomes_a_second_device(imported, tmp_path):
    live_session(tmp_path / "s")
    streams, _ = imported(cloud_export(tmp_path / "r", id="other", serial="999999"))
    assert (len(streams["head.gaze"]), len(streams["ego.gaze"])) == (5, 200)


def test_only_the_sessions_own_recording_is_taken_from_a_project(refused, imported, tmp_path):
    cloud_export(tmp_path / "project/a", id="other", serial="999999")
    cloud_export(tmp_path / "project/b")
    (tmp_path / "project/sections.csv").touch()
    assert "holds 2 recordings (a, b)" in refused(tmp_path / "project")
    live_session(tmp_path / "s")
    assert {stream.device for stream in imported(tmp_path / "project")[0].values()} == {"head"}


def test_a_mixed_up_format_is_named(refused, tmp_path):
    folder = tmp_path / "r"
    folder.mkdir()
    (folder / "gaze.csv").write_text("t,x,y\n1,2,3\n")
    assert all(text in refused(folder) for text in ("gaze.csv", "Pupil Invisible or Neon"))
    (folder / "enrichment_info.txt").touch()
    assert "holds no Pupil recording, only: enrichment_info.txt, gaze.csv" in refused(folder)
    (folder / "info.player.json").write_text(json.dumps({"min_player_version": "2.0"}))
    assert "Pupil Player's format" in refused(folder)


def test_a_neon_recording_without_its_info_is_not_read_as_an_invisibles(neon, imported, tmp_path):
    folder = neon("demo_recording")
    (folder / "info.json").unlink()
    assert len(imported(folder)[0]["ego.imu"]) == 969
    assert Session(tmp_path / "s").devices["ego"].details["model"] == "Neon"


def test_a_layout_file_is_never_run(neon, refused, tmp_path):
    folder = neon("demo_recording")
    (folder / "gaze.dtype").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert "gaze.dtype is damaged" in refused(folder)
    assert not (tmp_path / "ran").exists()
