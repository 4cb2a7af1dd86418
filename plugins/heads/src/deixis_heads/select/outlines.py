"""Adds to a tracker's cues what only a masker can find: an arm, and whole objects along a ray."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from deixis.contracts.masker import Masker
from deixis.cues.weights import LIKELY, weighted
from deixis.samples import Box, Cues, PossibleRay, Ray, Sample
from deixis.samples.pictures import open_image
from deixis_heads.expressions import parse
from deixis_heads.matches import MATCHES
from deixis_heads.select.arms import OutlinedArm, find_arm
from deixis_heads.select.exclusion import are_excluded
from deixis_heads.select.pointing import aim_of, log_odds, misses, reach_of, where_to_look
from deixis_heads.select.usable import usable, worth_a_look

ARMS_AHEAD = (0.05, 0.15, 0.3, 0.6)
"""Where along the ray the masker is asked, past the fingertip."""
CENTRES = 6
"""How many of the candidates that best suit the rays it is asked about too."""
RIVAL_RAY = 0.5
"""A ray with this share of the likeliest one's probability is looked along as well."""


def with_outlines(sample: Sample, boxes: Tensor, scores: Tensor, masker: Masker) -> Sample:
    """From the sample's K candidates. Cues that a person or a device gave stay as they are."""
    assert sample.image is not None
    bodies_px = sample.cues.bodies_px
    if bodies_px is None:
        return sample
    image = open_image(sample.image)
    allowed = ~are_excluded(boxes, sample.excluded)
    if allowed.any() and (not sample.cues.rays or sample.cues.certainty < LIKELY):
        arm = find_arm(image, boxes[allowed], scores[allowed], bodies_px, masker)
        if arm:
            sample = replace(sample, cues=with_arm(sample.cues, arm))

    cues = usable(sample)
    if not (sample.cues.possible_rays and cues.rays and worth_a_look(cues, parse(sample.text))):
        return sample
    # What the masker finds counts for a box, so it must look along each ray that may well be meant.
    rivals = [each for each in cues.rays if each.chance >= RIVAL_RAY * cues.rays[0].chance]
    looks = (where_to_look(replace(cues, rays=[each]), image.size, near=True) for each in rivals)
    regions = boxes.new_tensor([look.region for look in looks])
    region = Box(*regions[:, :2].amin(dim=0).tolist(), *regions[:, 2:].amax(dim=0).tolist())
    region_px = region.scaled(*image.size)
    boxes_px = boxes * boxes.new_tensor(image.size * 2)
    points_px = _points_to_ask([each.ray for each in rivals], boxes_px, scores, region_px)
    outlines = tuple(masker.outlines(image, points_px, region_px))
    return replace(sample, cues=replace(sample.cues, outlines=outlines))


def with_arm(cues: Cues, arm: OutlinedArm) -> Cues:
    """The outline's ray competes with the tracker's."""
    nobody = 1 - sum(each.chance for each in cues.possible_rays)
    weight = nobody * math.exp(weighted("outline", arm.signs))
    rays = [*cues.possible_rays, PossibleRay(arm.ray, weight, arm.box_px)]
    rays = [each._replace(chance=each.chance / (1 + weight)) for each in rays]
    return replace(cues, possible_rays=tuple(sorted(rays, key=lambda each: -each.chance)))


def _points_to_ask(
    rays: Sequence[Ray], boxes_px: Tensor, scores: Tensor, region_px: Box
) -> list[tuple[float, float]]:
    """The likeliest ray is the first."""
    rays_px = boxes_px.new_tensor([ray[:4] for ray in rays])
    start_px, tip_px = rays_px[0].chunk(2)
    arm_px = (tip_px - start_px) * reach_of(rays[0].source).rays_per_arm
    ahead_px = tip_px + boxes_px.new_tensor(ARMS_AHEAD)[:, None] * arm_px

    aims = boxes_px.new_tensor([[aim_of(ray.source)] for ray in rays])
    aimed = log_odds(*misses(rays_px, boxes_px[None]), aims).amax(dim=0)
    best_first = (aimed + scores[:, MATCHES.index("pointable")]).argsort(descending=True)
    centres_px = (boxes_px[best_first, :2] + boxes_px[best_first, 2:]) / 2

    low_px, high_px = boxes_px.new_tensor(region_px).chunk(2)
    points_px = torch.cat([ahead_px, centres_px])
    inside = ((low_px < points_px) & (points_px < high_px)).all(dim=-1)
    return [(x, y) for x, y in points_px[inside][: len(ARMS_AHEAD) + CENTRES].tolist()]
