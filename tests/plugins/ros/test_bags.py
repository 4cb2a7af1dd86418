import io
import shutil
import sqlite3
import struct

import numpy as np
import pytest
from PIL import Image

from deixis.geometry import Camera, TransformTree, point_in_box
from deixis.testing.importer import check_importer
from deixis_ros import TopicOptions
from deixis_ros.importer import BagImporter
from tests.fakes.ros import START_NS, Messages, write_bag

MS = 1_000_000
SIZE, LENS = (64, 48), (60, 60, 31.5, 23.5)
ORANGE = np.full((48, 64, 3), (250, 120, 10), np.uint8)
DEPTH = np.random.default_rng(0).integers(500, 4000, (48, 64)).astype(np.uint16)
TONE = (8000 * np.sin(np.arange(32_000) / 5)).astype("<i2")
make = Messages()


def robot(make=make, frames=20):
    """Two seconds of a camera with depth 50 mm to its side, a microphone, an IMU and tf."""
    published = [
        ("/tf_static", START_NS, make.tf(5, "optical", "depth_optical", (0.05, 0, 0))),
        ("/audio/audio_info", START_NS, make.audio_info(16_000)),
        ("/chatter", START_NS, make.make("std_msgs/String", "hello")),
    ]
    for step in range(frames):
        at = START_NS + step * 100 * MS
        messages = {
            "/camera/color/image_raw": make.image(at, ORANGE, "rgb8"),
            "/camera/color/camera_info": make.camera_info(at, SIZE, LENS),
            "/camera/depth/image_rect_raw": make.image(at, DEPTH + step, "16UC1", "depth_optical"),
            "/camera/depth/camera_info": make.camera_info(at, SIZE, LENS, "depth_optical"),
            "/audio/audio_stamped": make.audio(TONE[step * 1600 :][:1600].tobytes(), at),
            "/audio/audio": make.audio(TONE[step * 1600 :][:1600].tobytes()),
            "/imu/data": make.imu(at, (0, 0, 9.75), (step, 0, 0)),
            "/tf": make.tf(at, "/base_link", "optical", (step / 10, 0, 1)),
        }
        published += [(topic, at + (110 + step % 3) * MS, m) for topic, m in messages.items()]
    return published


def encoded(pixels, form):
    Image.fromarray(pixels).save(file := io.BytesIO(), form)
    return file.getvalue()


def without(published, *topics):
    return [each for each in published if each[0] not in topics]


@pytest.mark.parametrize(
    ("form", "compression"),
    [
        *(("ros1", how) for how in (None, "BZ2", "LZ4")),
        *(("sqlite3", how) for how in (None, "FILE", "MESSAGE")),
        *(("mcap", how) for how in (None, "STORAGE")),
    ],
)
def test_every_storage_gives_the_same_streams_timed_by_their_headers(
    imported, tmp_path, form, compression
):
    path = tmp_path / ("take.bag" if form == "ros1" else "take")
    streams, said = imported(write_bag(path, robot(Messages(form == "ros1")), form, compression))
    assert set(streams) == {f"robot.{n}" for n in ("color", "depth", "audio", "imu", "tf")}
    assert {stream.clock for stream in streams.values()} == {"robot.ros"}
    for name in ("color", "depth", "audio", "imu"):
        assert streams[f"robot.{name}"].times_ns.tolist() == [
            START_NS + step * 100 * MS for step in range(20)
        ]
    assert np.abs(streams["robot.color"][3].data - ORANGE.astype(int)).max() <= 3
    assert (streams["robot.depth"][3].data == DEPTH + 3).all()
    assert (streams["robot.audio"].samples()[:, 0] == TONE).all()
    assert streams["robot.imu"][3].data == ((0, 0, 9.75), (3, 0, 0))
    assert Camera.from_json(streams["robot.color"].details["camera"]) == Camera(
        *SIZE, *LENS, translation_mm=(50, 0, 0)
    )
    tree = TransformTree()
    for item in streams["robot.tf"]:
        tree.update(item.data)
    pose = tree.lookup("base_link", "depth_optical", START_NS + 250 * MS)
    assert pose[:3, 3] == pytest.approx([300, 0, 1000])
    assert "/chatter (std_msgs/msg/String)" in said
    assert "cut off" not in said


def test_it_keeps_the_contract(tmp_path):
    check_importer(BagImporter(TopicOptions()), write_bag(tmp_path / "take", robot()))


@pytest.mark.parametrize(
    ("form", "compression"), [("ros1", None), ("ros1", "LZ4"), ("sqlite3", None), ("mcap", None)]
)
def test_a_cut_off_bag_imports_what_it_holds(imported, tmp_path, form, compression):
    path = tmp_path / ("take.bag" if form == "ros1" else "take")
    write_bag(path, robot(Messages(form == "ros1")), form, compression)
    if path.is_dir():
        (path / "metadata.yaml").unlink()  # a recorder writes it last
    (file,) = path.iterdir() if path.is_dir() else [path]
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 6 // 10])
    streams, said = imported(path)
    assert 7 <= len(streams["robot.depth"]) <= 14
    assert all((item.data == DEPTH + i).all() for i, item in enumerate(streams["robot.depth"]))
    assert "is cut off or damaged after" in said


def test_a_killed_ros1_recorder_leaves_a_chunk_of_no_size(imported, tmp_path):
    data = bytearray(write_bag(tmp_path / "a.bag", robot(Messages(True)), "ros1").read_bytes())
    at = data.index(b"index_pos=") + 10
    data[at : at + 8] = bytes(8)
    chunk = 4096 + 13 + 4 + struct.unpack_from("<I", data, 4096 + 13)[0]
    (size,) = struct.unpack_from("<I", data, chunk)
    killed = data[:chunk] + bytes(4) + data[chunk + 4 :][:size]
    (tmp_path / "a.bag.active").write_bytes(killed)
    streams, said = imported(tmp_path / "a.bag.active")
    assert len(streams["robot.depth"]) == 20
    assert "cut off" in said


def test_messages_still_in_sqlites_log_are_read_and_the_source_is_left_alone(imported, tmp_path):
    (file,) = write_bag(tmp_path / "take", robot(), "sqlite3").glob("*.db3")
    database = sqlite3.connect(file, isolation_level=None)
    rows = database.execute("SELECT * FROM messages").fetchall()
    database.executescript("DELETE FROM messages; PRAGMA journal_mode = WAL")
    database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows[:100])
    shutil.copytree(file.parent, killed := tmp_path / "killed")
    database.close()
    before = {each: each.read_bytes() for each in killed.iterdir()}
    assert len(imported(killed)[0]["robot.depth"]) == 12
    assert before == {each: each.read_bytes() for each in killed.iterdir()}


def test_a_folder_of_split_parts_is_one_recording(imported, tmp_path):
    published = sorted(robot(Messages(True)), key=lambda each: each[1])
    (tmp_path / "take").mkdir()
    write_bag(tmp_path / "take" / "2024-05-01-10-00-00_0.bag", published[:80], "ros1")
    write_bag(tmp_path / "take" / "2024-05-01-10-00-01_1.bag", published[80:], "ros1")
    assert len(imported(tmp_path / "take")[0]["robot.color"]) == 20


@pytest.mark.parametrize("content", [b"", b"#ROSBAG V2.0\n\xff\xff\xff\xff", bytes(5000)])
def test_a_bag_with_nothing_to_read_is_refused(imported, tmp_path, content):
    (tmp_path / "take.bag").write_bytes(content)
    assert "cut off or damaged at its start" in imported(tmp_path / "take.bag", code=2)[1]


def yuv(order):
    y, u, v = 144, 59, 189  # ORANGE in BT.601
    pairs = [(u, y), (v, y)] if order == "uyvy" else [(y, u), (y, v)]
    return np.tile(np.array(pairs, np.uint8), (48, 32, 1))


BAYER = np.tile(np.array([[250, 120], [120, 10]], np.uint8), (24, 32))
OPAQUE = np.full((48, 64, 1), 255, np.uint8)
COLORS = {
    "rgb8 with padded rows": make.image(START_NS, ORANGE, "rgb8", padding=8),
    "bgr8": make.image(START_NS, ORANGE[..., ::-1], "bgr8", padding=3),
    "bgra8": make.image(START_NS, np.dstack([ORANGE[..., ::-1], OPAQUE]), "bgra8"),
    "rgb16": make.image(START_NS, (ORANGE.astype(int) * 257).astype(">u2"), "rgb16"),
    "yuv422": make.image(START_NS, yuv("uyvy"), "yuv422"),
    "yuy2": make.image(START_NS, yuv("yuyv"), "yuv422_yuy2"),
    "bayer": make.image(START_NS, BAYER, "bayer_rggb8"),
    "jpeg": make.compressed(START_NS, encoded(ORANGE, "JPEG"), "rgb8; jpeg compressed bgr8"),
    "jpeg, exchanged": make.compressed(
        START_NS, encoded(ORANGE[..., ::-1], "JPEG"), "rgb8; jpeg compressed rgb8"
    ),
    "png": make.compressed(START_NS, encoded(ORANGE, "PNG"), "png"),
}


@pytest.mark.parametrize("name", COLORS)
def test_colour_encodings(imported, name):
    streams, _ = imported([("/image", START_NS, COLORS[name])])
    assert np.abs(streams["robot.color"][0].data - ORANGE.astype(int)).max() <= 6


HOLED = np.where(DEPTH < 600, 0, DEPTH).astype(np.uint16)
METRES = np.where(DEPTH < 550, np.nan, np.where(DEPTH < 600, np.inf, DEPTH / 1000))
A, B = 100 * 101, 1 - 100 * 101 / 10  # as compressed_depth_image_transport sets them
INVERSE = np.where(HOLED > 0, A / (DEPTH / 1000) + B, 0).astype(np.uint16)
DEPTHS = {
    "big-endian": (make.image(START_NS, HOLED.astype(">u2"), "16UC1", padding=2), 0),
    "mono16": (make.image(START_NS, HOLED, "mono16"), 0),
    "metres": (make.image(START_NS, METRES.astype("f4"), "32FC1"), 0),
    "png": (make.compressed(START_NS, encoded(HOLED, "PNG"), "16UC1; png compressed "), 0),
    "compressedDepth": (
        make.compressed(START_NS, bytes(12) + encoded(HOLED, "PNG"), "16UC1; compressedDepth png"),
        0,
    ),
    "compressedDepth in metres": (
        make.compressed(
            START_NS,
            struct.pack("<iff", 0, A, B) + encoded(INVERSE, "PNG"),
            "32FC1; compressedDepth",
        ),
        2,
    ),
}


@pytest.mark.parametrize("name", DEPTHS)
def test_depth_encodings_become_millimetres(imported, name):
    message, tolerance_mm = DEPTHS[name]
    streams, _ = imported([("/depth/image", START_NS, message)])
    assert np.abs(streams["robot.depth"][0].data - HOLED.astype(int)).max() <= tolerance_mm


def test_an_unknown_encoding_is_named_and_the_rest_is_imported(imported):
    odd = ("/flow/image", START_NS, make.image(START_NS, DEPTH, "16SC1"))
    torn = ("/camera/color/image_raw", START_NS + 10**10, make.image(1, DEPTH, "rgb8"))
    streams, said = imported([*robot(), odd, torn])
    assert len(streams["robot.color"]) == 20
    assert '/flow/image has the image encoding "16SC1"' in said
    assert "1 of its messages were left out: /camera/color/image_raw has 6144 bytes" in said


def test_depth_is_laid_over_the_colour_through_tf(imported):
    wall = np.full((48, 64), 3000, np.uint16)
    wall[20:28, 26:32] = 1000  # seen 3 px further right by the colour camera
    published = without(robot(), "/camera/depth/image_rect_raw")
    published.append(
        ("/camera/depth/image", START_NS, make.image(START_NS, wall, "16UC1", "depth_optical"))
    )
    streams, _ = imported(published)
    color, depth = (
        Camera.from_json(streams[f"robot.{n}"].details["camera"]) for n in ("color", "depth")
    )
    assert point_in_box((32, 21, 35, 27), wall, color, depth)[2] == 1000


def test_depth_that_cannot_be_placed_gives_no_points(imported):
    streams, said = imported(without(robot(), "/tf_static"))
    assert "camera" not in streams["robot.depth"].details
    assert 'no transform leads from "depth_optical" to "optical"' in said


def test_the_depth_of_a_camera_elsewhere_on_the_robot_is_not_taken_as_fixed(imported):
    wrist = ("/tf", START_NS, make.tf(START_NS, "optical", "depth_optical", (0.6, 0, 0)))
    streams, said = imported([*without(robot(), "/tf_static"), wrist])
    assert "camera" not in streams["robot.depth"].details
    assert "is 600 mm from" in said


def test_each_further_camera_is_a_device_and_topics_choose_among_them(imported, cli, tmp_path):
    published = robot()
    for topic, message in {
        "/arm_cam/image_raw": make.image(START_NS, ORANGE, "rgb8", "wrist"),
        "/arm_cam/image_raw/compressed": make.compressed(START_NS, encoded(ORANGE, "JPEG"), "jpeg"),
        "/camera/aligned_depth_to_color/image_raw": make.image(START_NS, DEPTH, "16UC1"),
        "/camera/ir/image_raw": make.image(START_NS, DEPTH, "mono16", "depth_optical"),
    }.items():
        published.append((topic, START_NS + 110 * MS, message))
    streams, _ = imported(published)
    assert {n: s.details["topic"] for n, s in streams.items() if "image" in str(s.details)} == {
        "robot.color": "/camera/color/image_raw",
        "robot.depth": "/camera/aligned_depth_to_color/image_raw",
        "robot.depth-2": "/camera/depth/image_rect_raw",
        "robot.infrared": "/camera/ir/image_raw",
        "robot-arm_cam.color": "/arm_cam/image_raw/compressed",
    }
    shutil.rmtree(tmp_path / "session")
    _, said = imported(tmp_path / "bag", "--set", "rosbag.topics=[arm_cam/image]", code=2)
    assert 'Did you mean "/arm_cam/image_raw"?' in said
    streams, _ = imported(tmp_path / "bag", "--set", "rosbag.topics=[arm_cam/image_raw]")
    assert set(streams) == {"robot.color", "robot.tf"}


def test_a_topic_stamped_by_another_clock_or_by_none_is_timed_by_its_arrival(imported):
    published = without(robot(), "/imu/data")
    for step in range(20):
        at = START_NS + (step * 100 + 110) * MS
        published.append(("/imu/a", at, make.imu((step + 1) * 100 * MS, (0, 0, 1), (0, 0, 0))))
        published.append(("/imu/b", at, make.imu(0, (0, 0, 1), (0, 0, 0))))
    streams, said = imported(published)
    assert streams["robot.imu"].times_ns[5] == START_NS + 500 * MS
    assert streams["robot.imu-2"].times_ns[5] == START_NS + 610 * MS
    assert "The stamps of /imu/a are" in said


def test_marks_count_from_the_start_of_the_bag(imported, tmp_path):
    (tmp_path / "marks.csv").write_text("time,name\n0.5,start\n1.5,end\n")
    streams, _ = imported(robot(), tmp_path / "marks.csv")
    assert streams["robot.marks"].times_ns.tolist() == [START_NS + 500 * MS, START_NS + 1500 * MS]
