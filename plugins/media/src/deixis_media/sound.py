"""Decodes a file's audio tracks to 16-bit items, and finds what the file lacks."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from deixis.contracts.importer import Content, Lack
from deixis.sessions import Item, open_media, steady_packets

MAX_SLIP_NS = 50_000_000
"""Containers round their times, so samples are counted unless the times differ by more."""
ITEM_S = 0.08
"""Under twice the slip, because a gap shows only if it is over half as long as an item."""
ITEMS_AT_ONCE = 64
CUT_OFF_NS = 1_000_000_000
FAINT_PEAK = 0.01
SCALED_PEAK = 0.9


def sound_items(
    path: Path, names: Mapping[int, str], offset_ns: int, from_ns: Mapping[str, int]
) -> Iterator[Content]:
    """The items of the tracks that `names` gives by index, and then what the whole file lacks.

    `offset_ns` is added to the file's times, and a stream's sound before `from_ns` is left out.
    """
    with open_media(path) as file:
        decoders = {
            track.index: _Decoder(name, track, _gain(path, track), offset_ns, from_ns.get(name))
            for track in file.streams.audio
            if (name := names.get(track.index))
        }
        cover = av.stream.Disposition.attached_pic
        tracks = [t for t in file.streams.video if not t.disposition & cover]
        tracks += [each.track for each in decoders.values()]  # type: ignore[misc]
        ends = {track.index: track.start_time or 0 for track in tracks}
        damaged = 0
        with suppress(av.FFmpegError):  # what came before the damage is kept, and its end is told
            for packet, _ in steady_packets(file, *tracks):
                index, pts = packet.stream.index, packet.pts
                if pts is not None and pts >= ends[index] - (packet.duration or 0):
                    ends[index] = pts + (packet.duration or 0)
                if decoder := decoders.get(index):
                    try:
                        frames = decoder.track.decode(packet)
                    except av.FFmpegError:
                        frames, damaged = [], damaged + 1
                    for frame in frames:
                        yield from decoder.add(frame)
        for decoder in decoders.values():
            yield from decoder.flush()
        ends_ns: dict[str, int] = {}
        for track in tracks:
            end_ns = round(ends[track.index] * (track.time_base or 0) * 10**9) - start_ns(file)
            ends_ns[track.type] = max(end_ns, ends_ns.get(track.type, 0))
        yield from _early_ends(file, ends_ns, path)
    if damaged:
        yield Lack(f"{damaged} damaged packets of sound are left out.")


def start_ns(file: av.container.InputContainer) -> int:
    return (file.start_time or 0) * 1000


def _early_ends(
    file: av.container.InputContainer, ends_ns: Mapping[str, int], path: Path
) -> Iterator[Lack]:
    end_ns = max(ends_ns.values(), default=0)
    # MPEG streams state no length, and FFmpeg's estimate is wrong if their times restart.
    length_ns = 0 if file.format.name.startswith("mpeg") else (file.duration or 0) * 1000
    if length_ns > end_ns + CUT_OFF_NS + start_ns(file) * ("matroska" in file.format.name):
        yield Lack(f"it is cut off after {end_ns / 1e9:.1f} of its {length_ns / 1e9:.1f} s.")
    elif file.format.name == "wav" and _is_shorter_than_declared(path):
        yield Lack(f"it is cut off after {end_ns / 1e9:.1f} s.")
    for kind, own_ns in ends_ns.items():
        if end_ns > own_ns + CUT_OFF_NS:
            yield Lack(f"its {kind} ends after {own_ns / 1e9:.1f} of {end_ns / 1e9:.1f} s.")


def _is_shorter_than_declared(wav: Path) -> bool:
    with wav.open("rb") as file:
        return wav.stat().st_size < int.from_bytes(file.read(8)[4:], "little") < 0x7FFFFFFF


def _gain(path: Path, track: av.AudioStream) -> float:
    """Recorders of float and 24-bit sound need no level set, so it may lie far above full scale,
    or too low for 16 bits."""
    is_float = track.format.name.startswith(("flt", "dbl"))
    if not track.codec.lossless or not (is_float or track.format.bits > 16):
        return 1
    peak, converter = 0.0, av.AudioResampler("flt")
    with open_media(path) as file, suppress(av.FFmpegError, ValueError):
        for frame in file.decode(file.streams[track.index]):
            for block in converter.resample(frame):  # type: ignore[arg-type]
                samples = np.abs(block.to_ndarray())
                peak = max(peak, float(samples.max(initial=0, where=np.isfinite(samples))))
                if peak >= FAINT_PEAK and not is_float:
                    return 1
    return SCALED_PEAK / peak if peak > 1 or 0 < peak < FAINT_PEAK else 1


class _Decoder:
    """Gathers decoded frames, and gives items at the track's first rate and layout."""

    def __init__(
        self, name: str, track: av.AudioStream, gain: float, offset_ns: int, from_ns: int | None
    ) -> None:
        self.name, self.track = name, track
        self._gain, self._offset_ns, self._from_ns = gain, offset_ns, from_ns
        self._rate_hz, self._layout = track.rate, track.layout
        self._tick_ns = float(track.time_base or 0) * 1e9
        self._item_frames = max(1, round(ITEM_S * track.rate))
        self._form: tuple[object, ...] = ()
        self._waiting = av.AudioFifo()
        self._anchor_ns, self._given = offset_ns, 0
        self._expected_ns = -np.inf

    def add(self, frame: av.AudioFrame) -> list[Item]:
        items = []
        if (form := (frame.format.name, frame.layout.name, frame.rate)) != self._form:
            items += self.flush()
            self._form, self._waiting = form, av.AudioFifo()
            wanted = "s16" if self._gain == 1 else "flt"
            self._converter = av.AudioResampler(wanted, self._layout, self._rate_hz)
        if frame.pts is not None:
            stated_ns = frame.pts * self._tick_ns
            if abs(stated_ns - self._expected_ns) > MAX_SLIP_NS:
                items += self.flush()
                self._anchor_ns, self._given = self._offset_ns + round(stated_ns), 0
                self._expected_ns = stated_ns
        self._expected_ns += frame.samples * 1e9 / frame.rate
        frame.pts = None  # or the queue would insist on exact times
        self._waiting.write(frame)
        if self._waiting.samples >= (enough := ITEMS_AT_ONCE * self._item_frames):
            items += self.flush(enough)
        return items

    def flush(self, frames: int = 0) -> list[Item]:
        """That many of the frames that wait; by default all."""
        if (gathered := self._waiting.read(frames)) is None:
            return []
        items = []
        for block in self._converter.resample(gathered):
            samples = self._int16(block.to_ndarray().reshape(block.samples, -1))
            early_ns = 0 if self._from_ns is None else self._from_ns - self._time_ns(0)
            first = max(0, -(-early_ns * self._rate_hz // 10**9))
            items += [
                Item(self.name, self._time_ns(at), samples[at : at + self._item_frames])
                for at in range(first, len(samples), self._item_frames)
            ]
            self._given += len(samples)
        return items

    def _time_ns(self, frame: int) -> int:
        return self._anchor_ns + (self._given + frame) * 10**9 // self._rate_hz

    def _int16(self, samples: NDArray[np.generic]) -> NDArray[np.generic]:
        if self._gain == 1:
            return samples
        scaled = np.nan_to_num(samples.astype(float) * self._gain).clip(-1, 1)
        return np.asarray((scaled * 32767).round(), np.int16)
