"""Asks a detector about a sentence's phrases and some everyday names, and offers its best boxes."""

import math

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor, nn
from torch.nn.functional import pad

from deixis import InputError
from deixis.contracts.detector import Detector
from deixis.learn import Candidates, DetectingBackbone, Features
from deixis.samples import Box
from deixis_detectors import DetectorOptions
from deixis_heads.expressions import parse
from deixis_heads.matches import ESSENTIAL_NAMES, NAMES, phrases_of
from deixis_heads.proposals import Proposals, pairwise_iou

ANY_OBJECT = "object"
EVEN_ODDS, LOWEST, HIGHEST = -3.75, -12.0, 0.0
"""The head's weights were fitted to OWL-ViT's logits, so a detector's are moved to their range."""
BEST_OF_A_PHRASE = 50
SAME_BOX_IOU = 0.9
WIDTH = 64
"""A box's token has its logits for this many everyday names."""


class DetectorBackbone(DetectingBackbone):
    _last: tuple[Image, str, Proposals] | None = None

    def __init__(self, options: DetectorOptions) -> None:
        super().__init__()
        self.name, self.count = options.detector.name, options.candidates
        self.detector: Detector = options.detector.build()
        self.anchor = nn.Buffer(torch.empty(0))  # so that the backbone has a device

    def propose(self, image: Image, text: str) -> Candidates:
        found = self._proposals(image, text)
        return found.offer(list(found.best(self.count)))

    def propose_in(self, image: Image, text: str, region: Box) -> Candidates:
        found = self._proposals(image, text)
        return found.offer(found.next_best_in(region, self.count, self.count // 2))

    def _proposals(self, image: Image, text: str) -> Proposals:
        """The last result is kept, as a second look at the same image and text often follows."""
        if self._last and self._last[0] is image and self._last[1] == text:
            return self._last[2]
        said = phrases_of(parse(text))
        asked = list(dict.fromkeys([*filter(None, said), ANY_OBJECT, *ESSENTIAL_NAMES]))
        boxes, logits = self._detect(image, asked)

        def columns(phrases: tuple[str, ...], otherwise: float) -> Tensor:
            padded = pad(logits, (0, 1), value=otherwise)
            return padded[:, [asked.index(each) if each in asked else -1 for each in phrases]]

        tokens = columns(ESSENTIAL_NAMES[:WIDTH], LOWEST)[None] / -LOWEST
        seen = Features(tokens, torch.ones(tokens.shape[:2], dtype=torch.bool), tokens.amax(dim=1))
        names, phrases = columns(NAMES, LOWEST), columns(said, torch.nan)[None]
        found = Proposals.of(seen, boxes, names, phrases, logits[:, asked.index(ANY_OBJECT)])
        self._last = image, text, found
        return found

    def _detect(self, image: Image, phrases: list[str]) -> tuple[Tensor, Tensor]:
        """Boxes (N, 4) as fractions, at least one, and their logits (N, P)."""
        self.detector.device = str(self.device)
        found = self.detector.detect(image, phrases)
        boxes_px, scores = (torch.tensor(np.asarray(each), dtype=torch.float32) for each in found)
        if not boxes_px.numel():
            boxes_px, scores = torch.Tensor([[0, 0, *image.size]]), torch.zeros(1, len(phrases))
        in_range = boxes_px.isfinite().all() and ((scores >= 0) & (scores <= 1)).all()
        if not in_range or (*boxes_px.shape, *scores.shape) != (
            len(scores),
            4,
            len(boxes_px),
            len(phrases),
        ):
            raise InputError(
                f"The detector {self.name} must give finite boxes (N, 4), and scores from 0 to 1 "
                f"(N, {len(phrases)}). It gave {tuple(boxes_px.shape)} and {tuple(scores.shape)}."
            )
        # The sentence's phrases come first, and the last column stands for all the other names.
        ranked = torch.cat(
            [scores[:, : -len(ESSENTIAL_NAMES) + 1], scores.amax(1, keepdim=True)], 1
        )
        kept = ranked.topk(min(BEST_OF_A_PHRASE, len(scores)), dim=0).indices.unique()
        boxes, scores = boxes_px[kept] / torch.Tensor(image.size * 2), scores[kept]
        # A detector that lists matches gives one box several times, with one phrase each.
        is_same = (pairwise_iou(boxes) >= SAME_BOX_IOU) | torch.eye(len(boxes), dtype=torch.bool)
        scores = (is_same[..., None] * scores).amax(dim=1)
        boxes, scores = torch.cat([boxes, scores], dim=1).unique(dim=0).tensor_split([4], dim=1)
        shift = EVEN_ODDS - math.log(self.detector.threshold / (1 - self.detector.threshold))
        return boxes, (scores.logit() + shift).clamp(LOWEST, HIGHEST)
