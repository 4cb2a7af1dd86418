import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis.contracts.synchronizer import ClockFit, Piece
from deixis.sessions import Item, StreamInfo
from deixis.study import Timeline
from tests.fakes.clocks import Clock, host_ns, samples, write_session

CLOCK = Clock(drift_ppm=400, steps=((30, -10),))
TIMES_S = np.delete(np.arange(0, 60, 0.1), np.s_[100:120])
"""With a gap of 2 s, and the raw times of 20 s to 30 s twice."""
MOMENTS_NS = st.integers(*host_ns([0, 59.9]))


def piece(clock, start_s, end_s):
    start_ns, end_ns = host_ns([start_s, end_s])
    return Piece(raw_ns=clock(start_s), start_ns=start_ns, end_ns=end_ns, drift_ppm=clock.drift_ppm)


@pytest.fixture(scope="module")
def track(tmp_path_factory):
    session = write_session(tmp_path_factory.mktemp("s") / "s", ego=samples(CLOCK, TIMES_S))
    fit = ClockFit("probes", (piece(CLOCK, 1, 27), piece(CLOCK, 33, 58)))
    return Timeline(session, {"ego.device": fit})["ego.gaze"]


def test_items_between_two_pieces_go_to_their_side_of_the_step(track):
    assert np.abs(track.times_ns - host_ns(TIMES_S)).max() <= 2


@given(MOMENTS_NS)
def test_the_nearest_item_is_found_unless_it_is_far(track, time_ns):
    misses_ns = np.abs(track.times_ns - time_ns)
    assert track.nearest(time_ns) == (misses_ns.argmin() if misses_ns.min() <= 0.25e9 else None)


@given(MOMENTS_NS, MOMENTS_NS)
def test_a_span_holds_its_start_and_not_its_end(track, start_ns, end_ns):
    inside = (start_ns <= track.times_ns) & (track.times_ns < end_ns)
    assert track.between(start_ns, end_ns).tolist() == np.flatnonzero(inside).tolist()


@given(MOMENTS_NS)
def test_any_time_comes_back_from_a_label(track, time_ns):
    assert abs(track.to_session(track.to_raw(time_ns)) - time_ns) <= 2


def test_a_raw_time_that_comes_twice_still_names_one_item(tmp_path):
    session = write_session(tmp_path / "s", ego=samples(Clock(steps=((2, -2),)), np.arange(4)))
    track = Timeline(session, {})["ego.gaze"]
    assert len(set(track.stream.times_ns)) == 2
    assert len({track.moment(index) for index in range(4)}) == 4


def test_sound_is_cut_by_time_and_is_silent_where_blocks_are_missing(tmp_path):
    clock = Clock(5 * 10**9)
    blocks = [Item("audio", clock(n), np.full((4, 1), n + 1, np.int16)) for n in (0, 1, 3)]
    session = write_session(tmp_path / "s", [StreamInfo("audio", "audio", "device", 4)], mic=blocks)
    track = Timeline(session, {"mic.device": ClockFit("arrivals", (piece(clock, 0, 4),))})
    sound = track["mic.audio"].samples(*host_ns([0.5, 4.5]))
    assert sound[:, 0].tolist() == [1, 1, 2, 2, 2, 2, 0, 0, 0, 0, 4, 4, 4, 4, 0, 0]
