"""Labelled stills as rows that the `table` dataset reads."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from deixis.contracts.exporter import Excerpt, ReleasedSession, Still
from deixis.kit import warn
from deixis.samples import Cues
from deixis.samples.masks import to_rle

COLUMNS = {
    **dict.fromkeys(("id", "text"), "string"),
    **dict.fromkeys(("x1", "y1", "x2", "y2"), "float64"),
    **dict.fromkeys(("box_by", "box_origin", "split", "perspective"), "string"),
    **dict.fromkeys(("ray_x0", "ray_y0", "ray_x1", "ray_y1"), "float64"),
    "ray_source": "string",
    **dict.fromkeys(("gaze_x", "gaze_y"), "float64"),
    "facing_camera": "bool",
    **dict.fromkeys(
        ("participant", "session", "interaction", "condition", "environment"), "string"
    ),
}
"""All but the images, with their Arrow types."""
MASK_COLUMNS = dict.fromkeys(("mask", "mask_by"), "string")


class Labelled(NamedTuple):
    still: Still
    context: list[Still]
    """The other views of the same moment."""
    cells: dict[str, Any]


def labelled(session: ReleasedSession, excerpt: Excerpt) -> Iterator[Labelled]:
    """The video stills that have a box, if the interaction has a transcript."""
    stills = [still for still in excerpt.stills if still.cut.kind == "video"]
    for still in stills if excerpt.transcript.strip() else ():
        if still.box_px is None:
            continue
        cells = {
            "id": still.id,
            "text": excerpt.transcript,
            **still.box_px._asdict(),
            "box_by": still.box_by,
            "box_origin": still.box_origin,
            "split": session.split,
            "perspective": excerpt.perspective,
            **_cue_cells(still.cues()),
            "participant": session.participant,
            "session": session.id,
            "interaction": excerpt.id,
            "condition": session.condition,
            "environment": session.environment,
        }
        mask = still.mask()
        if mask is not None:
            cells |= {"mask": json.dumps(to_rle(mask)), "mask_by": "model"}
        context = [s for s in stills if s.canonical_ns == still.canonical_ns and s is not still]
        yield Labelled(still, context, dict.fromkeys(COLUMNS) | cells)


def context_column(view: str) -> str:
    return f"image_{view}"


def warn_of_unlabelled(count: int) -> None:
    if count:
        warn(
            f"{count:,} interactions give no sample, as they lack a transcript or a box. Add "
            "those in `deixis review`. A model's proposal counts as a box only in the train split."
        )


def _cue_cells(cues: Cues) -> dict[str, Any]:
    """A row has one ray: that of pointing, else the head's."""
    cells: dict[str, Any] = {"facing_camera": cues.facing_camera}
    if ray := min(cues.rays, key=lambda ray: ray.source == "head", default=None):
        cells |= {f"ray_{name}": value for name, value in ray._asdict().items()}
    if cues.gaze_px:
        cells["gaze_x"], cells["gaze_y"] = cues.gaze_px
    return cells
