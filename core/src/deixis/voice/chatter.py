"""Tells a speaker from a murmur of other people, which is speech too, but steady and softer."""

from collections import deque

import numpy as np

MEMORY_FRAMES = 320
FEWEST_FRAMES = 32
SMOOTHED_FRAMES = 4
QUIET_SHARE = 0.2
CHATTY = 0.15
"""Chatter's quiet moments score over this on average; those of a fan or a hiss, under."""
ABOVE_CHATTER = 10 ** (7 / 10)
"""A speaker is 7 dB louder than the quiet moments of chatter."""


class Chatter:
    """Remembers the last 10 s. There is chatter if even their quietest moments sound like speech;
    other noise is left to Silero, which hears speech that is no louder than it."""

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
        is_chatter = probabilities[powers <= floor].mean() > CHATTY
        return bool(is_chatter and smoothed < floor * ABOVE_CHATTER)
