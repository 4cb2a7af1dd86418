"""Numbered frames as compressed video, in the messages that ROS drivers send it in."""

from fractions import Fraction

import av
import numpy as np
from rosbags.typesys import get_types_from_msg

from tests.fakes.media import numbered

FOXGLOVE = "foxglove_msgs/CompressedVideo"
FFMPEG = "ffmpeg_image_transport_msgs/FFMPEGPacket"
DEFINITIONS = {
    FOXGLOVE: "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format",
    FFMPEG: (
        "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\n"
        "uint8 flags\nbool is_bigendian\nuint8[] data"
    ),
}
OLD_FFMPEG = (
    "std_msgs/Header header\nuint8[] data\nint32 img_width\nint32 img_height\nstring encoding"
)


def packets(encoder, count, b_frames=0):
    """Each frame's number and bytes, in the order of sending. Every sixth is a keyframe."""
    codec = av.CodecContext.create(encoder, "w")
    codec.height, codec.width = numbered(0).shape[:2]
    codec.pix_fmt, codec.time_base, codec.gop_size = "yuv420p", Fraction(1, 10), 6
    codec.max_b_frames, codec.thread_count = b_frames, 1
    own = f"b-adapt=0:scenecut=0:bframes={b_frames}:log-level=0"
    codec.options = {"crf": "10", "x264-params": own, "x265-params": own}
    frames = [av.VideoFrame.from_ndarray(numbered(number), "rgb24") for number in range(count)]
    for number, frame in enumerate(frames):
        frame.pts = number
    return [(each.pts, bytes(each)) for frame in (*frames, None) for each in codec.encode(frame)]


def video_message(make, name, time_ns, payload, form):
    """In ROS 1, FFMPEGPacket has the fields of its first version."""
    if (full := name.replace("/", "/msg/")) not in make.store.types:
        text = OLD_FFMPEG if make.ros1 and name == FFMPEG else DEFINITIONS[name]
        make.store.register(get_types_from_msg(text, full))
    header, data = make.header(time_ns, "optical"), np.frombuffer(payload, np.uint8)
    if name == FOXGLOVE:
        return make.make(name, header.stamp, header.frame_id, data, form)
    if make.ros1:
        return make.make(name, header, data, 64, 48, form)
    return make.make(name, header, 64, 48, form, 0, 0, False, data)
