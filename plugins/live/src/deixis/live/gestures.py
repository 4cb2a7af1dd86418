"""Finds each reference of an utterance, the moment of its gesture, and the cues of that moment."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from weakref import WeakKeyDictionary

from deixis.contracts.language import Language
from deixis.contracts.transcriber import Transcript
from deixis.cues.matching import Patches, patches_in, with_matched_gaze
from deixis.cues.observations import Observations
from deixis.cues.seen import Seen, only
from deixis.live.dwelling import Phrase, arm_aims, gaze_aims, gaze_at, moment_scores, ray_aims
from deixis.live.feed import LiveStreams
from deixis.live.reader import GESTURE_MARGIN_NS, Query, Snapshot
from deixis.live.tracking import LiveTracker

AS_GOOD = 0.8
"""A moment that was chosen early in the pause stands if it has this share of the best score."""
Size = tuple[int, int]


def phrases_of(query: Query, transcript: Transcript, language: Language) -> list[Phrase]:
    """Each reference's time. Words that have no times are taken to be equally long."""
    words = [word.text for word in transcript.words] or transcript.text.split()
    references = language.references(words) if words else []
    positions = [each.word for each in references] or [0]
    step_ns = (query.end_ns - query.start_ns) // (len(words) or 2)
    # A hand arrives during its word, and stays after it.
    ends_ns = [query.sound_ns + word.end_ns for word in transcript.words]
    words_ns = [ends_ns[n] if ends_ns else query.start_ns + (n + 1) * step_ns for n in positions]
    between_ns = [(earlier + later) // 2 for earlier, later in pairwise(words_ns)]
    borders_ns = pairwise([query.start_ns, *between_ns, query.end_ns + GESTURE_MARGIN_NS])
    return [
        Phrase(start_ns, word_ns, end_ns)
        for word_ns, (start_ns, end_ns) in zip(words_ns, borders_ns, strict=True)
    ]


@dataclass
class Gestures:
    sources: LiveStreams
    tracker: LiveTracker
    wanted: Collection[str]
    _glasses_px: Size | None = None
    _patches: WeakKeyDictionary[Snapshot, tuple[Patches, Patches]] = field(
        default_factory=WeakKeyDictionary
    )

    def patches(self, snapshot: Snapshot) -> tuple[Patches, Patches] | None:
        """What carries gaze from the glasses to the view. Ask ahead of need, to save time later."""
        if "gaze" in self.wanted and snapshot.glasses and snapshot not in self._patches:
            image, worn = (it() if it else None for it in (snapshot.views[0], snapshot.glasses))
            if image is not None and worn is not None:
                self._patches[snapshot] = patches_in(image), patches_in(worn)
        return self._patches.get(snapshot)

    def moments(
        self, query: Query, phrases: Sequence[Phrase], earlier: Sequence[Snapshot] = ()
    ) -> list[Snapshot]:
        """For each phrase, the snapshot in which gaze and pointing rest on what it means."""
        observed, cues = self._observed(query, (0, 0)), []
        if {"pointing", "head"} & {*self.wanted}:
            has_skeleton = observed.bodies is not None
            cues.append(arm_aims(query.bodies or ()) if has_skeleton else ray_aims(observed.rays()))
        if "gaze" in self.wanted and query.gazes and (size_px := self._glasses_size(query)):
            cues.append(gaze_aims(query.gazes, size_px))
        snapshots = self.usable(query)
        times_ns, chosen = [each.time_ns for each in snapshots], []
        for number, phrase in enumerate(phrases):
            scores = dict(zip(snapshots, moment_scores(phrase, times_ns, cues), strict=True))
            best = max(scores, key=scores.__getitem__)
            if earlier and scores.get(earlier[number], 0) >= AS_GOOD * scores[best]:
                best = earlier[number]
            chosen.append(best)
        return chosen

    def usable(self, query: Query) -> Sequence[Snapshot]:
        """The snapshots that have a frame and are tracked, where any are. A busy tracker skips."""
        snapshots = [each for each in query.snapshots if each.views[0]] or query.snapshots
        tracked_ns = {frame.time_ns for frame in self.tracker.of(query.snapshots)}
        return [each for each in snapshots if each.time_ns in tracked_ns] or snapshots

    def seen(self, query: Query, moment: Snapshot, size_px: Size) -> Seen:
        seen, gaze_px = self._observed(query, size_px).at(moment.time_ns), None
        if "gaze" in self.wanted and query.gazes and self._glasses_px:
            gaze_px = gaze_at(query.gazes, moment.time_ns, self._glasses_px)
        if gaze_px and self.sources.is_worn:
            seen = Seen(replace(seen.cues, gaze_px=gaze_px, facing_camera=False))
        elif gaze_px and (patches := self.patches(moment)):
            seen = with_matched_gaze(seen, *patches, gaze_px)
        return seen._replace(cues=only(self.wanted, seen.cues))

    def _observed(self, query: Query, size_px: Size) -> Observations:
        sources = self.sources
        tracked = self.tracker.of(query.snapshots)
        gazes = query.gazes if sources.is_worn else None
        return Observations(
            size_px, sources.camera, sources.depth_camera, query.bodies, tracked, gazes
        )

    def _glasses_size(self, query: Query) -> Size | None:
        frames = (it.views[0] if self.sources.is_worn else it.glasses for it in query.snapshots)
        for frame in filter(None, () if self._glasses_px else frames):
            if (image := frame()) is not None:
                self._glasses_px = image.shape[1], image.shape[0]
                break
        return self._glasses_px
