"""ViLT's output, split into the text's tokens and the image's. Each pools to its class token."""

from collections.abc import Sequence

import torch
from PIL.Image import Image
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import BertTokenizer, ViltImageProcessor, ViltModel

from deixis.learn import Features, JointBackbone, load_model, load_preprocessor
from deixis_vilt import ViltOptions


class Vilt(JointBackbone):
    def __init__(self, options: ViltOptions) -> None:
        super().__init__()
        self.model = load_model(ViltModel, options.model, add_pooling_layer=False)
        self.processor = load_preprocessor(ViltImageProcessor, options.model)
        self.tokenizer = load_preprocessor(BertTokenizer, options.model, padding_side="right")
        self.max_text_tokens = self.model.config.max_position_embeddings

    def encode_pairs(
        self, images: Sequence[Image], texts: Sequence[str]
    ) -> tuple[Features, Features]:
        distinct = {id(image): image for image in images}
        embedded = {key: self._patches(image) for key, image in distinct.items()}
        patches = [embedded[id(image)] for image in images]
        patch_mask = pad_sequence(
            [each.new_ones(len(each), dtype=torch.long) for each in patches], batch_first=True
        )
        words = self.tokenizer(list(texts), padding=True, return_tensors="pt").to(self.device)
        word_mask = words["attention_mask"]
        states = self.model(
            input_ids=words["input_ids"],
            attention_mask=word_mask,
            image_embeds=pad_sequence(patches, batch_first=True),
            pixel_mask=patch_mask,
        ).last_hidden_state
        language, vision = states.split([word_mask.shape[1], patch_mask.shape[1]], dim=1)
        return (
            Features(vision, patch_mask.bool(), vision[:, 0]),
            Features(language, word_mask.bool(), language[:, 0]),
        )

    def _patches(self, image: Image) -> Tensor:
        """(N, D): the class token, then every patch in reading order.

        Left to itself, ViLT shuffles the patches and may drop some.
        """
        # The processor would round the short side of a very long image down to nothing.
        most_oblong = self.processor.size["shortest_edge"] // (self.processor.size_divisor or 1)
        least_px = -(-max(image.size) // most_oblong)
        image = image.resize((max(image.width, least_px), max(image.height, least_px)))
        pixels = self.processor(image, return_tensors="pt")["pixel_values"].to(self.device)
        with torch.random.fork_rng(devices=[]):
            (tokens,), _, ((places,), (_, width)) = self.model.embeddings.visual_embed(
                pixels, torch.ones_like(pixels[:, 0]), max_image_length=-1
            )
        order = (places[:, 0] * width + places[:, 1]).argsort()
        return torch.cat([tokens[:1], tokens[1:][order]])
