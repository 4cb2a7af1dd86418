"""Faces in the frames that a tracker isn't given."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from deixis.release.face_paths import filled_in, spaced
from deixis.samples import Box


def face(x):
    return Box(x, 0, x + 20, 20)


def covers(boxes, wanted):
    return any(box.x1 <= wanted.x1 and wanted.x2 <= box.x2 for box in boxes)


@given(st.lists(st.integers(1, 100), min_size=1, max_size=40), st.integers(0, 150))
def test_the_first_and_last_frames_are_searched_and_none_is_left_out_needlessly(steps, apart):
    times = [sum(steps[:count]) for count in range(len(steps))]
    positions = spaced(times, apart)
    assert (positions[0], positions[-1]) == (0, len(times) - 1)
    assert all(times[later - 1] - times[at] < max(apart, 1) for at, later in pairwise(positions))


@given(st.integers(-39, 39), st.integers(1, 30))
def test_a_moving_face_is_covered_in_every_frame(step_px, count):
    positions = spaced(range(count), 2)
    found = list(filled_in(([face(step_px * n)] for n in positions), positions))
    assert len(found) == count
    assert all(covers(boxes, face(step_px * n)) for n, boxes in enumerate(found))


def test_faces_that_come_or_go_are_covered_and_the_gap_between_neighbours_is_not():
    before, after = [face(0), face(50), face(300)], [face(2), face(52), face(600)]
    _, between, _ = filled_in([before, after], [0, 2])
    assert all(covers(between, each) for each in (*before, *after))
    assert not covers(between, Box(30, 0, 40, 20))
