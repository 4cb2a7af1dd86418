"""VisualBERT's output, split into the text's tokens and the regions'.

The text pools to its class token; the regions have none, and pool to their mean.
"""

from collections.abc import Sequence

import torch
from PIL import Image
from transformers import BertTokenizer, VisualBertModel

from deixis import InputError
from deixis.kit import warn
from deixis.learn import Features, JointBackbone, load_model, load_preprocessor
from deixis_visualbert import VisualBertOptions
from deixis_visualbert.regions import GridRegions


class VisualBert(JointBackbone):
    def __init__(self, options: VisualBertOptions) -> None:
        super().__init__()
        self.model = load_model(VisualBertModel, options.model, add_pooling_layer=False)
        self.regions = GridRegions(options.extractor).eval()
        self.tokenizer = load_preprocessor(BertTokenizer, options.tokenizer, padding_side="right")
        config = self.model.config
        self.max_text_tokens = config.max_position_embeddings
        with torch.no_grad():
            width = self.regions([Image.new("RGB", (1, 1))]).shape[-1]
        if width != config.visual_embedding_dim:
            raise InputError(
                f"{options.model} takes regions {config.visual_embedding_dim} wide, but the "
                f"extractor {options.extractor} gives {width}. Choose an `extractor` that fits."
            )
        if len(self.tokenizer) != config.vocab_size:
            raise InputError(
                f"{options.model} knows {config.vocab_size} tokens, but {options.tokenizer} has "
                f"{len(self.tokenizer)}. Give the `tokenizer` that it was trained with."
            )
        if str(options.model).startswith("uclanlp/"):
            warn(
                f"{options.model} was pretrained on a detector's regions. Those of "
                f"{options.extractor} match them in width only, so expect weaker visual features."
            )

    def encode_pairs(
        self, images: Sequence[Image.Image], texts: Sequence[str]
    ) -> tuple[Features, Features]:
        distinct = {id(image): image for image in images}
        extracted = dict(zip(distinct, self.regions(list(distinct.values())), strict=True))
        regions = torch.stack([extracted[id(image)] for image in images])
        region_mask = regions.new_ones(regions.shape[:2], dtype=torch.long)
        words = self.tokenizer(list(texts), padding=True, return_tensors="pt").to(self.device)
        word_mask = words["attention_mask"]
        states = self.model(
            input_ids=words["input_ids"],
            attention_mask=word_mask,
            visual_embeds=regions,
            visual_attention_mask=region_mask,
        ).last_hidden_state
        language, vision = states.split([word_mask.shape[1], region_mask.shape[1]], dim=1)
        return (
            Features(vision, region_mask.bool(), vision.mean(dim=1)),
            Features(language, word_mask.bool(), language[:, 0]),
        )
