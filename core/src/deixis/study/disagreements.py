"""Where two annotators' labels of one interaction differ by enough for someone to look."""

import re
from collections.abc import Sequence
from unicodedata import category, normalize

from deixis.study.gestures import Phases
from deixis.study.interactions import Interaction

SAME_BOX_IOU = 0.5
SAME_TIME_NS = 250_000_000
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, Japanese and Chinese, in which each character is compared as a word."""
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


def disagreements(first: Interaction, second: Interaction) -> list[str]:
    """Which of verdict, box, perspective, words, bounds, moment and gesture differ.

    Each is one interaction as one annotator has it. What only one of them labelled or accepted is
    no disagreement, and where one rejects or withholds it, only the verdict counts.
    """
    found = []
    if first.status and second.status and first.status != second.status:
        found.append("verdict")
    if not (is_kept(first) and is_kept(second)):
        return found
    bounds_ns = [(each.start_ns, each.end_ns) for each in (first, second)]
    perspectives = {first.perspective, second.perspective} - {None}
    has_other_words = plain_words(first.transcript) != plain_words(second.transcript)
    has_other_moments = _are_apart(first.canonical_ns, second.canonical_ns)
    differs = {
        "box": any(iou < SAME_BOX_IOU for iou in box_ious(first, second)),
        "perspective": len(perspectives) > 1,
        "words": both_judged("transcript", first, second) and has_other_words,
        "bounds": both_judged("bounds", first, second) and _are_apart(*bounds_ns),
        "moment": both_judged("canonical", first, second) and has_other_moments,
        "gesture": _gestures_differ(first.gestures, second.gestures),
    }
    return found + [name for name, does in differs.items() if does]


def is_kept(interaction: Interaction) -> bool:
    """Whether it was neither rejected nor withheld."""
    return interaction.status not in ("rejected", "withheld")


def both_judged(part: str, first: Interaction, second: Interaction) -> bool:
    """Whether each annotator set this part, such as `transcript`, or accepted it as it was."""
    return all(each.accepted or each.edited_by.get(part) == "person" for each in (first, second))


def box_ious(first: Interaction, second: Interaction) -> list[float]:
    """For each frame on which both drew or confirmed a box."""
    theirs = {(box.view, box.index): box.box_px for box in second.boxes if box.by == "person"}
    own = {(box.view, box.index): box.box_px for box in first.boxes if box.by == "person"}
    return [own[frame].iou(theirs[frame]) for frame in sorted(own.keys() & theirs.keys())]


def plain_words(text: str) -> list[str]:
    """Without case or punctuation."""
    letters = "".join(
        each for each in normalize("NFKC", text).casefold() if not category(each).startswith("P")
    )
    return _WORD.findall(letters)


def _are_apart(first_ns: Sequence[int | None], second_ns: Sequence[int | None]) -> bool:
    if len(first_ns) != len(second_ns):
        return True
    return any(
        one != other if one is None or other is None else abs(one - other) > SAME_TIME_NS
        for one, other in zip(first_ns, second_ns, strict=True)
    )


def _gestures_differ(
    first: Sequence[Phases[int]] | None, second: Sequence[Phases[int]] | None
) -> bool:
    if first is None or second is None:
        return False
    if [gesture.hand for gesture in first] != [gesture.hand for gesture in second]:
        return True
    times_ns = ([ns for gesture in each for ns in gesture.times] for each in (first, second))
    return _are_apart(*times_ns)
