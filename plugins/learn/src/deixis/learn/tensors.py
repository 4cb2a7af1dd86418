"""What passes between a backbone, a residual and a head."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from deixis.samples import Box, Sample

Modality = Literal["vision", "language"]
"""What a set of features was made from: an image or a text."""
MODALITIES: tuple[Modality, ...] = ("vision", "language")
"""Both modalities, in the order in which they are fused."""

Widths = Mapping[Modality, int]
"""The backbone's width, D, for each modality."""


@dataclass(frozen=True)
class Features:
    """One modality of R inputs. Tokens and the pooled vector have the same width."""

    tokens: Tensor
    """(R, N, D)"""
    mask: Tensor
    """(R, N) bool: true for a real token, false for padding."""
    pooled: Tensor
    """(R, D)"""

    def to(self, device: torch.device) -> "Features":
        return Features(self.tokens.to(device), self.mask.to(device), self.pooled.to(device))

    def __getitem__(self, rows: slice) -> "Features":
        return Features(self.tokens[rows], self.mask[rows], self.pooled[rows])


@dataclass(frozen=True)
class Candidates:
    """K boxes that each of R texts might mean."""

    features: Features
    """A token for each box, and the image's pooled vector."""
    boxes: Tensor
    """(R, K, 4): x1, y1, x2, y2 as fractions of the original image's width and height."""
    scores: Tensor
    """(R, K, C): how well each box fits the text, as logits. A head may read further columns."""
    thumbnails: Tensor | None = None
    """(R, K, 8, 8, 3): RGB pixels from each box, from 0 to 255. Deixis adds them."""

    def to(self, device: torch.device) -> "Candidates":
        thumbnails = None if self.thumbnails is None else self.thumbnails.to(device)
        boxes, scores = self.boxes.to(device), self.scores.to(device)
        return Candidates(self.features.to(device), boxes, scores, thumbnails)


@dataclass(frozen=True)
class Masked:
    """One array of `data.streams`, for R rows."""

    values: Tensor
    """(R, steps, ...) float32 in the stream's own units, and 0 where the mask is false."""
    mask: Tensor
    """Of the same shape: false for padding, and where there was no reading."""

    def to(self, device: torch.device) -> "Masked":
        return Masked(self.values.to(device), self.mask.to(device))

    def __getitem__(self, rows: slice) -> "Masked":
        return Masked(self.values[rows], self.mask[rows])


class SecondLook(NamedTuple):
    """A part of an image in which a head wants more candidates, such as along a pointing ray."""

    region: Box
    """As fractions of the image."""
    zoom: bool = False
    """Whether to encode the region as an image of its own, which finds smaller objects."""


@dataclass(frozen=True)
class Batch:
    """B samples in R rows: a row for each sample, or, with choices, for each option in turn."""

    samples: Sequence[Sample]
    features: Mapping[Modality, Features]
    """Vision's tokens go on with those of the context views. Tokens nobody reads have N = 0."""
    candidates: Candidates | None = None
    streams: Mapping[str, Masked] = field(default_factory=dict)
    """Every array of `data.streams`, by name."""

    def to(self, device: torch.device) -> "Batch":
        features = {modality: each.to(device) for modality, each in self.features.items()}
        streams = {name: each.to(device) for name, each in self.streams.items()}
        candidates = self.candidates and self.candidates.to(device)
        return Batch(self.samples, features, candidates, streams)

    @property
    def widths(self) -> Widths:
        return {modality: each.pooled.shape[-1] for modality, each in self.features.items()}

    def true_boxes(self) -> Tensor:
        """(B, 4) as fractions of each image; zeros for a sample that has no box."""
        boxes = [
            s.box.scaled(1 / s.image.width, 1 / s.image.height) if s.box and s.image else (0,) * 4
            for s in self.samples
        ]
        return torch.tensor(
            boxes, dtype=torch.float32, device=self.features["vision"].pooled.device
        )
