"""The `media` importer. A file's video and sound share one clock, which starts at 0."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from deixis import InputError, Session
from deixis.contracts.importer import Imported, Importer, Lack
from deixis.contracts.sensor import Device
from deixis.sessions import StreamInfo, VideoFile, open_media
from deixis_media import MediaOptions
from deixis_media.chapters import chapter_details, continued_device, end_ns, gopro_chapter
from deixis_media.depth import calibrate, colour_of
from deixis_media.images import find_images, read_images
from deixis_media.sound import sound_items, start_ns

SUFFIXES = {".avi", ".flac", ".m4a", ".mkv", ".mov", ".mp3", ".mp4", ".ogg", ".wav", ".webm"}
NOT_RECORDINGS = ("tty", "image2", "_pipe", "concat", "hls", "dash", "sdp")
"""How the names end of FFmpeg's formats for text, still images and lists of other files."""
AFTER_CHAPTERS = 100


class Media(Importer):
    accepts = "any audio or video file, or a folder of depth images"
    generic = True

    def __init__(self, options: MediaOptions) -> None:
        self.options = options

    def recognises(self, path: Path) -> bool:
        if not path.is_file():
            return path.is_dir() and bool(find_images(path)[0])
        with suppress(InputError), _open(path) as file:
            return bool(_videos(file) or file.streams.audio)
        return path.suffix.lower() in SUFFIXES

    def rank(self, path: Path) -> int:
        """Depth comes after the colour that it may belong to."""
        if path.is_dir():
            return AFTER_CHAPTERS
        with suppress(InputError), _open(path) as file:
            if list(_tracks(file)) == ["depth"]:
                return AFTER_CHAPTERS
        return (gopro_chapter(path) or ("", 0))[1]

    def read(self, path: Path, session: Session) -> Iterable[Imported]:
        if path.is_dir():
            return [read_images(path, self.options, session, self.companions)]
        with _open(path) as file:
            return [self._read_file(path, file, session)]

    def _read_file(
        self, path: Path, file: av.container.InputContainer, session: Session
    ) -> Imported:
        tracks = _tracks(file)
        streams = {name: _info(name, track) for name, track in tracks.items()}
        lacks = list(_unused(file, tracks))
        name, offset_ns = self.options.name or path.stem, -start_ns(file)
        first_ns = next(map(_first_ns, tracks.values()), 0)
        colour, colour_px = None, None
        if isinstance(depth := tracks.get("depth"), av.VideoStream):
            if isinstance(own := tracks.get("video"), av.VideoStream):
                colour_px = own.width, own.height
            else:
                lengths = depth.frames, (file.duration or 0) / 1e6 or None
                colour = colour_of(path, *lengths, session, self.companions, self.options)
                colour_px = colour.size_px if colour else None
            images, depth_px = _depth_images(file, depth), (depth.width, depth.height)
            known = calibrate(path, self.options, images, depth_px, colour_px)
            unit = {} if known.unit_mm == 1 else {"unit_mm": known.unit_mm}
            streams["depth"] = replace(streams["depth"], details=known.depth | unit)
            if own or colour:
                declared = StreamInfo(colour.short_name, "video") if colour else streams["video"]
                streams["video"] = replace(declared, details=known.colour)
            lacks += known.lacks
        earlier, from_ns = None, {}
        if colour:
            name, offset_ns = colour.device, int(colour.times_ns[0]) - first_ns
            streams = {key: replace(info, clock=colour.clock) for key, info in streams.items()}
        elif earlier := continued_device(path, first_ns, session, self.companions, self.options):
            _check_alike(path, tracks, session, earlier)
            name, offset_ns = earlier, end_ns(session, earlier) - first_ns
            from_ns = {each.short_name: each.end_ns for each in session.of_kind("audio", name)}
        elif (gopro_chapter(path) or ("", 0))[1] > 0 and self.options.chapters is None:
            lacks.append(Lack("the chapter before it is missing, so it counts as another camera."))
        videos = [
            VideoFile(key, path, offset_ns=offset_ns, track=file.streams.video.index(track))
            for key, track in tracks.items()
            if isinstance(track, av.VideoStream)
        ]
        sounds = {track.index: key for key, track in tracks.items() if track.type == "audio"}
        contents = chain(videos, sound_items(path, sounds, offset_ns, from_ns), lacks)
        if colour:
            return Imported(name, Device(list(streams.values())), contents, joins=True)
        device = Device(list(streams.values()), {"start_ns": 0} | chapter_details(path, offset_ns))
        return Imported(name, device, contents, bool(earlier), offset_ns + start_ns(file))


def _open(path: Path) -> av.container.InputContainer:
    try:
        file = open_media(path)
    except av.FFmpegError as error:
        raise InputError(
            f"{path}: not readable as audio or video ({error.strerror}). It may be empty, or cut "
            "off before its index was written. Given a whole file from the same camera, "
            f"`untrunc WHOLE{path.suffix} {path.name}` may rebuild the index of an MP4 or MOV."
        ) from None
    if file.format.name.endswith(NOT_RECORDINGS):
        with file:
            raise InputError(f"{path}: it holds {file.format.long_name}, not a recording.")
    return file


def _videos(file: av.container.InputContainer) -> list[av.VideoStream]:
    """Without an audio file's cover picture."""
    cover = av.stream.Disposition.attached_pic
    return [track for track in file.streams.video if not track.disposition & cover]


def _tracks(file: av.container.InputContainer) -> dict[str, av.VideoStream | av.AudioStream]:
    """By the name of its stream: the first colour and 16-bit grey tracks, and all the sound."""
    tracks: dict[str, av.VideoStream | av.AudioStream] = {}
    for video in _videos(file):
        pixels = video.codec_context and video.format and video.format.name
        tracks.setdefault("depth" if pixels in ("gray16le", "gray16be") else "video", video)
    for number, audio in enumerate(file.streams.audio, 1):
        if audio.codec_context and audio.rate and audio.format:
            tracks[f"audio-{number}" if number > 1 else "audio"] = audio
    return tracks


def _depth_images(
    file: av.container.InputContainer, track: av.VideoStream
) -> Iterator[NDArray[np.generic]]:
    with suppress(av.FFmpegError):  # copying it will say what is damaged
        for frame in file.decode(track):
            yield frame.to_ndarray(format="gray16le")


def _unused(
    file: av.container.InputContainer, tracks: dict[str, av.VideoStream | av.AudioStream]
) -> Iterator[Lack]:
    used = {track.index for track in tracks.values()}
    for track in _videos(file):
        if track.index not in used:
            command = f"ffmpeg -i FILE -map 0:{track.index} -c copy track.mkv"
            yield Lack(f"its video track {track.index} is not used. To import it: `{command}`.")
    for audio in file.streams.audio:
        if audio.index not in used:
            command = f"ffmpeg -i FILE -map 0:{audio.index} track.wav"
            yield Lack(f"its audio track {audio.index} can't be decoded. Try `{command}`.")


def _info(name: str, track: av.VideoStream | av.AudioStream) -> StreamInfo:
    if isinstance(track, av.AudioStream):
        return StreamInfo(name, "audio", "file", track.rate)
    return StreamInfo(name, name, "file", float(track.average_rate or 0) or None)


def _first_ns(track: av.stream.Stream) -> int:
    return round((track.start_time or 0) * (track.time_base or 0) * 10**9)


def _check_alike(
    path: Path, tracks: dict[str, av.VideoStream | av.AudioStream], session: Session, device: str
) -> None:
    theirs = {s.short_name: (s.rate_hz, s.channels) for s in session.of_kind("audio", device)}
    ours = {k: (t.rate, t.channels) for k, t in tracks.items() if isinstance(t, av.AudioStream)}
    has_video = bool(session.of_kind("video", device))
    if has_video != ("video" in tracks) or any(theirs.get(k, v) != v for k, v in ours.items()):
        raise InputError(
            f"{path} can't continue {device}: their tracks differ. Import it in a command of its "
            "own, with --set media.chapters=false."
        )
