"""With tiny random weights. tests/end_to_end/test_transcription.py uses real ones."""

import os
from dataclasses import asdict

import numpy as np
import pytest
import torch
import whisper
from transformers import WhisperConfig, WhisperForConditionalGeneration
from whisper.timing import backtrace, dtw_cpu
from whisper.tokenizer import get_tokenizer

from deixis import InputError
from deixis.plugins import Registry
from deixis_whisper.alignment import first_frames
from deixis_whisper.cpu import pack_for_cpu
from deixis_whisper.decoder import Decoding, with_vocabulary
from deixis_whisper.weights import load_whisper


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A model in the hub's layout, and its folder."""
    torch.manual_seed(0)
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 32}
    halves = {f"{half}_{key}": sizes[key] for half in ("encoder", "decoder") for key in sizes}
    model = WhisperForConditionalGeneration(WhisperConfig(d_model=8, init_std=0.5, **halves)).eval()
    model.half().float()  # as OpenAI's weights are
    model.save_pretrained(folder := tmp_path_factory.mktemp("whisper"))
    (folder / "generation_config.json").write_text('{"alignment_heads": [[0, 1], [1, 0]]}')
    return model, folder


def test_weights_from_the_hub_or_a_file_compute_what_transformers_does(published, tmp_path):
    theirs, folder = published
    ours = load_whisper(folder)
    torch.save(
        {"dims": asdict(ours.dims), "model_state_dict": ours.state_dict()}, tmp_path / "a.pt"
    )
    mel, tokens = torch.randn(1, 80, 3000), torch.tensor([[50258, 50259, 440, 2182]])
    with torch.no_grad():
        expected = theirs(mel, decoder_input_ids=tokens).logits
        for model in ours, load_whisper(tmp_path / "a.pt"):
            torch.testing.assert_close(model(mel, tokens), expected, atol=1e-3, rtol=1e-3)
    assert ours.alignment_heads.to_dense().tolist() == [[False, True], [True, False]]


@torch.no_grad()
def test_the_search_finds_the_languages_and_tokens_that_whispers_own_does(published):
    theirs, ours = load_whisper(published[1]), with_vocabulary(load_whisper(published[1]))
    pack_for_cpu(ours)
    tokenizer, features = get_tokenizer(True, language="de"), torch.randn(3, 1500, 8)
    special = list(range(tokenizer.eot + 1, ours.dims.n_vocab))
    options = {"language": "de", "without_timestamps": True, "fp16": False, "sample_len": 6}
    expected = whisper.decode(theirs, features, suppress_tokens=[-1, *special], **options)

    decoding = Decoding(ours, tokenizer, features)
    _, languages = whisper.detect_language(theirs, features)
    assert decoding.languages() == [pytest.approx(each, abs=1e-4) for each in languages]
    texts = decoding.texts([tokenizer.sot_sequence_including_notimestamps] * 3, 6)
    assert [text.tokens for text in texts] == [each.tokens for each in expected]


@torch.no_grad()
def test_the_search_keeps_the_probabilities_and_attention_of_a_second_pass(published):
    theirs, folder = published
    theirs.set_attn_implementation("eager")
    tokenizer, features = get_tokenizer(True), torch.randn(2, 50, 8)
    prompt = tokenizer.sot_sequence_including_notimestamps
    decoding = Decoding(with_vocabulary(load_whisper(folder)), tokenizer, features)
    _, text = decoding.texts([prompt] * 2, 6)

    tokens = torch.tensor([[*prompt, *text.tokens]])
    again = theirs(encoder_outputs=[features[1:]], decoder_input_ids=tokens, output_attentions=True)
    chances = again.logits[0, len(prompt) - 1 : -1, : tokenizer.eot].softmax(-1)
    assert text.probabilities == pytest.approx(chances[range(6), text.tokens].tolist(), rel=1e-3)
    heads = torch.stack([again.cross_attentions[0][0, 1], again.cross_attentions[1][0, 0]])
    torch.testing.assert_close(decoding.attention(1).softmax(-1), heads, atol=1e-4, rtol=1e-3)


def test_a_window_gives_timed_words_and_leaves_torch_as_it_was(published, monkeypatch):
    monkeypatch.setattr("deixis_whisper.engine.most_tokens", lambda _: 8)
    transcriber = Registry().part("transcriber", "whisper", {"model": published[1]}).build()
    threads, generator = torch.get_num_threads(), torch.get_rng_state()
    [decoded] = transcriber.decode([np.cos(np.arange(16_000, dtype=np.float32))], 32_000, "de")
    assert decoded.language == "de"
    assert 0 <= decoded.words[0].start_ns <= decoded.words[-1].end_ns <= 10**9
    assert torch.get_num_threads() == threads
    assert torch.equal(torch.get_rng_state(), generator)


@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (6, 40), (30, 12)])
def test_time_warping_finds_the_path_that_whispers_own_does(shape, monkeypatch):
    monkeypatch.setattr("whisper.timing.backtrace", backtrace.py_func)
    cost = np.random.default_rng(0).normal(size=shape)
    rows, columns = dtw_cpu.py_func(cost)
    assert first_frames(cost) == [columns[rows == row].min() for row in range(shape[0])]


def test_a_file_that_holds_code_is_refused_and_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(Trap(), tmp_path / "trap.pt")
    with pytest.raises(InputError, match=r"trap\.pt: no Whisper weights"):
        load_whisper(tmp_path / "trap.pt")
    assert not (tmp_path / "ran").exists()


def test_a_missing_gpu_is_named(published):
    options = {"model": published[1], "device": "cuda:99"}
    with pytest.raises(InputError, match="cuda:99"):
        Registry().part("transcriber", "whisper", options).build().warm_up()
