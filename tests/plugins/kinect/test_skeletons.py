"""The body tracker's files, imported beside their recording."""

import pytest

from tests.plugins.kinect.test_importer import DEPTH, STEP_US, depths, write_bodies


@pytest.mark.parametrize("together", [True, False])
def test_skeletons_join_their_recording_in_any_order(imported, mkv, tmp_path, together):
    seen = [[1], [2, 1], [], [3]]
    path = mkv({DEPTH: depths(range(4))}, start_offset_ns=9000)
    bodies = write_bodies(tmp_path / "b.json", {9 + n * STEP_US: ids for n, ids in enumerate(seen)})

    if not together:
        assert "without its recording" in imported(bodies)[1]
    streams = imported(bodies, path)[0].streams

    skeleton, depth = streams["exo.skeleton"], streams["exo.depth"]
    assert (skeleton.clock, skeleton.times_ns.tolist()) == (depth.clock, depth.times_ns.tolist())
    assert [[body.id for body in item.data] for item in skeleton] == seen
    assert skeleton[1].data[0].joints_mm[31].tolist() == [200, 0, 2000]


def test_a_femtos_skeletons_join_though_playback_cut_their_times_to_32_bits(
    imported, mkv, tmp_path
):
    start_us = 1730796756988167
    path = mkv({DEPTH: depths(range(4))}, start_offset_ns=1000 * start_us)
    seen = {start_us % 2**32 + n * STEP_US: [1] for n in range(4)}

    streams = imported(path, write_bodies(tmp_path / "b.json", seen))[0].streams

    assert streams["exo.skeleton"].times_ns.tolist() == streams["exo.depth"].times_ns.tolist()


def test_skeletons_choose_among_recordings_with_the_same_times_by_name(
    imported, attempt, mkv, tmp_path
):
    imported(mkv({DEPTH: depths([0])}, "left.mkv"), mkv({DEPTH: depths([0, 1])}, "right.mkv"))

    unnamed = attempt(write_bodies(tmp_path / "a.json", {0: [1]}, "other.mkv"))
    foreign = attempt(write_bodies(tmp_path / "b.json", {77: [1]}, "other.mkv"))
    session, _ = imported(write_bodies(tmp_path / "c.json", {0: [1]}, "/data/right.mkv"))

    assert (unnamed.code, foreign.code) == (2, 2)
    assert "source_file" in unnamed.err
    assert "other.mkv" in foreign.err
    assert session.of_kind("skeleton")[0].device == session.of_kind("depth")[1].device


def test_cut_off_skeletons_give_their_whole_frames(imported, mkv, tmp_path):
    bodies = write_bodies(tmp_path / "b.json", {n * STEP_US: [1] for n in range(4)})
    bodies.write_bytes(bodies.read_bytes()[:-1000])

    session, said = imported(mkv({DEPTH: depths(range(4))}), bodies)

    assert len(session.streams["exo.skeleton"]) == 3
    assert "after 3 frames" in said


def test_skeletons_of_the_26_joint_model_are_refused(attempt, tmp_path):
    finished = attempt(write_bodies(tmp_path / "old.json", {0: [1]}, joints=26))

    assert finished.code == 2
    assert "26 joints" in finished.err
