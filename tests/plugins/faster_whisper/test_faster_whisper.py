"""What needs no weights. tests/end_to_end/test_transcription.py uses real ones."""

import pytest

from deixis import InputError
from deixis.plugins import Registry


def warm_up(model):
    Registry().part("transcriber", "faster-whisper", {"model": model}).build().warm_up()


def test_a_pt_file_is_sent_to_the_other_transcriber(tmp_path):
    (tmp_path / "base.pt").touch()
    with pytest.raises(InputError, match="use the `whisper` transcriber"):
        warm_up(tmp_path / "base.pt")


def test_damaged_ctranslate2_weights_are_named(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.bin").write_bytes(b"cut short")
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(InputError, match="faster-whisper can't run"):
        warm_up(tmp_path)


def test_weights_without_their_tokenizer_are_refused(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.bin").touch()
    with pytest.raises(InputError, match=r"tokenizer\.json"):
        warm_up(tmp_path)
