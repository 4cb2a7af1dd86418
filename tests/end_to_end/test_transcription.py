"""Real speech through real Whisper weights."""

import numpy as np
import pytest

import deixis
from deixis.plugins import Registry
from deixis.testing.transcriber import check_transcriber
from tests.fakes.librispeech import sentences, with_silences, word_errors_percent, write_wav

CLIP_BY_CLIP_PERCENT = 10.4
"""Default Whisper base on the same clips one by one; tests.benchmarks.transcription measures it."""

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("name", ["whisper", "faster-whisper"])]


def test_keeps_the_contract(name, shared):
    transcriber = Registry().part("transcriber", name, {"model": "tiny"}).build()
    check_transcriber(transcriber, sentences(shared / "speech")[1][0])


def test_a_long_recording_is_as_well_understood_as_its_clips(name, shared, tmp_path, cli):
    sounds, said = zip(*sentences(shared / "speech"), strict=True)
    sound, spans_s = with_silences(sounds)
    recording = write_wav(tmp_path / "talk.wav", sound)
    imported = cli("import", recording, "--to", tmp_path / "sessions/talk", "--participant", "P01")
    assert imported.code == 0, imported.err
    spec = tmp_path / "pipeline.yaml"
    spec.write_text(f"prepare: {{segmenter: speech, transcriber: {{use: {name}, model: base}}}}")

    study = deixis.run(spec).study
    origin_ns, _ = study.timeline("talk").bounds_ns
    heard = [[] for _ in said]
    for interaction in study.interactions:
        for word in study.words(interaction.id):
            start_s, end_s = (np.array(word[1:3]) - origin_ns) / 1e9
            within = [first - 0.1 <= start_s and end_s <= last + 0.1 for first, last in spans_s]
            assert any(within), f"{word} lies in a silence"
            heard[within.index(True)].append(word.text)
    errors = word_errors_percent(said, [" ".join(words) for words in heard])
    print(f"{name}: {errors:.1f}% word errors in {len(study.interactions)} interactions")
    assert errors <= CLIP_BY_CLIP_PERCENT + 2
