"""Over real DDS on 127.0.0.1. No real ROS node takes part."""

import socket
import time
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import psutil
import pytest
from cyclonedds.domain import DomainParticipant
from cyclonedds.idl import IdlStruct, types
from cyclonedds.pub import DataWriter
from cyclonedds.topic import Topic
from pydantic import ValidationError

from deixis import InputError, Session
from deixis.contracts.sensor import Alarm, Take
from deixis.geometry import TransformTree
from deixis.testing.sensor import check_sensor
from deixis_ros import NetworkOptions, RosSensorOptions
from deixis_ros.dds import Node, Publisher, configuration
from deixis_ros.discovery import without_copies
from deixis_ros.sensor import Ros2Sensor
from tests.fakes.ros import DOMAIN, Messages, Robot

pytestmark = pytest.mark.dds

MS = 1_000_000
GREY = np.full((48, 64, 3), 128, np.uint8)
DEPTH = np.random.default_rng(0).integers(500, 4000, (48, 64)).astype(np.uint16)
NOISE = np.random.default_rng(0).integers(-3000, 3000, 1600).astype("<i2")
TAKE = Take("live", "", "robot")
make = Messages()


def script(start_ns):
    published = [
        ("/tf_static", start_ns, make.tf(1, "head", "optical", (0.1, 0, 0))),
        ("/audio/audio_info", start_ns, make.audio_info(16_000)),
    ]
    for at in range(start_ns, start_ns + 1000 * MS, 100 * MS):
        messages = {
            "/camera/color/image_raw": make.image(at, GREY, "rgb8"),
            "/camera/color/image_raw/compressed": make.compressed(at, b"unwanted", "jpeg"),
            "/camera/color/camera_info": make.camera_info(at, (64, 48), (60, 60, 32, 24)),
            "/camera/aligned_depth_to_color/image_raw": make.image(at, DEPTH, "16UC1"),
            "/audio/audio_stamped": make.audio(NOISE.tobytes(), at),
            "/tf": make.tf(at, "base_link", "head", (0, 0, 1)),
            "/chatter": make.make("std_msgs/String", "hello"),
            "/flow/image": make.image(at, DEPTH, "16SC1"),
        }
        published += [(topic, at + 100 * MS, message) for topic, message in messages.items()]
    return published


@pytest.fixture
def robot():
    with Robot(script) as robot:
        yield robot


@pytest.fixture(autouse=True)
def _hurried(monkeypatch):
    monkeypatch.setattr("deixis_ros.sensor.SETTLE_S", 0.3)
    monkeypatch.setattr("deixis_ros.discovery.STRAGGLERS_S", 0.15)


def sensor(**options):
    return Ros2Sensor(RosSensorOptions(domain=DOMAIN, **{"timeout_s": 30} | options))


def read_until(opened, wanted):
    deadline_s = time.monotonic() + 60
    while not (found := [each for each in opened.read() if wanted(each)]):
        assert time.monotonic() < deadline_s
    return found[0]


def test_record_finds_the_topics_and_stores_them_on_their_headers_clock(robot, cli, tmp_path):
    spec = tmp_path / "rig.yaml"
    spec.write_text(
        f"record: {{sensors: {{robot: {{use: ros2, domain: {DOMAIN}, timeout_s: 12}}}}}}"
    )
    done = cli("record", spec, "--participant", "P01", "--seconds", 1)
    assert done.code == ("The take has problems" in done.out), done.err  # such as a lost frame
    assert '/flow/image has the image encoding "16SC1"' in done.err
    streams = Session(tmp_path / "sessions" / "P01-01").streams
    assert set(streams) == {"robot.color", "robot.depth", "robot.audio", "robot.tf"}
    color, depth = streams["robot.color"], streams["robot.depth"]
    assert (color.rate_hz, color.details["frame"]) == (10, "optical")
    assert color.details["camera"] == depth.details["camera"]
    assert color.times_ns[3] in depth.times_ns
    assert (depth[0].data == DEPTH).all()
    assert (streams["robot.audio"][0].data[:, 0] == NOISE).all()
    tree = TransformTree()
    for item in streams["robot.tf"]:
        tree.update(item.data)
    assert tree.lookup("base_link", "optical", color.times_ns[3])[:3, 3].tolist() == [100, 0, 1000]


def test_it_keeps_the_contract(robot):
    check_sensor(sensor, 0.3, patience_s=60)


@pytest.mark.parametrize(
    ("topic", "timeout_s", "said"),
    [
        (
            "/camera/color/image",
            1,
            r'Nobody publishes /camera/color/image on this computer.*mean "/',
        ),
        ("/d435/aligned_depth_to_color/image_raw", 0.2, "align_depth.enable:=true"),
        ("chatter", 30, "/chatter is a std_msgs/msg/String, not images"),
        ("/flow/image", 30, '/flow/image has the image encoding "16SC1"'),
    ],
)
def test_a_topic_that_cannot_be_used_is_named_with_what_was_found(robot, topic, timeout_s, said):
    while "/flow/image" not in robot.node.publishers():
        time.sleep(0.05)
    opened = sensor(topics=[topic], timeout_s=timeout_s)
    with closing(opened), pytest.raises(InputError, match=said):
        opened.open(TAKE)


def test_with_no_robot_it_says_where_it_looked():
    said = f"Nobody publishes images or audio on this computer, in ROS domain {DOMAIN}"
    with closing(sensor(timeout_s=0.2)) as opened, pytest.raises(InputError, match=said):
        opened.open(TAKE)


def test_a_topic_that_falls_silent_raises_an_alarm(robot, monkeypatch):
    monkeypatch.setattr("deixis_ros.sensor.SILENT_S", 0.2)
    with closing(sensor(topics=["/camera/color/image_raw"])) as opened:
        opened.open(TAKE)
        opened.start()
        robot.muted.add("/camera/color/image_raw")
        alarm = read_until(opened, lambda reading: isinstance(reading, Alarm))
    assert (
        alarm.message == "/camera/color/image_raw has fallen silent. Its publisher is still there."
    )


def test_the_names_and_bytes_are_those_of_a_peer_that_declares_ros_types_by_itself():
    @dataclass
    class AudioData(IdlStruct, typename="audio_common_msgs::msg::dds_::AudioData_"):
        data_: types.sequence[types.uint8]

    with closing(Node(NetworkOptions(domain=DOMAIN))) as node:
        heard = node.subscribe("/peer/audio", "audio_common_msgs/msg/AudioData", 1, reliable=True)
        peer = DomainParticipant(DOMAIN)
        writer = DataWriter(peer, Topic(peer, "rt/peer/audio", AudioData))
        assert node.publishers()["/peer/audio"].type == "audio_common_msgs/msg/AudioData"
        writer.write(AudioData([1, 2, 3, 4]))
        node.wait(30)
        assert heard.take() == [b"\0\1\0\0\4\0\0\0\1\2\3\4"]


def test_it_stays_on_this_computer_unless_a_network_is_named():
    local, named = (configuration(NetworkOptions(network=name)) for name in (None, "eth0"))
    assert '<NetworkInterface address="127.0.0.1"/>' in local
    assert "<AllowMulticast>false<" in local
    assert '<NetworkInterface name="eth0"/>' in named
    for options in ({"peers": ["127.0.0.1"]}, {"network": '"/><Peer'}):
        with pytest.raises(ValidationError):
            NetworkOptions(**options)


def test_every_socket_is_tied_to_loopback_unless_a_network_is_named():
    with closing(Node(NetworkOptions(domain=DOMAIN))):
        tied = []
        for each in psutil.Process().net_connections():
            with socket.fromfd(each.fd, each.family, each.type) as own:
                device = own.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16)
            tied.append(each.laddr.ip == "127.0.0.1" or device.rstrip(b"\0") == b"lo")
    assert len(tied) >= 2
    assert all(tied)


def test_of_an_images_transports_and_twins_only_one_is_taken():
    raw = ["/a/image_raw", "/a/image_raw/_buf_cpu", "/a/image_raw/left"]
    compressed = [f"/a/image_raw/{name}" for name in ("compressed", "zstd", "unheard_of")]
    compressed += [f"/b/depth/{name}" for name in ("compressed", "compressedDepth", "h264")]
    publishers = dict.fromkeys(raw, Publisher("sensor_msgs/msg/Image", False))
    publishers |= dict.fromkeys(compressed, Publisher("sensor_msgs/msg/CompressedImage", False))
    taken = ["/a/image_raw", "/a/image_raw/left", "/b/depth/compressedDepth"]
    assert without_copies(publishers) == taken


def test_it_waits_for_an_audio_info_that_is_not_latched_and_comes_late():
    def stereo(start_ns):
        blocks = range(start_ns, start_ns + 2000 * MS, 100 * MS)
        sound = [("/mic/audio_stamped", at, make.audio(NOISE.tobytes(), at)) for at in blocks]
        return [("/mic/audio_info", start_ns, make.audio_info(8000, 2)), *sound]

    with Robot(stereo, period_s=2, latched=()), closing(sensor()) as opened:
        assert opened.open(TAKE).streams[0].rate_hz == 8000


@pytest.mark.parametrize("has_room", [True, False])
def test_with_a_small_receive_buffer_images_are_read_reliably(robot, monkeypatch, capsys, has_room):
    monkeypatch.setattr("deixis_ros.sensor.has_room_for_images", lambda: has_room)
    subscribe, reliable = Node.subscribe, {}

    def noting(node, topic, type_name, kept, is_reliable, latched):
        reliable[topic] = is_reliable
        return subscribe(node, topic, type_name, kept, is_reliable, latched)

    monkeypatch.setattr(Node, "subscribe", noting)
    with closing(sensor(topics=["/camera/color/image_raw"])) as opened:
        opened.open(TAKE)
    assert reliable["/camera/color/image_raw"] != has_room
    assert ("net.core.rmem_max" in capsys.readouterr().err) != has_room
