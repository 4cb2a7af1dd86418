"""Whisper's weights in CTranslate2's format, converted on first use if they come in the hub's."""

from pathlib import Path

from deixis import InputError
from deixis.kit import digest, say, weights_cache


def converted(weights: Path, precision: str) -> Path:
    if not (weights / "config.json").is_file():
        raise InputError(
            f"{weights}: faster-whisper takes a folder with config.json and weights, in the hub's "
            "layout or CTranslate2's. For a .pt file, use the `whisper` transcriber."
        )
    if (weights / "model.bin").exists():
        # Without it, faster-whisper would download a tokenizer that may not be this model's.
        if not (weights / "tokenizer.json").exists():
            raise InputError(f"{weights} lacks tokenizer.json. Copy it from the original model.")
        return weights
    cache = weights_cache()
    key = digest(cache.digest(weights), precision)
    return cache.entry("ctranslate2", key, lambda folder: _convert(weights, folder, precision))


def _convert(weights: Path, folder: Path, precision: str) -> None:
    say("Converting Whisper's weights for faster-whisper, once")
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoTokenizer

    settings = [name for name in ["preprocessor_config.json"] if (weights / name).exists()]
    try:
        converter = TransformersConverter(str(weights), copy_files=settings)
        converter.convert(str(folder), quantization=precision, force=True)
        tokenizer = AutoTokenizer.from_pretrained(weights)
        tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    except Exception as error:  # the converter passes on the errors of every reader that it uses
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{weights} could not be converted for faster-whisper ({cause}). It should hold a "
            "Whisper model with its tokenizer."
        ) from error
