"""The `ros2` sink."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from deixis.contracts.sink import Answer, Sink
from deixis.sessions import StreamInfo
from deixis_ros import SinkOptions
from deixis_ros.dds import Node, Publication
from deixis_ros.messages import typestore

TOPICS = {
    "point": "geometry_msgs/msg/PointStamped",
    "detections": "vision_msgs/msg/Detection3DArray",
    "question": "std_msgs/msg/String",
    "answer": "std_msgs/msg/String",
}
KEPT = 10
FLUSH_S = 0.5


class Ros2Sink(Sink):
    def __init__(self, options: SinkOptions) -> None:
        self._options = options
        self._node: Node | None = None
        self._topics: dict[str, Publication] = {}

    def open(self, view: StreamInfo) -> None:
        # A camera that isn't ROS's has a clock of its own, and ROS goes by the wall clock.
        self._time_key = "stamp_ns" if "frame" in view.details else "unix_ns"
        self._node = node = Node(self._options)
        for name, type_name in TOPICS.items():
            topic = f"{self._options.namespace.rstrip('/')}/{name}"
            self._topics[name] = node.advertise(topic, type_name, KEPT)

    def send(self, answer: Answer) -> None:
        """A robot may act on whatever comes on `point`, so a doubtful answer isn't sent there."""
        stamp = _make("builtin_interfaces/Time", *divmod(answer[self._time_key] or 0, 10**9))
        header, decision = _make("std_msgs/Header", stamp, answer["frame"]), answer["decision"]
        if answer["point_mm"] and decision == "act":
            point = _make("geometry_msgs/Point", *_metres(answer["point_mm"]))
            self._topics["point"].publish(_make("geometry_msgs/PointStamped", header, point))
        objects = [] if decision == "absent" else [answer, *answer["alternatives"]]
        detections = [
            _detection(header, rank, found, answer)
            for rank, found in enumerate(objects)
            if found["point_mm"]
        ]
        self._topics["detections"].publish(
            _make("vision_msgs/Detection3DArray", header, detections)
        )
        if question := answer["question"]:
            self._topics["question"].publish(_make("std_msgs/String", question))
        self._topics["answer"].publish(_make("std_msgs/String", json.dumps(answer)))

    def close(self) -> None:
        while self._topics:
            self._topics.popitem()[1].flush(FLUSH_S)
        if self._node:
            self._node.close()
            self._node = None


def _detection(header: Any, rank: int, found: Answer, answer: Answer) -> Any:
    pose = _make(
        "geometry_msgs/Pose",
        _make("geometry_msgs/Point", *_metres(found["point_mm"])),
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
