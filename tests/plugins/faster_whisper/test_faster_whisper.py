"""What needs no weights. tests/end_to_end/test_transcription.py uses real ones."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from deixis import InputError
from deixis.plugins import Registry
from deixis_faster_whisper.devices import open_model

CACHE = "CT2_CPU_ALLOCATOR_CACHE_MB"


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


@pytest.fixture
def card_without_cublas(monkeypatch, tmp_path):
    """Stands in for CTranslate2 on an NVIDIA card, which misses cuBLAS only at its first use."""

    class Model:
        model = SimpleNamespace(n_mels=80)

        def __init__(self, _folder, device, *_, **__):
            self.device = device

        def encode(self, _features):
            if self.device == "cuda":
                raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")

    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 1)
    monkeypatch.setattr("deixis_faster_whisper.devices.WhisperModel", Model)
    return lambda device: open_model(tmp_path, device, "int8", 1)


def test_auto_passes_over_a_card_that_cant_run_and_says_so(card_without_cublas, capsys):
    assert card_without_cublas("auto").device == "cpu"
    assert "runs on the CPU" in capsys.readouterr().err


def test_cuda_says_what_to_install(card_without_cublas):
    with pytest.raises(InputError, match="pip install nvidia-cublas-cu12"):
        card_without_cublas("cuda")


@pytest.mark.parametrize(("given", "used"), [({}, "512"), ({CACHE: "0"}, "0")])
def test_ctranslate2_keeps_its_memory_unless_the_user_says_otherwise(given, used):
    program = (
        "import os, sys, deixis_faster_whisper.transcriber;"
        f"print(os.environ['{CACHE}'], 'ctranslate2' in sys.modules)"
    )
    environment = {name: value for name, value in os.environ.items() if name != CACHE} | given
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.split() == [used, "False"]
