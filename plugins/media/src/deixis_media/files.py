"""The `media` importer. A file's video and sound share one clock, which starts at 0."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np

from deixis import InputError, Session
from deixis.contracts.importer import Content, Imported, Importer, Lack
from deixis.contracts.sensor import Device
from deixis.sessions import Item, StreamInfo, VideoFile
from deixis_media import MediaOptions

SUFFIXES = {".avi", ".flac", ".m4a", ".mkv", ".mov", ".mp3", ".mp4", ".ogg", ".wav", ".webm"}
NOT_RECORDINGS = ("tty", "image2", "_pipe", "concat", "hls", "dash", "sdp")
"""How the names end of FFmpeg's formats for text, still images and lists of other files."""
MAX_SLIP_NS = 50_000_000
"""Containers round their times, so samples are counted unless the times differ by more."""
CUT_OFF_NS = 1_000_000_000


class Media(Importer):
    accepts = "any audio or video file"
    generic = True

    def __init__(self, options: MediaOptions) -> None:
        self.options = options

    def recognises(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with suppress(InputError), _open(path) as file:
            return bool(_videos(file) or file.streams.audio)
        return path.suffix.lower() in SUFFIXES

    def read(self, path: Path, session: Session) -> Iterable[Imported]:
        with _open(path) as file:
            videos = _videos(file)
            sounds = {
                f"audio-{number}" if number > 1 else "audio": track
                for number, track in enumerate(file.streams.audio, 1)
                if track.codec_context and track.rate
            }
            streams = [StreamInfo(name, "audio", "file", t.rate) for name, t in sounds.items()]
            contents: list[Content] = []
            if videos:
                rate_hz = float(videos[0].average_rate or 0) or None
                streams.insert(0, StreamInfo("video", "video", "file", rate_hz))
                track = file.streams.video.index(videos[0])
                contents.append(VideoFile("video", path, offset_ns=-_start_ns(file), track=track))
            if len(videos) > 1:
                contents.append(Lack(f"only the first of its {len(videos)} video tracks is used."))
            device = Device(streams, {"start_ns": 0})
            everything = chain(contents, _sound(file, sounds, path))
            yield Imported(self.options.name or path.stem, device, everything)


def _open(path: Path) -> av.container.InputContainer:
    try:
        # With no protocol allowed but this one, a playlist can't make FFmpeg fetch anything.
        options = {"protocol_whitelist": "file"}
        file = av.open(path.resolve(), container_options=options, metadata_errors="replace")
    except av.FFmpegError as error:
        raise InputError(
            f"{path}: not readable as audio or video ({error.strerror}). It may be empty, or cut "
            "off before its index was written."
        ) from None
    if file.format.name.endswith(NOT_RECORDINGS):
        with file:
            raise InputError(f"{path}: it holds {file.format.long_name}, not a recording.")
    return file


def _videos(file: av.container.InputContainer) -> list[av.VideoStream]:
    """Without an audio file's cover picture."""
    cover = av.stream.Disposition.attached_pic
    return [track for track in file.streams.video if not track.disposition & cover]


def _start_ns(file: av.container.InputContainer) -> int:
    return (file.start_time or 0) * 1000


def _sound(
    file: av.container.InputContainer, tracks: dict[str, av.AudioStream], path: Path
) -> Iterator[Content]:
    """The audio tracks' items, and then what the whole file lacks."""
    decoders = {track.index: _Track(name, track, _start_ns(file)) for name, track in tracks.items()}
    ends_ns: defaultdict[str, int] = defaultdict(int)
    damaged = 0
    with suppress(av.FFmpegError):  # what came before the damage is kept, and its end is reported
        for packet in file.demux():
            if packet.pts is not None and packet.time_base:
                end_s = (packet.pts + (packet.duration or 0)) * packet.time_base
                kind = packet.stream.type
                ends_ns[kind] = max(ends_ns[kind], round(end_s * 10**9) - _start_ns(file))
            if decoder := decoders.get(packet.stream.index):
                try:
                    frames = decoder.track.decode(packet)
                except av.FFmpegError:
                    frames, damaged = [], damaged + 1
                for frame in frames:
                    yield from decoder.items(frame)
    end_ns = max(ends_ns.values(), default=0)
    if (length_ns := (file.duration or 0) * 1000) > end_ns + CUT_OFF_NS:
        yield Lack(f"it is cut off after {end_ns / 1e9:.1f} of its {length_ns / 1e9:.1f} s.")
    elif file.format.name == "wav" and _is_shorter_than_declared(path):
        yield Lack(f"it is cut off after {end_ns / 1e9:.1f} s.")
    for kind, is_used in (("video", _videos(file)), ("audio", tracks)):
        if is_used and end_ns > ends_ns[kind] + CUT_OFF_NS:
            yield Lack(f"its {kind} ends after {ends_ns[kind] / 1e9:.1f} of {end_ns / 1e9:.1f} s.")
    if damaged:
        yield Lack(f"{damaged} damaged packets of sound are left out.")


def _is_shorter_than_declared(wav: Path) -> bool:
    with wav.open("rb") as file:
        return wav.stat().st_size < int.from_bytes(file.read(8)[4:], "little") < 0x7FFFFFFF


class _Track:
    """Turns decoded sound into int16 items, at the track's first rate and layout."""

    def __init__(self, name: str, track: av.AudioStream, start_ns: int) -> None:
        self.name, self.track, self._start_ns = name, track, start_ns
        self._rate_hz, self._layout = track.rate, track.layout
        self._form: tuple[object, ...] = ()
        self._anchor_ns: int | None = None
        self._frames = 0

    def items(self, frame: av.AudioFrame) -> Iterator[Item]:
        if (form := (frame.format.name, frame.layout.name, frame.rate)) != self._form:
            self._form, self._resampler = (
                form,
                av.AudioResampler("s16", self._layout, self._rate_hz),
            )
        if frame.pts is not None and frame.time_base:
            stated_ns = round(frame.pts * frame.time_base * 10**9) - self._start_ns
            if self._anchor_ns is None or abs(stated_ns - self._counted_ns) > MAX_SLIP_NS:
                self._anchor_ns, self._frames = stated_ns, 0
        for block in self._resampler.resample(frame):
            samples = np.asarray(block.to_ndarray()).reshape(block.samples, -1)
            yield Item(self.name, self._counted_ns, samples)
            self._frames += block.samples

    @property
    def _counted_ns(self) -> int:
        return (self._anchor_ns or 0) + self._frames * 10**9 // self._rate_hz
