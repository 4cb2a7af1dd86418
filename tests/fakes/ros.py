"""A robot's ROS messages, made with rosbags' own type store, in bags and over DDS."""

import json
import os
import time
from functools import cache
from threading import Event, Thread

import numpy as np
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from deixis_ros import NetworkOptions
from deixis_ros.dds import Node
from deixis_simulator.voice import spoken

START_NS = 1_700_000_000 * 10**9
DOMAIN = 1 + os.getpid() % 100
"""Tests that run side by side must not hear each other. DDS uses 127.0.0.1 and no multicast."""
BOWL_PX = (464, 307, 547, 365)
"""In the frames of shared/data/pointing/rgbd, where it is pointed at from frame 28 on."""
DEFINITIONS = {
    "audio_common_msgs/msg/AudioData": "uint8[] data",
    "audio_common_msgs/msg/AudioDataStamped": "std_msgs/Header header\nAudioData audio",
    "audio_common_msgs/msg/AudioInfo": (
        "uint8 channels\nuint32 sample_rate\nstring sample_format\nuint32 bitrate\n"
        "string coding_format"
    ),
    "vision_msgs/msg/ObjectHypothesis": "string class_id\nfloat64 score",
    "vision_msgs/msg/ObjectHypothesisWithPose": (
        "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose"
    ),
    "vision_msgs/msg/BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "vision_msgs/msg/Detection3D": (
        "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox3D bbox\nstring id"
    ),
    "vision_msgs/msg/Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
    "tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms",
}


@cache
def type_store(ros1=False):
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    for name, text in DEFINITIONS.items():
        if name not in store.types:
            store.register(get_types_from_msg(text, name))
    return store


class Messages:
    """Each method gives one message, of ROS 1 or of ROS 2."""

    def __init__(self, ros1=False):
        self.ros1, self.store = ros1, type_store(ros1)

    def make(self, name, *values, **fields):
        return self.store.types[name.replace("/", "/msg/")](*values, **fields)

    def header(self, time_ns, frame=""):
        stamp = self.make("builtin_interfaces/Time", *divmod(time_ns, 10**9))
        return self.make("std_msgs/Header", *[0] * self.ros1, stamp, frame)

    def image(self, time_ns, pixels, encoding, frame="optical", padding=0, width=None):
        rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
        rows = np.pad(rows, ((0, 0), (0, padding)))
        size, big = (len(pixels), width or pixels.shape[1]), int(pixels.dtype.byteorder == ">")
        fields = *size, encoding, big, rows.shape[1], rows.ravel()
        return self.make("sensor_msgs/Image", self.header(time_ns, frame), *fields)

    def compressed(self, time_ns, payload, form, frame="optical"):
        data = np.frombuffer(payload, np.uint8)
        return self.make("sensor_msgs/CompressedImage", self.header(time_ns, frame), form, data)

    def camera_info(self, time_ns, size, lens, frame="optical", distortion=(0,) * 5, model=None):
        (width, height), (fx, fy, cx, cy) = size, lens
        matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1.0]])
        return self.make(
            "sensor_msgs/CameraInfo",
            *(self.header(time_ns, frame), height, width, model or "plumb_bob"),
            *(np.array(distortion, float), matrix.ravel(), np.eye(3).ravel()),
            *(np.pad(matrix, ((0, 0), (0, 1))).ravel(), 0, 0),
            self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False),
        )

    def audio(self, payload, time_ns=None):
        data = self.make("audio_common_msgs/AudioData", np.frombuffer(payload, np.uint8))
        if time_ns is None:
            return data
        return self.make("audio_common_msgs/AudioDataStamped", self.header(time_ns), data)

    def audio_info(self, rate_hz, channels=1, sample_format="S16LE", coding="wave"):
        return self.make("audio_common_msgs/AudioInfo", channels, rate_hz, sample_format, 0, coding)

    def imu(self, time_ns, accel, gyro):
        gyro, accel = (self.make("geometry_msgs/Vector3", *each) for each in (gyro, accel))
        level, unknown = self.make("geometry_msgs/Quaternion", 0, 0, 0, 1), np.zeros(9)
        fields = level, unknown, gyro, unknown, accel, unknown
        return self.make("sensor_msgs/Imu", self.header(time_ns, "imu"), *fields)

    def tf(self, time_ns, parent, child, translation_m, rotation_xyzw=(0, 0, 0, 1)):
        pose = self.make(
            "geometry_msgs/Transform",
            self.make("geometry_msgs/Vector3", *translation_m),
            self.make("geometry_msgs/Quaternion", *rotation_xyzw),
        )
        link = self.make(
            "geometry_msgs/TransformStamped", self.header(time_ns, parent), child, pose
        )
        return self.make("tf2_msgs/TFMessage", [link])


def write_bag(path, published, form="mcap", compression=None):
    """`published` holds (topic, received_ns, message). `form` is `ros1`, `sqlite3` or `mcap`."""
    ros1, store = form == "ros1", type_store(form == "ros1")
    if ros1:
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[form.upper()])
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
    serialize, connections = store.serialize_ros1 if ros1 else store.serialize_cdr, {}
    with writer:
        for topic, received_ns, message in sorted(published, key=lambda each: each[1]):
            name = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, name, typestore=store)
            writer.write(connections[topic], received_ns, serialize(message, name))
    return path


class Robot(Thread):
    """Publishes over real DDS. `script(start_ns)` gives each period's (topic, when, message)."""

    def __init__(self, script, period_s=1, latched=("_static", "audio_info")):
        super().__init__()
        self.period_s, self.latched = period_s, latched
        self.script, self.node = script, Node(NetworkOptions(domain=DOMAIN))
        self.muted, self._done, self._publications = set(), Event(), {}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self.join()
        self.node.close()

    def run(self):
        start_ns = time.time_ns()
        while True:
            for topic, due_ns, message in sorted(self.script(start_ns), key=lambda each: each[1]):
                if self._done.wait(max(due_ns - time.time_ns(), 0) / 1e9):
                    return
                latched = topic.endswith(self.latched)
                if topic not in self._publications:
                    advertised = self.node.advertise(topic, message.__msgtype__, 50, latched)
                    self._publications[topic] = advertised
                elif latched:
                    continue
                if topic not in self.muted:
                    self._publications[topic].publish(message)
            start_ns += self.period_s * 10**9


class Subscriber:
    """Takes the `ros2` sink's topics, and decodes them with rosbags' own type store."""

    TYPES = (
        ("point", "geometry_msgs/msg/PointStamped"),
        ("destination", "geometry_msgs/msg/PointStamped"),
        ("cloud", "sensor_msgs/msg/PointCloud2"),
        ("mask", "sensor_msgs/msg/Image"),
        ("object_id", "std_msgs/msg/Int32"),
        ("intent", "std_msgs/msg/String"),
        ("detections", "vision_msgs/msg/Detection3DArray"),
        ("question", "std_msgs/msg/String"),
        ("answer", "std_msgs/msg/String"),
    )

    def __init__(self):
        self.node, self.got = (
            Node(NetworkOptions(domain=DOMAIN)),
            {name: [] for name, _ in self.TYPES},
        )
        self._taken = [self.node.subscribe(f"/deixis/{n}", t, 50, True) for n, t in self.TYPES]

    def poll(self, seconds=0.1):
        self.node.wait(seconds)
        for (name, type_name), subscription in zip(self.TYPES, self._taken, strict=True):
            self.got[name] += [
                type_store().deserialize_cdr(raw, type_name) for raw in subscription.take()
            ]
        return self.got

    def close(self):
        self.node.close()


class Pointing:
    """The real RGB-D frames of a person who points at a bowl, with "Give me that bowl" added."""

    FPS, LENGTH_S = 5, 4

    def __init__(self, shared):
        self.folder = shared / "pointing" / "rgbd"
        stored = json.loads((self.folder / "intrinsics.json").read_text())
        self.lens = [stored["intrinsic_matrix"][index] for index in (0, 4, 6, 7)]
        self.speech = spoken(("give me", "that bowl")).ravel()

    def sound(self, start_ns):
        """Each repeat starts at another sample. Cut at a few of them, the speech is heard as
        "ball", and a loop that never varied would be misheard every time."""
        repeat = (start_ns - START_NS) // (self.LENGTH_S * 10**9)
        before = 12_000 + repeat * 197 % 512
        return np.pad(self.speech, (before, self.LENGTH_S * 16_000 - before - len(self.speech)))

    def jpeg(self, number):
        return (self.folder / "color" / f"{number:05}.jpg").read_bytes()

    def depth_mm(self, number):
        return np.asarray(Image.open(self.folder / "depth" / f"{number:05}.png"))

    @property
    def bowl_mm(self):
        """Worked out by hand, in the camera's frame."""
        (x1, y1, x2, y2), (fx, fy, cx, cy) = BOWL_PX, self.lens
        x, y = (x1 + x2) // 2, (y1 + y2) // 2
        z = np.median(self.depth_mm(30)[y - 10 : y + 10, x - 10 : x + 10])
        return np.array([(x - cx) / fx * z, (y - cy) / fy * z, z])

    def published(self, make, start_ns=START_NS):
        messages = [("/audio/audio_info", start_ns, make.audio_info(16_000))]
        for step in range(self.FPS * self.LENGTH_S):
            time_ns, number = start_ns + step * 10**9 // self.FPS, 29 + min(step // 8, 2)
            frames = {
                "color/image_raw/compressed": make.compressed(time_ns, self.jpeg(number), "jpeg"),
                "color/camera_info": make.camera_info(time_ns, (640, 480), self.lens),
                "aligned_depth_to_color/image_raw": (
                    make.image(time_ns, self.depth_mm(number), "16UC1")
                ),
            }
            messages += [(f"/camera/{t}", time_ns + 30_000_000, m) for t, m in frames.items()]
        for step, block in enumerate(self.sound(start_ns).astype("<i2").reshape(-1, 800)):
            time_ns = start_ns + step * 50_000_000
            message = make.audio(block.tobytes(), time_ns)
            messages.append(("/audio/audio_stamped", time_ns + 52_000_000, message))
        return messages
