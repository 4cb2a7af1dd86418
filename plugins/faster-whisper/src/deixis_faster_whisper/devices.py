"""Opens a model on a device that can really run it."""

import ctypes
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, files
from pathlib import Path

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel

from deixis import InputError
from deixis.kit import say, warn

CUBLAS = "nvidia-cublas-cu12"
"""CTranslate2 needs cuBLAS 12, and torch brings only version 13."""
CUBLAS_FILES = ("libcublasLt.so.12", "libcublas.so.12", "cublasLt64_12.dll", "cublas64_12.dll")


def open_model(folder: Path, device: str, precision: str, lanes: int) -> WhisperModel:
    """With `auto`, on the first GPU that works, or else on the CPU."""
    if device != "auto":
        return _opened(folder, device, precision, lanes)
    for index in range(ctranslate2.get_cuda_device_count()):
        try:
            model = _opened(folder, f"cuda:{index}", precision, lanes)
        except InputError as error:
            warn(str(error))
        else:
            say(f"faster-whisper runs on cuda:{index}")
            return model
    say("faster-whisper runs on the CPU")
    return _opened(folder, "cpu", precision, lanes)


def _opened(folder: Path, device: str, precision: str, lanes: int) -> WhisperModel:
    kind, _, index = device.partition(":")
    try:
        model = WhisperModel(str(folder), kind, int(index or 0), precision, num_workers=lanes)
        if kind == "cuda":
            _load_cublas()
            # A missing library or kernel shows only at the first use.
            model.encode(np.zeros((1, model.model.n_mels, 100), np.float32))
    except (RuntimeError, ValueError, OSError) as error:
        advice = f" For the GPU, `pip install {CUBLAS}`." if "cublas" in str(error) else ""
        raise InputError(
            f"faster-whisper can't run {folder} on `device: {device}` with "
            f"`precision: {precision}`: {error}.{advice}"
        ) from error
    return model


def _load_cublas() -> None:
    """pip puts it where the system doesn't look for libraries."""
    with suppress(PackageNotFoundError):
        installed = {file.name: file.locate() for file in files(CUBLAS) or ()}
        for name in CUBLAS_FILES:
            if name in installed:
                ctypes.CDLL(str(installed[name]))
