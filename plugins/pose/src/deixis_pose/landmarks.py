"""The landmarks of one body or one hand, and the crop in which the network reads them best."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from deixis_pose.crops import Crop, Points, Pyramid
from deixis_pose.networks import Detection, Network, sigmoid

NOSE, EYES, EARS = 0, [2, 5], [7, 8]
SHOULDERS, ELBOWS, WRISTS, HIPS = [11, 12], [13, 14], [15, 16], [23, 24]
LITTLE_KNUCKLES, INDEX_KNUCKLES = [17, 18], [19, 20]
"""Rows of a body's landmarks. Each pair is the person's left, then their right."""

WRIST = 0
THUMB, INDEX, MIDDLE, RING, LITTLE = ([*range(first, first + 4)] for first in range(1, 21, 4))
"""Rows of a hand's landmarks. Each finger runs from its knuckle to its tip."""

ADULT_M = 1.7


@dataclass(frozen=True, eq=False)
class Landmarks:
    score: float
    """That the crop holds a body, or a hand, at all."""
    px: Points
    """(N, 2)"""
    metres: Points
    """(N, 3): the network's guess of the shape in space, along the camera's axes."""

    @cached_property
    def height_px(self) -> float:
        """How tall an adult appears at this scale."""
        return float(ADULT_M * self.px.var(0).sum() ** 0.5 / self.metres[:, :2].var(0).sum() ** 0.5)


@dataclass(frozen=True, eq=False)
class BodyLandmarks(Landmarks):
    seen: Points
    """For each landmark, the probability that it is in the image and not hidden."""
    crop: Crop
    """Where to look at this body again."""

    @classmethod
    def read(cls, network: Network, image: Pyramid, crop: Crop) -> Self:
        rows, score, metres = network(image, crop)
        rows = rows.reshape(-1, 5)
        px = crop.to_image(rows[:, :2] / network.side)
        seen = sigmoid(rows[:33, 3]) * image.contains(px[:33])
        shape = _unturned(metres.reshape(-1, 3)[:33], crop)
        return cls(float(score[0]), px[:33], shape, seen, body_crop(px[33], px[34]))

    def hand_crop(self, side: int) -> Crop:
        wrist, elbow = self.px[WRISTS[side]], self.px[ELBOWS[side]]
        knuckles = self.px[[INDEX_KNUCKLES[side], LITTLE_KNUCKLES[side]]].mean(0)
        return Crop.upright(knuckles, 0.16 * self.height_px, knuckles - (wrist + elbow) / 2)


@dataclass(frozen=True, eq=False)
class HandLandmarks(Landmarks):
    @classmethod
    def read(cls, network: Network, image: Pyramid, crop: Crop) -> Self:
        rows, score, _, metres = network(image, crop)
        px = crop.to_image(rows.reshape(-1, 3)[:, :2] / network.side)
        return cls(float(score[0]), px, _unturned(metres.reshape(-1, 3), crop))

    @property
    def crop(self) -> Crop:
        """Where to look at this hand again."""
        up = self.px[[INDEX[0], MIDDLE[0], RING[0]]].mean(0) - self.px[WRIST]
        axes = Crop.upright(np.zeros(2), 1, up).axes
        along = self.px @ axes.T
        low, high = along.min(0), along.max(0)
        return Crop.upright((low + high) / 2 @ axes, max(1.7 * (high - low).max(), 1), up)


def body_crop(hips: Points, above_head: Points) -> Crop:
    up = above_head - hips
    return Crop.upright(hips, max(2.5 * float(np.linalg.norm(up)), 1), up)


def palm_crop(palm: Detection) -> Crop:
    up = palm.keypoints[2] - palm.keypoints[0]
    ahead = 0.5 * palm.side_px * up / max(np.linalg.norm(up), 1e-6)
    return Crop.upright(palm.centre + ahead, 2.6 * palm.side_px, up)


def _unturned(metres: Points, crop: Crop) -> Points:
    return np.column_stack([metres[:, :2] @ crop.axes / crop.side_px, metres[:, 2]])
