"""How often one reply leads to the right one of three simulated look-alikes, with no gesture.

The simulated speaker knows the table and not the model's boxes. They reply with the object's place
among the three, or by pointing. Texts are given, not transcribed.
"""

import argparse
from collections import Counter

import deixis
from deixis.cues.seen import from_body
from deixis.inference import Conversation
from deixis.sessions.frames import Decoder
from deixis_simulator import SimulatedOptions
from deixis_simulator.devices import Devices
from deixis_simulator.script import PERIOD_NS, Script

PLACES = ("the left one", "the middle one", "the right one")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1, help="the rules were written on seed 0")
    parser.add_argument("--model", help="a model's folder; by default the ready model")
    given = parser.parse_args()
    options = {"look_alikes": 1, "sides": 0, "pointing": 1, "bystanders": 0, "seed": given.seed}
    script = Script(SimulatedOptions(interactions=given.scenes, **options), "P1-01", "P1")
    devices, model, counts = Devices(script), deixis.load(given.model), Counter()
    for number in range(given.scenes):
        act, resting_ns = script.act(number), number * PERIOD_NS + 10**8
        sight = model.see(Decoder().decode(devices.video("exo.color", resting_ns)), pointing=False)
        truth = devices.box("exo.color", resting_ns)
        alike = [thing for thing in act.things if thing.name == act.target.name]
        cues = from_body(devices.bodies(resting_ns + 16 * 10**8)[0], devices.camera("exo.color"))
        replies = {
            "its place": (PLACES[alike.index(act.target)], {"pointing": False}),
            "pointing": ("that one", {"cues": cues.cues}),
        }
        for name, (text, gesture) in replies.items():
            conversation = Conversation(model)
            answer = first = conversation.predict(sight, act.sentence, pointing=False)
            if first.decision == "ask":
                answer = conversation.predict(sight, text, **gesture)
            is_right = bool(answer.box) and answer.box.iou(truth) >= 0.5
            counts[name, "right"] += is_right
            counts[name, answer.decision, is_right] += 1
        counts[first.decision] += 1
        counts["right"] += first.box.iou(truth) >= 0.5
    print(f"{given.scenes} scenes: {counts['ask']} asked, {counts['right']} right at first.\n")
    print("| Reply | Right | Acts, rightly | Acts, wrongly |\n|---|---|---|---|")
    for name in replies:
        acts = f"{counts[name, 'act', True]} | {counts[name, 'act', False]}"
        print(f"| {name} | {counts[name, 'right']} | {acts} |")


if __name__ == "__main__":
    main()
