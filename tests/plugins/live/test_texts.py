"""Sentences that come as text, after their gesture, as from a robot's own speech recogniser."""

import numpy as np
import pytest

from deixis import InputError
from deixis.live.feed import Feed, FeedItem
from deixis.live.loop import answer_live
from deixis.samples.masks import from_rle
from deixis.sessions import StreamInfo
from tests.fakes.talks import LEFT, RIGHT, Talk, squares_model, table, x_of
from tests.fakes.trackers import DotTracker

STREAMS = {
    "robot.color": StreamInfo("color", "video"),
    "robot.text": StreamInfo("text", "text"),
}


def answers(*events):
    """An event is a text, or the image of the next second."""

    def items():
        time_ns = 10**9
        for event in events:
            if isinstance(event, str):
                yield FeedItem("robot.text", time_ns, {"text": event})
                continue
            for _ in range(5):
                time_ns += 200_000_000
                yield FeedItem("robot.color", time_ns, event, time_ns)

    told, feed = [], Feed(STREAMS, items(), realtime=False)
    answer_live(feed, squares_model(), None, told.append, tracker=DotTracker())
    return told


def test_a_text_takes_the_gesture_that_came_before_it_but_only_once():
    pointing = table(pointed_px=RIGHT)
    first, second = answers(pointing, pointing, table(), "that square", table(), "that square")
    assert (first["decision"], x_of(first["box"]), second["decision"]) == ("act", RIGHT, "ask")
    assert np.array_equal(from_rle(first["mask"])[:, 110:], table()[:, 110:].max(2) < 40)


def test_an_old_gesture_does_not_count():
    (answer,) = answers(table(pointed_px=RIGHT), *[table()] * 5, "that square")
    assert answer["decision"] == "ask"


def test_objects_keep_their_ids_while_the_camera_pans():
    scenes = [(RIGHT, 0), (LEFT, -6), (RIGHT, -12), (LEFT, -9)]
    images = [table(pointed_px=x_px, shift_px=shift_px) for x_px, shift_px in scenes]
    told = answers(*(event for image in images for event in (image, "that square")))
    assert [each["object_id"] for each in told] == [1, 2, 1, 2]


def test_a_text_that_cannot_be_read_is_dropped_and_closes_the_question():
    asked, dropped, late = answers(table(), "the square", "never mind " * 9999, table(), "yes")
    assert (asked["decision"], dropped["dropped"], late["reply_to"]) == ("ask", True, None)
    assert late["decision"] != "act"


def test_speech_needs_a_transcriber():
    with pytest.raises(InputError, match=r"prepare\.transcriber is null"):
        answer_live(Talk([""]).feed(), squares_model(), None, print)
