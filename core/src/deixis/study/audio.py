"""Chooses the audio stream that holds a session's speech."""

from deixis.kit.errors import InputError
from deixis.sessions.audio import AudioStream
from deixis.study.timeline import Timeline, Track

BLOCK_FRAMES = 1 << 16


class NoAudio(InputError):
    """The session has nothing to listen to."""


def audio_track(timeline: Timeline, name: str | None = None) -> Track[AudioStream]:
    """The track called `name`, or else the first synchronised one that isn't all zeros."""
    streams = timeline.session.of_kind("audio")
    if name is not None and timeline[name].stream.kind != "audio":
        raise InputError(f"{timeline.session.path}: {name} is not an audio stream.")
    faults = []
    for stream in streams if name is None else [timeline[name].stream]:
        if not len(stream):
            faults.append(f"{stream.name} is empty")
        elif not timeline[stream.name]:
            faults.append(f"{stream.name} is not synchronised")
        elif _all_zeros(stream):
            faults.append(f"{stream.name} is all zeros, so its microphone was off")
        else:
            return timeline[stream.name]
    why = "; ".join(faults) or "it has no audio stream (a Kinect's MKV never holds one)"
    raise NoAudio(f"{timeline.session.path} has no sound: {why}.")


def _all_zeros(stream: AudioStream) -> bool:
    starts = range(0, int(stream.rows["size"].sum()), BLOCK_FRAMES)
    return not any(stream.samples(start, start + BLOCK_FRAMES).any() for start in starts)
