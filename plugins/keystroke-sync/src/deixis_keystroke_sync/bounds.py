"""Works out which gaps between the operator's presses hold an interaction.

One key both starts and ends, so after a missed press every `start` is really an end. This is a
hidden Markov model: each press toggles between inside and outside, and a gap that hides a missed
press changes from one to the other by itself. The evidence is the canonical marks, the speech, and
how long this session's interactions and pauses usually last.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from deixis_keystroke_sync.evidence import Floats


class Holds(IntEnum):
    """What a gap holds. The two bits say whether it begins inside, and whether it ends inside."""

    PAUSE = 0b00
    NO_START = 0b01
    NO_END = 0b10
    INTERACTION = 0b11


class Clues(NamedTuple):
    """What is known of one gap. Its bounds are None at the session's ends."""

    opened_by: str | None
    closed_by: str | None
    """`start`, `end`, or `either` where one event stands for both."""
    length_s: float
    has_canonical: bool
    has_speech: bool = False


# How likely each thing is.
MISSED_IN_A_SESSION = 0.1
LEFT_OPEN = 0.1
CLOSED_TO_QUIT = 0.3
"""That an operator ends what the recorder wrongly shows as an open interaction."""
MISSED_CANONICAL = 0.12
STRAY_CANONICAL = 0.01
SILENT_INTERACTION = 0.05

USUAL_SPREAD = 0.35
"""Of the logarithm of a duration, until a session shows its own."""
FREEDOM = 4
"""Of the t distribution of those logarithms, whose tails allow for a long break."""
ROUNDS = 4
IRREGULAR = 0.32
"""Durations that spread more than this hide a gap that holds an interaction and a pause."""
DISTINCT = 2
"""How many spreads apart interactions and pauses must be for a swap of the two to show."""


def probabilities(gaps: Sequence[Clues]) -> Floats:
    """(gaps, 4): how likely each gap is to hold each of `Holds`."""
    fixed = _by_names(gaps) * _by_canonical(gaps)
    results = []
    # The usual durations are learnt along with the answer, from guesses at where a press is missed.
    for missed in sorted({len(gaps) * third // 3 for third in range(4)}):
        index = np.arange(len(gaps))
        chances = np.eye(4)[np.where(index % 2 == (index < missed), Holds.INTERACTION, Holds.PAUSE)]
        for _ in range(ROUNDS):
            weights = fixed * _by_duration(gaps, chances) * _by_speech(gaps, chances)
            chances, fit = _forward_backward(weights, gaps[-1].opened_by != "start")
        results.append((fit, chances))
    fits = np.array([fit for fit, _ in results])
    mixed: Floats = np.average([each for _, each in results], 0, np.exp(fits - fits.max()))
    return mixed


def would_hide_a_swap(gaps: Sequence[Clues], holds: Sequence[Holds]) -> bool:
    """Whether nothing tells this session's interactions from its pauses.

    If a press was missed and the operator closed what seemed open before quitting, such a session
    looks like a faultless one.
    """
    # Columns: the logarithm of the length, and whether there is a canonical mark and speech.
    rows = np.array([(np.log(g.length_s + 0.1), g.has_canonical, g.has_speech) for g in gaps[1:-1]])
    inner = np.array(holds[1:-1])
    inside, pauses = rows[inner == Holds.INTERACTION], rows[inner == Holds.PAUSE]
    if min(len(inside), len(pauses)) < 3:
        return False
    longer, more_marked, more_spoken = inside.mean(axis=0) - pauses.mean(axis=0)
    spread = inside[:, 0].std(ddof=1)
    is_alike = abs(longer) < DISTINCT * spread and max(more_marked, more_spoken) < 0.5
    return bool(is_alike and spread > IRREGULAR)


def _by_names(gaps: Sequence[Clues]) -> Floats:
    """Names in turn may come from the key, and tell nothing. Two alike show a missing mark."""
    slip = MISSED_IN_A_SESSION / max(len(gaps), 4)
    rows = {
        ("start", "start"): (slip, slip**2, 1, slip),
        ("end", "end"): (slip, 1, slip**2, slip),
        (None, "end"): (slip, 1, 0, 0),
        (None, "start"): (1, slip, 0, 0),
        (None, "either"): (1, slip, 0, 0),
        (None, None): (1, 0, 0, 0),
    }
    last, usual = (1, 0, LEFT_OPEN, 0), (1, slip, slip, 1)
    return np.array([rows.get(gap[:2], usual if gap.closed_by else last) for gap in gaps], float)


def _by_canonical(gaps: Sequence[Clues]) -> Floats:
    marked = np.array([gap.has_canonical for gap in gaps])
    missed = max(
        MISSED_CANONICAL, 1 - 2 * marked.sum() / max(len(gaps) - 1, 1) - 0.2 * marked.any()
    )
    return _by_presence(marked, STRAY_CANONICAL * marked.any(), 1 - missed)


def _by_speech(gaps: Sequence[Clues], chances: Floats) -> Floats:
    """In some sessions people talk between interactions too, and then speech tells little."""
    spoken = np.array([gap.has_speech for gap in gaps])
    pauses = chances[:, Holds.PAUSE]
    in_pause = (pauses @ spoken + 0.5) / (pauses.sum() + 2)
    inside = ((1 - pauses) @ spoken + 1 - SILENT_INTERACTION) / ((1 - pauses).sum() + 1)
    if inside <= in_pause or not spoken.any():
        in_pause = inside = spoken.mean()
    return _by_presence(spoken, in_pause, inside)


def _by_presence(present: Floats, in_pause: float, inside: float) -> Floats:
    chances = np.array([in_pause, inside, inside, inside])
    return np.where(present[:, None], chances, 1 - chances)


def _by_duration(gaps: Sequence[Clues], chances: Floats) -> Floats:
    """A gap that hides a press lasts as long as an interaction and a pause together."""
    weights = np.ones((len(gaps), 4))
    logs = np.log([gap.length_s + 0.1 for gap in gaps[1:-1]])
    if len(logs) < 3:
        return weights
    pause, pause_spread = _usual(logs, chances[1:-1, Holds.PAUSE])
    inside, inside_spread = _usual(logs, chances[1:-1, Holds.INTERACTION])
    both, share = np.logaddexp(pause, inside), 1 / (1 + np.exp(inside - pause))
    spread = share * pause_spread + (1 - share) * inside_spread
    spreads = np.array([pause_spread, spread, spread, inside_spread])
    misses = (logs[:, None] - [pause, both, both, inside]) / spreads
    weights[1:-1] = (1 + misses**2 / FREEDOM) ** (-(FREEDOM + 1) / 2) / spreads
    # If the last press only closed what seemed open, it may have come at any time.
    weights[-2, Holds.PAUSE] = max(weights[-2, Holds.PAUSE], 0.5)
    return weights


def _usual(logs: Floats, weights: Floats) -> tuple[float, float]:
    """The weighted median, and the spread about it."""
    middle = np.quantile(logs, 0.5, weights=weights + 1e-9, method="inverted_cdf")
    squares, spread = np.square(logs - middle), USUAL_SPREAD
    for _ in range(5):  # the t distribution's estimate, which one long break doesn't widen
        counted = weights * (FREEDOM + 1) / (FREEDOM + squares / spread**2)
        spread = np.sqrt((counted @ squares + USUAL_SPREAD**2 / 4) / (weights.sum() + 1 / 4))
    return float(middle), float(spread)


def _forward_backward(weights: Floats, ends_closed: bool) -> tuple[Floats, float]:
    """Each gap's probabilities, and the logarithm of the whole session's likelihood."""
    # steps[gap, ends inside before it, ends inside]: the press before a gap toggles.
    steps = weights.reshape(-1, 2, 2)[:, ::-1].copy()
    steps[0] = steps[0, 1]
    closing = CLOSED_TO_QUIT * weights[-1, Holds.PAUSE] * (ends_closed and len(steps) > 2)
    steps[-1, 0, 0] += closing
    ahead, behind = np.full((len(steps), 2), 0.5), np.ones((len(steps), 2))
    fit = 0.0
    for index, step in enumerate(steps):
        reached = ahead[index] @ step
        fit += float(np.log(reached.sum()))
        ahead[index + 1 : index + 2] = reached / reached.sum()
    for index in range(len(steps) - 1, 0, -1):
        behind[index - 1] = (onward := steps[index] @ behind[index]) / onward.sum()
    joint = (ahead[:, ::-1, None] * weights.reshape(-1, 2, 2) * behind[:, None]).reshape(-1, 4)
    joint[-1, Holds.PAUSE] += ahead[-1, 0] * closing
    return joint / joint.sum(axis=1, keepdims=True), fit
