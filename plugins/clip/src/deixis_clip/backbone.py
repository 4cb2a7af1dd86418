"""An OpenCLIP model. The pooled vectors are its own embeddings, not normalised."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import open_clip
import torch
from PIL.Image import Image
from torch import Tensor

from deixis import InputError
from deixis.kit import locate
from deixis.learn import Features, SeparableBackbone, image_tower
from deixis_clip import ClipOptions
from deixis_clip.towers import image_tokens, text_tokens


class Clip(SeparableBackbone):
    def __init__(self, options: ClipOptions) -> None:
        super().__init__()
        self.model, self.transform, self.tokenizer = _load(options.model)
        self.max_text_tokens = self.tokenizer.context_length

    def count_tokens(self, text: str) -> int:
        return len(self.tokenizer.encode(text, add_special_tokens=True))

    def encode_images(self, images: Sequence[Image]) -> Features:
        pixels = torch.stack([self.transform(image) for image in images]).to(self.device)
        tokens, pooled = self.see(pixels)
        return Features(tokens, tokens.new_ones(tokens.shape[:2], dtype=torch.bool), pooled)

    @image_tower
    def see(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        return image_tokens(self.model, pixels)

    def encode_texts(self, texts: Sequence[str]) -> Features:
        tokens, pooled = text_tokens(self.model, self.tokenizer(list(texts)).to(self.device))
        # By length, since CLIP pads with the id of "!".
        lengths = torch.tensor([self.count_tokens(text) for text in texts], device=self.device)
        mask = torch.arange(tokens.shape[1], device=self.device) < lengths[:, None]
        return Features(tokens, mask, pooled)


def _load(checkpoint: Path | str) -> tuple[Any, Any, Any]:
    folder = locate(checkpoint)
    if not (folder / "open_clip_config.json").is_file():
        raise InputError(
            f"{checkpoint} is not an OpenCLIP checkpoint: it has no open_clip_config.json. If it "
            "is in transformers' format, give it to `dual-encoder` as both `vision` and `text`."
        )
    name = f"local-dir:{folder}"
    try:
        # Squashed to the model's size: its own centre crop could cut the target away.
        model, transform = open_clip.create_model_from_pretrained(name, image_resize_mode="squash")
        return model, transform, open_clip.get_tokenizer(name)
    except Exception as error:  # a damaged checkpoint fails in each library's own way
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"{checkpoint} can't be loaded by OpenCLIP: {cause}") from error
