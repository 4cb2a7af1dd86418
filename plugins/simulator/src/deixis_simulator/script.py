"""All that truly happens in a session. Tests may read it; no stage does.

True time is the host's, in nanoseconds since the session began.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from deixis.kit import digest
from deixis_simulator import SimulatedOptions
from deixis_simulator.acts import END_S, PERIOD_S, START_S, Act, invent
from deixis_simulator.person import SimulatedPerson
from deixis_simulator.room import WALLS
from deixis_simulator.viewpoint import Array

SECOND_NS = 10**9
PERIOD_NS = round(PERIOD_S * SECOND_NS)
GAZE_HZ = 50
JITTER_NS = 300_000


@dataclass(frozen=True)
class DeviceClock:
    offset_ns: int
    drift_ppm: float
    step_ns: int = 0
    step_at_ns: int = 0

    def at(self, true_ns: int) -> int:
        """What the clock reads at a true time."""
        stepped = self.step_ns if true_ns >= self.step_at_ns else 0
        return self.offset_ns + true_ns + round(true_ns * self.drift_ppm / 1e6) + stepped


class Script:
    """The same options, session and participant always give the same script."""

    def __init__(self, options: SimulatedOptions, session: str, participant: str) -> None:
        self.options = options
        self._name = options.seed, session, participant
        self.duration_ns = options.interactions * PERIOD_NS
        looks = np.random.default_rng(int(digest(options.seed, participant), 16))
        self.person = SimulatedPerson.at(looks.uniform(-120, 120), 2150, looks)
        rng = self.rng("session")
        self.wall = WALLS[rng.integers(len(WALLS))]
        step = round(options.step_ms * 1e6), self.duration_ns // 2
        exo_ns, ego_ns, mic_ns = rng.integers(10 * SECOND_NS, 100 * SECOND_NS, 3).tolist()
        self.clocks = {
            "exo": DeviceClock(exo_ns, -options.drift_ppm, *step),
            "ego": DeviceClock(1_700_000_000 * SECOND_NS + ego_ns, options.drift_ppm, *step),
            "mic": DeviceClock(mic_ns, options.drift_ppm / 2),
        }
        self.act = cache(self._act)
        self.samples_ns = cache(self._samples_ns)

    def rng(self, *purpose: object) -> np.random.Generator:
        """Each purpose has its own numbers, so leaving out a stream changes no other."""
        return np.random.default_rng(int(digest(self._name, purpose), 16))

    def at(self, true_ns: int) -> tuple[Act, float]:
        """The act at a true time, and the seconds since it began."""
        number, since_ns = divmod(true_ns, PERIOD_NS)
        return self.act(number), since_ns / SECOND_NS

    def marks_ns(self, number: int) -> dict[str, int]:
        """When the operator presses each key in an interaction."""
        times_s = {"start": START_S, "canonical": self.act(number).canonical_s, "end": END_S}
        return {name: number * PERIOD_NS + round(s * SECOND_NS) for name, s in times_s.items()}

    def canonical_frame(self, stream: str, number: int) -> int:
        """The index of the delivered frame that is nearest to an interaction's canonical mark."""
        return int(np.abs(self.samples_ns(stream) - self.marks_ns(number)["canonical"]).argmin())

    def _act(self, number: int) -> Act:
        return invent(self.options, self.person, self.rng("act", number))

    def _samples_ns(self, stream: str) -> Array:
        """The true time of each item that a camera's or the eye tracker's stream delivers."""
        rate_hz = GAZE_HZ if stream == "ego.gaze" else self.options.fps
        shutter = self.rng("shutter", stream.partition(".")[0], rate_hz)
        times = np.arange(shutter.uniform(0.1, 0.9), self.duration_ns / SECOND_NS * rate_hz - 0.1)
        times = times * SECOND_NS / rate_hz + shutter.uniform(-JITTER_NS, JITTER_NS, len(times))
        kept = self.rng("drops", stream).random(len(times)) >= self.options.drops
        kept[0] = True
        result: Array = times[kept].astype(np.int64)
        return result
