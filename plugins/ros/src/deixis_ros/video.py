"""Topics of compressed video, whose frames depend on each other."""

import heapq
import re
from collections.abc import Iterator
from typing import Any

import av
from numpy.typing import NDArray

from deixis.sessions import Packet

DECODERS = {
    "h264": re.compile(r"[hx]\.?264|avc"),
    "hevc": re.compile(r"[hx]\.?265|hevc"),
    "vp9": re.compile("vp9"),
    "vp8": re.compile("vp8|libvpx"),
    "libdav1d": re.compile("av1|rav1e"),
}
"""FFmpeg's decoders. A message names its codec, or an encoder such as `libx264` or `hevc_nvenc`."""
H264_PARAMETERS = re.compile(rb"\x00\x00\x01[\x27\x47\x67]")

TimedFrame = tuple[int, Packet | NDArray[Any]]


def decoder_for(form: str) -> str | None:
    return next((name for name, named in DECODERS.items() if named.search(form.lower())), None)


class VideoReader:
    """H.264 whose frames come in order is passed on as it is. A session can't store other packets,
    so those are decoded. Nothing comes before the first keyframe."""

    def __init__(self, decoder: str) -> None:
        self._name = decoder
        self._decoder: Any = av.CodecContext.create(decoder, "r")
        self._decoder.thread_type = "SLICE"
        self._is_kept: bool | None = None if decoder == "h264" else False
        self._waiting_ns: list[int] = []

    def frames(self, payload: bytes, time_ns: int) -> Iterator[TimedFrame]:
        is_keyframe = bool(H264_PARAMETERS.search(payload, 0, 2048))
        if self._is_kept is None and is_keyframe:
            self._is_kept = _is_in_order(payload)
        if self._is_kept:
            yield time_ns, Packet(self._name, payload, is_keyframe)
        elif self._is_kept is False and payload:
            packet = av.Packet(payload)
            packet.pts = time_ns
            heapq.heappush(self._waiting_ns, time_ns)
            yield from self._decoded(packet)

    def finish(self) -> Iterator[TimedFrame]:
        if self._waiting_ns:
            yield from self._decoded(None)

    def _decoded(self, packet: "av.Packet[Any] | None") -> Iterator[TimedFrame]:
        """Frames come out in the order in which they were taken, so each gets the earliest stamp
        that is left. That holds whether a publisher stamps them when taken or when sent."""
        waiting_ns = self._waiting_ns
        try:
            frames = self._decoder.decode(packet)
        except av.FFmpegError:
            frames = []
            if packet:
                waiting_ns.remove(packet.pts or 0)
                heapq.heapify(waiting_ns)
        for frame in frames:
            while frame.key_frame and waiting_ns and waiting_ns[0] < (frame.pts or 0):
                heapq.heappop(waiting_ns)  # its packet gave no picture
            if waiting_ns:
                yield heapq.heappop(waiting_ns), frame.to_ndarray(format="rgb24")


def _is_in_order(keyframe: bytes) -> bool | None:
    """Whether the H.264 video that begins with this has no B-frames. None if it is damaged."""
    decoder: Any = av.CodecContext.create("h264", "r")
    try:
        decoder.decode(av.Packet(keyframe))
    except av.FFmpegError:
        return None
    return not decoder.has_b_frames
