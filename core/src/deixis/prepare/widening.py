"""Widens interactions that were cut by their speech, so that each holds its whole gestures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from deixis.cues.gestures import gestures_by_source, gestures_of
from deixis.samples.people import Person
from deixis.study.editing import MOVED_NS, Editor
from deixis.study.interactions import Interaction
from deixis.study.timeline import Timeline

People = Mapping[str, Mapping[int, Sequence[Person]]]

LOOSE_BOUNDS = "loose_bounds"
"""What a segmenter offers if its bounds may be widened. An operator's marks never are."""
MARGIN_NS = 100_000_000
STEP_NS, MOST_STEPS = 600_000_000, 3
"""Tracking is slow, so it goes beyond a bound only step by step, while a gesture is cut off."""


def widened(
    derived: Sequence[Interaction],
    timeline: Timeline,
    editor: Editor,
    track: Callable[[list[Interaction]], People] | None,
) -> list[Interaction]:
    """No bound passes a neighbour's. What someone labelled at its narrow bounds keeps those.

    The people whom `track` finds in further frames are added to `timeline.people`.
    """
    in_order = sorted(derived, key=lambda each: each.start_ns)
    earliest_ns, last_ns = timeline.bounds_ns
    latest_ns = [*(each.start_ns for each in in_order[1:]), last_ns]
    result = []
    for each, until_ns in zip(in_order, latest_ns, strict=False):
        room_ns = min(earliest_ns, each.start_ns), max(until_ns, each.end_ns)
        if track and not timeline.of_kind("skeleton"):
            _track_cut_gestures(each, room_ns, timeline, track)
        times_ns = [ns for gesture in gestures_of(timeline, each) for ns in gesture.seen_times]
        start_ns = min([each.start_ns, *(ns - MARGIN_NS for ns in times_ns)])
        end_ns = max([each.end_ns, *(ns + MARGIN_NS for ns in times_ns)])
        wide = replace(each, start_ns=max(start_ns, room_ns[0]), end_ns=min(end_ns, room_ns[1]))
        result.append(wide)
        if _was_labelled_narrow(each, wide, timeline, editor):
            result[-1] = each
        earliest_ns = wide.end_ns  # whatever is labelled, so that a label moves no neighbour
    return result


def _track_cut_gestures(
    interaction: Interaction,
    room_ns: tuple[int, int],
    timeline: Timeline,
    track: Callable[[list[Interaction]], People],
) -> None:
    start_ns, end_ns = interaction.start_ns, interaction.end_ns
    for _ in range(MOST_STEPS):
        gestures = gestures_of(timeline, interaction) or [
            held for found in gestures_by_source(timeline, interaction) for held in found
        ]
        if not gestures:
            return
        spans_ns = []
        if gestures[0].onset is None and start_ns > room_ns[0]:
            spans_ns.append((max(start_ns - STEP_NS, room_ns[0]), start_ns))
            start_ns -= STEP_NS
        if gestures[-1].end is None and end_ns < room_ns[1]:
            spans_ns.append((end_ns, min(end_ns + STEP_NS, room_ns[1])))
            end_ns += STEP_NS
        if not spans_ns:
            return
        found = track([Interaction("", "", "", *span_ns) for span_ns in spans_ns])
        timeline.people = {view: {**timeline.people[view], **found[view]} for view in found}


def _was_labelled_narrow(
    narrow: Interaction, wide: Interaction, timeline: Timeline, editor: Editor
) -> bool:
    seen_ns = [timeline.time_of(moment) for moment in editor.label(narrow.id).seen or ()]
    if not seen_ns or seen_ns[0] is None or seen_ns[1] is None:
        return False
    start_ns, end_ns = seen_ns[0], seen_ns[1]

    def miss_ns(each: Interaction) -> int:
        return max(abs(start_ns - each.start_ns), abs(end_ns - each.end_ns))

    return miss_ns(narrow) < min(miss_ns(wide), MOVED_NS)
