"""Stamps that only look wrong are left alone. test_odd_recordings.py has those that are wrong."""

import numpy as np
import pytest

from deixis_ros.stamps import mend

S = 10**9
STAMPS_NS = 1_700_000_000 * S + np.delete(np.arange(400), slice(150, 180)) * S // 10
ELAPSED_NS = STAMPS_NS - STAMPS_NS[0]
IS_HELD = (ELAPSED_NS > 14 * S) & (ELAPSED_NS < 19 * S)


@pytest.mark.parametrize(
    "received_ns",
    [
        STAMPS_NS + np.random.default_rng(0).integers(S // 20, size=len(STAMPS_NS)),
        np.where(IS_HELD, STAMPS_NS[0] + 19 * S, STAMPS_NS),
        5 * S + 3 * ELAPSED_NS,
        5 * S + ELAPSED_NS * 9 // 10,
        5 * S + ELAPSED_NS // 500,
        np.full(len(STAMPS_NS), 5 * S),
    ],
    ids=["lost frames", "a stall", "a slow simulator", "a fast one", "converted", "one arrival"],
)
def test_right_stamps_stay_however_their_messages_arrived(received_ns):
    mended = mend(STAMPS_NS, received_ns)
    assert (mended.stamps_ns.tolist(), mended.stuck, mended.jumped) == (STAMPS_NS.tolist(), 0, 0)
