"""The `ros2` sink."""

import json
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from deixis.contracts.sink import Answer, Sink, without
from deixis.samples.masks import from_rle
from deixis.sessions import StreamInfo
from deixis_ros import SinkOptions
from deixis_ros.dds import Node, Publication
from deixis_ros.messages import typestore

TOPICS = {
    "point": "geometry_msgs/msg/PointStamped",
    "cloud": "sensor_msgs/msg/PointCloud2",
    "mask": "sensor_msgs/msg/Image",
    "object_id": "std_msgs/msg/Int32",
    "destination": "geometry_msgs/msg/PointStamped",
    "intent": "std_msgs/msg/String",
    "detections": "vision_msgs/msg/Detection3DArray",
    "question": "std_msgs/msg/String",
    "answer": "std_msgs/msg/String",
}
KEPT = 50
FLUSH_S = 0.5
FLOAT32 = 7
"""As `sensor_msgs/PointField` numbers it."""


class Ros2Sink(Sink):
    def __init__(self, options: SinkOptions) -> None:
        self._options = options
        self._node: Node | None = None
        self._topics: dict[str, Publication] = {}

    def open(self, view: StreamInfo) -> None:
        # A camera that isn't ROS's has a clock of its own, and ROS goes by the wall clock.
        self._time_key = "stamp_ns" if "frame" in view.details else "unix_ns"
        self._camera_frame = view.details.get("frame", view.name)
        self._node = node = Node(self._options)
        for name, type_name in TOPICS.items():
            topic = f"{self._options.namespace.rstrip('/')}/{name}"
            self._topics[name] = node.advertise(topic, type_name, KEPT)

    def send(self, answer: Answer) -> None:
        if answer.get("intent"):
            self._publish("intent", answer["intent"])
        if answer["decision"] == "act":  # a robot may move to whatever comes on these topics
            references = answer.get("references") or [answer]
            for each in references:
                if each.get("role") == "destination" and each["point_mm"]:
                    self._publish("destination", self._header(each), _point(each["point_mm"]))
            for each in references:
                if each.get("role") != "destination":
                    self._send_object(each)
        header = self._header(answer)
        objects = [] if answer["decision"] == "absent" else [answer, *answer["alternatives"]]
        detections = [
            _detection(header, rank, found, answer)
            for rank, found in enumerate(objects)
            if found["point_mm"]
        ]
        self._publish("detections", header, detections)
        if answer["question"]:
            self._publish("question", answer["question"])
        self._publish("answer", json.dumps(without(answer, "points_mm")))

    def close(self) -> None:
        deadline_s = time.monotonic() + FLUSH_S
        while self._topics:
            self._topics.popitem()[1].flush(max(deadline_s - time.monotonic(), 0))
        if self._node:
            self._node.close()
            self._node = None

    def _send_object(self, found: Answer) -> None:
        if found.get("object_id") is not None:
            self._publish("object_id", found["object_id"])
        if found.get("mask"):
            levels = from_rle(found["mask"]).astype(np.uint8) * 255
            height, width = levels.shape
            header = self._header(found, self._camera_frame)
            self._publish("mask", header, height, width, "mono8", 0, width, levels.ravel())
        if found.get("points_mm"):
            self._topics["cloud"].publish(_cloud(self._header(found), found["points_mm"]))
        if found["point_mm"]:
            self._publish("point", self._header(found), _point(found["point_mm"]))

    def _header(self, found: Answer, frame: str | None = None) -> Any:
        stamp = _make("builtin_interfaces/Time", *divmod(found[self._time_key] or 0, 10**9))
        return _make("std_msgs/Header", stamp, frame or found["frame"])

    def _publish(self, name: str, *fields: Any) -> None:
        self._topics[name].publish(typestore().types[TOPICS[name]](*fields))


def _cloud(header: Any, points_mm: Sequence[Sequence[float]]) -> Any:
    points_m = np.divide(points_mm, 1000).astype("<f4")
    fields = [
        _make("sensor_msgs/PointField", axis, 4 * place, FLOAT32, 1)
        for place, axis in enumerate("xyz")
    ]
    return typestore().types[TOPICS["cloud"]](
        header=header,
        height=1,
        width=len(points_m),
        fields=fields,
        is_bigendian=False,
        point_step=points_m[0].nbytes,
        row_step=points_m.nbytes,
        data=points_m.view(np.uint8).ravel(),
        is_dense=True,
    )


def _point(point_mm: Sequence[float]) -> Any:
    return _make("geometry_msgs/Point", *_metres(point_mm))


def _detection(header: Any, rank: int, found: Answer, answer: Answer) -> Any:
    pose = _make(
        "geometry_msgs/Pose",
        _point(found["point_mm"]),
        _make("geometry_msgs/Quaternion", *answer["camera_xyzw"] or (0, 0, 0, 1)),
    )
    result = _make(
        "vision_msgs/ObjectHypothesisWithPose",
        _make("vision_msgs/ObjectHypothesis", answer["text"], found["score"] or 0),
        _make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36)),
    )
    size = _make("geometry_msgs/Vector3", *_metres(found["size_mm"] or (0, 0, 0)))
    box = _make("vision_msgs/BoundingBox3D", pose, size)
    return _make("vision_msgs/Detection3D", header, [result], box, str(rank))


def _metres(lengths_mm: Sequence[float]) -> list[float]:
    return [length_mm / 1000 for length_mm in lengths_mm]


def _make(name: str, *fields: Any) -> Any:
    return typestore().types[name.replace("/", "/msg/")](*fields)
