"""OWL-ViT predicts a box and an embedding from each patch, and matches texts to the embeddings.

A text's tokens here are the embeddings of its phrases, in the order of `PHRASES`.
"""

from collections.abc import Sequence
from functools import cached_property

import torch
from PIL.Image import Image
from torch import Tensor
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from deixis.learn import Candidates, Features
from deixis.samples import Box
from deixis_heads.expressions import parse
from deixis_heads.matches import NAMES, PHRASES, phrases_of
from deixis_heads.proposals import Proposals
from deixis_owlvit import OwlVitOptions
from deixis_owlvit.detector import ObjectDetector, remembered

TEXT_TOKENS = 4
"""How many of a text's phrases a residual sees. Trained models depend on it."""


class OwlVit(ObjectDetector):
    max_text_tokens = 128
    _last_texts: tuple[list[str], Features] | None = None
    _last: tuple[Features, Features, Proposals] | None = None
    """These results are kept, as a second look at the same image and texts often follows."""

    def __init__(self, options: OwlVitOptions) -> None:
        super().__init__(options)
        self.count = options.candidates

    def encode_images(self, images: Sequence[Image]) -> Features:
        tokens, pooled = self.see(self.pixels(images))
        return Features(tokens, tokens.new_ones(tokens.shape[:2], dtype=torch.bool), pooled)

    def encode_texts(self, texts: Sequence[str]) -> Features:
        if (last := self._last_texts) and last[0] == list(texts):
            return last[1]
        rows = [phrases_of(parse(text)) for text in texts]
        distinct = list(dict.fromkeys(phrase for row in rows for phrase in row))
        embedded = dict(zip(distinct, self._embed(distinct), strict=True))
        tokens = torch.stack([torch.stack([embedded[phrase] for phrase in row]) for row in rows])
        mask = torch.arange(len(PHRASES), device=tokens.device).expand(len(rows), -1) < TEXT_TOKENS
        self._last_texts = list(texts), (encoded := Features(tokens, mask, tokens[:, 0]))
        return encoded

    def propose(self, image: Features, size_px: tuple[int, int], texts: Features) -> Candidates:
        found = self._proposals(image, size_px, texts)
        return found.offer(list(found.best(self.count)))

    def propose_in(
        self, image: Features, size_px: tuple[int, int], texts: Features, region: Box
    ) -> Candidates:
        found = self._proposals(image, size_px, texts)
        return found.offer(found.next_best_in(region, self.count, self.count // 2))

    def _proposals(self, image: Features, size_px: tuple[int, int], texts: Features) -> Proposals:
        if (last := self._last) and last[0] is image and last[1] is texts:
            return last[2]
        queries = torch.cat([self._names, texts.tokens.flatten(0, 1)])
        boxes, logits = self.detect(image.tokens[0].float(), queries)
        if self.settings.kind == "owlv2":  # it pads the image to a square
            boxes = boxes * max(size_px) / boxes.new_tensor(size_px * 2)
        phrases = logits[:, len(NAMES) :].unflatten(1, (-1, len(PHRASES))).transpose(0, 1)
        is_blank = (texts.tokens == 0).all(dim=-1)[:, None]
        phrases = phrases.masked_fill(is_blank, torch.nan)
        found = Proposals.of(image, boxes, logits[:, : len(NAMES)], phrases)
        self._last = image, texts, found
        return found

    def _embed(self, phrases: Sequence[str]) -> Tensor:
        """(P, D) of unit length; zero for a blank. A phrase past 16 tokens is read in pieces."""
        settings = self.settings
        room = settings.longest_ids - 2
        encoded = [self.splitter.encode(each, add_special_tokens=False).ids for each in phrases]
        pieces = [
            (row, [settings.start_id, *ids[start : start + room], settings.end_id])
            for row, ids in enumerate(encoded)
            for start in range(0, len(ids), room)
        ]
        sums = torch.zeros(len(phrases), settings.text_width, device=self.device)
        if pieces:
            ids = pad_sequence([torch.tensor(ids) for _, ids in pieces], batch_first=True)
            [ends] = self.read(ids.to(self.device))
            for (row, piece), end in zip(pieces, ends, strict=True):
                sums[row] += len(piece) * normalize(end.float(), dim=-1)
        return normalize(sums, dim=-1)

    @cached_property
    def _names(self) -> Tensor:
        if hasattr(self, "detector"):  # its weights are in torch, and may have been tuned
            return self._embed(NAMES)
        rows = remembered(self.checkpoint, "names", lambda: self._embed(NAMES).tolist())
        return torch.tensor(rows, device=self.device)
