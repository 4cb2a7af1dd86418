"""Two independent transformers encoders.

Neither one's pooler is used: ViT-B/16's checkpoint has no weights for it, and BERT's serves
next-sentence prediction. The pooled vector is the class token, or else the mean of the tokens.
"""

from collections.abc import Sequence

import torch
from PIL.Image import Image
from torch import Tensor
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

from deixis import InputError
from deixis.learn import (
    Features,
    SeparableBackbone,
    image_tower,
    load_model,
    load_preprocessor,
    whole_images,
)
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
        for name, encoder, takes, kind in (
            (options.vision, self.vision, "pixel_values", "vision"),
            (options.text, self.text, "input_ids", "text"),
        ):
            if encoder.main_input_name != takes:
                raise InputError(f"{name} isn't a {kind} encoder. Are `vision` and `text` swapped?")
        self.processor = load_preprocessor(AutoImageProcessor, options.vision)
        self.tokenizer = load_preprocessor(AutoTokenizer, options.text, padding_side="right")
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        positions = getattr(self.text.config, "max_position_embeddings", 512)
        self.max_text_tokens = min(self.tokenizer.model_max_length, positions)

    def with_option(self, question: str, option: str) -> str:
        return " ".join(filter(None, (question, self.tokenizer.sep_token, option)))

    def encode_images(self, images: Sequence[Image]) -> Features:
        tokens, pooled = self.see(whole_images(self.processor, images).to(self.device))
        return Features(tokens, tokens.new_ones(tokens.shape[:2], dtype=torch.bool), pooled)

    @image_tower
    def see(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.vision(pixel_values=pixels).last_hidden_state
        if tokens.ndim == 4:  # a convolutional network's (R, D, H, W) grid
            tokens = tokens.flatten(2).transpose(1, 2)
        has_class_token = hasattr(getattr(self.vision, "embeddings", None), "cls_token")
        return tokens, tokens[:, 0] if has_class_token else tokens.mean(dim=1)

    def encode_texts(self, texts: Sequence[str]) -> Features:
        inputs = self.tokenizer(list(texts), padding=True, return_tensors="pt").to(self.device)
        mask = inputs["attention_mask"]
        ids, segments = inputs["input_ids"], {}
        if getattr(self.text.config, "type_vocab_size", 0) > 1:
            # An option is the second sentence of a pair, as in BERT's pretraining.
            ends = ids == self.tokenizer.sep_token_id
            segments["token_type_ids"] = (ends.cumsum(dim=1) > ends).long()
        tokens = self.text(input_ids=ids, attention_mask=mask, **segments).last_hidden_state
        mean = (tokens * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True).clamp(min=1)
        return Features(tokens, mask.bool(), tokens[:, 0] if self.tokenizer.cls_token else mean)
