"""Each cue's evidence for each candidate, in log-odds. An absent cue gives exactly none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from deixis.samples import Ray, Sample
from deixis_heads.expressions import Expression
from deixis_heads.matches import MATCHES
from deixis_heads.select.layers import STEP_SCALE
from deixis_heads.select.layout import BoxLayout, area_of, intersection
from deixis_heads.select.pointing import (
    AIMS,
    REACHES,
    TOUCHED,
    Aim,
    fits_the_hand,
    log_odds,
    misses,
    reach_odds,
)

GAZE_ERROR = 0.02
"""Assumed: a fixation's error as a share of the image's diagonal, about 2° of a scene camera."""
DISTANCES = 8
"""The distances from a ray's origin that have a weight each: 0, 1, ... tenths of the diagonal."""
STRAYS_IF_NEEDED = 0.01
"""The share of stray cues where the words are just "that one", and so promise a gesture."""
ANY_LENGTH = 0.05
"""Added to the odds of a box's distance and size if the ray's end may not be a fingertip."""
OWN_BODY = 0.02
"""Assumed: how much less often a speaker means a part of themselves, if they name nothing."""
GROUP_WEIGHT = -1.56
"""Assumed: the log-odds of meaning a row or a pile by "that one". On RefCOCO, where nobody points,
words_fit.py finds only -0.1."""
SHORTEST_RAY_PX = 1e-3
FARTHEST_PX = 1e7


@dataclass
class Usable:
    rays: dict[str, Ray] = field(default_factory=dict)
    gaze_px: tuple[float, float] | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def pointing(self) -> Ray | None:
        """One arm's rays err together, so only the most exact one counts."""
        return next((self.rays[s] for s in ("finger", "hand", "forearm") if s in self.rays), None)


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
    found.rays = {s: ray for s, ray in found.rays.items() if s == "head" or ray is found.pointing}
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
        self.reaches = nn.Parameter(torch.zeros(len(AIMS), DISTANCES))
        self.gaze_change = nn.Parameter(torch.zeros(()))
        self.register_load_state_dict_pre_hook(_add_new_sources)  # type: ignore[no-untyped-call]

    def forward(
        self,
        layout: BoxLayout,
        matches: Tensor,
        samples: Sequence[Sample],
        cues: Sequence[Usable],
        said: Sequence[Expression],
    ) -> Tensor:
        """(B, K)"""
        boxes = layout.boxes
        size_px = boxes.new_tensor([(s.image.width, s.image.height) for s in samples if s.image])
        boxes_px = boxes * size_px.repeat(1, 2)[:, None]
        unnamed = boxes.new_tensor([not each.kind for each in said])[:, None]
        needed = boxes.new_tensor([is_bare(each) for each in said], dtype=torch.bool)[:, None]
        strays = torch.where(needed, min(STRAYS_IF_NEEDED, self.strays), self.strays)
        total = torch.zeros_like(boxes[..., 0])
        if any(each.gaze_px for each in cues):
            gazes_px = boxes.new_tensor([each.gaze_px or (0, 0) for each in cues])
            given = boxes.new_tensor([each.gaze_px is not None for each in cues])[:, None]
            odds = self._gaze(gazes_px, boxes_px, size_px)
            total = total + given * (strays + (1 - strays) * odds).log()

        speakers_px = boxes.new_tensor([s.cues.speaker_px or (0,) * 4 for s in samples])
        measured = boxes.new_tensor([s.cues.speaker_px is not None for s in samples])[:, None]
        certainty = boxes.new_tensor([s.cues.certainty for s in samples])[:, None]
        trust = (1 - strays) * torch.where(needed, 1, certainty)
        lone_hand = boxes.new_tensor(["hand" in each.rays for each in cues])[:, None]
        within = intersection(boxes_px, speakers_px[:, None])[..., 0] / area_of(boxes_px)
        own = _own_body(within, matches, lone_hand) * unnamed
        group = _group(layout, matches, said)
        meant = (1 - (1 - OWN_BODY) * own) * (GROUP_WEIGHT * group).exp()
        for number, source in enumerate(AIMS):
            if not any(source in each.rays for each in cues):
                continue
            rays_px = boxes.new_tensor([each.rays.get(source, (0,) * 4)[:4] for each in cues])
            odds = self._ray(number, rays_px, boxes_px, size_px) * meant
            if source in REACHES:
                # Things of one kind are alike in size and tend to stand together, so with a name
                # both count for half.
                by_distance, by_size = reach_odds(rays_px, boxes_px, REACHES[source])
                prior = (by_distance * by_size) ** ((1 + unnamed) / 2)
                prior = prior + ANY_LENGTH * (1 - measured)
                # From afar a hand doesn't look like one, but it is known by where it is.
                hand = fits_the_hand(rays_px, boxes_px, REACHES[source].rays_per_arm)
                prior = prior * TOUCHED ** (hand * (within > 0.8) * unnamed)
                odds = odds * prior ** measured.maximum(unnamed)
            given = boxes.new_tensor([source in each.rays for each in cues])[:, None]
            total = total + given * (1 - trust + trust * odds).log()
        return total

    def _ray(self, number: int, rays_px: Tensor, boxes_px: Tensor, size_px: Tensor) -> Tensor:
        aim = self.aims[number] * (4 * STEP_SCALE * self.aim_changes[number]).exp()
        towards_px = (boxes_px[..., :2] + boxes_px[..., 2:]) / 2 - rays_px[:, None, :2]
        tenths = 10 * towards_px.norm(dim=-1, keepdim=True) / size_px.norm(dim=-1)[:, None, None]
        gaps = tenths.clamp(max=DISTANCES - 1) - torch.arange(DISTANCES, device=tenths.device)
        reaches = 8 * STEP_SCALE * (self.reaches[number] - self.reaches[number].max())
        by_distance: Tensor = (1 - gaps.abs()).clamp(min=0) @ reaches
        return (log_odds(*misses(rays_px, boxes_px), aim) + by_distance).exp()

    def _gaze(self, gazes_px: Tensor, boxes_px: Tensor, size_px: Tensor) -> Tensor:
        """Student's t in two dimensions about each box's centre, against a look anywhere."""
        low, high = boxes_px.chunk(2, dim=-1)
        error_px = GAZE_ERROR * (4 * STEP_SCALE * self.gaze_change).exp() * size_px.norm(dim=-1)
        spread = torch.hypot(error_px[:, None, None], (high - low) / 4)
        squared = (((gazes_px[:, None] - (low + high) / 2) / spread) ** 2).sum(dim=-1)
        density: Tensor = (1 + squared / 4) ** -3 / (math.tau * spread.prod(dim=-1))
        return density * size_px.prod(-1, keepdim=True)


def is_bare(said: Expression) -> bool:
    """Whether the words give neither a kind nor a side, as in "that one" or "that red thing"."""
    return not said.kind and not said.sides


def _own_body(within: Tensor, matches: Tensor, lone_hand: Tensor) -> Tensor:
    """(B, K) the probability that a box is the speaker or a part of them, not a thing they hold.

    `within` is the share of each box that lies in the speaker's.
    """
    lead = matches[..., MATCHES.index("body")] - matches[..., MATCHES.index("pointable")]
    # Where only a hand was found, the rest of the speaker could be anywhere.
    within = (2 * within).clamp(max=1).maximum(0.8 * lone_hand)
    return within * (3 * (lead + 1.3)).sigmoid()


def _group(layout: BoxLayout, matches: Tensor, said: Sequence[Expression]) -> Tensor:
    """(B, K) whether each box holds several things, where the words ask for one."""
    columns = [MATCHES.index("subject" if each.kind else "pointable") for each in said]
    single = matches.new_tensor([not each.is_plural for each in said])[:, None]
    return single * layout.is_a_group(matches[range(len(said)), :, columns])


def _add_new_sources(module: CuePriors, stored: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """A model that was stored before a source of rays was known gets its untrained weights."""
    for name, fresh in module.state_dict().items():
        if (old := stored.get(prefix + name)) is not None and old.ndim:
            stored[prefix + name] = torch.cat([old, fresh[len(old) :].to(old)])
