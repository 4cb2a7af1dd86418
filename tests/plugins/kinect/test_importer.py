"""`deixis import`, on a real recording and on files written as the SDK writes them."""

import base64
import hashlib
import json
import subprocess

import numpy as np
import pytest

from deixis import Options
from deixis.geometry import Camera, point_at_pixel
from deixis.testing.importer import check_importer
from deixis_kinect.importer import KinectImporter
from tests.fakes.kinect import jpeg
from tests.fakes.kinect.mkv import imu_sample, subtitle, video

SIZE = (320, 288)
COLOR, IMU = video("COLOR", b"MJPG", (1280, 720)), subtitle()
DEPTH, INFRARED = video("DEPTH", b"b16g", SIZE), video("IR", b"b16g", SIZE)
STEP_US = 33_333


def colors(frames):
    return {n * STEP_US: jpeg(20 * n, (1280, 720)) for n in frames}


def depths(frames, order=">u2"):
    return {n * STEP_US: np.full(SIZE[::-1], 1000 + n, order).tobytes() for n in frames}


def write_bodies(path, frames, source="C:\\takes\\take.mkv", joints=32):
    """`frames` maps a device time in µs to the ids of the bodies seen."""

    def body(id):
        positions, orientations = [[100 * id, 0, 2000]] * joints, [[1, 0, 0, 0]] * joints
        return {"body_id": id, "joint_orientations": orientations, "joint_positions": positions}

    listed = [
        {
            "bodies": list(map(body, ids)),
            "frame_id": n,
            "num_bodies": len(ids),
            "timestamp_usec": us,
        }
        for n, (us, ids) in enumerate(frames.items())
    ]
    whole = {"bone_list": [], "frames": listed, "k4abt_sdk_version": "1.1.2", "source_file": source}
    path.write_text(json.dumps(whole, indent=4))
    return path


@pytest.fixture
def real(shared):
    return shared / "devices/kinect_pyk4a/recording.mkv"


def test_a_real_recording_imports_with_the_values_that_the_sdk_reads(imported, real):
    session, said = imported(real)
    color, depth, infrared, imu = session.streams.values()

    assert list(session.streams) == ["exo.color", "exo.depth", "exo.infrared", "exo.imu"]
    assert [s.times_ns.tolist() for s in (color, depth, infrared)] == [[800_222_000]] * 3
    depth_mm = depth[0].data
    assert (depth_mm.sum(), depth_mm[288, 320], depth_mm.max()) == (380924829, 1939, 3690)
    assert color.jpeg(0) in real.read_bytes()
    assert (len(color.jpeg(0)), color.size_px, color.rate_hz) == (217095, (1280, 720), 5)
    assert imu[0].time_ns == 336277000
    assert imu[0].data.accel_m_s2 == pytest.approx((-2.88819, -0.19381, -9.43714), abs=1e-5)
    details = session.devices["exo"].details
    assert details["serial"] == "001514394512"
    assert details["calibration"] == json.loads(real.with_name("calibration.json").read_bytes())
    assert "cut off" not in said


def test_real_depth_is_found_again_from_the_colour_image(imported, real):
    streams = imported(real)[0].streams
    color, depth = (
        Camera.from_json(streams[f"exo.{n}"].details["camera"]) for n in ("color", "depth")
    )
    point_mm = color.from_depth_frame(depth.unproject((320, 288), 1939))

    found_mm = point_at_pixel(color.project(point_mm), streams["exo.depth"][0].data, color, depth)

    assert found_mm == pytest.approx(point_mm, abs=10)


def test_it_keeps_the_importer_contract(real):
    check_importer(KinectImporter(Options()), real)


def test_importing_twice_doubles_nothing_and_copies_no_name(imported, mkv, tmp_path):
    path = mkv({DEPTH: depths([0])}, "ada-lovelace.mp4")
    bodies = write_bodies(tmp_path / "ada.json", {0: [1]}, source=str(path))
    before = hashlib.sha256(path.read_bytes()).digest()

    imported(path, bodies)
    session, _ = imported(path, bodies)

    assert {n: len(s) for n, s in session.streams.items()} == {"exo.depth": 1, "exo.skeleton": 1}
    assert hashlib.sha256(path.read_bytes()).digest() == before
    assert "lovelace" not in (session.path / "session.json").read_text()


def test_a_real_file_cut_short_and_without_its_offset_gives_what_it_holds(imported, real, tmp_path):
    cut = tmp_path / "cut.mkv"
    cut.write_bytes(real.read_bytes()[:1_200_000].replace(b"K4A_START_OFFSET", b"XXX_START_OFFSET"))

    session, said = imported(cut)

    assert list(session.streams) == ["exo.color", "exo.depth", "exo.imu"]
    assert session.streams["exo.depth"].times_ns.tolist() == [800_222_000]
    assert session.streams["exo.depth"][0].data.sum() == 380924829
    assert "cut off" in said
    assert "nothing in infrared" in said


@pytest.mark.parametrize("length", [200, 3000, 7480])
def test_a_file_cut_before_its_first_frame_is_refused(attempt, real, tmp_path, length):
    (cut := tmp_path / "cut.mkv").write_bytes(real.read_bytes()[:length])

    finished = attempt(cut)

    assert finished.code == 2
    assert "cut.mkv" in finished.err
    assert not (tmp_path / "S1").exists()


def test_a_killed_recorder_without_an_imu_says_that_its_offset_is_lost(imported, mkv):
    session, said = imported(mkv({DEPTH: depths(range(3))}, closed=False, start_offset_ns=None))

    assert len(session.streams["exo.depth"]) == 3
    assert "never closed" in said
    assert "no start offset" in said


def test_tracks_are_found_by_name_and_pair_by_time(imported, mkv):
    tracks = {DEPTH: depths([2, 3, 4, 5, 7, 8, 9]), COLOR: colors(range(10))}

    streams = imported(mkv(tracks))[0].streams

    for n in (2, 5, 7, 9):
        color, depth = streams["exo.color"][n], streams["exo.depth"]
        assert color.data[0, 0, 0] == pytest.approx(20 * n, abs=2)
        assert depth[depth.nearest(color.time_ns)].data[0, 0] == 1000 + n


def test_imu_samples_that_share_a_block_keep_their_own_times(imported, mkv):
    times_ns = [5_000_000 + 600_000 * n for n in range(8)]
    path = mkv({IMU: {0: list(map(imu_sample, times_ns))}}, start_offset_ns=5_000_000)

    imu = imported(path)[0].streams["exo.imu"]

    assert imu.times_ns.tolist() == times_ns
    assert imu[7].data == ((0.5, -0.25, -9.75), (0.125, 0, -1))


@pytest.mark.parametrize("tag", [1730796756988167000, 1730796756988167 % 2**32 * 1000, None])
def test_a_femtos_epoch_offset_survives_even_an_overflowed_tag(imported, mkv, tag):
    tracks = {DEPTH: depths([1]), IMU: {0: imu_sample(1730796756988167000)}}

    streams = imported(mkv(tracks, start_offset_ns=tag))[0].streams

    assert streams["exo.depth"].times_ns.tolist() == [1730796756988167000 + 1000 * STEP_US]


def test_wired_recordings_share_a_clock_and_others_do_not(imported, mkv):
    def wired(name, serial, role, first, offset_ns):
        frames = {(n - first) * STEP_US: data for n, data in enumerate(depths(range(8)).values())}
        tracks = {DEPTH: {pts: data for pts, data in frames.items() if pts >= 0}}
        tags = {"device_serial_number": serial, "wired_sync_mode": role}
        return mkv(tracks, name, start_offset_ns=offset_ns, **tags)

    session, _ = imported(
        wired("a.mkv", "1", "MASTER", 0, 65_000_000),
        wired("b.mkv", "2", "SUBORDINATE", 4, 65_160_000 + 4000 * STEP_US),
        wired("c.mkv", "3", "STANDALONE", 0, 0),
        wired("d.mkv", "1", "MASTER", 1, 0),
    )

    master, subordinate, alone, retake = session.of_kind("depth")
    assert master.clock == subordinate.clock
    assert len({master.clock, alone.clock, retake.clock}) == 3
    assert (len(master), len(subordinate)) == (8, 4)
    assert subordinate[subordinate.nearest(master[6].time_ns)].data[0, 0] == 1006


def test_the_earliest_files_with_little_endian_depth_read_alike(imported, mkv):
    tracks = {video(name, b"YUY2", SIZE): depths([7], "<u2") for name in ("DEPTH", "DEPTH_IR")}

    streams = imported(mkv(tracks))[0].streams

    assert [stream[0].data[5, 5] for stream in streams.values()] == [1007, 1007]
    assert list(streams) == ["exo.depth", "exo.infrared"]


@pytest.mark.parametrize(
    ("fourcc", "bits", "dark", "light"),
    [
        (b"BGRA", 32, b"\0\0\0\xff", b"\xff" * 4),
        (b"YUY2", 16, b"\x10\x80", b"\xeb\x80"),
        (b"NV12", 12, b"\x10", b"\xeb"),
    ],
)
def test_raw_colour_is_copied_and_stays_upright(imported, mkv, fourcc, bits, dark, light):
    frame = (light * 64 * 18 + dark * 64 * 18).ljust(64 * 36 * bits // 8, b"\x80")
    tracks = {
        DEPTH: depths([0]),
        video("COLOR", fourcc, (64, 36), bits): {0: frame, STEP_US: frame},
    }

    color = imported(mkv(tracks, start_offset_ns=7000))[0].streams["exo.color"]

    assert color.times_ns.tolist() == [7000, 7000 + 1000 * STEP_US]
    np.testing.assert_allclose(color[1].data[[0, 35], 0], [[255] * 3, [0] * 3], atol=3)
    assert frame in color.files[0].read_bytes()


def test_a_custom_track_is_kept_byte_for_byte(imported, mkv):
    tracks = {DEPTH: depths([0]), subtitle("ROBOT_POSE", "S_K4A/CUSTOM"): {5: b"\0\1\xff"}}

    (item,) = imported(mkv(tracks))[0].streams["exo.custom-robot_pose"]

    assert (item.time_ns, base64.b64decode(item.data["base64"])) == (5000, b"\0\1\xff")


def test_a_damaged_frame_or_calibration_costs_only_itself(imported, mkv):
    frames = depths(range(3)) | {STEP_US: b"short"}

    session, said = imported(mkv({DEPTH: frames}, attachment=b"{broken"))

    assert [item.data[0, 0] for item in session.streams["exo.depth"]] == [1000, 1002]
    assert "1 damaged" in said
    assert "no readable calibration" in said


@pytest.mark.parametrize(("codec", "kept"), [("ffv1", True), ("mpeg4", False)])
def test_depth_that_ffmpeg_converted_is_taken_only_if_exact(
    imported, real, program, tmp_path, codec, kept
):
    converted = tmp_path / "converted.mkv"
    maps = ["-map", "0:0", "-map", "0:1", "-c:0", "copy", "-c:1", codec, "-fps_mode", "passthrough"]
    subprocess.run([program("ffmpeg"), "-v", "error", "-i", real, *maps, converted], check=True)

    session, said = imported(converted)

    assert [item.data.sum() for s in session.of_kind("depth") for item in s] == [380924829] * kept
    assert ("lost its values" in said) != kept


@pytest.mark.parametrize(
    ("name", "device"),
    [
        ("kinect_pyk4a/calibration.json", "exo"),
        ("kinect_sdk_calibration/TestCalibration.json", "calibration"),
        ("kinect_sdk_calibration/unit_test_calibration.json", "calibration"),
    ],
)
def test_a_calibration_file_is_kept_with_the_device_of_its_serial(
    imported, real, shared, name, device
):
    path = shared / "devices" / name

    session, _ = imported(real, path)

    assert session.devices[device].details["calibration"] == json.loads(path.read_bytes())
    assert set(session.devices) == {"exo", device}


def test_other_makers_files_are_not_claimed(shared):
    importer = KinectImporter(Options())
    claimed = {
        path.parent.name for path in (shared / "devices").rglob("*") if importer.recognises(path)
    }

    assert claimed == {"kinect_pyk4a", "kinect_sdk_calibration"}
