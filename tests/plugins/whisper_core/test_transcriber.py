"""Gating, packing and second tries, with tones for words and an engine that reads them exactly."""

import os
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from deixis.contracts.transcriber import Transcript, Word
from deixis.testing.transcriber import check_transcriber
from deixis.voice.detector import Silero
from deixis_whisper_core import WhisperOptions
from deixis_whisper_core.transcriber import Decoded, WindowTranscriber, likeliest_languages

STEP = 1_600
STEP_NS = 100_000_000


def clip(*words):
    """Each word is 0.3 s at the level of its number, then 0.1 s of silence; 0 is a pause."""
    levels = [level for word in words for level in (word, word, word, 0)]
    return np.repeat(np.array(levels, np.float32), STEP)


class Reader(WindowTranscriber):
    def __init__(self, distort=lambda words: words, **options):
        super().__init__(WhisperOptions(**options))
        self.distort, self.windows, self.languages, self.lengths = distort, [], [], []

    def decode(self, windows, samples, language):
        assert all(len(window) <= samples <= 30 * 16_000 for window in windows)
        self.lengths.append(samples / 16_000)
        self.windows += windows
        self.languages.append(language)
        return [Decoded("de", self.distort(list(self.read(window)))) for window in windows]

    def read(self, window):
        edges = [0, *(np.flatnonzero(np.diff(window)) + 1).tolist(), len(window)]
        for start, end in pairwise(edges):
            if window[start]:
                yield Word(f" {window[start]:.0f}", start * 62_500, end * 62_500, 0.9)


@pytest.fixture(autouse=True, scope="module")
def _any_sound_is_speech():
    def frames(_, sound):
        whole = sound[: len(sound) // 512 * 512].reshape(-1, 512)
        return [(1.0, float(voiced)) for voiced in whole.any(axis=1)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Silero, "frames", frames)
        yield


def test_keeps_the_contract():
    check_transcriber(Reader(), clip(1, 2, 3))


@given(st.lists(st.lists(st.booleans(), max_size=120), max_size=6), st.integers(10, 30))
def test_every_word_returns_to_its_clip_and_time(patterns, window_s):
    clips = [[(at + 1) * spoken for at, spoken in enumerate(pattern)] for pattern in patterns]
    reader = Reader(window_s=window_s)
    transcripts = reader.transcribe(clip(*words) for words in clips)
    for words, transcript in zip(clips, transcripts, strict=True):
        heard = [next(same) for _, same in groupby(transcript.words, lambda word: word.text)]
        assert [(word.text, word.start_ns) for word in heard] == [
            (str(word), at * 4 * STEP_NS) for at, word in enumerate(words) if word
        ]


def test_only_speech_is_decoded_and_short_clips_share_a_window():
    reader = Reader()
    reader.transcribe([clip(*[0] * 100, 1, 2, 3, *[0] * 100)] * 10)
    assert len(reader.windows) == 1


@pytest.mark.parametrize(
    ("words", "window_s", "seconds"), [(2, 30, 10), (25, 30, 15), (60, 30, 30), (44, 20, 20)]
)
def test_windows_fit_the_speech(words, window_s, seconds):
    reader = Reader(window_s=window_s)
    reader.transcribe([clip(*range(1, words + 1))])
    assert seconds - 1 <= max(reader.lengths) <= seconds


def test_a_passage_overtakes_another_to_fill_a_window():
    reader, said = Reader(), [range(1, 45), range(1, 45), range(1, 25), range(1, 25)]
    transcripts = reader.transcribe(clip(*words) for words in said)
    assert len(reader.windows) == 2
    assert [each.text for each in transcripts] == [" ".join(map(str, words)) for words in said]


def test_speech_longer_than_a_window_is_cut_in_a_breath():
    words = [*range(1, 51), 0, *range(52, 101)]
    reader = Reader()
    [transcript] = reader.transcribe([clip(*words)])
    assert transcript.text.split() == [str(word) for word in words if word]
    assert 19.9 <= len(reader.windows[0]) / 16_000 <= 20.4


def test_punctuation_stays_with_its_word():
    def punctuate(words):
        one, two = words
        marks = [Word(text, two.start_ns, two.end_ns) for text in (",", " ¿", "?")]
        return [one, *marks[:2], two._replace(text="2"), marks[2]]

    [transcript] = Reader(punctuate).transcribe([clip(1, 2)])
    assert transcript.text == "1, ¿2?"
    assert transcript.words[0] == Word("1,", 0, 3 * STEP_NS, 0.9)


def skips_a_repeated_line(words):
    return list({word.text: word for word in words}.values())


def loops_when_crowded(words):
    return words + words[-1:] * 50 * (len(words) > 2)


def runs_two_lines_together(words):
    if len(words) <= 2:
        return words
    return [words[0]._replace(end_ns=words[2].end_ns), *words[3:]]


@pytest.mark.parametrize(
    "slip", [skips_a_repeated_line, loops_when_crowded, runs_two_lines_together]
)
def test_a_window_that_went_wrong_is_heard_again_in_the_same_language(slip):
    reader = Reader(slip)
    transcripts = reader.transcribe([clip(1, 2)] * 3)
    assert [(each.text, each.doubtful) for each in transcripts] == [("1 2", False)] * 3
    assert reader.languages[:2] == [None, "de"]
    assert set(reader.lengths[1:]) == {30}


def test_only_the_passages_near_a_skipped_line_are_heard_again():
    def skips_once(words):
        return [word for word in words if word.text != " 6" or len(reader.windows) > 1]

    reader = Reader(skips_once)
    transcripts = reader.transcribe([clip(number) for number in range(1, 13)])
    assert [each.text for each in transcripts] == [str(number) for number in range(1, 13)]
    _, again = reader.windows
    assert [word.text.strip() for word in reader.read(again)] == ["4", "6", "8", "5", "7"]


def test_a_second_try_takes_the_room_left_in_the_last_window_and_the_language_so_far():
    def skips_once(words):
        return [word for word in words if word.text != " 6" or len(reader.windows) > 1]

    reader, said = Reader(skips_once), range(1, 41)
    transcripts = reader.transcribe([clip(number) for number in said])
    assert [each.text for each in transcripts] == [str(number) for number in said]
    assert len(reader.windows) == 2
    assert reader.languages == [None, "de"]


def test_short_lines_stay_in_their_order_though_another_would_fill_a_window_better():
    reader = Reader()
    reader.transcribe([clip(*range(5 * n, 5 * n + 1 + n % 3)) for n in range(1, 31)])
    heard = [int(word.text) for window in reader.windows for word in reader.read(window)]
    assert heard == sorted(heard)


def test_a_sentences_first_word_that_is_stretched_over_the_gap_needs_no_second_try():
    def stretches(words):
        one, two, three, four = words
        return [one, two._replace(text=" 2."), three._replace(start_ns=two.start_ns), four]

    reader = Reader(stretches)
    transcripts = reader.transcribe([clip(1, 2), clip(3, 4)])
    assert [each.text for each in transcripts] == ["1 2.", "3 4"]
    assert len(reader.windows) == 1


def test_a_passage_that_failed_alone_in_a_full_window_is_not_heard_again():
    reader = Reader(lambda words: words[:1])
    reader.transcribe([clip(*range(1, 60))])
    assert reader.lengths == [30]


@pytest.mark.parametrize(
    "slip",
    [lambda words: words[:3] + words[11:], lambda words: words + words[-2:]],
    ids=["skips some words", "repeats a phrase"],
)
def test_what_goes_wrong_only_in_a_short_window_is_heard_in_a_full_one(slip):
    reader = Reader(lambda words: words if reader.lengths[-1] == 30 else slip(words))
    [transcript] = reader.transcribe([clip(*range(1, 15))])
    assert transcript.text.split() == [str(word) for word in range(1, 15)]


def test_repeats_that_take_no_time_are_dropped_and_real_ones_kept():
    def echo(words):
        end_ns = words[-1].end_ns
        return words + [word._replace(start_ns=end_ns, end_ns=end_ns) for word in words * 2][:-1]

    reader = Reader(echo)
    assert reader.transcribe([clip(1, 2, 3)])[0].text == "1 2 3"
    assert len(reader.windows) == 1
    assert Reader().transcribe([clip(1, 2, 1, 2)])[0].text == "1 2 1 2"


def test_an_unsure_window_takes_its_neighbours_language_and_a_sure_one_keeps_its_own():
    chances = [{"en": chance, "de": 1 - chance} for chance in (0.99, 0.99, 0.99, 0.4, 0.02)]
    assert likeliest_languages(chances) == ["en", "en", "en", "en", "de"]


@pytest.mark.parametrize(
    "distort",
    [
        lambda words: [word._replace(probability=0.3) for word in words],
        lambda words: words[-1:] * 50,
        lambda words: words[:1],
        lambda words: [],
    ],
    ids=["unsure", "looping", "too few words", "no words"],
)
def test_doubtful_lines_are_flagged(distort):
    spoken, silent = Reader(distort).transcribe([clip(*range(1, 20)), clip(0)])
    assert spoken.doubtful
    assert silent == Transcript()


def test_a_model_is_loaded_once_until_its_weights_change(tmp_path):
    (weights := tmp_path / "mine.pt").touch()
    loads = []

    def engine(path, _options):
        loads.append(path)

    for _session in range(3):
        Reader(model=weights).loaded(engine)
    assert loads == [weights]
    os.utime(weights, (1, 1))
    Reader(model=weights).loaded(engine)
    assert len(loads) == 2


@pytest.mark.parametrize(
    ("model", "checkpoint"),
    [
        ("base", "openai/whisper-base"),
        ("small.en", "openai/whisper-small.en"),
        ("a/b@v1", "a/b@v1"),
    ],
)
def test_a_model_is_a_size_or_a_repository(model, checkpoint):
    assert WhisperOptions(model=model).checkpoints() == [checkpoint]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": "bsae"}, 'Did you mean "base"'), ({"language": "English"}, "el, en, es")],
)
def test_slips_in_the_options_are_explained(options, message):
    with pytest.raises(ValidationError, match=message):
        WhisperOptions(**options)
