"""The message types that Deixis knows, and their bytes in ROS 1 and ROS 2.

The definitions that a bag carries are never used, because rosbags turns a definition into Python
code and runs it.
"""

from functools import cache
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
IMU = "sensor_msgs/msg/Imu"
TF = "tf2_msgs/msg/TFMessage"
OLD_TF = "tf/msg/tfMessage"
AUDIO = "audio_common_msgs/msg/AudioData"
STAMPED_AUDIO = "audio_common_msgs/msg/AudioDataStamped"
AUDIO_INFO = "audio_common_msgs/msg/AudioInfo"

IMAGES = (IMAGE, COMPRESSED_IMAGE)
SOUNDS = (STAMPED_AUDIO, AUDIO)
TRANSFORMS = (TF, OLD_TF)
STREAMED = (*IMAGES, *SOUNDS, IMU)
"""The types of which each topic becomes a stream."""
READABLE = (*STREAMED, *TRANSFORMS, CAMERA_INFO, AUDIO_INFO)

# The fields of the types that rosbags' own stores lack.
_FIELDS = {
    TF: ["geometry_msgs/TransformStamped[] transforms"],
    OLD_TF: ["geometry_msgs/TransformStamped[] transforms"],
    AUDIO: ["uint8[] data"],
    STAMPED_AUDIO: ["std_msgs/Header header", "AudioData audio"],
    AUDIO_INFO: [
        "uint8 channels",
        "uint32 sample_rate",
        "string sample_format",
        "uint32 bitrate",
        "string coding_format",
    ],
    "vision_msgs/msg/ObjectHypothesis": ["string class_id", "float64 score"],
    "vision_msgs/msg/ObjectHypothesisWithPose": [
        "ObjectHypothesis hypothesis",
        "geometry_msgs/PoseWithCovariance pose",
    ],
    "vision_msgs/msg/BoundingBox3D": ["geometry_msgs/Pose center", "geometry_msgs/Vector3 size"],
    "vision_msgs/msg/Detection3D": [
        "std_msgs/Header header",
        "ObjectHypothesisWithPose[] results",
        "BoundingBox3D bbox",
        "string id",
    ],
    "vision_msgs/msg/Detection3DArray": ["std_msgs/Header header", "Detection3D[] detections"],
}


class Unreadable(ValueError):
    """A message that can't be used. Its text follows the topic's name in a sentence."""


@cache
def typestore(ros1: bool = False) -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    for name, fields in _FIELDS.items():
        if name not in store.types:
            store.register(get_types_from_msg("\n".join(fields), name))
    return store


def decode(raw: bytes, type_name: str, ros1: bool = False) -> Any:
    store = typestore(ros1)
    try:
        return (store.deserialize_ros1 if ros1 else store.deserialize_cdr)(raw, type_name)
    except (SerdeError, IndexError):
        raise Unreadable(f"holds something other than a standard {type_name}") from None


def stamp_ns(message: Any) -> int | None:
    """None for a message that has no header, or whose publisher left the stamp at zero."""
    if (header := getattr(message, "header", None)) is None:
        return None
    return int(header.stamp.sec * 10**9 + header.stamp.nanosec) or None


def frame_name(frame_id: str) -> str:
    """tf ignores the slash that ROS 1 often puts first."""
    return frame_id.lstrip("/")
