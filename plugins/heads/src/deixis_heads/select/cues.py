"""Each cue's evidence for each candidate, in log-odds. An absent cue gives exactly none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from deixis.samples import Ray
from deixis_heads.expressions import Expression
from deixis_heads.select.gestures import Gestures
from deixis_heads.select.layers import STEP_SCALE
from deixis_heads.select.pointing import SOURCES, Aim, aim_of, log_odds, misses
from deixis_heads.select.usable import Usable, is_bare

GAZE_ERROR = 0.02
"""Assumed: a fixation's error as a share of the image's diagonal, about 2° of a scene camera."""
DISTANCES = 8
"""The distances from a ray's origin that have a weight each: 0, 1, ... tenths of the diagonal."""
STRAYS_IF_NEEDED = 0.01
"""The share of stray cues where the words are just "that one", and so promise a gesture."""


@dataclass(frozen=True)
class CueOdds:
    total: Tensor
    """(B, K) what all cues add to each box's log-odds."""
    by_ray: list[Tensor]
    """For each sample, (rays, K): the probability of each pointing ray, if that box is meant."""


class CuePriors(nn.Module):
    """Training fits the errors to a rig's, and learns how far off the things pointed at lie.

    It never changes the share of strays: cues that say nothing, so that none can rule a box out.
    """

    def __init__(self, strays: float) -> None:
        super().__init__()
        self.strays = strays
        self.aims = nn.Buffer(torch.tensor([aim_of(source) for source in SOURCES]))
        self.aim_changes = nn.Parameter(torch.zeros(len(SOURCES), len(Aim._fields)))
        self.reaches = nn.Parameter(torch.zeros(len(SOURCES), DISTANCES))
        self.gaze_change = nn.Parameter(torch.zeros(()))
        self.register_load_state_dict_pre_hook(_add_new_sources)  # type: ignore[no-untyped-call]

    def forward(
        self,
        boxes_px: Tensor,
        size_px: Tensor,
        cues: Sequence[Usable],
        said: Sequence[Expression],
        gestures: Gestures | None,
    ) -> CueOdds:
        """For boxes (B, K, 4) in images of the sizes (B, 2)."""
        strays = self.strays_for(said).to(boxes_px)
        total = torch.zeros_like(boxes_px[..., 0])
        by_ray = [total.new_empty(0, total.shape[1])] * len(cues)

        if any(each.gaze_px for each in cues):
            gazes_px = boxes_px.new_tensor([each.gaze_px or (0, 0) for each in cues])
            given = boxes_px.new_tensor([each.gaze_px is not None for each in cues])[:, None]
            odds = self._gaze(gazes_px, boxes_px, size_px)
            total = total + given * (strays + (1 - strays) * odds).log()

        if any(each.head for each in cues):
            heads = [each.head or Ray(0, 0, 0, 0, "head") for each in cues]
            given = boxes_px.new_tensor([each.head is not None for each in cues])[:, None]
            odds = self.aimed(heads, boxes_px, size_px).exp()
            total = total + given * (strays + (1 - strays) * odds).log()

        if gestures:
            aimed = self.aimed(gestures.rays, boxes_px[gestures.rows], size_px[gestures.rows])
            ray_odds, odds = gestures.odds(aimed, strays)
            total = total + odds.log()
            shares = ray_odds / odds[gestures.rows]
            by_ray = list(shares.split([len(each.rays) for each in cues]))
        return CueOdds(total, by_ray)

    def strays_for(self, said: Sequence[Expression]) -> Tensor:
        """(B, 1)"""
        if_needed = min(STRAYS_IF_NEEDED, self.strays)
        return torch.tensor([[if_needed if is_bare(each) else self.strays] for each in said])

    def aimed(self, rays: Sequence[Ray], boxes_px: Tensor, size_px: Tensor) -> Tensor:
        """(N, K) the log-odds of each of N rays' directions, with what training has added."""
        rays_px = boxes_px.new_tensor([ray[:4] for ray in rays])
        sources = [SOURCES.index(ray.source) for ray in rays]
        aims = self.aims * (4 * STEP_SCALE * self.aim_changes).exp()
        by_direction = log_odds(*misses(rays_px, boxes_px), aims[sources, None])

        towards_px = (boxes_px[..., :2] + boxes_px[..., 2:]) / 2 - rays_px[:, None, :2]
        tenths = 10 * towards_px.norm(dim=-1, keepdim=True) / size_px.norm(dim=-1)[:, None, None]
        gaps = tenths.clamp(max=DISTANCES - 1) - torch.arange(DISTANCES, device=tenths.device)
        reaches = 8 * STEP_SCALE * (self.reaches - self.reaches.max(dim=1, keepdim=True).values)
        by_distance: Tensor = (1 - gaps.abs()).clamp(min=0) @ reaches[sources, :, None]
        return by_direction + by_distance[..., 0]

    def _gaze(self, gazes_px: Tensor, boxes_px: Tensor, size_px: Tensor) -> Tensor:
        """Student's t in two dimensions about each box's centre, against a look anywhere."""
        low, high = boxes_px.chunk(2, dim=-1)
        error_px = GAZE_ERROR * (4 * STEP_SCALE * self.gaze_change).exp() * size_px.norm(dim=-1)
        spread = torch.hypot(error_px[:, None, None], (high - low) / 4)
        squared = (((gazes_px[:, None] - (low + high) / 2) / spread) ** 2).sum(dim=-1)
        density: Tensor = (1 + squared / 4) ** -3 / (math.tau * spread.prod(dim=-1))
        return density * size_px.prod(-1, keepdim=True)


def _add_new_sources(module: CuePriors, stored: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """A model that was stored before a source of rays was known gets its untrained weights."""
    for name, fresh in module.state_dict().items():
        old = stored.get(prefix + name)
        if old is not None and old.ndim:
            stored[prefix + name] = torch.cat([old, fresh[len(old) :].to(old)])
