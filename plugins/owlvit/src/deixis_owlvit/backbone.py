"""OWL-ViT predicts a box and an embedding from each patch, and matches texts to the embeddings.

A text's tokens here are the embeddings of its four phrases, in the order of `MATCHES`.
"""

from collections.abc import Sequence
from functools import cached_property

import torch
from PIL.Image import Image
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoImageProcessor, AutoTokenizer
from transformers import Owlv2ForObjectDetection as Owlv2
from transformers import OwlViTForObjectDetection as OwlViT

from deixis import InputError
from deixis.expressions import parse
from deixis.learn import Candidates, Features, ProposingBackbone, load_model, load_preprocessor
from deixis_owlvit import OwlVitOptions
from deixis_owlvit.things import THINGS

DETECTORS = {"owlvit": OwlViT, "owlv2": Owlv2}
PHRASES = 4
PLACES_TAKEN = (1.0, 1.0, 1.0, 4.0, 1.0)
"""How fast each kind of match runs out of turns at offering a box. A landmark needs but few."""
TRAINED_SIZE_SHARE = 0.35
"""A box's size is predicted relative to a patch, which covers more of a smaller image. The detector
allows for that only in part, so its boxes fit best between the present and the trained patch."""


class OwlVit(ProposingBackbone):
    max_text_tokens = 128

    def __init__(self, options: OwlVitOptions) -> None:
        super().__init__()
        self.count = options.candidates
        self.kind = load_preprocessor(AutoConfig, options.model).model_type
        if self.kind not in DETECTORS:
            raise InputError(f"{options.model} is a {self.kind} model, not OWL-ViT or OWLv2.")
        self.detector = load_model(DETECTORS[self.kind], options.model)
        vision = self.detector.config.vision_config
        self.size_px = options.size_px or vision.image_size
        if self.size_px % vision.patch_size:
            raise InputError(
                f"model.backbone.size_px: {self.size_px} is no multiple of {vision.patch_size}, "
                f"the patch size of {options.model}."
            )
        side = self.size_px // vision.patch_size
        bias = self.detector.compute_box_bias(side, side).clone()
        bias[:, 2:] = bias[:, 2:].lerp(self.detector.box_bias[0, 2:], TRAINED_SIZE_SHARE)
        self.box_bias = nn.Buffer(bias)
        # A centre is predicted from its patch's far corner, as if patches had their trained size.
        self.overshoot: float = vision.patch_size * (1 / self.size_px - 1 / vision.image_size) / 2
        self.processor = load_preprocessor(AutoImageProcessor, options.model)
        self.tokenizer = load_preprocessor(AutoTokenizer, options.model)

    def encode_images(self, images: Sequence[Image]) -> Features:
        # One by one: a batch is no faster on a CPU, and OWLv2's would take gigabytes.
        tokens, pooled = map(torch.cat, zip(*map(self._encode_image, images), strict=True))
        return Features(tokens, tokens.new_ones(tokens.shape[:2], dtype=torch.bool), pooled)

    def encode_texts(self, texts: Sequence[str]) -> Features:
        rows = [
            (each.description, each.subject, each.noun, each.landmark) for each in map(parse, texts)
        ]
        distinct = list(dict.fromkeys(phrase for row in rows for phrase in row))
        embedded = dict(zip(distinct, self._embed(distinct), strict=True))
        tokens = torch.stack([torch.stack([embedded[phrase] for phrase in row]) for row in rows])
        return Features(tokens, tokens.new_ones(tokens.shape[:2], dtype=torch.bool), tokens[:, 0])

    def propose(self, image: Features, size_px: tuple[int, int], texts: Features) -> Candidates:
        boxes = self._boxes(image.tokens, size_px)
        inside = (boxes[:, 2:] > boxes[:, :2]).all(dim=-1)
        inside |= ~inside.any()  # a sliver of an image still gets an answer
        boxes, tokens = boxes[inside], image.tokens[0, inside]
        queries = torch.cat([self._things, texts.tokens.flatten(0, 1)])
        with torch.autocast(self.device.type, enabled=False):
            logits = self.detector.class_predictor(tokens[None].float(), queries[None])[0][0]
        anything = logits[:, : len(THINGS)].logsumexp(dim=-1)
        named = logits[:, len(THINGS) :].unflatten(1, (-1, PHRASES)).transpose(0, 1)
        is_blank = (texts.tokens == 0).all(dim=-1)[:, None]
        anything = anything[None, :, None].expand(len(named), -1, 1)
        scores = torch.cat([torch.where(is_blank, anything, named), anything], dim=-1)
        ranks = scores.argsort(dim=1, descending=True, stable=True).argsort(dim=1)
        turns = (ranks * scores.new_tensor(PLACES_TAKEN)).amin(dim=-1)
        chosen = turns.argsort(dim=1, stable=True)[:, : self.count]
        mask = torch.ones_like(chosen, dtype=torch.bool)
        features = Features(tokens[chosen], mask, image.pooled.expand(len(chosen), -1))
        return Candidates(features, boxes[chosen], scores.take_along_dim(chosen[..., None], dim=1))

    def _encode_image(self, image: Image) -> tuple[Tensor, Tensor]:
        size = {"height": self.size_px, "width": self.size_px}
        pixels = self.processor(image, size=size, do_center_crop=False, return_tensors="pt")
        grid, output = self.detector.image_embedder(
            pixels["pixel_values"].to(self.device), interpolate_pos_encoding=True
        )
        return grid.flatten(1, 2), output.pooler_output

    def _embed(self, phrases: Sequence[str]) -> Tensor:
        """(P, D) of unit length; zero for a blank. A phrase past 16 tokens is read in pieces."""
        tokenizer, config = self.tokenizer, self.detector.config.text_config
        room = config.max_position_embeddings - 2
        encoded = tokenizer(list(phrases), add_special_tokens=False, verbose=False)["input_ids"]
        pieces = [
            (row, [tokenizer.bos_token_id, *ids[start : start + room], tokenizer.eos_token_id])
            for row, ids in enumerate(encoded)
            for start in range(0, len(ids), room)
        ]
        sums = torch.zeros(len(phrases), self.detector.config.projection_dim, device=self.device)
        if pieces:
            # Attention is causal, so padding after the end token needs no mask.
            ids = pad_sequence([torch.tensor(ids) for _, ids in pieces], batch_first=True)
            towers = getattr(self.detector, self.kind)
            ends = towers.text_model(input_ids=ids.to(self.device)).pooler_output
            for (row, piece), end in zip(pieces, towers.text_projection(ends), strict=True):
                sums[row] += len(piece) * normalize(end.float(), dim=-1)
        return normalize(sums, dim=-1)

    @cached_property
    def _things(self) -> Tensor:
        return self._embed(THINGS)

    def _boxes(self, tokens: Tensor, size_px: tuple[int, int]) -> Tensor:
        """(N, 4) corners as fractions of the image. One in OWLv2's padding has no area."""
        with torch.autocast(self.device.type, enabled=False):
            offsets = self.detector.box_head(tokens[0].float())
        centre, size = (offsets + self.box_bias).sigmoid().chunk(2, dim=-1)
        corners = torch.cat([centre - size / 2, centre + size / 2], dim=-1) - self.overshoot
        if self.kind == "owlv2":  # it pads the image to a square, where OWL-ViT stretches it
            corners *= max(size_px) / corners.new_tensor(size_px * 2)
        return corners.clamp(0, 1)
