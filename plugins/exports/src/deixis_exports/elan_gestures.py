"""A gesture's phases as ELAN annotations, and back. Times are milliseconds of the document."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from deixis.study import Phases

MOMENT_MS = 40
"""An annotation must last, so a moment is given about a frame."""
GESTURE_PARTS = {
    "onset": (0,),
    "preparation": (0, 1),
    "hold start": (1,),
    "hold": (1, 2),
    "hold end": (2,),
    "retraction": (2, 3),
    "end": (3,),
}
"""In order, with the places in `Phases.times` that each gives. A moment stands in for a phase of
which only one end was seen."""


class Annotation(NamedTuple):
    start_ms: int
    end_ms: int
    text: str


def gesture_annotations(gesture: Phases[int]) -> Iterator[Annotation]:
    """Such as `right preparation`, `right hold` and `right retraction`."""
    shown: set[int] = set()
    for name, places in sorted(GESTURE_PARTS.items(), key=lambda part: -len(part[1])):
        start_ms, end_ms = gesture.times[places[0]], gesture.times[places[-1]]
        if start_ms is None or end_ms is None:
            continue
        is_moment = len(places) == 1
        if start_ms < end_ms or (is_moment and places[0] not in shown):
            shown.update(places)
            text = f"{gesture.hand} {name}" if gesture.hand else name
            yield Annotation(start_ms, start_ms + MOMENT_MS if is_moment else end_ms, text)


def gestures_in(annotations: Iterable[Annotation]) -> list[Phases[int]]:
    """The reverse of `gesture_annotations`. Raises `ValueError` for what is no gesture."""
    order = list(GESTURE_PARTS)
    parts_by_hand: dict[str, list[tuple[int, int, Annotation]]] = {}
    for annotation in annotations:
        hand, name = _hand_and_part(annotation)
        parts_by_hand.setdefault(hand, []).append(
            (annotation.start_ms, order.index(name), annotation)
        )

    gestures = []
    for hand, parts in parts_by_hand.items():
        current: dict[str, Annotation] = {}
        for _, rank, annotation in sorted(parts):
            if current and rank <= max(map(order.index, current)):
                gestures.append(_gesture(hand, current))
                current = {}
            current[order[rank]] = annotation
        gestures.append(_gesture(hand, current))
    return sorted(gestures, key=lambda gesture: gesture.seen_times)


def _hand_and_part(annotation: Annotation) -> tuple[str, str]:
    """Whatever their case, order and punctuation: `Hold (right hand)` will do."""
    words = re.findall(r"[^\W_]+", annotation.text.casefold())
    hands = {word for word in words if word in ("left", "right")}
    name = " ".join(word for word in words if word not in ("left", "right", "hand"))
    if name not in GESTURE_PARTS or len(hands) > 1:
        raise ValueError(
            f'"{annotation.text}" at {annotation.start_ms / 1e3:.3f} s is no phase. Write left or '
            "right, and then preparation, hold or retraction"
        )
    return "".join(hands), name


def _gesture(hand: str, parts: Mapping[str, Annotation]) -> Phases[int]:
    times_ms: list[int | None] = [None] * 4
    # The hold comes last, so that it decides where it and its neighbour don't meet.
    for name in sorted(parts, key=lambda name: name == "hold"):
        for place, time_ms in zip(GESTURE_PARTS[name], parts[name][:2], strict=False):
            times_ms[place] = time_ms
    gesture = Phases("left" if hand == "left" else "right" if hand else None, *times_ms)
    if gesture.seen_times != sorted(gesture.seen_times):
        raise ValueError(f"the phases at {min(gesture.seen_times) / 1e3:.3f} s are out of order")
    return gesture
