"""The `track` stage: finds people in the views that have no skeleton, during interactions only."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from PIL import Image

from deixis.contracts.tracker import Tracker
from deixis.cues.observations import TRACKED_EVERY_NS
from deixis.cues.recorded import SessionCues
from deixis.kit.cache import Cache
from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.progress import track, warn
from deixis.plugins.code import module_digest
from deixis.plugins.part import Part
from deixis.samples.people import TRACKED, Person
from deixis.sessions.frames import FrameStream
from deixis.sessions.reader import Session
from deixis.study.boxes import boxes_of
from deixis.study.interactions import Interaction
from deixis.study.label_types import Label
from deixis.study.timeline import Timeline, Track

RESULT = "people.json"


def untracked_views(session: Session) -> list[str]:
    """The videos of devices without a skeleton. A simulated skeleton leaves nothing to find."""
    if session.simulated and session.of_kind("skeleton"):
        return []
    videos = session.of_kind("video")
    return [video.name for video in videos if not session.of_kind("skeleton", video.device)]


@dataclass(frozen=True)
class Tracking:
    """It is pickled into each task, after `fingerprint` has fetched the weights or given up."""

    part: Part
    cache: Cache

    @cached_property
    def fingerprint(self) -> str | None:
        """None without the weights, so that what is prepared meanwhile isn't taken for tracked."""
        try:
            self.part.options.fetch()
        except InputError as error:
            warn(f"Views without a skeleton get no pointing. {error}")
            return None
        return self.part.fingerprint(self.cache)

    def key(self, session: Session) -> str | None:
        """None if nothing in this session is tracked."""
        if not untracked_views(session) or self.fingerprint is None:
            return None
        return digest(self.fingerprint, module_digest(__name__))

    def people(
        self, timeline: Timeline, interactions: Sequence[Interaction], used: list[Path]
    ) -> dict[str, dict[int, list[Person]]]:
        """By view and frame. Canonical frames are tracked, and where no skeleton shows the gesture,
        a few frames a second too. Of glasses, only if the moment is still to be found."""
        session, people = timeline.session, {}
        for view in untracked_views(session):
            video: Track[FrameStream] = timeline[view]
            worn = bool(session.of_kind("gaze", video.stream.device))
            people[view] = found = dict[int, list[Person]]()
            for each in track(interactions, f"Tracking people in {session.id}, {view}"):
                if not session.of_kind("skeleton") and not (worn and each.canonical_ns):
                    found |= self._tracked(session, video, _sampled(video, each), used)
                for index in map(video.nearest, each.canonical_ns):
                    if index is not None and index not in found:
                        found |= self._tracked(session, video, [index], used)
        return people

    def _tracked(
        self, session: Session, video: Track[FrameStream], indices: list[int], used: list[Path]
    ) -> dict[int, list[Person]]:
        def make(folder: Path) -> None:
            tracker: Tracker = self.part.build()
            images = (Image.fromarray(item.data) for item in video.stream.items(indices))
            people = tracker.follow(
                zip(video.stream.times_ns[indices].tolist(), images, strict=True)
            )
            found = dict(zip(indices, map(list, people), strict=True))
            (folder / RESULT).write_bytes(TRACKED.dump_json({video.name: found}))

        key = digest(session.digest, self.fingerprint, video.name, indices)
        used.append(self.cache.entry("track", key, make, session.participant))
        return TRACKED.validate_json((used[-1] / RESULT).read_bytes())[video.name]


def at_apex(interaction: Interaction, timeline: Timeline, label: Label) -> Interaction:
    """Moves a canonical moment that nobody marked to the gesture that the tracker found.

    It never leaves a frame on which someone has drawn a box, whatever the tracker finds today.
    """
    if timeline.session.of_kind("skeleton"):
        return interaction
    cues, span_ns = SessionCues(timeline), (interaction.start_ns, interaction.end_ns)
    marked = interaction.canonical_ns not in ((), (cues.fixation_ns(*span_ns),))
    if marked and "no_gesture" not in interaction.flags:
        return interaction
    choices = [interaction]
    if (apex_ns := cues.apex_ns(*span_ns)) is not None:
        flags = tuple(flag for flag in interaction.flags if flag != "no_gesture")
        choices.insert(0, replace(interaction, canonical_ns=(apex_ns,), flags=flags))
    choices += (replace(choices[0], canonical_ns=(ns,)) for ns in _boxed_ns(label, timeline))
    within = (c for c in choices if all(span_ns[0] <= ns <= span_ns[1] for ns in c.canonical_ns))
    kept = (c for c in within if not boxes_of(label, c.canonical_ns, timeline).stranded)
    return next(kept, choices[0])


def _boxed_ns(label: Label, timeline: Timeline) -> list[int]:
    times_ns = (timeline.time_of(box.frame) for box in label.boxes if box.by != "model")
    return [ns for ns in times_ns if ns is not None]


def _sampled(video: Track[FrameStream], interaction: Interaction) -> list[int]:
    """On the video's own grid, so that a frame is chosen whatever the clocks or the bounds."""
    indices = video.between(interaction.start_ns, interaction.end_ns)
    raw_ns = video.stream.times_ns
    ticks, before = (raw_ns[each] // TRACKED_EVERY_NS for each in (indices, indices - 1))
    return [int(index) for index in indices[(ticks != before) | (indices == 0)]]
