"""A small table of generated pictures, each with a red and a blue square."""

import csv
import random

from PIL import Image, ImageDraw

SIZE_PX = (96, 64)
SPLITS = ("train", "train", "val", "test")


def write_pictures(folder, count=12, colours=("red", "blue")):
    """Returns the path of a `table` with a row for each colour of each picture."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    rows = []
    for number in range(count):
        chance = random.Random(number)
        image = Image.new("RGB", SIZE_PX, (200 + number % 50, 200 + number // 50 % 50, 200))
        for colour, left in zip(colours, (4, 52), strict=False):
            x, y = left + chance.randrange(12), 4 + chance.randrange(24)
            box = (x, y, x + 28, y + 28)
            ImageDraw.Draw(image).rectangle(box, colour)
            rows.append([f"images/{number}.png", f"the {colour} square", *box, SPLITS[number % 4]])
        image.save(folder / f"images/{number}.png")
    with (folder / "table.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["image", "text", "x1", "y1", "x2", "y2", "split"], *rows])
    return folder / "table.csv"
