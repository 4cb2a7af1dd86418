"""The messages of ROS's audio_common as timed blocks of 16-bit sound."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import av
import numpy as np
from numpy.typing import NDArray

from deixis_ros import TopicOptions
from deixis_ros.messages import Unreadable

CODECS = {
    name.upper(): f"pcm_{name}"
    for name in ("u8", "s8", "s16le", "s16be", "s24le", "s32le", "f32le", "f64le")
}
DEFAULT_RATE_HZ = 16_000
"""audio_capture's own, in one channel of 16 bits."""
MP3_DELAY_FRAMES = 1105
"""How much later a sound comes out of LAME and a decoder than it went in."""
LOST_NS, LOST_FOR_NS = 100_000_000, 1_000_000_000
"""Blocks that keep arriving this late, for this long, follow sound that was lost."""

MOST_LOST = 0.6
"""Sound that comes slower than this share of its format's rate has another format."""
CONVERTED = 40
"""Sound that came this many times too fast was written to the bag from a file."""

Block = NDArray[np.int16]


class Flow(NamedTuple):
    """How fast a topic's bytes came, and for how long that was measured."""

    bytes_per_s: float
    span_s: float

    def misfit(self, expected: int) -> float | None:
        """Its ratio to the expected rate, if that is further from 1 than jitter explains."""
        ratio = self.bytes_per_s / max(expected, 1)
        if self.span_s < 0.8 or not 0 < ratio < CONVERTED:
            return None
        return ratio if abs(ratio - 1) > (0.05 if self.span_s > 2.5 else 0.3) else None


def payload(message: Any) -> bytes:
    return bytes(getattr(message, "audio", message).data)


class AudioDecoder:
    """Raises `Unreadable` if the format is unknown."""

    def __init__(self, start: bytes, info: Any, flow: Flow, options: TopicOptions) -> None:
        """`start` is how the topic's bytes begin, and `info` its AudioInfo or None."""
        self.note: str | None = None
        """What is amiss, in words that follow the topic's name."""
        mp3 = _first_mp3_frame(start) if info is None or info.coding_format == "mp3" else None
        self._is_mp3 = mp3 is not None
        if mp3 is not None:
            codec, self.rate_hz, self._channels = "mp3", mp3.sample_rate, mp3.layout.nb_channels
        elif info is not None and not (options.audio_rate_hz and _contradicts(info, flow)):
            if info.coding_format in ("mp3", "flac") or info.sample_format not in CODECS:
                found = f"{info.coding_format} {info.sample_format}"
                raise Unreadable(f'has audio of the format "{found}" that can\'t be decoded')
            codec, self.rate_hz = CODECS[info.sample_format], info.sample_rate
            self._channels = info.channels
        elif options.audio_rate_hz or abs(flow.bytes_per_s / (2 * DEFAULT_RATE_HZ) - 1) < 0.1:
            codec, self.rate_hz = "pcm_s16le", options.audio_rate_hz or DEFAULT_RATE_HZ
            self._channels = options.audio_channels
        else:
            raise Unreadable(
                f"has about {flow.bytes_per_s:.0f} bytes of audio a second, and no audio_info "
                "topic says in which format. Set the options audio_rate_hz and audio_channels"
            )
        if not self.rate_hz or not self._channels:
            raise Unreadable("has an audio_info with no sample rate or no channels")
        if not self._is_mp3:
            self._check(flow, codec)
        self._codec = cast(Any, av.CodecContext.create(codec, "r"))
        self._codec.sample_rate, self._codec.layout = self.rate_hz, f"{self._channels} channels"
        self._resampler = av.AudioResampler("s16")
        self._next_ns: int | None = None
        self._late: deque[tuple[int, int]] = deque()

    def _check(self, flow: Flow, codec: str) -> None:
        """The bytes must come as fast as this format needs. A few too few may be lost messages."""
        expected = _bytes_per_s(codec, self.rate_hz, self._channels)
        if not (ratio := flow.misfit(expected)):
            return
        found = (
            f"has about {flow.bytes_per_s:.0f} bytes of audio a second, but {self.rate_hz} Hz in "
            f"{self._channels} channel(s) would give {expected}"
        )
        advice = "the options audio_rate_hz and audio_channels"
        if not MOST_LOST < ratio < 1:
            raise Unreadable(f"{found}. Set {advice} to those that it was recorded with")
        self.note = f"{found}. Either messages were lost, or it needs other values of {advice}"

    def blocks(self, message: Any, time_ns: int, stamped: bool) -> Iterator[tuple[int, Block]]:
        """`time_ns` is a stamp, which is a block's start, or else the arrival of its end."""
        if not (data := payload(message)):
            return
        try:
            packets = self._codec.parse(data) if self._is_mp3 else [av.Packet(data)]
            frames = [frame for packet in packets for frame in self._codec.decode(packet)]
            parts = [part.to_ndarray() for f in frames for part in self._resampler.resample(f)]
        except (av.FFmpegError, ValueError):
            raise Unreadable("has audio that can't be decoded") from None
        if parts:
            block = np.concatenate(parts, 1, dtype=np.int16).reshape(-1, self._channels)
            length_ns = len(block) * 1e9 / self.rate_hz
            start_ns = time_ns if stamped else self._counted(time_ns - round(length_ns), length_ns)
            yield start_ns - self._is_mp3 * MP3_DELAY_FRAMES * 10**9 // self.rate_hz, block

    def _counted(self, latest_ns: int, length_ns: float) -> int:
        """Counts samples, since arrivals jitter, and eases towards the earliest arrivals."""
        start_ns = latest_ns if self._next_ns is None else self._next_ns
        late_ns = latest_ns - start_ns
        if late_ns < LOST_NS:
            self._late.clear()
        else:
            self._late.append((latest_ns, late_ns))
        if self._late and latest_ns - self._late[0][0] > LOST_FOR_NS:
            start_ns += min(ns for _, ns in self._late)
            self._late.clear()
        else:
            start_ns += round(min(max(late_ns, -length_ns / 10), length_ns / 1000))
        self._next_ns = start_ns + round(length_ns)
        return start_ns


def _bytes_per_s(codec: str, rate_hz: int, channels: int) -> int:
    bits = int("".join(filter(str.isdigit, codec)))
    return rate_hz * channels * bits // 8


def _contradicts(info: Any, flow: Flow) -> bool:
    codec = CODECS.get(info.sample_format)
    return bool(codec and flow.misfit(_bytes_per_s(codec, info.sample_rate, info.channels)))


def _first_mp3_frame(start: bytes) -> Any:
    """None unless several frames follow each other, which plain samples don't do by chance."""
    if len(start) < 2 or start[0] != 0xFF or start[1] & 0xE6 != 0xE2:
        return None
    codec: Any = av.CodecContext.create("mp3", "r")
    try:
        packets = codec.parse(start)[:4]
        frames = [frame for packet in packets for frame in codec.decode(packet)]
    except av.FFmpegError:
        return None
    return frames[0] if len(frames) > 1 else None
