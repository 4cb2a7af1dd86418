"""The ready model on simulated frames, with sentences that a detector alone gets wrong.

    python -m tests.benchmarks.words [--frames 24] [--model MODEL]

The target: at least 90% of the negated sentences are answered rightly or with a question.
"""

import argparse
from collections import Counter, defaultdict
from io import BytesIO

from PIL import Image

import deixis
from deixis.cues.seen import from_body
from deixis_simulator import SimulatedOptions
from deixis_simulator.acts import EXO
from deixis_simulator.canvas import box_of
from deixis_simulator.devices import Devices
from deixis_simulator.script import SECOND_NS, Script
from deixis_simulator.things import COLOURS, SHAPES
from tests.benchmarks.grounding import table

TALK = ("okay, I'm ready", "that was easy", "the weather is nice today", "testing one two three")


def frame(number, seed=7):
    """An act at the apex of its gesture: the act, the image, and the skeleton's cues."""
    script = Script(SimulatedOptions(seed=seed), f"S{number}", f"P{number}")
    act, devices = script.act(0), Devices(script)
    time_ns = round(act.canonical_s * SECOND_NS)
    image = Image.open(BytesIO(devices.video("exo.color", time_ns).payload))
    return act, image, from_body(devices.bodies(time_ns)[-1], devices.camera("exo.color")).cues


def sentences(act):
    """The kind of sentence, its text, and the things that it may mean."""
    kinds, target = defaultdict(list), act.target
    for thing in act.things:
        kinds[thing.kind].append(thing)
    for kind, alike in kinds.items():
        if len(alike) > 1:
            yield "negation", f"the {kind} that is not on the left", alike[1:]
            yield "negation", f"the {kind}, not the right one", alike[:-1]
        if others := [thing for thing in alike if thing.colour != alike[0].colour]:
            yield "negation", f"the {kind}, not the {alike[0].colour} one", others
        if kind != target.kind:
            yield "negation", f"not the {target.kind}, the {kind}", alike
    for left, middle, right in zip(act.things, act.things[1:], act.things[2:], strict=False):
        if len(kinds[left.kind]) == len(kinds[right.kind]) == 1:
            yield (
                "between",
                f"the {middle.kind} between the {left.kind} and the {right.kind}",
                [middle],
            )
    for colour in COLOURS.keys() - {target.colour}:
        yield "absent colour", f"the {colour} {target.kind}", []
    for kind in sorted(SHAPES.keys() - kinds.keys()):
        yield "absent kind", f"the {kind}", []
    for text in TALK:
        yield "talk", text, []


def main(frames, model):
    counts = defaultdict(Counter)
    for number in range(frames):
        act, image, cues = frame(number)
        sight = model.see(image, pointing=False)
        for kind, text, meant in sentences(act):
            # Where nothing is meant, the speaker's gesture is a further temptation to act.
            answer = model.predict(sight, text, cues=None if meant else cues, pointing=False)
            right = bool(answer.box) and any(box_of(it, EXO).iou(answer.box) >= 0.5 for it in meant)
            is_declined = answer.decision in ("absent", "none")
            right = right and not is_declined if meant else is_declined
            counts[kind].update(
                {
                    "Sentences": 1,
                    "Right": int(right),
                    "Right or `ask`": int(right or answer.decision == "ask"),
                    "Wrong `act`": int(not right and answer.decision == "act"),
                }
            )
    table(("", *counts["talk"]), *((kind, *map(str, c.values())) for kind, c in counts.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=24)
    parser.add_argument("--model")
    given = parser.parse_args()
    main(given.frames, deixis.load(given.model))
