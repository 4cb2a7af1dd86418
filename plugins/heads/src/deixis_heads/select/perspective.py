"""Turns a speaker's left and right into the image's."""

from dataclasses import replace

from deixis.samples import Sample
from deixis_heads.expressions import Expression, Relation, parse

TURNED_AXES = ("x", "nearness")
TURNED: dict[Relation | None, Relation] = {
    "left": "right",
    "right": "left",
    "front": "behind",
    "behind": "front",
}


def as_camera_sees(sample: Sample) -> tuple[Expression, list[str]]:
    """The expression with its directions in the image, and a note on what had to be assumed.

    The camera is the listener's, so "your left" and a plain "left" are the image's left. The
    words outrank the sample's `perspective`.
    """
    said, facing = parse(sample.text), sample.cues.facing_camera
    if (said.perspective or sample.perspective) != "speaker" or facing is False:
        # Unless a speaker is seen, "closest to me" is said from behind the camera.
        if facing and said.from_speaker and "nearness" in said.sides:
            said = replace(said, sides={**said.sides, "nearness": -said.sides["nearness"]})
        return said, []
    turned = _turned(said)
    assumed = facing is None and turned != said
    return turned, ["the speaker was taken to face the camera"] if assumed else []


def _turned(said: Expression) -> Expression:
    return replace(
        said,
        sides={axis: -sign if axis in TURNED_AXES else sign for axis, sign in said.sides.items()},
        relation=TURNED.get(said.relation, said.relation),
        excluded=tuple(map(_turned, said.excluded)),
    )
