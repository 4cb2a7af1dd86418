"""How often an object keeps its id when the camera moves, and how often another one takes it.

Each photo of a table with boxes is shifted, rolled, zoomed and relit at random, as a simulated
move of the camera, and its boxes are jittered as a detector's would be.
"""

import argparse
import csv
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from deixis.inference.identities import ObjectIds
from deixis.predictions import Prediction
from deixis.samples import Box, Picture
from deixis.samples.pictures import open_image

MOVES = {"None": (0, 0, 0), "Small": (0.04, 2, 0.03), "Larger": (0.1, 5, 0.08)}
"""The most that the image shifts as a share of its width, rolls in degrees, and zooms."""


def moved(image, boxes, random, shift, roll_deg, zoom):
    turn = np.exp(1j * np.radians(random.uniform(-roll_deg, roll_deg)))
    turn *= 1 + random.uniform(-zoom, zoom)
    centre = complex(*image.size) / 2
    offset = centre - turn * centre + complex(*random.uniform(-shift, shift, 2)) * image.width
    back, start = 1 / turn, -offset / turn
    matrix = back.real, -back.imag, start.real, back.imag, back.real, start.imag
    image = image.transform(image.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
    found = []
    for x1, y1, x2, y2 in boxes:
        middle = turn * complex(x1 + x2, y1 + y2) / 2 + offset
        half = abs(turn) * np.array([x1 - x2, y1 - y2, x2 - x1, y2 - y1]) / 2
        found.append(Box(*(middle.real, middle.imag) * 2 + half * random.uniform(0.9, 1.1, 4)))
    return ImageEnhance.Brightness(image).enhance(random.uniform(0.85, 1.15)), found


def ids_in(ids, image, boxes, name):
    picture = Picture(Path(), name, *image.size, image)
    return [ids.assign(Prediction(box=box), picture).object_id for box in boxes]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a CSV with image, x1, y1, x2 and y2")
    given, photos = parser.parse_args(), defaultdict(list)
    for row in csv.DictReader(given.table.read_text().splitlines()):
        box = Box(*(float(row[edge]) for edge in Box._fields))
        if all(box.iou(other) < 0.3 for other in photos[row["image"]]):
            photos[row["image"]].append(box)
    print(
        "| Move | Objects | Same id | New id | Another's id | CPU ms a photo |\n" + "|---" * 6 + "|"
    )
    for name, move in MOVES.items():
        random, counts, spent_s = np.random.default_rng(0), Counter(), 0
        for file, boxes in photos.items():
            image, ids = open_image(given.table.parent / file), ObjectIds()
            before = ids_in(ids, image, boxes, "before")
            image, boxes = moved(image, boxes, random, *move)
            began_s = time.process_time()
            after = ids_in(ids, image, boxes, "after")
            spent_s += time.process_time() - began_s
            for old, new, box in zip(before, after, boxes, strict=True):
                if min(box) >= 0 and box.x2 <= image.width and box.y2 <= image.height:
                    counts["same" if new == old else "other" if new in before else "new"] += 1
        found = " | ".join(str(counts[key]) for key in ("same", "new", "other"))
        print(f"| {name} | {counts.total()} | {found} | {1000 * spent_s / len(photos):.0f} |")


if __name__ == "__main__":
    main()
