"""The message types that Deixis knows, and their bytes in ROS 1 and ROS 2.

The definitions that a bag carries are never used, because rosbags turns a definition into Python
code and runs it.
"""

import struct
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
COMPRESSED_VIDEO = "foxglove_msgs/msg/CompressedVideo"
FFMPEG_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
IMU = "sensor_msgs/msg/Imu"
TF = "tf2_msgs/msg/TFMessage"
OLD_TF = "tf/msg/tfMessage"
AUDIO = "audio_common_msgs/msg/AudioData"
STAMPED_AUDIO = "audio_common_msgs/msg/AudioDataStamped"
AUDIO_INFO = "audio_common_msgs/msg/AudioInfo"

VIDEOS = (COMPRESSED_VIDEO, FFMPEG_PACKET)
IMAGES = (IMAGE, COMPRESSED_IMAGE, *VIDEOS)
SOUNDS = (STAMPED_AUDIO, AUDIO)
TRANSFORMS = (TF, OLD_TF)
STREAMED = (*IMAGES, *SOUNDS, IMU)
"""The types of which each topic becomes a stream."""
READABLE = (*STREAMED, *TRANSFORMS, CAMERA_INFO, AUDIO_INFO)

_OLD_PACKET = [
    "std_msgs/Header header",
    "uint8[] data",
    "int32 img_width",
    "int32 img_height",
    "string encoding",
]
_OLD_PACKETS = {
    f"{FFMPEG_PACKET}First": _OLD_PACKET,
    f"{FFMPEG_PACKET}Second": [*_OLD_PACKET, "uint64 pts", "uint8 flags"],
}
"""FFMPEGPacket has had other fields under the same name."""

# The fields of the types that rosbags' own stores lack.
_FIELDS = {
    TF: ["geometry_msgs/TransformStamped[] transforms"],
    OLD_TF: ["geometry_msgs/TransformStamped[] transforms"],
    COMPRESSED_VIDEO: [
        "builtin_interfaces/Time timestamp",
        "string frame_id",
        "uint8[] data",
        "string format",
    ],
    FFMPEG_PACKET: [
        "std_msgs/Header header",
        "int32 width",
        "int32 height",
        "string encoding",
        "uint64 pts",
        "uint8 flags",
        "bool is_bigendian",
        "uint8[] data",
    ],
    **_OLD_PACKETS,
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
    """A video's message is given the fields of a CompressedImage."""
    store = typestore(ros1)
    deserialize = store.deserialize_ros1 if ros1 else store.deserialize_cdr
    for layout in (type_name, *_OLD_PACKETS) if type_name == FFMPEG_PACKET else (type_name,):
        with suppress(SerdeError, IndexError):
            message = deserialize(raw, layout)
            return _as_compressed_image(message) if type_name in VIDEOS else message
    raise Unreadable(f"holds something other than a standard {type_name}")


def _as_compressed_image(video: Any) -> Any:
    if hasattr(video, "header"):
        return SimpleNamespace(header=video.header, format=video.encoding, data=video.data)
    header = SimpleNamespace(stamp=video.timestamp, frame_id=video.frame_id)
    return SimpleNamespace(header=header, format=video.format, data=video.data)


def peek_stamp_ns(raw: bytes, type_name: str, ros1: bool) -> int:
    """Of a type in `STREAMED`, without decoding the rest. It is 0 if there is none."""
    # It follows ROS 1's sequence number, or the four bytes that give ROS 2's byte order.
    start = 0 if ros1 and type_name == COMPRESSED_VIDEO else 4
    if type_name == AUDIO or len(raw) < start + 8:
        return 0
    seconds, nanoseconds = struct.unpack_from("<iI" if ros1 or raw[1] & 1 else ">iI", raw, start)
    return int(seconds * 10**9 + nanoseconds)


def stamp_ns(message: Any) -> int | None:
    """None for a message that has no header, or whose publisher left the stamp at zero."""
    if (header := getattr(message, "header", None)) is None:
        return None
    return int(header.stamp.sec * 10**9 + header.stamp.nanosec) or None


def frame_name(frame_id: str) -> str:
    """tf ignores the slash that ROS 1 often puts first."""
    return frame_id.lstrip("/")
