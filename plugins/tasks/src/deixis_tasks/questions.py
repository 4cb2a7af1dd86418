"""Words that tell objects apart, for a question such as "The mug or the bowl?"."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from deixis.predictions import Alternative
from deixis.samples import SAME_OBJECT_IOU, Box

CLEARLY_APART = 0.3
"""The least gap between two centres that words can name, as a share of the boxes' mean extent."""
FITS = 0.5
"""An object in view counts if the request fits it with this chance."""
ORDINALS = ("second", "third", "fourth", "fifth")
SPOKEN_ORDER = ("left", "back", "top", "smaller", *ORDINALS, "middle")


class Seen(NamedTuple):
    box: Box
    """In fractions of the image."""
    name: str | None
    colour: str | None


def tell_apart(
    answers: Sequence[Alternative], in_view: Sequence[Alternative], size_px: tuple[int, int]
) -> dict[int, str]:
    """By index, in the order to say them. The likeliest answer is first, and is always offered.

    Each label holds among all the objects that the speaker may have meant, offered or not. Left and
    right are the image's, as they are in a reply that doesn't say whose they are.
    """
    scale = 1 / size_px[0], 1 / size_px[1]
    everything: list[Seen] = []
    for index, each in enumerate([*answers, *(it for it in in_view if it.score >= FITS)]):
        assert each.box is not None
        box = each.box.scaled(*scale)
        if index < len(answers) or all(box.iou(it.box) < SAME_OBJECT_IOU for it in everything):
            everything.append(Seen(box, each.name, each.colour))
    offered = everything[: len(answers)]
    found = {index: _label(each, everything, offered) for index, each in enumerate(offered)}
    labels = {index: label for index, label in found.items() if label}
    if 0 not in labels:
        return {0: _in_the_image(offered[0])}
    if labels == {0: "the right one"}:  # "Do you mean the right one?" would be a riddle
        return {0: "the one on the right"}
    return dict(sorted(labels.items(), key=lambda pair: (_turn(pair[1]), offered[pair[0]].box.x1)))


def _label(thing: Seen, everything: Sequence[Seen], offered: Sequence[Seen]) -> str | None:
    """By its name where that is sure, then by its colour, then by its place."""
    others = [each for each in everything if each is not thing]
    is_distinct = thing.name and (not others or any(it.name != thing.name for it in others))
    noun = thing.name if is_distinct else "one"
    if is_distinct:
        others = [each for each in others if each.name == thing.name]
        if not others:
            return f"the {noun}"
    if others and thing.colour and all(each.colour != thing.colour for each in others):
        return f"the {thing.colour} {noun}"
    place = _place(thing.box, [each.box for each in others], [each.box for each in offered])
    if place in ORDINALS:
        return f"the {place} {noun} from the left"
    return f"the {place} {noun}" if place else None


def _place(box: Box, others: Sequence[Box], offered: Sequence[Box]) -> str | None:
    if not others:
        return None
    boxes = [box, *others]
    # Low in an image, things stand on a table or the floor, and higher up on shelves.
    on_a_surface = all(each.y2 > 0.5 for each in offered)
    axes = {
        ("left", "right"): [(each.x1, each.x2) for each in boxes],
        ("back", "front") if on_a_surface else ("top", "bottom"): [(b.y1, b.y2) for b in boxes],
    }
    in_between = None
    for (first, last), spans in sorted(axes.items(), key=lambda axis: -_least_gap(axis[1])):
        if any(_least_gap([spans[0], other]) < CLEARLY_APART for other in spans[1:]):
            continue
        ahead = sum(sum(other) < sum(spans[0]) for other in spans[1:])
        if ahead in (0, len(others)):
            return last if ahead else first
        if 2 * ahead == len(others) and (first == "left" or _least_gap(spans) >= 1):
            in_between = "middle"
        elif first == "left" and ahead <= len(ORDINALS):
            in_between = ORDINALS[ahead - 1]
    if in_between is None and len(others) == 1:  # one holds the other
        return "bigger" if box.area > others[0].area else "smaller"
    return in_between


def _in_the_image(thing: Seen) -> str:
    third = min(max(int(1.5 * (thing.box.x1 + thing.box.x2)), 0), 2)
    name = " ".join(filter(None, (thing.colour, thing.name or "one")))
    return f"the {name} {('on the left', 'in the middle', 'on the right')[third]}"


def _turn(label: str) -> int:
    word = label.split()[1]
    return SPOKEN_ORDER.index(word) if word in SPOKEN_ORDER else len(SPOKEN_ORDER)


def _least_gap(spans: Sequence[tuple[float, float]]) -> float:
    return min(
        (sum(b) - sum(a)) / (a[1] - a[0] + b[1] - b[0] + 1e-9)
        for a, b in pairwise(sorted(spans, key=sum))
    )
