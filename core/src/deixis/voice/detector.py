"""Where utterances start and end, in a recording or while it is made."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import distribution
from typing import Any, NamedTuple

import numpy as np

from deixis.kit.errors import InputError
from deixis.plugins.installing import how_to_install
from deixis.voice.sound import SAMPLE_NS, Sound, joined

FRAME_SAMPLES = 512
CONTEXT_SAMPLES = 64
FRAMES_A_CALL = 512


class Silero:
    """Silero's voice detector. It scores one continuous sound, however that is cut into blocks."""

    def __init__(self) -> None:
        self._unscored: Sound = np.zeros(CONTEXT_SAMPLES, np.float32)
        self._state = {name: np.zeros((1, 1, 128), np.float32) for name in ("h", "c")}

    def frames(self, sound: Sound) -> list[tuple[float, float]]:
        """For each frame that `sound` completes: its power, and how likely it is to be speech."""
        self._unscored = joined([self._unscored, sound])
        width = CONTEXT_SAMPLES + FRAME_SAMPLES
        scored: list[tuple[float, float]] = []
        while len(self._unscored) >= width:
            windows = np.lib.stride_tricks.sliding_window_view(self._unscored, width)
            frames = windows[::FRAME_SAMPLES][:FRAMES_A_CALL].copy()
            score, self._state["h"], self._state["c"] = _network().run(
                ["speech_probs", "hn", "cn"], {"input": frames, **self._state}
            )
            scored += zip(frames.var(axis=1).tolist(), score.ravel().tolist(), strict=True)
            self._unscored = self._unscored[len(frames) * FRAME_SAMPLES :]
        return scored


@cache
def _network() -> Any:
    try:
        import onnxruntime

        # Found by its path, because importing `silero_vad` imports torch and takes its threads.
        file = distribution("silero-vad").locate_file(
            "silero_vad/data/silero_vad_16k_sequence.onnx"
        )
    except ImportError as error:
        advice = how_to_install("core", "voice")
        raise InputError(f"Voice detection is missing: {advice}.") from error
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])


MEMORY_FRAMES = 640
FEWEST_FRAMES = 32
SMOOTHED_FRAMES = 4
QUIET_SHARE = 0.05
"""Less than the pauses of someone who talks on and on, so their speech is never the floor."""
CHATTY = 0.15
"""Most of chatter's quietest moments score over this; those of a pause or a fan, under."""
ABOVE_CHATTER = 10 ** (10 / 10)
"""A speaker is 10 dB louder than the quietest moments of chatter."""


class Chatter:
    """Tells a speaker from a murmur of other people, which is speech too, but steady and softer.

    There is chatter if even the quietest moments of the last 20 s sound like speech. People who
    take turns leave pauses, so a soft one isn't chatter, however loud the other is. Other noise is
    left to Silero, which hears speech that is no louder than it.
    """

    def __init__(self) -> None:
        self._latest: deque[float] = deque(maxlen=SMOOTHED_FRAMES)
        self._memory = np.zeros((2, MEMORY_FRAMES))
        self._count = 0

    def explains(self, power: float, probability: float) -> bool:
        """Whether the next frame is no more than the room's chatter."""
        self._latest.append(power)
        smoothed = sum(self._latest) / len(self._latest)
        self._memory[:, self._count % MEMORY_FRAMES] = smoothed, probability
        self._count += 1
        if self._count < FEWEST_FRAMES:
            return False
        powers, probabilities = self._memory[:, : self._count]
        rank = int(len(powers) * QUIET_SHARE)
        floor = np.partition(powers, rank)[rank]
        if smoothed >= floor * ABOVE_CHATTER:
            return False
        is_chatty = probabilities[powers <= floor] > CHATTY
        return bool(2 * np.count_nonzero(is_chatty) > len(is_chatty))


FRAME_NS = FRAME_SAMPLES * SAMPLE_NS
HOLD = 0.7
"""An utterance goes on while the probability stays above this share of the threshold."""


class Utterance(NamedTuple):
    """From the first sample heard. Soft first and last sounds may lie up to 0.2 s outside."""

    start_ns: int
    end_ns: int


class Detector:
    """Hears one continuous sound in blocks of any size, and holds none of it.

    An utterance starts where speech is likelier than `threshold`, and is over after `pause_s`
    without. One with less than `shortest_s` of speech is a cough or a click, and is left out.
    With `ignore_chatter`, the steady murmur of a crowd counts as silence.
    """

    def __init__(
        self,
        *,
        pause_s: float = 0.5,
        shortest_s: float = 0.15,
        threshold: float = 0.5,
        ignore_chatter: bool = True,
    ) -> None:
        self._pause_ns, self._shortest_ns = pause_s * 1e9, shortest_s * 1e9
        self._threshold = threshold
        self._silero = Silero()
        self._chatter = Chatter() if ignore_chatter else None
        self._start_ns: int | None = None
        self._now_ns = self._end_ns = self._voiced_ns = 0
        self.has_ignored_chatter = False

    @property
    def under_way(self) -> Utterance | None:
        """What has been heard of an utterance that isn't over yet."""
        if self._start_ns is None or self._voiced_ns < self._shortest_ns:
            return None
        return Utterance(self._start_ns, self._end_ns)

    @property
    def started_ns(self) -> int | None:
        """When the utterance that is under way began; None if there is none."""
        return self.under_way.start_ns if self.under_way else None

    @property
    def silence_ns(self) -> int:
        """Since speech was last heard."""
        return self._now_ns - self._end_ns

    def hear(self, sound: Sound) -> list[Utterance]:
        """The utterances that this block shows to be over."""
        ended = []
        for power, probability in self._silero.frames(sound):
            if self._chatter and self._chatter.explains(power, probability):
                self.has_ignored_chatter |= probability >= self._threshold * HOLD
                probability = 0
            if self._start_ns is None and probability >= self._threshold:
                self._start_ns = self._now_ns
            self._now_ns += FRAME_NS
            if self._start_ns is None:
                continue
            if probability >= self._threshold * HOLD:
                self._end_ns = self._now_ns
                self._voiced_ns += FRAME_NS
            elif self._now_ns - self._end_ns >= self._pause_ns:
                ended += self.finish()
        return ended

    def finish(self) -> list[Utterance]:
        """Ends the utterance that is under way, if there is one."""
        start_ns = self.started_ns
        self._start_ns, self._voiced_ns = None, 0
        return [] if start_ns is None else [Utterance(start_ns, self._end_ns)]

    def utterances(self, blocks: Iterable[Sound]) -> Iterator[Utterance]:
        """Hears a sound to its end."""
        for block in blocks:
            yield from self.hear(block)
        yield from self.finish()
