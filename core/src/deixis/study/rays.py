"""Finds the corrected ray of each canonical frame. Like a box, a ray belongs to its frame."""

from typing import NamedTuple

from deixis.study.label_types import CueLabel, Label
from deixis.study.timeline import Timeline


class FoundRays(NamedTuple):
    shown: list[CueLabel]
    """The corrections that are on canonical frames."""
    stranded: bool
    """Whether one is on a frame that is no longer canonical, and wasn't made again."""


def corrected_rays(label: Label, canonical_ns: tuple[int, ...], timeline: Timeline) -> FoundRays:
    corrections = [cue for cue in label.cues if cue.ray_px]
    frames = set()
    for track in timeline.of_kind("video") if corrections else ():
        indices = map(track.nearest, canonical_ns)
        frames |= {track.moment(index) for index in indices if index is not None}
    shown = [cue for cue in corrections if cue.frame in frames]
    stranded = any(
        sum(each.frame.stream == cue.frame.stream for each in shown) < max(len(canonical_ns), 1)
        for cue in corrections
        if cue not in shown
    )
    return FoundRays(shown, stranded)
