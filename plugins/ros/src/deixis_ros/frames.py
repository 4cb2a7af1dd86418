"""What an image topic measures and in which unit, which its encoding alone doesn't say."""

import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

from deixis import InputError
from deixis.geometry import depth_unit_mm
from deixis.sessions import Packet
from deixis_ros.images import NUMBER_ENCODINGS, Pixels, decode_image
from deixis_ros.messages import Unreadable
from deixis_ros.video import TimedFrame, VideoReader, decoder_for

INFRARED = re.compile(
    r"(?<![a-z])(ir|infra|infrared|confidence|amplitude|intensity|thermal)(?![a-z])"
)
DEPTH = re.compile(r"depth(?!_?(cam|ai))|distance|^range")
COLOUR = re.compile(r"colou?r|rgb")
BRIGHTEST = np.iinfo(np.uint16).max


def is_infrared(topic: str) -> bool:
    return bool(INFRARED.search(topic.lower()))


def is_named_depth(topic: str) -> bool:
    """By the last part of its name that says: `/depth/color/image` is a depth camera's colour."""
    parts = reversed(topic.lower().replace("compresseddepth", "").split("/"))
    telling = (p for p in parts if DEPTH.search(p) or COLOUR.search(p) or INFRARED.search(p))
    return bool(DEPTH.search(next(telling, "")))


class FrameReader:
    """Gives colour as a `Packet` or RGB, infrared as uint16, and depth as uint16 in mm.

    Raises `Unreadable` if the first message shows that the topic can't be used.
    """

    def __init__(self, topic: str, first: Any, unit_mm: float | None) -> None:
        self.kind, self.is_grey = "video", False
        self.note: str | None = None
        """What was assumed of its values, in words that follow the topic's name."""
        self._scale, self._doubt = unit_mm, ""
        form = getattr(first, "format", "")
        decoder = decoder_for(form)
        self.is_video = decoder is not None
        self._video = VideoReader(decoder) if decoder else None
        frame = None if decoder else decode_image(first)
        if isinstance(frame, np.ndarray) and frame.ndim == 2:
            # Whoever gives a unit of depth knows better than the encoding does.
            self.kind = _deep_kind(topic, "" if unit_mm else getattr(first, "encoding", form))
            self._scale = unit_mm if self.kind == "depth" else None
            self._deep(frame)
            return
        self.is_grey = "mono" in getattr(first, "encoding", form) or _is_grey(frame)
        if form.startswith(tuple(NUMBER_ENCODINGS)):
            was_depth = _deep_kind(topic, form) == "depth"
        else:
            was_depth = bool(form) and is_named_depth(topic) and (self.is_grey or bool(decoder))
        if was_depth:
            raise Unreadable(
                f'is depth that was compressed like a photo ("{form.strip()}"), which loses its '
                "distances. Record the raw topic, or its compressedDepth"
            )

    def frames(self, message: Any, time_ns: int) -> Iterator[TimedFrame]:
        if self._video:
            yield from self._video.frames(message.data.tobytes(), time_ns)
            return
        frame = decode_image(message)
        if isinstance(frame, np.ndarray) and frame.ndim == 2 and self.kind != "video":
            yield time_ns, self._deep(frame)
        elif self.kind == "video" and (isinstance(frame, Packet) or frame.ndim == 3):
            yield time_ns, frame
        else:
            raise Unreadable(f"began with {self.kind} images, and has others too")

    def finish(self) -> Iterator[TimedFrame]:
        """The frames that a video's decoder still holds."""
        return self._video.finish() if self._video else iter(())

    def _deep(self, values: Pixels) -> Pixels:
        """NaN, infinity and depth that 16 bits can't hold become 0, which means no reading."""
        if self._scale is None and not self._doubt:
            self._find_scale(values)
        if self._doubt:
            raise Unreadable(self._doubt)
        scale = self._scale or 1
        if values.dtype == np.uint16 and scale == 1:
            return values
        with np.errstate(all="ignore"):
            scaled = values * np.float32(scale)
            scaled = scaled.clip(0, BRIGHTEST) if self.kind == "infrared" else scaled
            return np.where((scaled > 0) & (scaled <= BRIGHTEST), scaled + 0.5, 0).astype(np.uint16)

    def _find_scale(self, values: Pixels) -> None:
        """The first image that isn't blank decides for all."""
        if self.kind == "depth":
            try:
                self._scale = depth_unit_mm(values, "the option depth_unit_mm")
            except InputError as error:
                self._doubt = str(error).rstrip(".")
            if self._scale == 1 and values.dtype.kind == "f":
                self.note = "has floats that are too large for metres, and are read as millimetres"
        elif brightest := float(values[np.isfinite(values)].max(initial=0)):
            is_fraction = values.dtype.kind == "f" and brightest <= 1
            self._scale = BRIGHTEST if is_fraction else 1
            if is_fraction:
                self.note = f"has values up to 1, which are stored as 0 to {BRIGHTEST}"
            elif brightest > BRIGHTEST:
                self._doubt = f"has values up to {brightest:.4g}, which 16 bits can't hold"


def _deep_kind(topic: str, encoding: str) -> str:
    """ROS's convention is `16UC1` or `32FC1` for depth, and `mono16` for brightness."""
    if "disparity" in topic.lower():
        raise Unreadable("has disparities, not distances. Record the camera's depth topic")
    is_brightness = encoding.startswith("mono16") and not is_named_depth(topic)
    return "infrared" if is_brightness or is_infrared(topic) else "depth"


def _is_grey(frame: Packet | Pixels | None) -> bool:
    """An even picture, as from a covered lens, says nothing of the camera."""
    if frame is None:
        return False
    if isinstance(frame, Packet):
        try:
            picture = Image.open(io.BytesIO(frame.payload))
            if picture.mode == "L":
                return True
            frame = np.asarray(picture.convert("RGB"))
        except (OSError, SyntaxError, Image.DecompressionBombError):
            return False
    some = frame[::4, ::4]
    return bool(np.ptp(some, axis=2).max() <= 1 and some.std() > 4)
