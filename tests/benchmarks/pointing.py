"""The ready model on photos of real people pointing, with no ray given and no training.

    python -m tests.benchmarks.pointing

No constant was fitted to these photos, but errors on them suggested several of the rules, so the
scores are optimistic. Their boxes and words are model-labelled.
"""

import csv
import statistics
import time
from collections import Counter

from PIL import Image, ImageOps

import deixis
from deixis.samples import Box
from tests.benchmarks.grounding import CORNERS, table
from tests.conftest import SHARED

FOLDER = SHARED / "pointing"


def as_taken(image, box):
    return image, box


def mirrored(image, box):
    return ImageOps.mirror(image), Box(image.width - box.x2, box.y1, image.width - box.x1, box.y2)


def shrunk(image, box):
    """To a third of the width and height, in the middle of a grey frame of the first size."""
    frame, x, y = Image.new("RGB", image.size, "grey"), image.width // 3, image.height // 3
    frame.paste(image.resize((x, y)), (x, y))
    x1, y1, x2, y2 = box.scaled(x / image.width, y / image.height)
    return frame, Box(x + x1, y + y1, x + x2, y + y2)


def photos():
    with (FOLDER / "named.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            box = Box(*(float(row[key]) for key in CORNERS))
            yield Image.open(FOLDER / row["image"]).convert("RGB"), box, row["text"]


def accuracy(model, change, pointing=True):
    counts = Counter()
    for photo, box, text in photos():
        image, truth = change(photo, box)
        sight = model.see(image)
        for name, words in (("named", text), ("that one", "that one")):
            answer = model.predict(sight, words, pointing=pointing)
            right = answer.box.iou(truth) >= 0.5
            counts[name] += right
            counts["act"] += answer.decision == "act"
            counts["wrong act"] += answer.decision == "act" and not right
        counts["ray"] += bool(answer.rays)
    return [str(counts[name]) for name in ("ray", "named", "that one", "act", "wrong act")]


def cost_of_tracking(model):
    """The median ratio of a warm `predict` to one without the tracker, in CPU and in wall time."""

    def seconds(image, text, pointing):
        image.putpixel((0, 0), (pointing, 0, 0))  # or the model would remember the image
        start_s = time.process_time(), time.perf_counter()
        model.predict(image, text, pointing=pointing)
        return time.process_time() - start_s[0], time.perf_counter() - start_s[1]

    pairs = [[seconds(image, text, on) for on in (True, False)] for image, _, text in photos()]
    for clock, name in enumerate(("CPU", "wall")):
        ratio = statistics.median(on[clock] / off[clock] for on, off in pairs)
        without_s = statistics.median(off[clock] for _, off in pairs)
        print(f"Tracking: {ratio:.2f}× the {without_s:.2f} s without, in {name} time (target 1.15)")


def main():
    model = deixis.load()
    print("Targets: 17 named and 15 of “that one”, also mirrored, and at most 3 fewer if shrunk\n")
    table(
        ("Of 19 photos", "With a ray", "Named", '"That one"', "`act`, of 38", "Wrong `act`"),
        ("no tracker", *accuracy(model, as_taken, pointing=False)),
        *((each.__name__, *accuracy(model, each)) for each in (as_taken, mirrored, shrunk)),
    )
    idle = [model.predict(path, "that one") for path in (FOLDER / "nobody_points").iterdir()]
    print(
        f"Where nobody points: {sum(bool(each.rays) for each in idle)} rays in {len(idle)} photos"
    )
    cost_of_tracking(model)


if __name__ == "__main__":
    main()
