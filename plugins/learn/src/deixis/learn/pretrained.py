"""Loads Hugging Face checkpoints for any backbone: never with random weights, never with code.

The classes are passed in, so the core itself doesn't depend on transformers.
"""

import io
import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image

from deixis.kit.checkpoints import locate
from deixis.kit.errors import InputError


def load_model(
    model_class: Any, checkpoint: Path | str, unused: Collection[str] = (), **arguments: Any
) -> Any:
    """The model, by default in float32. Only weights under `unused` may be absent."""
    arguments.setdefault("dtype", torch.float32)
    with _loading(checkpoint, model_class) as folder:
        model, report = model_class.from_pretrained(
            folder,
            trust_remote_code=False,
            output_loading_info=True,
            **arguments,
        )
    if missing := sorted(
        key for key in report["missing_keys"] if not key.startswith(tuple(unused))
    ):
        raise InputError(
            f"{checkpoint} doesn't fit {type(model).__name__}: it lacks {len(missing)} weights, "
            f"such as {missing[0]}, which would be left random."
        )
    return model


def load_preprocessor(preprocessor_class: Any, checkpoint: Path | str, **arguments: Any) -> Any:
    """A checkpoint's tokenizer, image processor or configuration."""
    with _loading(checkpoint, preprocessor_class) as folder:
        loaded = preprocessor_class.from_pretrained(folder, trust_remote_code=False, **arguments)
    # Without its files a tokenizer still loads, and takes every word as unknown.
    if hasattr(loaded, "all_special_tokens") and len(loaded) <= len(loaded.all_special_tokens):
        raise InputError(f"{checkpoint} has no vocabulary. Add its tokenizer's files.")
    return loaded


def whole_images(processor: Any, images: Sequence[Image]) -> torch.Tensor:
    """(R, 3, H, W), stretched to the processor's size: its own crop could cut the target away."""
    size = processor.crop_size if getattr(processor, "do_center_crop", False) else processor.size
    edge_px = size.get("shortest_edge")
    size_px = size.get("width") or edge_px, size.get("height") or edge_px
    stretched = [image.resize(size_px, int(processor.resample)) for image in images]
    prepared = processor(stretched, do_resize=False, do_center_crop=False, return_tensors="pt")
    pixels: torch.Tensor = prepared["pixel_values"]
    return pixels


@contextmanager
def _loading(checkpoint: Path | str, loader: Any) -> Iterator[Path]:
    folder = locate(checkpoint)
    # transformers warns of every weight that we leave aside, and we check the rest ourselves.
    logger = logging.getLogger("transformers")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with redirect_stderr(io.StringIO()):  # its progress bars would tear ours
            yield folder
    except Exception as error:  # a damaged checkpoint fails in each library's own way
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{checkpoint} can't be loaded as {loader.__name__}: {cause}") from error
    finally:
        logger.setLevel(level)
