"""The detector's towers, and its preprocessing.

Importing transformers takes longer than all else in a first answer. So it is put off until a tower
must run in torch, and the little that is needed of the checkpoint's settings is remembered.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from PIL.Image import Image, Resampling
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import interpolate

from deixis import InputError
from deixis.kit import digest, read_json, revision, weights_cache, write_json
from deixis.learn import ProposingBackbone, image_tower, load_model, load_preprocessor, tower
from deixis.plugins import module_digest
from deixis_owlvit import OwlVitOptions

DETECTORS = {"owlvit": "OwlViTForObjectDetection", "owlv2": "Owlv2ForObjectDetection"}
TRAINED_SIZE_SHARE = 0.35
"""A box's size is predicted relative to a patch, which covers more of a smaller image. The detector
allows for that only in part, so its boxes fit best between the present and the trained patch."""


@dataclass(frozen=True)
class Settings:
    kind: str
    trained_px: int
    patch_px: int
    longest_ids: int
    text_width: int
    start_id: int
    end_id: int
    tokenizer: str
    pixel_mean: list[float]
    pixel_std: list[float]
    resampling: str


class ObjectDetector(ProposingBackbone):
    tower_options: ClassVar = {"see": (), "read": (), "detect": ("size_px",)}

    def __init__(self, options: OwlVitOptions) -> None:
        super().__init__()
        self.checkpoint = options.model
        read = partial(_read_settings, options.model)
        self.settings = Settings(**remembered(options.model, "settings", read))
        self.size_px = options.size_px or self.settings.trained_px
        if self.size_px % self.settings.patch_px:
            raise InputError(
                f"model.backbone.size_px: {self.size_px} is no multiple of "
                f"{self.settings.patch_px}, the patch size of {options.model}."
            )
        self.splitter = Tokenizer.from_str(self.settings.tokenizer)
        self.splitter.no_truncation()
        self.splitter.no_padding()
        self.mean = nn.Buffer(255 * torch.tensor(self.settings.pixel_mean)[:, None, None])
        self.std = nn.Buffer(255 * torch.tensor(self.settings.pixel_std)[:, None, None])

    def load_deferred(self) -> None:
        if not hasattr(self, "detector"):
            import transformers

            detector = getattr(transformers, DETECTORS[self.settings.kind])
            self.detector = load_model(detector, self.checkpoint).requires_grad_(False)

    def count_tokens(self, text: str) -> int:
        return len(self.splitter.encode(text))

    def pixels(self, images: Sequence[Image]) -> Tensor:
        """(R, 3, H, W). OWL-ViT stretches an image to a square, and OWLv2 pads it."""
        if self.settings.kind == "owlv2":
            size = {"height": self.size_px, "width": self.size_px}
            padded = self._processor(list(images), size=size, return_tensors="pt")
            pixels: Tensor = padded["pixel_values"]
            return pixels.to(self.device)
        resize = partial(interpolate, size=self.size_px, mode=self.settings.resampling)
        rows = (torch.from_numpy(np.array(image))[None].permute(0, 3, 1, 2) for image in images)
        stretched = torch.cat([resize(row, antialias=True) for row in rows])
        return (stretched.contiguous().to(self.device) - self.mean) / self.std

    @image_tower
    def see(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """A token for each patch (R, N, D), and the pooled vector (R, D)."""
        grid, output = self.detector.image_embedder(pixels, interpolate_pos_encoding=True)
        return grid.flatten(1, 2), output.pooler_output

    @tower
    def read(self, ids: Tensor) -> tuple[Tensor]:
        """(P, D) for phrases (P, L). Attention is causal, so padding at the end needs no mask."""
        towers = getattr(self.detector, self.settings.kind)
        return (towers.text_projection(towers.text_model(input_ids=ids).pooler_output),)

    @tower
    def detect(self, tokens: Tensor, queries: Tensor) -> tuple[Tensor, Tensor]:
        """For one image's tokens (N, D): corners (N, 4) as fractions of the square, and logits
        (N, Q) of the `queries` (Q, D)."""
        with torch.autocast(self.device.type, enabled=False):
            offsets = self.detector.box_head(tokens)
            logits = self.detector.class_predictor(tokens[None], queries[None])[0][0]
        side = self.size_px // self.settings.patch_px
        bias = self.detector.compute_box_bias(side, side).to(offsets)
        sizes = bias[:, 2:].lerp(self.detector.box_bias[0, 2:].to(offsets), TRAINED_SIZE_SHARE)
        centre, size = (offsets + torch.cat([bias[:, :2], sizes], -1)).sigmoid().chunk(2, -1)
        # A centre is predicted from its patch's far corner, as if patches had their trained size.
        overshoot = self.settings.patch_px * (1 / self.size_px - 1 / self.settings.trained_px) / 2
        return torch.cat([centre - size / 2, centre + size / 2], dim=-1) - overshoot, logits

    @cached_property
    def _processor(self) -> Any:
        from transformers import AutoImageProcessor

        return load_preprocessor(AutoImageProcessor, self.checkpoint)


def remembered(checkpoint: Path | str, question: str, answer: Callable[[], Any]) -> Any:
    """`answer()`, a JSON value, kept for these weights and this plugin's code."""
    cache = weights_cache()
    key = digest(revision(checkpoint, cache), module_digest("deixis_owlvit"), question)
    entry = cache.entry("owlvit", key, lambda folder: write_json(folder / "it.json", answer()))
    return read_json(entry / "it.json")


def _read_settings(checkpoint: Path | str) -> dict[str, Any]:
    from transformers import AutoConfig, AutoImageProcessor, AutoTokenizer

    config = load_preprocessor(AutoConfig, checkpoint)
    if config.model_type not in DETECTORS:
        raise InputError(f"{checkpoint} is a {config.model_type} model, not OWL-ViT or OWLv2.")
    processor = load_preprocessor(AutoImageProcessor, checkpoint)
    tokenizer = load_preprocessor(AutoTokenizer, checkpoint)
    settings = Settings(
        kind=config.model_type,
        trained_px=config.vision_config.image_size,
        patch_px=config.vision_config.patch_size,
        longest_ids=config.text_config.max_position_embeddings,
        text_width=config.projection_dim,
        start_id=tokenizer.bos_token_id,
        end_id=tokenizer.eos_token_id,
        tokenizer=tokenizer.backend_tokenizer.to_str(),
        pixel_mean=list(processor.image_mean),
        pixel_std=list(processor.image_std),
        resampling=Resampling(processor.resample).name.lower(),
    )
    return asdict(settings)
