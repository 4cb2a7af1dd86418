"""Asks the ready model about the photos of some groups, as a user would, and counts its answers."""

from collections import Counter, defaultdict
from typing import NamedTuple

from deixis.samples import SAME_OBJECT_IOU
from tests.benchmarks.fitting.photos import idle_photos, pointing_photos, tabletop_photos
from tests.benchmarks.grounding import table

COLUMNS = ("Questions", "Named", '"That one"', "`act`", "Wrong `act`")


class Answer(NamedTuple):
    row: str
    photo: str
    text: str
    is_right: bool
    acts: bool


def answers(model, groups):
    for photo in (*pointing_photos(), *idle_photos(), *tabletop_photos()):
        if photo.group not in groups:
            continue
        is_tabletop = photo.group.startswith("tabletop")
        row = "tabletop" if is_tabletop else photo.group if photo.box else "nobody points"
        for text in [photo.text] if is_tabletop else {photo.text, "that one"}:
            found = model.predict(photo.image, text)
            is_right = bool(photo.box) and found.box.iou(photo.box) >= SAME_OBJECT_IOU
            yield Answer(row, photo.name, text, is_right, found.decision == "act")


def report(all_answers):
    counts = defaultdict(Counter)
    for row, _, text, is_right, acts in all_answers:
        counts[row]["Questions"] += 1
        counts[row]['"That one"' if text == "that one" else "Named"] += is_right
        counts[row]["`act`"] += acts
        counts[row]["Wrong `act`"] += acts and not is_right
    rows = [(row, *(str(counts[row][name]) for name in COLUMNS)) for row in sorted(counts)]
    table(("Left out of the fit", *COLUMNS), *rows)
