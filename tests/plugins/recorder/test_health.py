import numpy as np
import pytest

from deixis.recorder.display import without_canonical
from deixis.recorder.health import StreamHealth
from deixis.recorder.outbox import Outbox
from deixis.sessions import Gaze, Item, Mark, Packet, StreamInfo

DEPTH = np.full((8, 8), 900, np.uint16)


def watched(kind, items):
    """`items` are (the second it was taken, the second it was stored, data), at 10 Hz."""
    health = StreamHealth(StreamInfo("a.b", kind, "a.device", 10), 0)
    for taken_s, stored_s, data in items:
        health.see(Item("a.b", round(taken_s * 1e9), data, round(taken_s * 1e9)), stored_s)
    return health


def tenths(start_s, end_s):
    return [n / 10 for n in range(10 * start_s, 10 * end_s)]


def test_a_stream_that_stops_after_a_minute_is_an_alarm_and_a_problem():
    health = watched("depth", [(s, s, DEPTH) for s in tenths(1, 61)])
    assert health.alarm(61.5) is None
    assert health.alarm(64) == "a.b is silent."
    assert health.problems(121, 120) == ["a.b was silent for 60 s."]


def test_items_that_waited_for_the_disk_are_no_silence():
    health = watched("depth", [(s, 9 if 3 < s < 9 else s, DEPTH) for s in tenths(1, 20)])
    assert health.problems(20, 19) == []


def test_a_sensor_that_falls_ever_further_behind_is_an_alarm_and_a_problem():
    health = watched("depth", [(s, 2 * s, DEPTH) for s in tenths(1, 11)])
    assert "a.b is behind" in health.alarm(22)
    assert health.problems(22, 21) == ["a.b was silent for 11 s."]


def test_frames_that_the_device_skipped_are_counted_from_their_times():
    health = watched("depth", [(s, s, DEPTH) for s in tenths(1, 11)[::2]])
    assert health.problems(11, 10) == ["a.b lacks 49 of 99 frames."]


@pytest.mark.parametrize(("off_s", "spoilt"), [(4, False), (30, True)])
def test_glasses_that_are_off_spoil_a_take_only_if_it_lasts(off_s, spoilt):
    items = [(s, s, Gaze(0, 0, worn=s > off_s + 1)) for s in tenths(1, 101)]
    assert "not worn" in watched("gaze", items[:39]).alarm(4.9)
    assert watched("gaze", items).alarm(101) is None
    assert bool(watched("gaze", items).problems(101, 100)) == spoilt


def test_one_live_channel_is_a_live_microphone():
    block = np.zeros((160, 7), np.int16)
    block[::2, 3] = 40
    assert watched("audio", [(s, s, block) for s in tenths(1, 9)]).alarm(9) is None


def test_a_discarded_interaction_needs_no_canonical_moment():
    names = ["start", "end", "discard", "start", "end", "canonical", "start", "canonical", "end"]
    assert without_canonical([Mark(name, 0) for name in names]) == [2]


def test_after_a_dropped_h264_packet_the_queue_waits_for_a_keyframe():
    sent = []
    outbox = Outbox(pipe=None)
    outbox.send = lambda *message: sent.append(message)
    outbox.expect({"v": "video"}, 100, realtime=True)
    for number, (queued_bytes, key) in enumerate([(0, 1), (101, 0), (0, 0), (0, 1), (0, 0)]):
        outbox._bytes = queued_bytes
        outbox.send_readings([Item("v", number, Packet("h264", b"x", bool(key)))])
    assert [item.time_ns for _, kept, _ in sent for item in kept] == [0, 3, 4]
    assert sum(dropped.get("v", 0) for *_, dropped in sent) == 2
