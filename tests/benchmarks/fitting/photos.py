"""The labelled photos, in groups that share no person and no room, and their changed copies."""

import csv
import random
import re
from dataclasses import dataclass, replace
from functools import cache

from PIL import Image, ImageOps

from deixis.samples import Box
from tests.conftest import SHARED

CORNERS = ("x1", "y1", "x2", "y2")
ANCHORS = {"cubes": (0.5, 0), "open_hand": (1, 0), "close_up": (0, 1), "ego": (0.5, 1)}
"""Where a shrunk copy lies in its frame, so that an arm still comes in from the image's edge."""
OTHER_SIDE = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class Photo:
    name: str
    group: str
    image: Image.Image
    text: str = "that one"
    box: Box | None = None
    """None where nobody points."""
    copy: str = "as_taken"


def _table(path):
    with path.open(encoding="utf-8") as file:
        return [(row, Box(*(float(row[key]) for key in CORNERS))) for row in csv.DictReader(file)]


@cache
def _opened(path):
    return Image.open(path).convert("RGB")


def pointing_photos():
    for folder in (SHARED / "gestures", SHARED / "pointing"):
        for row, box in _table(folder / "named.csv"):
            path = folder / row["image"]
            yield Photo(path.stem, row["group"], _opened(path), row["text"], box)


def idle_photos():
    """Nobody points. A photo is in the group of its person's other photos."""
    for folder in (SHARED / "gestures", SHARED / "pointing"):
        for path in sorted((folder / "nobody_points").iterdir()):
            yield Photo(path.stem, path.stem.rstrip("_0123456789"), _opened(path))


def tabletop_photos():
    """In five groups, each of photos with neighbouring numbers, which often show one room."""
    rows = _table(SHARED / "tabletop" / "expressions.csv")
    numbers = sorted({int(row["group"]) for row, _ in rows})
    for row, box in rows:
        group = f"tabletop_{5 * numbers.index(int(row['group'])) // len(numbers)}"
        image = _opened(SHARED / "tabletop" / row["image"])
        yield Photo(f"tabletop_{row['group']}", group, image, row["text"], box)


def refcoco_photos(split):
    for row, box in _table(SHARED / "refcoco" / "expressions.csv"):
        if row["split"] == split:
            image = _opened(SHARED / "refcoco" / row["image"])
            yield Photo(row["image"], "refcoco", image, row["text"], box)


def mirrored(photo):
    box, width = photo.box, photo.image.width
    box = box and Box(width - box.x2, box.y1, width - box.x1, box.y2)
    text = re.sub(r"\b(left|right)", lambda side: OTHER_SIDE[side[0]], photo.text)
    return replace(photo, image=ImageOps.mirror(photo.image), text=text, box=box, copy="mirrored")


def shrunk(photo):
    """To half the width and height, in a grey frame of the first size."""
    width, height = photo.image.width // 2, photo.image.height // 2
    across, down = ANCHORS.get(photo.group, (0.5, 0.5))
    x, y = round(across * width), round(down * height)
    frame = Image.new("RGB", (2 * width, 2 * height), "grey")
    frame.paste(photo.image.resize((width, height)), (x, y))
    box = photo.box and _moved(photo.box.scaled(0.5, 0.5), x, y)
    return replace(photo, image=frame, box=box, copy="shrunk")


def cropped(photo):
    """Up to a sixth is cut off each side, but none of the target."""
    rng, (width, height) = random.Random(photo.name), photo.image.size
    left, top, right, bottom = (rng.uniform(0, 1 / 6) * side for side in 2 * photo.image.size)
    kept = photo.box or Box(width, height, 0, 0)
    x1, y1 = int(min(left, kept.x1)), int(min(top, kept.y1))
    x2, y2 = int(max(width - right, kept.x2)), int(max(height - bottom, kept.y2))
    box = photo.box and _moved(photo.box, -x1, -y1)
    return replace(photo, image=photo.image.crop((x1, y1, x2, y2)), box=box, copy="cropped")


def with_copies(photos, changes=(mirrored, shrunk, cropped)):
    for photo in photos:
        yield photo
        yield from (change(photo) for change in changes)


def _moved(box, x, y):
    return Box(box.x1 + x, box.y1 + y, box.x2 + x, box.y2 + y)
