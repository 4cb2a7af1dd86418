from dataclasses import replace

import numpy as np
import pytest

from deixis.contracts.synchronizer import ClockFit, Piece, Synchronizer
from deixis.testing.synchronizer import check_synchronizer

GLASSES = "glasses.device"


def one_offset(session):
    """From the first round trip. It is right to 30 ms in the check's minute."""
    probe = session.probes(GLASSES)[0]
    at_ns = int(probe["sent_ns"] + probe["received_ns"]) // 2
    piece = Piece(raw_ns=int(probe["time_ns"]), start_ns=at_ns, end_ns=at_ns)
    fits = dict.fromkeys(session.clocks, ClockFit())
    return fits | {"host": ClockFit.reference(), GLASSES: ClockFit("probes", (piece,))}


def changed(fits, clock=GLASSES, **fields):
    [piece] = fits[clock].pieces
    return fits | {clock: replace(fits[clock], pieces=(replace(piece, **fields),))}


class Made(Synchronizer):
    def __init__(self, spoil=dict):
        self.spoil = spoil

    def synchronize(self, session):
        return self.spoil(one_offset(session))


def test_a_plain_synchronizer_passes():
    check_synchronizer(Made())


MISTAKES = {
    "needs a fit": lambda fits: {GLASSES: fits[GLASSES]},
    "no evidence": lambda fits: fits | {"stranger.device": ClockFit.reference()},
    "same fits twice": lambda fits: changed(
        fits, error_ns=int(np.random.default_rng().integers(1e9))
    ),
    "Python ints": lambda fits: changed(fits, raw_ns=float(fits[GLASSES].pieces[0].raw_ns)),
    "ends before it starts": lambda fits: changed(fits, end_ns=0),
    "is the reference": lambda fits: changed(fits, "host", raw_ns=10**9),
    "all its items placed": lambda fits: fits | {GLASSES: ClockFit()},
    "go backward": lambda fits: changed(fits, drift_ppm=-2e6),
    "from its true time": lambda fits: fits | {GLASSES: ClockFit.reference()},
}


@pytest.mark.parametrize("rule", MISTAKES)
def test_mistakes_are_caught(rule):
    with pytest.raises(AssertionError, match=rule):
        check_synchronizer(Made(MISTAKES[rule]))


def test_ignored_drift_and_steps_are_caught_where_more_is_promised():
    with pytest.raises(AssertionError, match="from its true time"):
        check_synchronizer(Made(), within_ms=10)
    with pytest.raises(AssertionError, match="go backward"):
        check_synchronizer(Made(), finds_steps=True)
