"""OWL-ViT predicts a box and an embedding from each patch, and matches texts to the embeddings.

A text's tokens here are the embeddings of its phrases, in the order of `PHRASES`.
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
from deixis.learn import Candidates, Features, ProposingBackbone, load_model, load_preprocessor
from deixis.samples import Box
from deixis_heads.expressions import parse
from deixis_heads.matches import MATCHES, PHRASES, phrases_of
from deixis_owlvit import OwlVitOptions
from deixis_owlvit.detections import Detections
from deixis_owlvit.things import GROUPS, NAMES

DETECTORS = {"owlvit": OwlViT, "owlv2": Owlv2}
TEXT_TOKENS = 4
"""How many of a text's phrases a residual sees. Trained models depend on it."""
TRAINED_SIZE_SHARE = 0.35
"""A box's size is predicted relative to a patch, which covers more of a smaller image. The detector
allows for that only in part, so its boxes fit best between the present and the trained patch."""


class OwlVit(ProposingBackbone):
    max_text_tokens = 128
    _last: tuple[Features, Features, Detections] | None = None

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
        rows = [phrases_of(parse(text)) for text in texts]
        distinct = list(dict.fromkeys(phrase for row in rows for phrase in row))
        embedded = dict(zip(distinct, self._embed(distinct), strict=True))
        tokens = torch.stack([torch.stack([embedded[phrase] for phrase in row]) for row in rows])
        mask = torch.arange(len(PHRASES), device=tokens.device).expand(len(rows), -1) < TEXT_TOKENS
        return Features(tokens, mask, tokens[:, 0])

    def propose(self, image: Features, size_px: tuple[int, int], texts: Features) -> Candidates:
        found = self._detections(image, size_px, texts)
        return found.offer(list(found.best(self.count)))

    def propose_in(
        self, image: Features, size_px: tuple[int, int], texts: Features, region: Box
    ) -> Candidates:
        found = self._detections(image, size_px, texts)
        return found.offer(found.next_best_in(region, self.count, self.count // 2))

    def _detections(self, image: Features, size_px: tuple[int, int], texts: Features) -> Detections:
        """The last result is kept, as a second look at the same image and texts often follows."""
        if (last := self._last) and last[0] is image and last[1] is texts:
            return last[2]
        boxes = self._boxes(image.tokens, size_px)
        inside = (boxes[:, 2:] > boxes[:, :2]).all(dim=-1)
        inside |= ~inside.any()  # a sliver of an image still gets an answer
        boxes, tokens = boxes[inside], image.tokens[0, inside]
        queries = torch.cat([self._names, texts.tokens.flatten(0, 1)])
        with torch.autocast(self.device.type, enabled=False):
            logits = self.detector.class_predictor(tokens[None].float(), queries[None])[0][0]
        named = logits[:, len(NAMES) :].unflatten(1, (-1, len(PHRASES))).transpose(0, 1)
        columns = {
            group: logits[:, names].logsumexp(dim=-1).expand(len(named), -1)
            for group, names in GROUPS.items()
        }
        is_blank = (texts.tokens == 0).all(dim=-1)[:, None]
        named = torch.where(is_blank, columns["anything"][..., None], named)
        columns |= zip(PHRASES, named.unbind(-1), strict=True)
        scores = torch.stack([columns[name] for name in MATCHES], dim=-1)
        found = Detections(tokens, image.pooled, boxes, scores)
        self._last = image, texts, found
        return found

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
    def _names(self) -> Tensor:
        return self._embed(NAMES)

    def _boxes(self, tokens: Tensor, size_px: tuple[int, int]) -> Tensor:
        """(N, 4) corners as fractions of the image. One in OWLv2's padding has no area."""
        with torch.autocast(self.device.type, enabled=False):
            offsets = self.detector.box_head(tokens[0].float())
        centre, size = (offsets + self.box_bias).sigmoid().chunk(2, dim=-1)
        corners = torch.cat([centre - size / 2, centre + size / 2], dim=-1) - self.overshoot
        if self.kind == "owlv2":  # it pads the image to a square, where OWL-ViT stretches it
            corners *= max(size_px) / corners.new_tensor(size_px * 2)
        return corners.clamp(0, 1)
