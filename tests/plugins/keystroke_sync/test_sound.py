import json

import numpy as np
import pytest

from deixis.study.clocks import describe, unplaced
from tests.fakes import clock_trials, repeats
from tests.fakes.clocks import synchronised
from tests.fakes.media import write_media
from tests.fakes.presses import phrases
from tests.fakes.rooms import RATE_HZ, Microphone, blocks, talk, write_sounds

SAID = talk(120, seed=0)
FIRST, SECOND = Microphone(end_s=60), Microphone(7.3, 60, drift_ppm=100)


@pytest.fixture
def tied(tmp_path):
    return lambda **sounds: synchronised(write_sounds(tmp_path / "s", **sounds))


def worst_ms(track, true_s):
    assert track.fit.method == "sound"
    return np.abs(track.times_ns / 1e9 - true_s).max() * 1e3


def test_a_chain_ties_recordings_that_do_not_overlap(tmp_path):
    microphones = {
        "a": Microphone(0, 45),
        "c": Microphone(70, 120, -100, 11_025),
        "b": Microphone(15, 100, 100, 22_050),
    }
    sounds = {name: each.record(SAID, ord(name)) for name, each in microphones.items()}
    rates_hz = {name: each.rate_hz for name, each in microphones.items()}
    timeline = synchronised(write_sounds(tmp_path / "s", rates_hz, **sounds))
    for name in "bc":
        track, microphone = timeline[f"{name}.audio"], microphones[name]
        assert worst_ms(track, microphone.true_s(track.stream.times_ns)) < 2
        assert describe(track.fit)["drift_ppm"] == pytest.approx(microphone.drift_ppm, abs=10)
        assert describe(track.fit)["error_ns"] < 20e6


def test_channels_in_opposite_phase_are_heard(tied):
    heard = SECOND.record(SAID, 2)
    track = tied(a=FIRST.record(SAID, 1), b=np.hstack([-heard, heard]))["b.audio"]
    assert worst_ms(track, SECOND.true_s(track.stream.times_ns)) < 1


def test_two_speakers_at_opposite_ends_of_a_room_explain_each_others_turns(tied):
    is_first = np.arange(len(SAID)) // (7 * RATE_HZ) % 2 == 0
    further = np.where(is_first, SAID, np.roll(SAID, RATE_HZ // 40))
    first, second = Microphone(0, 60, noise_db=-25), Microphone(7.3, 60, noise_db=-25)
    track = tied(a=first.record(SAID, 1), b=second.record(further, 2))["b.audio"]
    assert worst_ms(track, second.true_s(track.stream.times_ns)) < 30


def test_lost_blocks_shift_nothing(tied):
    kept = [item for n, item in enumerate(blocks(SECOND.record(SAID, 2))) if n % 20 != 7]
    track = tied(a=FIRST.record(SAID, 1), b=kept)["b.audio"]
    assert worst_ms(track, SECOND.true_s(track.stream.times_ns)) < 1


@pytest.mark.parametrize("cut_s", [0.05, 6])
def test_a_recording_that_was_paused_has_a_step(tied, cut_s):
    heard = np.delete(SECOND.record(SAID, 2), slice(30 * RATE_HZ, round((30 + cut_s) * RATE_HZ)), 0)
    track = tied(a=FIRST.record(SAID, 1), b=heard)["b.audio"]
    raw_ns = track.stream.times_ns
    misses_s = track.times_ns / 1e9 - SECOND.true_s(raw_ns + cut_s * 1e9 * (raw_ns >= 30e9))
    assert np.abs(misses_s[np.abs(raw_ns - 30e9) > 3e9]).max() < 0.002
    [step] = describe(track.fit)["steps"]
    assert step["size_ns"] / 1e9 == pytest.approx(-cut_s, abs=0.002)


def test_a_recording_of_something_else_does_not_keep_the_others_apart(tied):
    other = FIRST.record(talk(60, seed=1), 3)
    timeline = tied(other=other, a=FIRST.record(SAID, 1), b=SECOND.record(SAID, 2))
    assert [fit.method for fit in timeline.clocks.values()] == ["none", "reference", "sound"]


@pytest.mark.parametrize(
    "sound",
    [
        np.zeros(60 * RATE_HZ),
        np.sin(np.arange(60 * RATE_HZ) * np.pi / 10),
        np.arange(60 * RATE_HZ) % RATE_HZ < 20,
        np.tile(SAID[: 5 * RATE_HZ], 12),
    ],
    ids=["silence", "a tone", "a metronome", "a loop"],
)
def test_sound_that_fits_in_several_places_ties_nothing(tied, sound):
    samples = (2000 * sound).astype(np.int16)[:, None]
    assert not tied(a=samples, b=samples[round(7.3 * RATE_HZ) : 40 * RATE_HZ])["b.audio"]


def test_a_prompt_that_is_played_twice_is_checked_against_the_talk_around_it(tied):
    prompt = talk(28, seed=1, pause_s=0.3)
    said = np.concatenate([prompt, talk(30, seed=2), prompt, talk(30, seed=3)])
    first, second = Microphone(0, 58, noise_db=-25), Microphone(27, 112, noise_db=-25)
    track = tied(a=first.record(said, 1), b=second.record(said, 2))["b.audio"]
    assert worst_ms(track, second.true_s(track.stream.times_ns)) < 2


def test_where_two_offsets_fit_the_clock_is_left_untied_and_both_are_named(tied):
    music = np.tile(repeats.tune(20, np.random.default_rng(0)), 3).astype(np.float32)
    first, second = Microphone(0, 35, noise_db=-25), Microphone(13, 45, noise_db=-25)
    timeline = tied(a=first.record(music, 1), b=second.record(music, 2))
    [warning] = unplaced(timeline)
    assert "b.audio may have begun 7.0 s before or 13.0 s after a.audio" in warning


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_in_seeded_rooms_with_repeating_sound_no_clock_is_wrong(tmp_path, seed):
    outcome, _ = repeats.trial(tmp_path / "s", seed)
    assert outcome.method == "none" or outcome.true_ms <= outcome.stated_ms


@pytest.mark.parametrize("stock", [False, True])
def test_unrelated_recordings_are_not_tied(tmp_path, stock):
    said = phrases() if stock else None
    assert not any(clock_trials.unrelated(tmp_path / str(n), n, said) for n in range(5))


def test_the_stated_error_is_true(tmp_path):
    outcomes = [clock_trials.sound(tmp_path / str(seed), seed) for seed in range(8)]
    assert all(each.true_ms <= each.stated_ms for each in outcomes)


def test_two_videos_and_a_wav_need_no_marks_and_no_options(cli, tmp_path):
    said = np.concatenate([np.pad(each, (3 * RATE_HZ, 0)) for each in phrases()[:6]])
    length_s, starts_s = len(said) // RATE_HZ, {"left.mp4": 0, "right.mov": 2.5, "clip-on.wav": 1.1}
    for seed, (name, start_s) in enumerate(starts_s.items()):
        sound = Microphone(start_s, rate_hz=16_000, noise_db=-20, echo=0.3).record(said, seed)
        if name.endswith(".wav"):
            write_media(tmp_path / name, sound=sound, audio="pcm_s16le")
        else:
            write_media(tmp_path / name, range(round(25 * (length_s - start_s))), sound)
    paths = [tmp_path / name for name in starts_s]
    assert cli("import", *paths, "--to", tmp_path / "sessions/s", "--participant", "P1").code == 0
    (tmp_path / "study.yaml").write_text("prepare: {transcriber: null, tracker: null}")
    finished = cli("run", tmp_path / "study.yaml")
    assert (finished.code, "Warning" in finished.err) == (0, False)
    clocks = json.loads((tmp_path / "out/study/sync.json").read_text())["s"]
    assert [each["method"] for each in clocks.values()] == ["reference", "sound", "sound"]
    offsets_s = [-each["offset_ns"] / 1e9 for each in clocks.values()]
    assert offsets_s == pytest.approx(list(starts_s.values()), abs=0.002)
    assert len((tmp_path / "out/study/interactions.jsonl").read_text().splitlines()) == 6
