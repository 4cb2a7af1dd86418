"""What the simulated person can say. A sentence is an opener, an object and perhaps a side."""

from deixis.samples import Perspective
from deixis_simulator.things import NAMED, SHAPES

OPENERS = ("Give me", "Pick up", "Look at")
SIDES: dict[tuple[Perspective, str], str] = {
    ("speaker", "image left"): "on my right",
    ("speaker", "image right"): "on my left",
    ("robot", "image left"): "on your left",
    ("robot", "image right"): "on your right",
}
"""The speaker faces the exo camera, which stands in for the robot."""

PHRASES = (
    *OPENERS,
    *(f"the {colour} {kind}" for kind, colour in NAMED),
    *(f"that {kind}" for kind in SHAPES),
    *SIDES.values(),
)


def clip_name(phrase: str) -> str:
    return f"{phrase.lower().replace(' ', '-')}.opus"
