"""Changes to the segmentation: moving a bound, and adding, splitting and merging interactions.

An acceptance is of the span that was seen, so a new span needs a new one. Withholding carries over.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from deixis import InputError
from deixis.study import Edit, Label, Moment, Phases, Wording
from deixis_review.changes import LabelChange, Milliseconds, StudyChange
from deixis_review.subject import Subject

EDGE_NS = 1_000_000
"""A bound is set this far outside the frame that it was set on, so that the frame stays in."""
SHORTEST_NS = 100_000_000
AROUND_SPEECH_NS, AROUND_SILENCE_NS = 500_000_000, 1_500_000_000


class SetBound(LabelChange):
    set: Literal["start", "end"]
    at_ms: Milliseconds
    view: str | None = None
    """The view that the person went by."""

    def applied(self, to: Subject) -> Label:
        first_ns, last_ns = to.timeline.bounds_ns
        at_ns = min(max(round(self.at_ms * 1e6), first_ns), last_ns)
        (start_ns, end_ns), (start, end) = to.span_ns, to.bounds()
        if self.set == "start":
            start = to.timeline.anchor(start_ns := at_ns - EDGE_NS, self.view)
        else:
            end = to.timeline.anchor(end_ns := at_ns + EDGE_NS, self.view)
        if end_ns - start_ns <= 3 * EDGE_NS:
            raise InputError("The start must come before the end. Move the other bound first.")
        has_grown = start_ns < to.span_ns[0] or end_ns > to.span_ns[1]
        label = replace(
            to.label,
            bounds=Edit((start, end)),
            status=None if has_grown and to.interaction.status == "accepted" else to.label.status,
        )
        return to.within(label, start_ns, end_ns)


class Split(StudyChange):
    """The first part keeps the id. The frame at `at_ms` is the first of the second part."""

    set: Literal["split"]
    at_ms: Milliseconds
    view: str | None = None

    def labels(self, to: Subject) -> dict[str, Label]:
        at_ns, (start_ns, end_ns) = round(self.at_ms * 1e6) - EDGE_NS, to.span_ns
        if not start_ns + SHORTEST_NS <= at_ns <= end_ns - SHORTEST_NS:
            raise InputError("Step to a frame inside the interaction, and split it there.")
        _refuse_others_work([to])
        (start, end), cut, label = to.bounds(), to.timeline.anchor(at_ns, self.view), to.label
        wording = to.study.wording(to.interaction.id)
        timed = replace(wording, words=tuple(word for word in wording.words if word.timed))

        def part(bounds: tuple[Moment, Moment], *span_ns: int, is_first: bool) -> Label:
            def is_own(frame: Moment) -> bool:
                return (to.moment_of(frame) < at_ns) == is_first

            moments_ns = [ns for ns in to.interaction.canonical_ns if (ns < at_ns) == is_first]
            return replace(
                label,
                added=True,
                bounds=Edit(bounds),
                status=None if to.interaction.status == "accepted" else to.verdict,
                words=wording.stored(to.timeline) if is_first else timed.stored(to.timeline),
                transcript=label.transcript if is_first else None,
                gestures=_gestures_within([to], *span_ns),
                canonical=to.canonical(moments_ns) if moments_ns else _gesture(to, *span_ns),
                boxes=tuple(box for box in label.boxes if is_own(box.frame)),
                cues=tuple(cue for cue in label.cues if is_own(cue.frame)),
            )

        name, revision = _new_id(to, cut)
        second = part((cut, end), at_ns, end_ns, is_first=False)
        return {
            to.interaction.id: part((start, cut), start_ns, at_ns, is_first=True),
            name: replace(second, revision=revision, settled=False, settled_over=()),
        }


class Merge(StudyChange):
    """Joins it to its neighbour in time, and takes in the gap. The earlier one keeps its id."""

    set: Literal["merge"]
    neighbour: Literal["previous", "next"]

    def labels(self, to: Subject) -> dict[str, Label]:
        names = [each.id for each in to.session_interactions()]
        at = names.index(to.interaction.id) - (self.neighbour == "previous")
        if not 0 <= at < len(names) - 1:
            raise InputError(f"This session has no {self.neighbour} interaction.")
        parts = first, second = [to.of(name) for name in names[at : at + 2]]
        _refuse_others_work(parts)
        last = max(parts, key=lambda part: part.span_ns[1])
        verdicts = {part.interaction.status: part.verdict for part in parts}
        moments = [part.canonical(part.interaction.canonical_ns) for part in parts]
        perspectives = {part.label.perspective for part in parts} - {None}
        merged = replace(
            first.label,
            added=True,
            bounds=Edit((first.bounds()[0], last.bounds()[1])),
            status=first.verdict if [*verdicts] == ["rejected"] else verdicts.get("withheld"),
            words=_joined(first, second).stored(to.timeline),
            gestures=_gestures_within(parts, first.span_ns[0], last.span_ns[1]),
            withheld_time=tuple(span for part in parts for span in _withheld_time(part)),
            canonical=Edit(
                moments[0].value + moments[1].value,
                "person" if all(each.by == "person" for each in moments) else "model",
            ),
            perspective=perspectives.pop() if len(perspectives) == 1 else None,
            boxes=tuple({b.frame: b for b in second.label.boxes + first.label.boxes}.values()),
            cues=tuple({c.frame: c for c in second.label.cues + first.label.cues}.values()),
            blur=tuple(dict.fromkeys(first.label.blur + second.label.blur)),
        )
        gone = replace(second.label, merged_into=first.interaction.id)
        return {first.interaction.id: merged, second.interaction.id: gone}


class Add(StudyChange):
    """Adds an interaction from `at_ms` to `end_ms`, as far as no other is there.

    Without `end_ms` it lies around `at_ms` and any speech there. If `at_ms` is inside an
    interaction, it lies around the next speech that belongs to none.
    """

    set: Literal["add"]
    at_ms: Milliseconds
    end_ms: Milliseconds | None = None

    def labels(self, to: Subject) -> dict[str, Label]:
        at_ns = round(self.at_ms * 1e6)
        wanted_ns = self._around(to, at_ns) if self.end_ms is None else (at_ns, self.end_ms * 1e6)
        parts_ns = to.unclaimed_ns([(int(wanted_ns[0]), int(wanted_ns[1]))])
        if self.end_ms is None:
            parts_ns = [part for part in parts_ns if part[0] <= wanted_ns[-1] <= part[1]]
        start_ns, end_ns = max(parts_ns, key=lambda part: part[1] - part[0], default=(0, 0))
        if end_ns - start_ns < SHORTEST_NS:
            raise InputError("There is no room here. Shorten or split the interaction beside it.")
        start, end = map(to.timeline.anchor, (start_ns + EDGE_NS, end_ns - EDGE_NS))
        name, revision = _new_id(to, start)
        canonical = _gesture(to, start_ns + EDGE_NS, end_ns - EDGE_NS)
        return {name: Label(revision, added=True, bounds=Edit((start, end)), canonical=canonical)}

    @staticmethod
    def _around(to: Subject, at_ns: int) -> tuple[int, int, int]:
        """A start, an end, and a time that must stay between them."""
        stray: Iterable[tuple[int, int]] = to.stray_speech_ns()
        if to.unclaimed_ns([(at_ns, at_ns + 1)]):
            near_ns = AROUND_SPEECH_NS
            stray = [each for each in stray if each[0] - near_ns <= at_ns <= each[1] + near_ns]
            if not stray:
                return at_ns - AROUND_SILENCE_NS, at_ns + AROUND_SILENCE_NS, at_ns
        if not (found := min(stray, key=lambda each: (each[1] < at_ns, each), default=None)):
            raise InputError(
                "All speech belongs to an interaction. Step outside this one and press E, or drag "
                "along the session's strip."
            )
        return found[0] - AROUND_SPEECH_NS, found[1] + AROUND_SPEECH_NS, sum(found) // 2


def _joined(first: Subject, second: Subject) -> Wording:
    study, session = first.study, first.interaction.session
    earlier, later = (study.wording(part.interaction.id) for part in (first, second))
    return earlier.joined(
        first.span_ns, later, second.span_ns, lambda span_ns: study.transcript(session, *span_ns)
    )


def _refuse_others_work(parts: Sequence[Subject]) -> None:
    """Annotators are compared interaction by interaction, so they must all have the same ones."""
    study, session = parts[0].study, parts[0].interaction.session
    sets = study.sessions[session].labels.sets()
    others = {name for part in parts for name in sets.by_annotator(part.interaction.id)}
    if study.annotator and {name.casefold() for name in others} - {study.annotator.casefold()}:
        raise InputError(
            "Someone else has labelled this interaction as it is cut now. Split or merge it in "
            "`deixis review` without --annotator."
        )


def _withheld_time(part: Subject) -> tuple[tuple[Moment, Moment], ...]:
    if part.interaction.status != "withheld":
        return part.label.withheld_time
    return (*part.label.withheld_time, part.bounds())


def _gestures_within(
    parts: Sequence[Subject], start_ns: int, end_ns: int
) -> Edit[tuple[Phases[Moment], ...]] | None:
    """Those whose hold begins in this span; None if nobody corrected any."""
    if not any(part.label.gestures for part in parts):
        return None
    kept = []
    for part in parts:
        for gesture in part.gestures():
            time_ns = gesture.hold_start or next(iter(gesture.seen_times), start_ns)
            if start_ns <= min(max(time_ns, part.span_ns[0]), part.span_ns[1] - 1) < end_ns:
                kept.append(gesture)
    return parts[0].anchored(kept)


def _gesture(to: Subject, start_ns: int, end_ns: int) -> Edit[tuple[Moment, ...]]:
    """The canonical moment that the cues show in a new span, if they show one."""
    found_ns = to.cues().canonical_moment(start_ns, end_ns)
    return Edit(() if found_ns is None else (to.timeline.anchor(found_ns),), "model")


def _new_id(to: Subject, start: Moment) -> tuple[str, int]:
    """An id like the segmenter's, and the revision of the empty label that an undo left there."""
    labels, raw_ms = to.study.labels(to.interaction.session), start.time_ns // 1_000_000
    while True:
        name = f"{to.interaction.session}-{raw_ms:09}"
        if name not in to.study and (label := labels.get(name, Label())).is_empty:
            return name, label.revision
        raw_ms += 1
