"""A session as exporters see it: the released interactions, and no time between them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from deixis.contracts.masker import masker_of
from deixis.contracts.synchronizer import ClockFit
from deixis.contracts.transcriber import Word
from deixis.cues.gestures import gestures_of
from deixis.cues.recorded import SessionCues
from deixis.kit import progress
from deixis.release.blurring import Blur
from deixis.release.cuts import Cut, FrameCut, NumbersCut, Sound
from deixis.release.dates import UNIX_NS, undated_id
from deixis.release.faces import FaceSearch
from deixis.release.stills import Still, canonical_frames
from deixis.samples import Perspective, Split
from deixis.samples.people import Person
from deixis.sessions.reader import Session
from deixis.sessions.storage import FRAME_KINDS
from deixis.spec.model import FeaturesSection
from deixis.study.audio import NoAudio, audio_track
from deixis.study.gestures import Phases
from deixis.study.interactions import Interaction
from deixis.study.label_types import Author
from deixis.study.timeline import Timeline, Track

MARKS = ("start", "canonical", "end", "discard")
MEASURED_KINDS = ("imu", "gaze", "skeleton")


@dataclass(frozen=True)
class Excerpt:
    """One interaction, with the part of each stream that lies in it.

    Times are session times. Where those are Unix times, they count from the session's start.
    """

    id: str
    start_ns: int
    end_ns: int
    canonical_ns: tuple[int, ...]
    transcript: str
    words: Sequence[Word]
    """Empty once a person has changed the transcript."""
    perspective: Perspective | None
    accepted: bool
    """False if nobody has reviewed it."""
    edited_by: Mapping[str, Author]
    stills: Sequence[Still]
    frames: Sequence[FrameCut]
    """Video, depth and infrared with `start_ns <= time < end_ns`. No cut is empty."""
    sounds: Sequence[Sound]
    """The one that is transcribed comes first. There is none without consent to the voice."""
    readings: Sequence[Cut]
    """Skeleton, gaze, IMU, events, and plugins' own kinds."""
    starts_ns: Mapping[str, int] = field(default_factory=dict)
    """When each device's recording began. Those with video are first."""
    gestures: Sequence[Phases[int]] = ()
    """The phases of each pointing gesture. One that lies outside the interaction is None."""


@dataclass(frozen=True)
class Source:
    """Where a session's excerpts are cut from. It is not for exporters."""

    path: Path
    clocks: Mapping[str, ClockFit]
    interactions: Sequence[Interaction]
    words: Mapping[str, Sequence[Word]] = field(default_factory=dict)
    withheld_ns: Sequence[tuple[int, int]] = ()
    audio: str | None = None
    named_texts: Mapping[str, Collection[int]] | None = None
    """If free text in streams may leave: the items that still may not, by stream."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """The names under which some streams leave."""
    unreviewed_as_stills: bool = False
    people: Mapping[str, Mapping[int, Sequence[Person]]] = field(default_factory=dict)
    truth_streams: Collection[str] = ()
    """Those of a simulated rig's true boxes, which leave with the stills."""
    with_sound: bool = True
    face_searches: Mapping[str, FaceSearch] = field(default_factory=dict)
    """For each interaction whose faces must be blurred, by its id."""
    secret: str | None = None
    """For `undated_id`. A simulated session has no date to hide."""
    features: FeaturesSection | None = None
    """Names the masker, if masks are wanted."""


@dataclass(frozen=True)
class ReleasedSession:
    """It can be pickled, and opens its files only in `excerpts`."""

    id: str
    participant: str
    split: Split
    condition: str | None
    environment: str | None
    _source: Source = field(repr=False)

    def __len__(self) -> int:
        return len(self._source.interactions)

    def excerpts(self) -> Iterator[Excerpt]:
        """In order of their start. There is at least one, and two may overlap."""
        cutter = _Cutter(self._source, self.split)
        in_order = sorted(self._source.interactions, key=lambda each: each.start_ns)
        return map(cutter.excerpt, progress.track(in_order, f"Exporting {self.id}"))


class _Cutter:
    def __init__(self, source: Source, split: Split) -> None:
        self.source, self.split = source, split
        self.timeline = Timeline(Session(source.path), source.clocks, source.people)
        self.cues = SessionCues(self.timeline, source.interactions)
        self.masker = masker_of(source.features) if source.features else None
        is_dated = source.secret and source.interactions[0].start_ns > UNIX_NS
        self.origin_ns = self.timeline.bounds_ns[0] if is_dated else 0
        try:
            spoken = audio_track(self.timeline, source.audio)
        except NoAudio:
            self.audio = []
        else:
            self.audio = sorted(self.timeline.of_kind("audio"), key=lambda t: t is not spoken)

    def excerpt(self, interaction: Interaction) -> Excerpt:
        span_ns = interaction.start_ns, interaction.end_ns
        is_whole = interaction.accepted or not self.source.unreviewed_as_stills
        tracks = [t for t in self.timeline.tracks.values() if is_whole and t]
        tracks = [track for track in tracks if track.name not in self.source.truth_streams]
        blur = Blur(self.timeline, interaction, self.source.face_searches.get(interaction.id))
        # An array may be a picture, in which nothing can be blurred.
        skipped = ("audio", "array") if blur.search or interaction.blur else ("audio",)
        cuts = [self._cut(track, blur) for track in tracks if track.stream.kind not in skipped]
        is_heard = is_whole and self.source.with_sound and span_ns[0] < span_ns[1]
        audio = self.audio if is_heard else []
        origin_ns = self.origin_ns
        return Excerpt(
            undated_id(interaction.id, self.source.secret),
            interaction.start_ns - origin_ns,
            interaction.end_ns - origin_ns,
            tuple(ns - origin_ns for ns in interaction.canonical_ns),
            interaction.transcript,
            [
                word._replace(start_ns=word.start_ns - origin_ns, end_ns=word.end_ns - origin_ns)
                for word in self.source.words.get(interaction.id, ())
            ],
            interaction.perspective,
            interaction.accepted,
            interaction.edited_by,
            stills=list(self._stills(blur)),
            frames=[cut for cut in cuts if cut and isinstance(cut, FrameCut)],
            sounds=[Sound(track, self._names(track)[0], *span_ns) for track in audio],
            readings=[cut for cut in cuts if cut and not isinstance(cut, FrameCut)],
            starts_ns=self._starts_ns(),
            gestures=self._gestures(interaction) if is_whole else (),
        )

    def _cut(self, track: Track[Any], blur: Blur) -> Cut:
        indices = track.between(blur.interaction.start_ns, blur.interaction.end_ns)
        kind, names = track.stream.kind, (*self._names(track), self.origin_ns)
        if kind in FRAME_KINDS:
            return FrameCut(track, indices, *names, self.cues, blur)
        if kind in MEASURED_KINDS:
            return Cut(track, indices, *names)
        if self.source.named_texts is not None:
            named = list(self.source.named_texts.get(track.name, ()))
            return Cut(track, indices[~np.isin(indices, named)], *names)
        if kind == "events":
            is_mark = [item.data in MARKS for item in track.stream.items(indices)]
            return Cut(track, indices[np.array(is_mark, bool)], *names)
        return NumbersCut(track, indices, *names)

    def _stills(self, blur: Blur) -> Iterator[Still]:
        interaction = blur.interaction
        for kind in ("video", "depth", "infrared"):
            frames = canonical_frames(interaction, self.timeline, kind, self.source.aliases)
            for name, moment_ns, track, index in frames:
                # The frame nearest to a moment may lie just outside its interaction.
                if any(
                    low <= track.times_ns[index] < high for low, high in self.source.withheld_ns
                ):
                    continue
                box = interaction.box(track.name, moment_ns)
                names = *self._names(track), self.origin_ns
                cut = FrameCut(track, np.array([index]), *names, self.cues, blur)
                placed = undated_id(name, self.source.secret), moment_ns - self.origin_ns
                if box and (box.confirmed or self.split == "train"):
                    yield Still(*placed, box.box_px, box.by, cut, box.origin, self.masker)
                else:
                    yield Still(*placed, None, None, cut)

    def _gestures(self, interaction: Interaction) -> list[Phases[int]]:
        gestures = []
        for each in gestures_of(self.timeline, interaction):
            inside = each.within(interaction.start_ns, interaction.end_ns)
            times_ns = (None if ns is None else ns - self.origin_ns for ns in inside.times)
            if inside.seen_times:
                gestures.append(Phases(each.hand, *times_ns))
        return gestures

    def _starts_ns(self) -> dict[str, int]:
        aliases = {
            name.partition(".")[0]: alias.partition(".")[0]
            for name, alias in self.source.aliases.items()
        }
        return {
            aliases.get(device, device): start_ns - self.origin_ns
            for device, start_ns in self.timeline.starts_ns.items()
        }

    def _names(self, track: Track[Any]) -> tuple[str, str]:
        """A cut's `name` and `view`."""
        name = self.source.aliases.get(track.name, track.name)
        alike = self.timeline.session.of_kind(track.stream.kind, track.stream.device)
        return name, name.partition(".")[0] if len(alike) == 1 else name
