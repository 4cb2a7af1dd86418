"""Two independent transformers encoders.

Neither one's pooler is used: ViT-B/16's checkpoint has no weights for it, and BERT's serves
next-sentence prediction. The pooled vector is the class token, or else the mean of the tokens.
"""

from collections.abc import Sequence
from typing import Any

import torch
from PIL.Image import Image
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

from deixis import InputError
from deixis.learn import Features, SeparableBackbone
from deixis.learn.pretrained import load_model, load_preprocessor
from deixis_dual_encoder import DualEncoderOptions

UNUSED = ("pooler.", "embeddings.mask_token")


class DualEncoder(SeparableBackbone):
    def __init__(self, options: DualEncoderOptions) -> None:
        super().__init__()
        # Of a checkpoint that has both towers, such as CLIP or SigLIP, take the one asked for.
        vision, text = (load_model(AutoModel, name, UNUSED) for name in options.checkpoints())
        self.vision = getattr(vision, "vision_model", vision)
        self.text = getattr(text, "text_model", text)
        if self.text.config.is_encoder_decoder:
            self.text = self.text.get_encoder()
        for name, encoder, takes in (
            (options.vision, self.vision, "pixel_values"),
            (options.text, self.text, "input_ids"),
        ):
            if encoder.main_input_name != takes:
                raise InputError(f"{name} takes no {takes}. Are `vision` and `text` swapped?")
        self.processor = load_preprocessor(AutoImageProcessor, options.vision)
        self.tokenizer = load_preprocessor(AutoTokenizer, options.text, padding_side="right")
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.size = _square_size(self.processor)
        positions = getattr(self.text.config, "max_position_embeddings", 512)
        self.max_text_tokens = min(self.tokenizer.model_max_length, positions)

    def count_tokens(self, text: str) -> int:
        return len(self.tokenizer(text, verbose=False)["input_ids"])

    def encode_images(self, images: Sequence[Image]) -> Features:
        # Stretched to the encoder's size: its own centre crop could cut the target away.
        stretched = [image.resize(self.size, int(self.processor.resample)) for image in images]
        pixels = self.processor(
            stretched, do_resize=False, do_center_crop=False, return_tensors="pt"
        )
        tokens = self.vision(pixel_values=pixels["pixel_values"].to(self.device)).last_hidden_state
        if tokens.ndim == 4:  # a convolutional network's (R, D, H, W) grid
            tokens = tokens.flatten(2).transpose(1, 2)
        has_class_token = hasattr(getattr(self.vision, "embeddings", None), "cls_token")
        mask = tokens.new_ones(tokens.shape[:2], dtype=torch.bool)
        return Features(tokens, mask, tokens[:, 0] if has_class_token else tokens.mean(dim=1))

    def encode_texts(self, texts: Sequence[str]) -> Features:
        inputs = self.tokenizer(list(texts), padding=True, return_tensors="pt").to(self.device)
        mask = inputs["attention_mask"]
        tokens = self.text(input_ids=inputs["input_ids"], attention_mask=mask).last_hidden_state
        mean = (tokens * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True).clamp(min=1)
        return Features(tokens, mask.bool(), tokens[:, 0] if self.tokenizer.cls_token else mean)


def _square_size(processor: Any) -> tuple[int, int]:
    """The width and height that the processor would hand to the encoder."""
    size = processor.crop_size if getattr(processor, "do_center_crop", False) else processor.size
    edge = size.get("shortest_edge")
    return size.get("width") or edge, size.get("height") or edge
