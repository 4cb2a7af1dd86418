"""The `keystroke` segmenter: interactions between the operator's marks."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import median

from deixis import InputError
from deixis.contracts.segmenter import Segmenter, Span
from deixis.study import NoAudio, Timeline, audio_track
from deixis_keystroke_sync import KeystrokeSegmenterOptions
from deixis_keystroke_sync.bounds import Clues, Holds, probabilities, would_hide_a_swap
from deixis_keystroke_sync.events import Event, chosen_events, has_no_marks

SURE, SURE_AFTER_SLIP = 0.95, 0.998
"""An interaction less likely than this is flagged. Once a press is known to be missing, one that
no canonical mark confirms must be surer."""
MISSED_BOUND_REACH_NS = 10_000_000_000
"""How far beyond its marks an interaction may go when a bound is missing."""
MARGIN_NS = 500_000_000
STRAY_REACH_NS = 2_000_000_000
MISSING = {Holds.NO_START: ("no_start",), Holds.NO_END: ("no_end",)}


@dataclass
class Gap:
    """The time between two bounds. The first has none before it, and the last none after."""

    start_ns: int
    end_ns: int
    opened: Event | None = None
    closed: Event | None = None
    canonical: list[Event] = field(default_factory=list)
    speech_ns: list[tuple[int, int]] = field(default_factory=list)


class KeystrokeSegmenter(Segmenter):
    def __init__(self, options: KeystrokeSegmenterOptions) -> None:
        self.options = options

    def delegate(self, timeline: Timeline) -> str | None:
        is_unmarked = self.options.stream is None and has_no_marks(timeline.session)
        return "speech" if is_unmarked and not chosen_events(timeline, self.options) else None

    def segment(self, timeline: Timeline) -> list[Span]:
        if not (events := chosen_events(timeline, self.options)):
            return _by_speech(timeline) if self.delegate(timeline) else []
        gaps = self._gaps(events, timeline)
        holds, chances = self._decided(gaps, timeline)
        held = [index for index, each in enumerate(holds) if each != Holds.PAUSE]
        starts_ns = [gaps[index].start_ns for index in held]
        discarded = {
            held[before - 1]
            for event in events
            if event.name == self.options.discard
            and (before := bisect_right(starts_ns, event.time_ns))
        }
        whole_ns = [
            gaps[i].end_ns - gaps[i].start_ns for i in held if holds[i] == Holds.INTERACTION
        ]
        usual_ns = int(median(whole_ns)) if len(whole_ns) > 1 else None
        has_slip = len(whole_ns) < len(held) or len(gaps) % 2 == 0
        is_pressed = all(event.source == "key" for event in events)
        may_be_swapped = is_pressed and would_hide_a_swap(self._clues(gaps), holds)
        spans: list[Span] = []
        for index, gap in enumerate(gaps):
            if holds[index] == Holds.PAUSE:
                spans += _strays(gap)
            elif index not in discarded:
                sure = SURE_AFTER_SLIP if has_slip and not gap.canonical else SURE
                is_doubtful = chances[index] < sure or (may_be_swapped and not gap.canonical)
                flags = MISSING.get(holds[index], ("doubtful_marks",) if is_doubtful else ())
                start_ns, end_ns = _bounds_ns(gap, holds[index], usual_ns)
                canonical_ns = tuple(dict.fromkeys(event.time_ns for event in gap.canonical))
                spans.append(Span(start_ns, end_ns, canonical_ns, flags, self._anchor(gap).raw_ns))
        return [span for span in spans if span.start_ns < span.end_ns]

    def _anchor(self, gap: Gap) -> Event:
        """What its id is made from. That mustn't depend on a judgement, or labels would be lost."""
        marks = [mark for mark in (gap.opened, *gap.canonical, gap.closed) if mark]
        names = [bound and bound.name for bound in (gap.opened, gap.closed)]
        two_ends = names == [self.options.end] * 2 and self.options.start != self.options.end
        return marks[two_ends]

    def _gaps(self, events: list[Event], timeline: Timeline) -> list[Gap]:
        first_ns, last_ns = timeline.bounds_ns
        gaps = [Gap(first_ns, last_ns + 1)]
        for event in events:
            if event.name in (self.options.start, self.options.end):
                gaps[-1].closed, gaps[-1].end_ns = event, event.time_ns
                gaps.append(Gap(event.time_ns, last_ns + 1, event))
            elif event.name == self.options.canonical:
                gaps[-1].canonical.append(event)
        return gaps

    def _decided(self, gaps: list[Gap], timeline: Timeline) -> tuple[list[Holds], list[float]]:
        """What each gap most likely holds, and how likely that is."""
        if self._is_faultless(gaps):
            in_turn = [(Holds.PAUSE, Holds.INTERACTION)[index % 2] for index in range(len(gaps))]
            return in_turn, [1] * len(gaps)
        _add_speech(gaps, timeline)
        chances = probabilities(self._clues(gaps))
        holds = [Holds(0 if row[Holds.PAUSE] > 0.5 else 1 + row[1:].argmax()) for row in chances]
        return holds, [float(row[each]) for row, each in zip(chances, holds, strict=True)]

    def _is_faultless(self, gaps: list[Gap]) -> bool:
        """Whether starts and ends take turns, and were drawn as spans or have canonical marks
        between them. Either rules out a missed press."""
        bounds = [gap.opened for gap in gaps if gap.opened]
        in_turn = [self.options.start, self.options.end] * (len(bounds) // 2)
        if [bound.name for bound in bounds] != in_turn:
            return False
        is_drawn = all(bound.source == "span" for bound in bounds)
        return is_drawn or all(bool(gap.canonical) == index % 2 for index, gap in enumerate(gaps))

    def _clues(self, gaps: list[Gap]) -> list[Clues]:
        start, end = self.options.start, self.options.end
        roles = {start: "start", end: "end"} if start != end else {start: "either"}
        return [
            Clues(
                roles[gap.opened.name] if gap.opened else None,
                roles[gap.closed.name] if gap.closed else None,
                (gap.end_ns - gap.start_ns) / 1e9,
                bool(gap.canonical),
                bool(gap.speech_ns),
            )
            for gap in gaps
        ]


def _bounds_ns(gap: Gap, holds: Holds, usual_ns: int | None) -> tuple[int, int]:
    """With a bound missing, it lasts as long as usual, or as far as its marks and speech need."""
    start_ns, end_ns = gap.start_ns, gap.end_ns
    canonical_ns = [event.time_ns for event in gap.canonical]
    if holds == Holds.NO_END:
        needed_ns = [ns + MARGIN_NS for ns in (*canonical_ns, *(e for _, e in gap.speech_ns[:1]))]
        end_ns = min(end_ns, max([start_ns, *canonical_ns]) + MISSED_BOUND_REACH_NS)
        end_ns = min(end_ns, max([start_ns + usual_ns, *needed_ns])) if usual_ns else end_ns
    elif holds == Holds.NO_START:
        needed_ns = [ns - MARGIN_NS for ns in (*canonical_ns, *(s for s, _ in gap.speech_ns[-1:]))]
        start_ns = max(start_ns, min([end_ns, *canonical_ns]) - MISSED_BOUND_REACH_NS)
        start_ns = max(start_ns, min([end_ns - usual_ns, *needed_ns])) if usual_ns else start_ns
    return start_ns, end_ns


def _strays(gap: Gap) -> Iterator[Span]:
    """An interaction around each group of canonical marks that lies outside all others."""
    groups: list[list[Event]] = []
    for event in gap.canonical:
        if not groups or event.time_ns - groups[-1][-1].time_ns > 2 * STRAY_REACH_NS:
            groups.append([])
        groups[-1].append(event)
    for group in groups:
        yield Span(
            max(gap.start_ns, group[0].time_ns - STRAY_REACH_NS),
            min(gap.end_ns, group[-1].time_ns + STRAY_REACH_NS),
            tuple(dict.fromkeys(event.time_ns for event in group)),
            ("stray_canonical",),
            group[0].raw_ns,
        )


def _add_speech(gaps: list[Gap], timeline: Timeline) -> None:
    """Speech that spills a little over a bound belongs to the gap that has the most of it."""
    # A recording laptop may lack the speech plugin, and a session may lack sound.
    with suppress(ImportError, InputError):
        from deixis_speech import SpeechOptions
        from deixis_speech.listening import listen

        starts_ns = [gap.start_ns for gap in gaps]
        heard = listen(audio_track(timeline), SpeechOptions(pause_s=0.5))
        for start_ns, end_ns, *_ in (each for each in heard if not each.is_murmur):
            first = max(bisect_right(starts_ns, start_ns) - 1, 0)
            for gap in gaps[first : bisect_left(starts_ns, end_ns)]:
                low_ns, high_ns = max(start_ns, gap.start_ns), min(end_ns, gap.end_ns)
                if high_ns - low_ns >= min(MARGIN_NS, (end_ns - start_ns) / 2):
                    gap.speech_ns.append((low_ns, high_ns))


def _by_speech(timeline: Timeline) -> list[Span]:
    with suppress(ImportError, NoAudio):
        from deixis_speech import SpeechOptions
        from deixis_speech.segmenter import SpeechSegmenter

        return list(SpeechSegmenter(SpeechOptions()).segment(timeline))
    return []
