"""How good the masks and points of the ready model's answers are, and what a mask costs.

`floor`: real RGB-D frames. The floor is a plane, fitted to the lowest quarter of each frame.
`simulated`: frames whose true masks are known. The model is given the sentence and the gesture.
`time`: a warm answer about a new image, with and without a mask, in turn, in CPU seconds.
"""

import argparse
import time
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

import deixis
from deixis.cues.seen import from_body
from deixis.geometry import read_rgbd
from deixis.sessions.frames import Decoder
from deixis_simulator import SimulatedOptions
from deixis_simulator.canvas import still_life
from deixis_simulator.devices import EXO, Devices
from deixis_simulator.script import PERIOD_NS, Script

ASKED = {13: "that laptop", 19: "that bunch of bananas", 25: "that mug", 30: "that bowl"}
ABOVE_MM = 10
"""A point is off the floor if it is higher than this. The floor's own readings scatter by 7 mm."""


def floor_plane(depth_mm, camera):
    """A point and the upward normal, by least squares on ever closer readings."""
    rows, columns = np.nonzero(depth_mm)
    pixels = np.stack([columns, rows], -1)[rows >= 0.75 * camera.height]
    near = points = camera.unproject(pixels, depth_mm[pixels[:, 1], pixels[:, 0]])
    for within_mm in (100, 50, 30, 20, 20, 15, 15, 15):
        centre = near.mean(0)
        normal = np.linalg.svd(near - centre, full_matrices=False).Vh[-1]
        near = points[abs((points - centre) @ normal) < within_mm]
    return centre, normal * -np.sign(normal @ centre)


def floor(model, given):
    print(
        "| Words | Points | Off the floor | Of the box's pixels | Size, mm |\n" + "|---" * 5 + "|"
    )
    for number, text in ASKED.items():
        image = Image.open(given.rgbd / f"color/{number:05}.jpg")
        files = given.rgbd / f"depth/{number:05}.png", given.rgbd / "intrinsics.json"
        depth_mm, camera = read_rgbd(*files, image.size)
        answer = model.predict(image, text, depth=depth_mm, camera=camera, mask=True)
        x1, y1, x2, y2 = map(round, answer.box)
        rows, columns = np.nonzero(depth_mm[y1:y2, x1:x2]) + np.array([[y1], [x1]])
        in_box_mm = camera.unproject(np.stack([columns, rows], -1), depth_mm[rows, columns])
        centre, normal = floor_plane(depth_mm, camera)
        shares = [
            ((it - centre) @ normal > ABOVE_MM).mean() for it in (answer.points_mm, in_box_mm)
        ]
        size = " × ".join(f"{side:.0f}" for side in answer.size_mm)
        print(f"| {text} | {len(answer.points_mm)} | {shares[0]:.1%} | {shares[1]:.1%} | {size} |")


def simulated(model, given):
    options = SimulatedOptions(interactions=given.scenes, pointing=1, bystanders=0, seed=1)
    script = Script(options, "P1-01", "P1")
    devices, ious = Devices(script), []
    for number in range(given.scenes):
        act, resting_ns = script.act(number), number * PERIOD_NS + 10**8
        others = tuple(thing for thing in act.things if thing != act.target)
        depths = (still_life(EXO, script.wall, things).depth_mm for things in (act.things, others))
        truth = np.less(*depths)
        image = Decoder().decode(devices.video("exo.color", resting_ns))
        cues = from_body(devices.bodies(resting_ns + 16 * 10**8)[0], devices.camera("exo.color"))
        answer = model.predict(image, act.sentence, cues=cues.cues, mask=True)
        mask = np.zeros_like(truth) if answer.mask is None else answer.mask
        ious.append((mask & truth).sum() / (mask | truth).sum())
    right = [iou for iou in ious if iou > 0]
    print(f"Median IoU {median(ious):.3f} in {len(ious)} simulated frames.", end=" ")
    print(f"In the {len(right)} where the object was right: {median(right):.3f}.")


def cost(model, given):
    spent_s = {False: [], True: []}
    for turn, (number, text) in enumerate([*ASKED.items()] * 3):
        for mask in (False, True):
            image = Image.open(given.rgbd / f"color/{number:05}.jpg")
            image.putpixel((0, 0), (turn, mask, 0))  # or its features would be remembered
            began_s = time.process_time()
            model.predict(image, text, mask=mask)
            spent_s[mask].append(time.process_time() - began_s)
    plain_s, masked_s = (median(each[1:]) for each in spent_s.values())
    print(f"A warm answer: {plain_s:.2f} s, and {masked_s:.2f} s with a mask.", end=" ")
    print(f"That adds {masked_s / plain_s - 1:.0%}.")


def main():
    parts = {"floor": floor, "simulated": simulated, "time": cost}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rgbd", type=Path, help="shared/data/pointing/rgbd")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--scenes", type=int, default=30)
    given, model = parser.parse_args(), deixis.load()
    for name in given.only:
        parts[name](model, given)


if __name__ == "__main__":
    main()
