"""Finds the frames of a video file that is to be imported, without decoding them all."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path
from shlex import quote
from typing import Any, NamedTuple

import av
import numpy as np

from deixis.kit.errors import InputError
from deixis.sessions.display import Size, shown_size
from deixis.sessions.storage import AppendFile

RESTART_S = 0.1
"""Times that go back further than this, at a keyframe, have restarted."""
TRIAL_PACKETS = 1000
TRIAL_FRAMES = 8


class FrameIndex(NamedTuple):
    frames: list[tuple[int, int | None]]
    """Each frame's pts in the order shown, with that of the keyframe to decode it from."""
    time_base: Fraction
    size_px: Size
    """Of the first frame, as a player shows it."""
    restarts: bool


def open_media(path: Path) -> av.container.InputContainer:
    """Opens a video or sound file. It follows no link in it to a network."""
    # With no protocol allowed but this one, a playlist can't make FFmpeg fetch anything.
    options = {"protocol_whitelist": "file"}
    return av.open(path.resolve(), container_options=options, metadata_errors="replace")


def unreadable(path: Path, cause: str, options: str = "") -> InputError:
    """A refusal, with the command that converts the file."""
    source = path.absolute()
    target = source.with_name(f"{path.stem}-converted.mkv")
    return InputError(
        f"{path}: {cause}. Convert it with `ffmpeg {options}-i {quote(str(source))} -map 0:v:0 "
        f'-map "0:a?" -c:v libx264 -crf 16 -c:a flac {quote(str(target))}`, and import that.'
    )


def pixel_aspect(track: av.VideoStream) -> Fraction:
    """The container's word wins over the codec's, as in players."""
    return Fraction(track.sample_aspect_ratio or 1)


def steady_packets(
    file: av.container.InputContainer, *tracks: av.stream.Stream
) -> Iterator[tuple["av.Packet[Any]", bool]]:
    """The tracks' packets, each with whether its times were moved: where times restart, as in
    files joined end to end, all that follows is moved to after what came before."""
    shifts_s: dict[int, list[float]] = {}
    for packet, lap in _lapped(file, tracks):
        if lap and packet.pts is not None:
            shifts_s = shifts_s or _shifts_s(Path(file.name))
            packet.pts += round(shifts_s[packet.stream_index][lap] / packet.time_base)
        yield packet, lap > 0


def index_frames(path: Path, track_number: int) -> FrameIndex:
    size_px, first_pts, period = _try_decoding(path, track_number)
    frames: list[tuple[int, int | None]] = []
    key = earlier_key = first_field = cut_off = None
    restarts = False
    with open_media(path) as file, suppress(av.FFmpegError):  # a cut-off file gives what it has
        track = file.streams.video[track_number]
        time_base = Fraction(track.time_base or 1)
        for packet, restarts in steady_packets(file, track):  # noqa: B007
            if not packet.size:
                continue
            if (pts := packet.pts) is None:
                if period:
                    continue
                raise _untimed(path)
            if first_field is not None and abs(pts - first_field) < 0.75 * period:
                first_field = None  # the second field of a frame, in a packet of its own
                continue
            first_field, cut_off = pts, pts if packet.is_corrupt else None
            if packet.is_keyframe:
                key, earlier_key = pts, key
            if not packet.is_discard:
                # In an open GOP, a frame shown before its keyframe needs the one before.
                start = key if key is not None and key <= pts else earlier_key
                frames.append((pts, start if pts >= first_pts else None))
    whole = (frame for frame in frames if frame[0] != cut_off)
    return FrameIndex(sorted(whole, key=lambda frame: frame[0]), time_base, size_px, restarts)


def remux(path: Path, track_number: int, copy: AppendFile) -> None:
    """Writes the track as NUT, with times that don't restart, so that a reader can seek in it."""

    def packets(file: av.container.InputContainer) -> Iterator["av.Packet[Any]"]:
        previous = 0
        with suppress(av.FFmpegError):
            for packet, _ in steady_packets(file, file.streams.video[track_number]):
                if packet.size:
                    previous = packet.pts = previous + 1 if packet.pts is None else packet.pts
                    yield packet

    with open_media(path) as file:
        pts = np.array([packet.pts for packet in packets(file)])
    # Decoding times must rise, and none may come after its frame is shown.
    counts = np.arange(len(pts))
    dts = np.maximum.accumulate(np.sort(pts) - counts) + counts
    dts -= (dts - pts).max()
    with open_media(path) as file, av.open(copy, "w", "nut") as output:
        track = output.add_stream_from_template(file.streams.video[track_number], opaque=True)
        for packet, *times in zip(packets(file), pts - dts[0], dts - dts[0], strict=True):
            packet.stream, (packet.pts, packet.dts) = track, map(int, times)
            output.mux_one(packet)


def _untimed(path: Path) -> InputError:
    return unreadable(path, "it doesn't say when each frame is shown")


def _try_decoding(path: Path, track_number: int) -> tuple[Size, int, int]:
    """The first picture's size and pts; and if it is interlaced, the ticks between frames."""
    frames: list[av.VideoFrame] = []
    with suppress(av.FFmpegError, IndexError), open_media(path) as file:
        track = file.streams.video[track_number]
        if track.codec_context is None:
            raise unreadable(path, "PyAV has no decoder for its video")
        if file.format.name == "avi" and track.codec_context.has_b_frames:
            raise _untimed(path)
        aspect = pixel_aspect(track)
        for packet in islice(file.demux(track), TRIAL_PACKETS):
            with suppress(av.FFmpegError):
                frames += track.decode(packet)
            if frames and (len(frames) >= TRIAL_FRAMES or not frames[0].interlaced_frame):
                break
    if not frames:
        raise unreadable(path, "no picture can be decoded from its video")
    if frames[0].pts is None:
        raise _untimed(path)
    pauses = np.diff([frame.pts for frame in frames if frame.pts is not None])
    period = int(np.median(pauses)) if frames[0].interlaced_frame and len(pauses) else 0
    return shown_size(frames[0], aspect), frames[0].pts, period


def _lapped(
    file: av.container.InputContainer, tracks: tuple[av.stream.Stream, ...]
) -> Iterator[tuple["av.Packet[Any]", int]]:
    """Each packet, with how often its track's times have restarted."""
    slack = [RESTART_S / float(track.time_base or 1) for track in file.streams]
    laps = [0] * len(slack)
    latest, key, earlier_key = ([-np.inf] * len(slack) for _ in range(3))
    for packet in file.demux(*tracks):
        number, pts = packet.stream.index, packet.pts
        if pts is not None:
            # Other frames are reordered, but never to before the last keyframe but one.
            is_key = packet.is_keyframe
            if pts < (latest if is_key else earlier_key)[number] - slack[number]:
                laps[number] += 1
                latest[number] = key[number] = earlier_key[number] = -np.inf
            if pts > latest[number]:
                latest[number] = pts
            if is_key:
                key[number], earlier_key[number] = pts, key[number]
        yield packet, laps[number]


def _shifts_s(path: Path) -> dict[int, list[float]]:
    """By track, what to add to the times of each lap. Tracks that restart together stay in step."""
    spans_s: dict[int, dict[int, tuple[float, float]]] = defaultdict(dict)
    with open_media(path) as file, suppress(av.FFmpegError):
        for packet, lap in _lapped(file, (*file.streams.video, *file.streams.audio)):
            if packet.pts is not None:
                tick_s, laps = float(packet.time_base), spans_s[packet.stream_index]
                start_s, end_s = packet.pts * tick_s, (packet.pts + (packet.duration or 1)) * tick_s
                low_s, high_s = laps.get(lap, (start_s, end_s))
                laps[lap] = min(low_s, start_s), max(high_s, end_s)
    shifts_s = {}
    for number, own in spans_s.items():
        alike = [laps for laps in spans_s.values() if len(laps) == len(own)]
        steps_s = [max(each[n - 1][1] - each[n][0] for each in alike) for n in range(1, len(own))]
        shifts_s[number] = np.cumsum([0.0, *steps_s]).tolist()
    return shifts_s
