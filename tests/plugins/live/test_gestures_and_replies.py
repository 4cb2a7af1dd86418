"""Drawn scenes and scripted transcripts, with real voice detection and a weightless model."""

import numpy as np
import pytest

from deixis.contracts.transcriber import Transcript, Word
from deixis.live.loop import answer_live
from tests.fakes.talks import LEFT, MIDDLE, RIGHT, SENTENCE, Talk, squares_model, table, x_of
from tests.fakes.trackers import DotTracker


@pytest.fixture(scope="module")
def model():
    return squares_model()


def answers(model, talk, **options):
    told = []
    answer_live(talk.feed(), model, talk, told.append, tracker=DotTracker(), **options)
    return told


def outcomes(told):
    return [(each["decision"], x_of(each["box"])) for each in told]


def timed(text, *ends_s):
    """A clip begins 0.25 s before its speech."""
    ends_ns = [round((end_s + 0.25) * 1e9) for end_s in ends_s]
    words = zip(text.split(), ends_ns, strict=True)
    return Transcript(text, tuple(Word(word, end - 10**8, end) for word, end in words))


def test_the_answer_is_worked_out_in_the_pause_and_told_when_it_ends(model, monkeypatch):
    talk, events = Talk(["that square"], gaze_px=lambda *_: LEFT), []
    predict, end_s = model.ground, len(SENTENCE) / 16_000

    def noting(image, text, **given):
        events.append((text, talk.time_s - end_s))
        return predict(image, text, **given)

    monkeypatch.setattr(model, "ground", noting)
    answer_live(talk.feed(), model, talk, lambda _: events.append(("told", talk.time_s - end_s)))
    _, (text, predicted_s), (_, told_s) = events
    assert text == "that square"
    assert told_s == pytest.approx(0.4, abs=0.1)
    assert told_s - predicted_s > 0.25


def test_what_was_worked_out_is_dropped_if_the_speaker_goes_on(model):
    class Lengths(Talk):
        def transcribe(self, clips):
            lengths_s.append(len(clips[0]) / 16_000)
            return [Transcript(f"square {len(lengths_s)}")]

    lengths_s, halting = [], np.concatenate([SENTENCE, np.zeros(3200, np.int16), SENTENCE])
    [answer] = answers(model, Lengths([""], sentence=halting, period_s=4.4))
    assert answer["text"] == "square 2"
    assert lengths_s == pytest.approx([1.7, 3.2], abs=0.15)


@pytest.mark.parametrize("glance_s", [(0, 0.6), (0.3, 0.5), (0.65, 0.85), (1.2, 2)])
def test_a_glance_at_a_look_alike_doesnt_count(model, glance_s):
    def gaze_px(_, time_s):
        return MIDDLE if glance_s[0] <= time_s < glance_s[1] else RIGHT

    talk = Talk(["give me that square"], gaze_px=gaze_px)
    assert outcomes(answers(model, talk)) == [("act", RIGHT)]


def test_of_two_equal_looks_the_one_at_the_deictic_word_counts(model):
    early, late = timed("that square please", 0.3, 0.8, 1.3), timed("give me that", 0.3, 0.6, 1.2)
    talk = Talk([early, late], gaze_px=lambda _, time_s: LEFT if time_s < 0.75 else RIGHT)
    assert outcomes(answers(model, talk)) == [("act", LEFT), ("act", RIGHT)]


def test_a_turning_camera_answers_in_the_frame_of_the_look(model):
    def shift_px(time_s):
        return round(-40 * time_s)

    talk = Talk(
        ["give me that square"],
        lambda _, time_s: table((90, 140), shift_px=shift_px(time_s)),
        lambda _, time_s: (90 if time_s < 0.45 else 140) + shift_px(time_s),
    )
    [answer] = answers(model, talk)
    frame_s = answer["stamp_ns"] / 1e9 - 0.5
    assert frame_s > 0.6
    assert outcomes([answer]) == [("act", 140 + shift_px(frame_s))]


def test_a_still_camera_is_encoded_once_and_early(model, monkeypatch):
    talk = Talk(["that one"], lambda _, time_s: table(pointed_px=RIGHT if time_s > 0.6 else None))
    encode, times_s = model.predictor.encode_image, []

    def noting(image):
        times_s.extend([talk.time_s] * (image.width == 160))
        return encode(image)

    fresh = squares_model()
    monkeypatch.setattr(fresh.predictor, "encode_image", noting)
    assert outcomes(answers(fresh, talk)) == [("act", RIGHT)]
    assert times_s == [pytest.approx(0.25, abs=0.15)]


@pytest.mark.parametrize("second_s", [0.8, 1.4])
def test_each_reference_takes_the_gesture_at_its_own_word(model, second_s):
    def image(_, time_s):
        return table(pointed_px=RIGHT if time_s < 0.7 else LEFT if time_s > second_s else None)

    [answer] = answers(model, Talk([timed("Put that in there.", 0.2, 0.5, 0.9, 1.3)], image))
    assert outcomes([answer, *answer["references"]]) == [("act", x) for x in (RIGHT, RIGHT, LEFT)]


def test_a_question_about_the_second_reference_keeps_the_first(model):
    def image(number, time_s):
        return table(pointed_px=RIGHT if (number, time_s) < (0, 0.7) else None)

    asked, settled = answers(model, Talk(["put that in that box", "the middle one"], image))
    assert (asked["decision"], asked["references"][0]["decision"]) == ("ask", "act")
    assert outcomes(settled["references"]) == [("act", RIGHT), ("act", MIDDLE)]
    assert settled["reply_to"] == "that box"


def test_a_reply_is_about_the_objects_and_frame_of_the_question(model):
    texts = ["the square", "nice weather", "The right one."]
    talk = Talk(texts, lambda number, _: table(shift_px=-9 * number))
    asked, _, settled = answers(model, talk)
    assert asked["question"] == "The left one, the middle one or the right one?"
    assert outcomes([settled]) == [("act", RIGHT)]
    assert (settled["stamp_ns"], settled["reply_to"]) == (asked["stamp_ns"], "the square")


@pytest.mark.parametrize("shift_px", [0, 9])
def test_a_new_gesture_settles_a_question(model, shift_px):
    pointing = table(pointed_px=MIDDLE, shift_px=shift_px)
    talk = Talk(["the square", "this one"], lambda number, _: pointing if number else table())
    asked, settled = answers(model, talk)
    assert outcomes([settled]) == [("act", MIDDLE + shift_px)]
    assert (settled["stamp_ns"] == asked["stamp_ns"]) == (not shift_px)


def test_a_glance_without_words_settles_nothing(model):
    talk = Talk(["the square", ""], gaze_px=lambda number, _: RIGHT if number else -1)
    assert [each["decision"] for each in answers(model, talk)] == ["ask", "ask"]


def test_a_question_times_out(model):
    _, late = answers(model, Talk(["the square", "yes"]), reply_s=1)
    assert (late["decision"], late["reply_to"]) == ("none", None)
