"""What a bag doesn't state is worked out from its data, or refused."""

import numpy as np
import pytest

from tests.fakes.media import number_of
from tests.fakes.ros import START_NS, Messages, write_bag
from tests.fakes.ros_video import FFMPEG, FOXGLOVE, packets, video_message
from tests.plugins.ros.test_bags import DEPTH, MS, ORANGE, encoded, make

COLOUR = "/camera/color/image_raw", make.image(START_NS, ORANGE, "rgb8")
WHITE_JPEG = encoded(np.full((48, 64), 255, np.uint8), "JPEG")
GREY = (DEPTH // 16).astype(np.uint8)


def at_once(*messages):
    return [(topic, START_NS, message) for topic, message in messages]


@pytest.mark.parametrize(
    "form", ["16UC1; jpeg compressed ", "32FC1; jpeg compressed mono8", "jpeg"]
)
@pytest.mark.parametrize("has_raw", [True, False])
def test_a_jpeg_of_depth_is_neither_depth_nor_a_camera(imported, form, has_raw):
    topic = "/camera/aligned_depth_to_color/image_raw"
    messages = [COLOUR, (f"{topic}/compressed", make.compressed(START_NS, WHITE_JPEG, form))]
    if has_raw:
        messages.append((topic, make.image(START_NS, DEPTH, "16UC1")))
    streams, said = imported(at_once(*messages))
    expected = {"robot.color": COLOUR[0]} | ({"robot.depth": topic} if has_raw else {})
    assert {name: stream.details["topic"] for name, stream in streams.items()} == expected
    assert ("compressed like a photo" in said) != has_raw


@pytest.mark.parametrize(
    "grey",
    [
        make.image(START_NS, GREY, "mono8", "body"),
        make.image(START_NS, np.dstack([GREY] * 3), "bgr8", "body"),
        make.compressed(START_NS, encoded(GREY, "JPEG"), "jpeg", "body"),
    ],
    ids=["mono", "three equal channels", "JPEG"],
)
def test_a_colour_camera_is_the_main_one_though_a_grey_one_has_depth(imported, grey):
    depth = "/body/depth", make.image(START_NS, DEPTH, "16UC1", "body")
    streams, _ = imported(at_once(("/body/image", grey), depth, COLOUR))
    assert streams["robot.color"].details["topic"] == COLOUR[0]
    assert set(streams) == {"robot.color", "robot-body.color", "robot-body.depth"}


@pytest.mark.parametrize(
    ("topic", "pixels", "encoding", "name", "expected"),
    [
        ("/camera/ir/image", DEPTH.astype("f4"), "32FC1", "infrared", DEPTH),
        ("/camera/ir/image", (DEPTH / 65535).astype("f4"), "32FC1", "infrared", DEPTH),
        ("/camera/mono/image", DEPTH, "mono16", "infrared", DEPTH),
        ("/camera/depth/image", DEPTH.astype("f4"), "32FC1", "depth", DEPTH),
    ],
    ids=["float infrared", "fractions", "a grey camera", "float millimetres"],
)
def test_deep_images_keep_their_values(imported, topic, pixels, encoding, name, expected):
    frames = enumerate([np.zeros_like(pixels), pixels])
    streams, _ = imported([(topic, START_NS + n, make.image(0, it, encoding)) for n, it in frames])
    assert (streams[f"robot.{name}"][1].data == expected).all()


@pytest.mark.parametrize("unit_mm", [0.1, 0.2, 20])
def test_depth_in_another_unit_is_refused_until_that_is_given(imported, tmp_path, unit_mm):
    depth_mm = DEPTH // 20 * 20
    values = np.rint(depth_mm / unit_mm).astype(np.uint16)
    _, said = imported(at_once(("/depth/image", make.image(START_NS, values, "16UC1"))), code=2)
    assert "may not be millimetres" in said
    streams, _ = imported(tmp_path / "bag", "--set", f"rosbag.depth_unit_mm={unit_mm}")
    assert (streams["robot.depth"][0].data == depth_mm).all()


def test_mono16_is_depth_if_its_unit_is_given(imported):
    published = at_once(("/tof/image", make.image(START_NS, DEPTH, "mono16")))
    assert set(imported(published, "--set", "rosbag.depth_unit_mm=1")[0]) == {"robot.depth"}


def test_a_gyroscope_and_an_accelerometer_with_a_topic_each_are_one_imu(imported):
    def message(ms, accel=(0, 0, 0), gyro=(0, 0, 0)):
        return START_NS + ms * MS, make.imu(START_NS + ms * MS, accel, gyro)

    gyro = [("/camera/gyro/sample", *message(ms, gyro=(ms, 1, 2))) for ms in range(0, 100, 5)]
    accel = [("/camera/accel/sample", *message(ms, (ms, 0, 9))) for ms in range(0, 100, 10)]
    lone = [("/wheels/yaw", *message(ms, gyro=(0, 0, 1))) for ms in range(0, 100, 50)]
    streams, _ = imported([*gyro, *accel, *lone])
    assert {name: len(stream) for name, stream in streams.items()} == {
        "robot.imu": 20,
        "robot.imu-2": 2,
    }
    assert streams["robot.imu"][3].data == ((15, 0, 9), (15, 1, 2))
    assert np.isnan(streams["robot.imu-2"][0].data.accel_m_s2).all()


@pytest.mark.parametrize(
    ("name", "storage", "encoder", "form", "b_frames"),
    [
        (FOXGLOVE, "mcap", "libx264", "h264", 0),
        (FOXGLOVE, "ros1", "libx265", "h265", 0),
        (FOXGLOVE, "mcap", "libvpx-vp9", "vp9", 0),
        (FOXGLOVE, "mcap", "libx264", "h264", 2),
        (FFMPEG, "ros1", "libx264", "libx264", 0),
        (FFMPEG, "sqlite3", "libx264", "h264;yuv420p;bgr8", 2),
        (FFMPEG, "mcap", "libx265", "hevc_nvenc", 0),
    ],
)
def test_video_messages_give_each_frame_from_the_first_keyframe_at_its_time(
    imported, tmp_path, name, storage, encoder, form, b_frames
):
    maker, published = Messages(storage == "ros1"), []
    for sent, (number, payload) in enumerate(packets(encoder, 16, b_frames)):
        time_ns = START_NS + (sent if name == FOXGLOVE else number) * 100 * MS
        message = video_message(maker, name, time_ns, payload, form)
        published.append(("/camera/video", START_NS + (sent + 3) * 100 * MS, message))
    path = tmp_path / ("take.bag" if storage == "ros1" else "take")
    video = imported(write_bag(path, published[2:], storage))[0]["robot.color"]
    assert [number_of(item.data) for item in video] == list(range(6, 16))
    assert video.times_ns.tolist() == [START_NS + n * 100 * MS for n in range(6, 16)]


def test_video_that_gives_no_picture_is_named(imported):
    message = video_message(make, FOXGLOVE, START_NS, b"\0\0\0\1rubbish", "h265")
    assert (
        "/video has nothing that can be decoded"
        in imported(at_once(COLOUR, ("/video", message)))[1]
    )
