"""Where utterances start and end, in a recording or while it is made."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from deixis.voice.chatter import Chatter
from deixis.voice.silero import FRAME_SAMPLES, Silero
from deixis.voice.sound import SAMPLE_NS, Sound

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
