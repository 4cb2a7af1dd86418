"""A recording's video files, and the sound in them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import ArrayLike

from deixis import InputError
from deixis.sessions import Item, StreamInfo, VideoFile
from deixis_pupil.glasses import CLOCK, SCENE, camera_details
from deixis_pupil.recordings.recording import PupilRecording, Times


class Video(NamedTuple):
    path: Path
    times_ns: Times
    fillers: Collection[int] = ()


class _Survey(NamedTuple):
    size_px: tuple[int, int]
    undecodable: int
    """How many frames precede the first picture: an Invisible's very first can be broken."""
    start_s: float
    sound_hz: int | None


def add_video(
    recording: PupilRecording,
    info: StreamInfo,
    videos: Sequence[Video],
    calibration: tuple[ArrayLike, ArrayLike] | None = None,
) -> None:
    """`videos` are the stream's parts, and `calibration` a camera matrix and its distortion."""
    parts = []
    for video in videos:
        if len(video.times_ns) and (survey := _survey(video.path)):
            parts.append((video, survey))
        elif len(video.times_ns):
            recording.lacks.append(
                f"{video.path.name} holds no readable video. If the app was stopped while "
                "recording, Pupil's pl-recover-recording may repair it."
            )
    if not parts:
        return
    if calibration:
        try:
            info = replace(info, details=camera_details(parts[0][1].size_px, *calibration))
        except (InputError, ValueError, TypeError):
            recording.lacks.append("The scene camera's calibration is damaged, and was left out.")
    times_ns = np.concatenate([video.times_ns for video, _ in parts])
    files = [
        VideoFile(info.name, path, frames_ns, skip={*fillers, *range(survey.undecodable)})
        for (path, frames_ns, fillers), survey in parts
    ]
    recording.add(info, times_ns, files)

    rate_hz = next((survey.sound_hz for _, survey in parts if survey.sound_hz), None)
    if info.name != SCENE.name or not rate_hz:
        return

    def sound() -> Iterator[Item]:
        for video, survey in parts:
            if survey.sound_hz:
                zero_ns = int(video.times_ns[0]) - round(survey.start_s * 1e9)
                yield from _sound(video.path, zero_ns, rate_hz)

    if any(item.data.any() for item in sound()):
        audio = StreamInfo("audio", "audio", CLOCK, rate_hz, required=False)
        recording.add(audio, times_ns, sound())
    else:
        recording.lacks.append("The scene video is silent: the microphone was off in the app.")


def grey_frames(path: Path, among: list[int]) -> list[int]:
    """Those of these frames that are one flat grey, but for what is drawn on them."""
    found = []
    with suppress(av.FFmpegError, IndexError), av.open(path.resolve()) as container:
        track = container.streams.video[0]
        stamps = sorted(packet.pts for packet in container.demux(track) if packet.pts is not None)
        for run in np.split(among, np.flatnonzero(np.diff(among) > 1) + 1):
            wanted = {stamps[index]: int(index) for index in run if index < len(stamps)}
            container.seek(min(wanted, default=0), stream=track)
            for frame in container.decode(track):
                if frame.pts in wanted:
                    pixels = frame.to_ndarray(width=64, height=48, format="rgb24").astype(int)
                    level = np.median(pixels)
                    is_grey = 100 < level < 180 and np.mean(np.abs(pixels - level) < 6) > 0.9
                    found += [wanted[frame.pts]] * bool(is_grey)
                    del wanted[frame.pts]
                if not wanted:
                    break
    return found


def _survey(path: Path) -> _Survey | None:
    with suppress(av.FFmpegError, IndexError), av.open(path.resolve()) as container:
        track, seen = container.streams.video[0], []
        sound_hz = next((audio.rate for audio in container.streams.audio), None)
        for packet in container.demux(track):
            seen += [packet.pts or 0] if packet.size else []
            with suppress(av.FFmpegError):
                for frame in packet.decode():
                    undecodable = sum(pts < (frame.pts or 0) for pts in seen)
                    start_s = float(min(seen) * (track.time_base or 0))
                    return _Survey((frame.width, frame.height), undecodable, start_s, sound_hz)
    return None


def _sound(path: Path, zero_ns: int, rate_hz: int) -> Iterator[Item]:
    """As far as it can be decoded. `zero_ns` is the phone's time at the file's time 0."""
    resampler = av.AudioResampler("s16", "mono", rate_hz)
    with suppress(av.FFmpegError), av.open(path.resolve()) as container:
        for decoded in container.decode(audio=0):
            for frame in resampler.resample(decoded):
                time_ns = zero_ns + round((frame.time or 0) * 1e9)
                yield Item("audio", time_ns, frame.to_ndarray().reshape(-1, 1))
