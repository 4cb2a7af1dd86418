"""Each cue's evidence for each candidate, in log-odds. An absent cue gives exactly none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from deixis.samples import Ray, Sample
from deixis_heads.select.correction import PACE
from deixis_heads.select.pointing import Aim, log_odds, misses

AIMS = {
    # Fitted to YouRefIt by tests/benchmarks/pointing_fit.py.
    "finger": Aim(0.051, 0.253, 1.378),
    "forearm": Aim(0.17, 0.305, 1.755),
    # Assumed, for want of data: a head turns only part of the way, and the eyes do the rest.
    "head": Aim(0.35, 0.3, 2.0),
}
GAZE_ERROR = 0.02
"""Assumed: a fixation's error as a share of the image's diagonal, about 2° of a scene camera."""
REACHES = 8
"""The distances from a ray's origin that have a weight each: 0, 1, ... tenths of the diagonal."""
SHORTEST_RAY_PX = 1e-3
FARTHEST_PX = 1e7


@dataclass
class Usable:
    rays: dict[str, Ray] = field(default_factory=dict)
    gaze_px: tuple[float, float] | None = None
    notes: list[str] = field(default_factory=list)


def usable(sample: Sample) -> Usable:
    """The sample's cues without those that are broken, and a note for each of those."""
    assert sample.image is not None
    found = Usable()
    for ray in sample.cues.rays:
        if not all(abs(value) < FARTHEST_PX for value in ray[:4]):
            found.notes.append(f"the {ray.source} ray has no finite position and was left out")
        elif math.dist(ray[:2], ray[2:4]) < SHORTEST_RAY_PX:
            found.notes.append(f"the {ray.source} ray has no length and was left out")
        elif found.rays.setdefault(ray.source, ray) is not ray:
            found.notes.append(f"a second {ray.source} ray was left out")
    if "finger" in found.rays:  # one arm's two rays err together, so they count once
        found.rays.pop("forearm", None)
    if gaze := sample.cues.gaze_px:
        if 0 <= gaze[0] <= sample.image.width and 0 <= gaze[1] <= sample.image.height:
            found.gaze_px = gaze
        else:
            found.notes.append("the gaze is not inside the image and was left out")
    return found


class CuePriors(nn.Module):
    """Training fits the errors to a rig's, and learns how far off the things pointed at lie.

    It never changes the share of strays: cues that say nothing, so that none can rule a box out.
    """

    def __init__(self, strays: float) -> None:
        super().__init__()
        self.strays = strays
        self.aims = nn.Buffer(torch.tensor(list(AIMS.values())))
        self.aim_changes = nn.Parameter(torch.zeros(len(AIMS), len(Aim._fields)))
        self.reaches = nn.Parameter(torch.zeros(len(AIMS), REACHES))
        self.gaze_change = nn.Parameter(torch.zeros(()))

    def forward(self, boxes: Tensor, samples: Sequence[Sample], cues: Sequence[Usable]) -> Tensor:
        """(B, K) from (B, K, 4) boxes in fractions of each image."""
        size_px = boxes.new_tensor([(s.image.width, s.image.height) for s in samples if s.image])
        boxes_px = boxes * size_px.repeat(1, 2)[:, None]
        gazes_px = boxes.new_tensor([each.gaze_px or (0, 0) for each in cues])
        odds = [self._gaze(gazes_px, boxes_px, size_px)]
        for number, source in enumerate(AIMS):
            rays_px = boxes.new_tensor([each.rays.get(source, (0,) * 4)[:4] for each in cues])
            odds.append(self._ray(number, rays_px, boxes_px, size_px))
        given = [[each.gaze_px is not None, *(s in each.rays for s in AIMS)] for each in cues]
        softened = (self.strays + (1 - self.strays) * torch.stack(odds, dim=-1)).log()
        return (softened * boxes.new_tensor(given)[:, None]).sum(dim=-1)

    def _ray(self, number: int, rays_px: Tensor, boxes_px: Tensor, size_px: Tensor) -> Tensor:
        aim = self.aims[number] * (4 * PACE * self.aim_changes[number]).exp()
        towards_px = (boxes_px[..., :2] + boxes_px[..., 2:]) / 2 - rays_px[:, None, :2]
        tenths = 10 * towards_px.norm(dim=-1, keepdim=True) / size_px.norm(dim=-1)[:, None, None]
        gaps = tenths.clamp(max=REACHES - 1) - torch.arange(REACHES, device=tenths.device)
        reaches = 8 * PACE * (self.reaches[number] - self.reaches[number].max())
        by_distance: Tensor = (1 - gaps.abs()).clamp(min=0) @ reaches
        return (log_odds(*misses(rays_px, boxes_px), aim) + by_distance).exp()

    def _gaze(self, gazes_px: Tensor, boxes_px: Tensor, size_px: Tensor) -> Tensor:
        """Student's t in two dimensions about each box's centre, against a look anywhere."""
        low, high = boxes_px.chunk(2, dim=-1)
        error_px = GAZE_ERROR * (4 * PACE * self.gaze_change).exp() * size_px.norm(dim=-1)
        spread = torch.hypot(error_px[:, None, None], (high - low) / 4)
        squared = (((gazes_px[:, None] - (low + high) / 2) / spread) ** 2).sum(dim=-1)
        density: Tensor = (1 + squared / 4) ** -3 / (math.tau * spread.prod(dim=-1))
        return density * size_px.prod(-1, keepdim=True)
