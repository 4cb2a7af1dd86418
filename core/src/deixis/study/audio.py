"""Chooses the audio stream that holds a session's speech."""

from collections.abc import Iterator

import numpy as np

from deixis.kit.errors import InputError
from deixis.sessions.audio import AudioStream, Downmix
from deixis.study.timeline import Timeline, Track
from deixis.voice import Converter, Detector

BLOCK_FRAMES = 1 << 16
BLOCK_NS = 10 * 10**9
SAMPLED_SECONDS = 300
STEPS_A_SECOND = 25
VOICE_HZ = 250, 2500
STEADY_DB, SPEECH_DB = 4, 20
"""How far the level of noise swings within a second, and how far that of clear speech does."""
ENOUGH_SPEECH = 0.25
"""The share of the best stream's speech that an earlier stream needs, to be preferred to it."""


class NoAudio(InputError):
    """The session has nothing to listen to."""


def audio_track(timeline: Timeline, name: str | None = None) -> Track[AudioStream]:
    """The track called `name`, or else the first synchronised one that has speech."""
    streams = timeline.session.of_kind("audio")
    if name is not None and timeline[name].stream.kind != "audio":
        raise InputError(f"{timeline.session.path}: {name} is not an audio stream.")
    faults, usable = [], []
    for stream in streams if name is None else [timeline[name].stream]:
        if not len(stream):
            faults.append(f"{stream.name} is empty")
        elif not timeline[stream.name]:
            faults.append(f"{stream.name} is not synchronised")
        elif _all_zeros(stream):
            faults.append(f"{stream.name} is all zeros, so its microphone was off")
        else:
            usable.append(stream)
    if usable:
        scores = [_speech_share(stream) for stream in usable] if len(usable) > 1 else [1]
        first = next(n for n, score in enumerate(scores) if score >= ENOUGH_SPEECH * max(scores))
        return timeline[usable[first].name]
    why = "; ".join(faults) or "it has no audio stream (a Kinect's MKV never holds one)"
    raise NoAudio(f"{timeline.session.path} has no sound: {why}.")


def speech_ns(track: Track[AudioStream], start_ns: int, end_ns: int) -> Iterator[tuple[int, int]]:
    """The utterances between two session times. Raises `InputError` without voice detection."""
    converter = Converter(track.stream.rate_hz)
    starts_ns = range(start_ns, end_ns, BLOCK_NS)
    blocks = (track.samples(at_ns, min(at_ns + BLOCK_NS, end_ns)) for at_ns in starts_ns)
    for each in Detector().utterances(map(converter.convert, filter(len, blocks))):
        yield start_ns + each.start_ns, start_ns + each.end_ns


def _all_zeros(stream: AudioStream) -> bool:
    starts = range(0, int(stream.rows["size"].sum()), BLOCK_FRAMES)
    return not any(stream.samples(start, start + BLOCK_FRAMES).any() for start in starts)


def _speech_share(stream: AudioStream) -> float:
    """From 0 to 1, by seconds taken all along it. Syllables make the level swing, which hiss,
    hum and most music don't."""
    step = max(1, round(stream.rate_hz / STEPS_A_SECOND))
    second, total = step * STEPS_A_SECOND, int(stream.rows["size"].sum())
    swings_db = []
    for start in range(0, total - second, max(second, total // SAMPLED_SECONDS)):
        steps = Downmix().mix(stream.samples(start, start + second)).reshape(-1, step)
        low, high = (hz // STEPS_A_SECOND for hz in VOICE_HZ)
        spectra = np.abs(np.fft.rfft(steps * np.hanning(step))[:, low:high])
        levels_db = 10 * np.log10(1 + np.sum(spectra**2, axis=1) / step**2)
        low_db, high_db = np.sort(levels_db)[[2, -5]]
        swings_db.append(np.clip(high_db - low_db, STEADY_DB, SPEECH_DB) - STEADY_DB)
    return float(np.mean(swings_db or [0])) / (SPEECH_DB - STEADY_DB)
