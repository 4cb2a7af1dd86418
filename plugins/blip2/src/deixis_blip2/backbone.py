"""BLIP-2's two encoders: the vision tower, 1408 wide as in the paper, and the Q-Former on text."""

from collections.abc import Sequence

import torch
from PIL.Image import Image
from torch import Tensor
from transformers import AutoConfig, BertTokenizer, Blip2ForImageTextRetrieval, BlipImageProcessor

from deixis import InputError
from deixis.learn import Features, SeparableBackbone, image_tower, load_model, load_preprocessor
from deixis_blip2 import Blip2Options


class Blip2(SeparableBackbone):
    def __init__(self, options: Blip2Options) -> None:
        super().__init__()
        # Checked first, as finding out from the weights would take gigabytes.
        config = load_preprocessor(AutoConfig, options.model)
        if config.model_type != "blip-2" or not config.qformer_config.use_qformer_text_input:
            raise InputError(
                f"{options.model} is not a BLIP-2 checkpoint whose Q-Former reads text. "
                f"Use one for image-text matching, such as {Blip2Options().model}."
            )
        self.model = load_model(Blip2ForImageTextRetrieval, options.model)
        self.processor = load_preprocessor(BlipImageProcessor, options.model)
        self.tokenizer = load_preprocessor(BertTokenizer, options.model, padding_side="right")
        self.max_text_tokens = config.qformer_config.max_position_embeddings

    def encode_images(self, images: Sequence[Image]) -> Features:
        pixels = self.processor(list(images), return_tensors="pt")["pixel_values"]
        tokens, pooled = self.see(pixels.to(self.device))
        return Features(tokens, tokens.new_ones(tokens.shape[:2], dtype=torch.bool), pooled)

    @image_tower
    def see(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model.vision_model(pixel_values=pixels)
        return output.last_hidden_state, output.pooler_output

    def encode_texts(self, texts: Sequence[str]) -> Features:
        words = self.tokenizer(list(texts), padding=True, return_tensors="pt").to(self.device)
        tokens = self.model.qformer(
            query_embeds=self.model.embeddings(input_ids=words["input_ids"]),
            query_length=0,
            attention_mask=words["attention_mask"],
        ).last_hidden_state
        return Features(tokens, words["attention_mask"].bool(), tokens[:, 0])
