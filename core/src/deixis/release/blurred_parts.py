"""Finds where a blur hides what an interaction is about: its target, or the hand that points."""

from typing import Literal, NamedTuple

from deixis.cues.recorded import SessionCues
from deixis.release.blurring import Blur
from deixis.release.stills import canonical_frames
from deixis.samples import Box
from deixis.spec.loader import Spec
from deixis.study.interactions import Interaction
from deixis.study.study import Study

HIDDEN_SHARE = 0.25
"""A target counts as covered if one blur hides this much of its box."""


class BlurredPart(NamedTuple):
    """Something that a blur covers in the canonical frame of one view."""

    view: str
    canonical_ns: int
    what: Literal["target", "pointing hand"]


def blurred_parts(
    spec: Spec, study: Study, interaction: Interaction, accepted: bool = True
) -> list[BlurredPart]:
    """What is covered in its canonical frames as they leave, by default once it is accepted.

    Raises `InputError` if faces must be blurred and the tracker can't run.
    """
    blur = Blur.of(spec, study, interaction, accepted)
    cues, parts = SessionCues(blur.timeline, [interaction]), []
    for _, moment_ns, track, index in canonical_frames(interaction, blur.timeline):
        if not blur.applies_to(track):
            continue
        target = interaction.box(track.name, moment_ns)
        tips = [ray[2:4] for ray in cues.at(track.name, index).cues.rays if ray.source != "head"]
        [boxes] = blur.boxes(track, [index]) if target or tips else [[]]
        if target and any(_hides(box, target.box_px) for box in boxes):
            parts.append(BlurredPart(track.name, moment_ns, "target"))
        if any(box.x1 < x < box.x2 and box.y1 < y < box.y2 for box in boxes for x, y in tips[:1]):
            parts.append(BlurredPart(track.name, moment_ns, "pointing hand"))
    return parts


def _hides(blur: Box, target: Box) -> bool:
    shared = Box(*map(max, blur[:2], target[:2]), *map(min, blur[2:], target[2:]))
    return shared.area >= HIDDEN_SHARE * target.area
