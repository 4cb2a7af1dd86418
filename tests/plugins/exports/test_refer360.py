import json
import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from deixis import Session
from deixis.contracts.exporter import Release, ReleasedSession
from deixis.contracts.sensor import Device
from deixis.contracts.synchronizer import ClockFit
from deixis.executors import LocalOptions
from deixis.executors.local import Local
from deixis.release.excerpts import Source
from deixis.sessions import HOST, Item, Mark, SessionWriter, StreamInfo, VideoFile
from deixis.study import Interaction
from deixis.testing.exporter import AWKWARD_TEXT, check_exporter
from deixis_exports import Refer360Options
from deixis_exports.refer360 import Refer360
from deixis_simulator.devices import frame_number
from tests.fakes.reviewed import gist, reviewed_study, samples_of
from tests.fakes.simulated import SPEC

MS = 10**6
SPANS_MS = [(410, 1333), (1333, 2900)]


@pytest.fixture(autouse=True)
def _ffmpeg(program):
    program("ffmpeg")


def numbered(number):
    bits = (number >> np.arange(24) & 1).astype(np.uint8).reshape(3, 8, 1).repeat(3, 2)
    return (bits * 255).repeat(8, 0).repeat(8, 1)


def decoded(file, pixels):
    with av.open(file) as container:
        return [(f.time, f.to_ndarray(format=pixels)) for f in container.decode(video=0)]


def write_long_gop(file, times_ms):
    with av.open(file, "w") as container:
        stream = container.add_stream("libx264", 30, {"g": "50", "bf": "2", "crf": "10"})
        stream.width, stream.height, stream.codec_context.time_base = 64, 24, Fraction(1, 1000)
        for number, time_ms in enumerate(times_ms):
            frame = av.VideoFrame.from_ndarray(numbered(number), "rgb24")
            frame.pts, frame.time_base = int(time_ms), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def test_clips_hold_exactly_their_frames_and_depth_is_bit_exact(tmp_path, cli):
    random = np.random.default_rng(7)
    pauses_ms = (random.choice([2, 16, 33, 34, 70, 250], 60) for _ in range(3))
    times_ms = dict(zip(("exo", "ego", "depth"), map(np.cumsum, pauses_ms), strict=True))
    times_ms["exo"] = np.union1d(times_ms["exo"], [409, 410, 1332, 1333])
    depths = random.integers(0, 1 << 16, (60, 2, 17, 23), np.uint16)
    write_long_gop(tmp_path / "ego.mp4", times_ms["ego"])
    kinds = {"exo.color": "video", "ego.scene": "video", "exo.depth": "depth", "exo.ir": "infrared"}
    streams = [StreamInfo(name, kind, HOST, 30) for name, kind in kinds.items()]
    with SessionWriter.create(tmp_path / "sessions" / "-a: b", "P1", simulated=True) as session:
        rig = session.add_device("rig", Device(streams))
        rig.write(Item("exo.color", ms * MS, numbered(n)) for n, ms in enumerate(times_ms["exo"]))
        rig.write([VideoFile("ego.scene", tmp_path / "ego.mp4", times_ms["ego"] * MS)])
        for ms, (depth, infrared) in zip(times_ms["depth"], depths, strict=True):
            rig.write([Item("exo.depth", ms * MS, depth), Item("exo.ir", ms * MS, infrared)])
        for start_ms, end_ms in SPANS_MS:
            marks_ms = {"start": start_ms, "canonical": start_ms + 400, "end": end_ms}
            rig.write(Mark(name, ms * MS) for name, ms in marks_ms.items())
    (tmp_path / "participants.csv").write_text("id,release_consent\nP1,yes\n")
    (tmp_path / "spec.yaml").write_text(SPEC)

    assert cli("export", tmp_path / "spec.yaml", "refer360", "--to", tmp_path / "out").code == 0

    folders = sorted((tmp_path / "out" / "-a: b").iterdir())
    for folder, (start_ms, end_ms) in zip(folders, SPANS_MS, strict=True):
        inside = {k: np.flatnonzero((ms >= start_ms) & (ms < end_ms)) for k, ms in times_ms.items()}
        nearest = {k: np.abs(ms - start_ms - 400).argmin() for k, ms in times_ms.items()}
        for view in ("exo", "ego"):
            times_s, images = zip(*decoded(folder / f"Videos/RGB/{view}.mp4", "rgb24"), strict=True)
            assert list(map(frame_number, images)) == inside[view].tolist()
            expected_s = (times_ms[view][inside[view]] - start_ms) / 1000
            assert times_s == pytest.approx(expected_s, abs=1e-3)
            still = np.asarray(Image.open(folder / f"Frames/RGB/{view}.jpg"))
            assert frame_number(still) == nearest[view]
        for layer, name in enumerate(("Depth", "Infrared")):
            images = [image for _, image in decoded(folder / f"Videos/{name}/exo.mkv", "gray16le")]
            assert np.array_equal(images, depths[inside["depth"], layer])
            still = Image.open(folder / f"Frames/{name}/exo.png")
            assert np.array_equal(still, depths[nearest["depth"], layer])


def test_a_real_kinects_depth_is_bit_exact(tmp_path, cli, shared):
    recording = shared / "devices" / "kinect_pyk4a" / "recording.mkv"
    assert cli("import", recording, "--to", tmp_path / "take", "--participant", "P1").code == 0
    session = Session(tmp_path / "take")
    (depth,) = session.of_kind("depth")
    first_ns = int(depth.times_ns[0])
    span = Interaction("a", "take", "P1", first_ns - 50 * MS, first_ns + 50 * MS, (first_ns,))
    source = Source(session.path, dict.fromkeys(session.clocks, ClockFit.reference()), [span])
    sessions = [ReleasedSession("take", "P1", "train", None, None, source)]
    release = Release("kinect", False, sessions, Local(LocalOptions(workers=1)))
    Refer360(Refer360Options()).export(release, tmp_path / "out")
    (clip,) = tmp_path.glob("out/take/a/Videos/Depth/*.mkv")
    (still,) = tmp_path.glob("out/take/a/Frames/Depth/*.png")
    for image in (decoded(clip, "gray16le")[0][1], np.asarray(Image.open(still))):
        assert np.array_equal(image, depth[0].data)
        assert image.sum() == 380924829  # the sum noted with the recording


def test_it_keeps_the_contract_and_has_the_papers_folders(tmp_path):
    check_exporter(Refer360(Refer360Options()), tmp_path)
    folder = tmp_path / "P01-01" / "P01-01-a"
    assert {file.relative_to(folder).as_posix() for file in folder.rglob("*.*")} == {
        *("audio.mp3", "transcription.txt", "interaction.json", "events.json", "other-pulse.json"),
        *("skeleton.json", "accelerometer.json", "gyroscope.json", "gaze.json"),
        *("Videos/RGB/exo.mp4", "Videos/RGB/ego.mp4", "Frames/RGB/exo.jpg", "Frames/RGB/ego.jpg"),
        *("Videos/Depth/exo.mkv", "Videos/Infrared/exo.mkv"),
        *("Frames/Depth/exo.png", "Frames/Infrared/exo.png"),
    }
    assert (folder / "transcription.txt").read_text("utf-8") == AWKWARD_TEXT + "\n"
    accelerations = json.loads((folder / "accelerometer.json").read_text())["exo"]
    assert accelerations == [
        {"time_ns": n * 100 * MS, "accel_m_s2": [0, 0, 9.81]} for n in range(5)
    ]
    (body,) = json.loads((folder / "skeleton.json").read_text())["exo"][0]["bodies"]
    assert np.shape(body["joints_mm"]) == (32, 3)
    described = json.loads((folder / "interaction.json").read_text("utf-8"))
    assert described["frames"]["Frames/RGB/exo.jpg"]["box_px"] == [4, 2, 20, 14]
    command = ["ffmpeg", "-v", "error", "-i", folder / "audio.mp3", "-f", "s16le", "-"]
    sound = np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, "<i2")
    assert len(sound) == 8000
    assert np.corrcoef(sound, np.tile(np.sin(np.arange(1600) * 0.1), 5))[0, 1] > 0.99


def test_table_reads_back_what_training_is_given(tmp_path, cli):
    spec = reviewed_study(tmp_path / "study")
    assert cli("export", spec, "refer360", "--to", tmp_path / "out").code == 0
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    for view, other in (("exo", "ego"), ("ego", "exo")):
        table = {"use": "table", "path": str(moved / f"samples-{view}.jsonl")}
        read = samples_of(spec, table | {"context": f"image_{other}"})
        trained = samples_of(spec, {"use": "sessions", "view": view, "context": [other]})
        assert list(map(gist, read)) == list(map(gist, trained))
        assert {each.split for each in read} == {"train", "val", "test"}


def test_a_missing_ffmpeg_is_named_before_any_work(tmp_path, cli, monkeypatch):
    (tmp_path / "spec.yaml").write_text(SPEC)
    monkeypatch.setenv("PATH", str(tmp_path))
    finished = cli("export", tmp_path / "spec.yaml", "refer360", "--to", tmp_path / "out")
    assert (finished.code, "needs FFmpeg" in finished.err) == (2, True)


def test_a_failing_ffmpeg_is_quoted_and_leaves_no_export(tmp_path, cli, monkeypatch):
    spec, broken = reviewed_study(tmp_path / "study"), tmp_path / "study" / "ffmpeg"
    broken.write_text("#!/bin/sh\necho Unknown encoder >&2\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(broken.parent))
    finished = cli("export", spec, "refer360", "--to", tmp_path / "out")
    assert (finished.code, "Unknown encoder" in finished.err) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["study"]
