import subprocess
import sys

import numpy as np
import pytest

from deixis.voice import Detector
from tests.fakes.librispeech import sentences, with_silences
from tests.fakes.turns import share_inside, turns


@pytest.fixture(scope="module")
def sounds(shared):
    return [sound for sound, _ in sentences(shared / "speech")]


def noise(kind, length, sounds):
    """At the level of the speech."""
    chance = np.random.default_rng(0)
    hiss = chance.normal(size=length)
    if kind == "fan":
        hiss = np.convolve(hiss, 0.95 ** np.arange(200), "same")
    elif kind == "knocks":
        hiss *= np.convolve(chance.random(length) < 2 / 16_000, 0.995 ** np.arange(900), "same")
    elif kind == "chatter":
        others = np.concatenate([sound / sound.std() for sound in sounds[10:]])
        hiss = sum(np.resize(np.roll(others, 150_001 * person), length) for person in range(8))
    return (hiss * 0.05 / hiss.std()).astype(np.float32)


@pytest.mark.parametrize(
    ("gain", "kind", "noise_db"),
    [
        (1, "hiss", -200),
        (0.01, "hiss", -20),
        (1, "hiss", 0),
        (1, "fan", -5),
        (1, "knocks", -3),
        (1, "chatter", -20),
    ],
)
def test_each_sentence_is_one_utterance_in_a_noisy_room(sounds, gain, kind, noise_db):
    sound, spans_s = with_silences(sounds[3:9], silence_s=3)
    sound = gain * (sound + noise(kind, len(sound), sounds) * 10 ** (noise_db / 20))
    found_s = np.array(list(Detector(pause_s=1).utterances([sound]))) / 1e9
    if kind == "chatter":  # it takes a second to tell chatter from a speaker
        found_s = found_s[found_s[:, 1] > 1.5]
    np.testing.assert_allclose(found_s, spans_s, atol=0.8)


@pytest.mark.parametrize("seed", range(6))
def test_a_soft_speaker_after_a_loud_one_is_heard(sounds, seed):
    sound, spans_s = turns(sounds, seed)
    found_s = np.array(list(Detector().utterances([sound]))) / 1e9
    assert share_inside(spans_s[[3, 5]], found_s + np.array([-0.25, 0.25])) > 0.9


@pytest.mark.parametrize("kind", ["hiss", "fan", "knocks"])
def test_noise_alone_is_no_utterance(kind):
    assert list(Detector().utterances([noise(kind, 160_000, None)])) == []


def test_a_live_listener_learns_of_the_start_and_the_end_as_they_happen(sounds):
    sound, _ = with_silences(sounds[:1], silence_s=1)
    [whole] = Detector(pause_s=0.8).utterances([sound])
    detector, speaking_s, ended = Detector(pause_s=0.8), [], {}
    for start in range(0, len(sound), 333):
        now_s = (start + 333) / 16_000
        ended |= dict.fromkeys(detector.hear(sound[start : start + 333]), now_s)
        if detector.started_ns is not None:
            assert detector.started_ns == whole.start_ns
            speaking_s.append(now_s)
    assert ended == {whole: pytest.approx(whole.end_ns / 1e9 + 0.8, abs=0.06)}
    assert speaking_s[0] == pytest.approx(whole.start_ns / 1e9 + 0.15, abs=0.06)
    assert detector.started_ns is None


def test_speech_that_runs_to_the_end_is_kept(sounds):
    [utterance] = Detector().utterances([sounds[0][:20_000]])
    assert utterance.end_ns / 1e9 == pytest.approx(1.25, abs=0.04)


def test_silence_is_transcribed_without_weights_or_an_engine():
    script = """
import sys, numpy
from deixis.contracts.transcriber import Transcript
from deixis.plugins import Registry
for name in ("whisper", "faster-whisper"):
    transcriber = Registry().part("transcriber", name, {"model": "./absent"}).build()
    assert transcriber.transcribe([numpy.zeros(80_000, "float32")]) == [Transcript()]
assert not {"torch", "ctranslate2"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    """With telemetry on, it stores a device id and a queue of events under the user's home."""
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    code = "import deixis.voice, numpy; deixis.voice.Detector().hear(numpy.zeros(2000, 'f4'))"
    subprocess.run([sys.executable, "-c", code], env=home, check=True)
    assert not list(tmp_path.iterdir())
