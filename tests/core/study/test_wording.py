"""Word `n` of each sentence lasts from second `n` to second `n + 1`."""

import pytest

from deixis.study import Edit, Wording
from deixis.voice.transcripts import Transcript, Word

S = 10**9


def heard(*words, space=" ", first=0):
    timed = tuple(Word(text, at * S, (at + 1) * S) for at, text in enumerate(words, first))
    return Wording.heard_in((first * S, timed[-1].end_ns), Transcript(space.join(words), timed))


def typed(wording, text):
    return wording.retyped(Edit(text), wording.span_ns)


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("pass that yellow bowl", "pass that", "yellow bowl"),
        ("please pass the big yellow ball", "please pass the big", "yellow ball"),
        ("pass ball", "pass", "ball"),
        ("", "", ""),
    ],
)
def test_a_correction_is_divided_where_the_heard_words_are(text, before, after):
    wording = typed(heard("pass", "the", "yellow", "ball"), text)
    assert [wording.text(span).value for span in ((0, 2 * S), (2 * S, 4 * S))] == [before, after]
    assert wording.text((0, 4 * S)) == Edit(text, "person")


def test_text_without_spaces_is_divided_too():
    wording = typed(heard("把", "那个", "被子", "给我", space=""), "把那个杯子给我")
    assert wording.text((2 * S, 4 * S)) == Edit("杯子给我", "person")
    assert wording.text((0, 2 * S)) == Edit("把那个", "model")


def test_retyping_from_nothing_keeps_the_times():
    wording = heard("the", "yellow", "ball")
    for text in ("", "t", "the yel", "the yellow bowl"):
        wording = typed(wording, text)
    assert wording.timed((0, 3 * S))[2] == Word("bowl", 2 * S, 3 * S)


def test_wider_bounds_add_words_and_keep_the_corrections():
    whole = Transcript("a b c", tuple(heard("a", "b", "c").timed((0, 3 * S))))
    wording = typed(heard("b", first=1), "bee").covering((0, 3 * S), lambda _: whole)
    assert wording.text((0, 3 * S)).value == "a bee c"


def test_a_text_without_word_times_stays_whole():
    wording = typed(Wording.heard_in((0, 4 * S), Transcript()), "that cup")
    assert (wording.text((3 * S, 4 * S)).value, wording.timed((0, 4 * S))) == ("that cup", [])


def test_a_persons_own_times_replace_the_transcribers():
    words = [Word("this", S // 2, S), Word("cup", S, S + 5)]
    wording = heard("that", "cop").retimed(words, (0, 2 * S))
    assert (wording.timed((0, 2 * S)), wording.heard((0, 2 * S))) == (words, "that cop")
    assert wording.text((0, 2 * S)) == Edit("this cup", "person")
