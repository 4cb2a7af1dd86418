import math

import pytest

from deixis.cues import MissingCue
from deixis.cues.seen import from_gaze
from deixis.sessions import Gaze

SIZE_PX, MS = (1000, 800), 1_000_000


def timed(gazes):
    return [(10 * MS * number, gaze) for number, gaze in enumerate(gazes)]


def test_the_fixation_is_the_one_around_the_moment_and_not_a_mean_across_a_saccade():
    gazes = timed([Gaze(100, 100)] * 40 + [Gaze(300, 200), Gaze(500, 300)] + [Gaze(700, 400)] * 20)
    assert from_gaze(gazes, 380 * MS, SIZE_PX).cues.gaze_px == (100, 100)
    assert from_gaze(gazes, 415 * MS, SIZE_PX).cues.gaze_px == (700, 400)


def test_a_blink_at_the_moment_is_bridged():
    gazes = timed([Gaze(99, 50)] * 6 + [Gaze(math.nan, math.nan)] * 15 + [Gaze(101, 50)] * 6)
    seen = from_gaze(gazes, 130 * MS, SIZE_PX)
    assert (seen.cues.gaze_px, seen.cues.facing_camera, seen.lacks) == ((100, 50), False, ())


@pytest.mark.parametrize(
    ("gazes", "lack"),
    [
        ([], MissingCue.NO_GAZE),
        ([Gaze(500, 400, worn=False)] * 50, MissingCue.NOT_WORN),
        ([Gaze(1200, 400)] * 50, MissingCue.GAZE_OUTSIDE),
        ([Gaze(math.nan, 400)] * 50, MissingCue.GAZE_OUTSIDE),
        ([Gaze(20 * n, 400) for n in range(50)], MissingCue.NO_FIXATION),
    ],
)
def test_unusable_gaze_is_left_out_and_named(gazes, lack):
    seen = from_gaze(timed(gazes), 250 * MS, SIZE_PX)
    assert (seen.cues.gaze_px, seen.lacks) == (None, (lack,))
