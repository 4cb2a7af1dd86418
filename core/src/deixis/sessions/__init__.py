"""A session is a folder: `session.json` and append-only streams.

See docs/reference/session-format.md.
"""

from deixis.sessions.audio import AudioStream, mono
from deixis.sessions.frames import FrameStream, image_file, image_files
from deixis.sessions.items import (
    HOST,
    Body,
    Gaze,
    Imu,
    Item,
    Mark,
    Packet,
    Probe,
    Restart,
    StreamInfo,
    VideoFile,
    host_ns,
)
from deixis.sessions.media_files import open_media, steady_packets
from deixis.sessions.reader import Session
from deixis.sessions.storage import Rows
from deixis.sessions.streams import SkeletonStream, Stream
from deixis.sessions.writer import SessionWriter

__all__ = [
    "HOST",
    "AudioStream",
    "Body",
    "FrameStream",
    "Gaze",
    "Imu",
    "Item",
    "Mark",
    "Packet",
    "Probe",
    "Restart",
    "Rows",
    "Session",
    "SessionWriter",
    "SkeletonStream",
    "Stream",
    "StreamInfo",
    "VideoFile",
    "host_ns",
    "image_file",
    "image_files",
    "mono",
    "open_media",
    "steady_packets",
]
