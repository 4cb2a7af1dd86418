"""Which samples may be in a report or go to a remote predictor, and in what form.

They show no more than an export may. Each sample is marked once, where the study is at hand, and
`samples.released` applies the mark wherever the sample is by then.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from deixis.contracts.synchronizer import ClockFit
from deixis.kit.cache import Cache
from deixis.kit.digests import digest
from deixis.kit.progress import warn
from deixis.release.blurring import Blur, with_shared_regions
from deixis.release.dates import undated_id
from deixis.release.faces import FaceSearch, must_blur_faces
from deixis.release.samples import blank
from deixis.release.stills import canonical_frames
from deixis.samples import Picture, Sample
from deixis.sessions.frames import image_file
from deixis.sessions.reader import Session
from deixis.spec.loader import Spec
from deixis.study import clocks
from deixis.study.interactions import Interaction
from deixis.study.names import Names
from deixis.study.participants import Participants
from deixis.study.selection import is_real, select
from deixis.study.study import Study
from deixis.study.timeline import FRAME_REACH_NS, Timeline


def marked_for_release(samples: list[Sample], spec: Spec, study: Study | None) -> list[Sample]:
    """`study` is given if the samples are of its sessions."""
    if study is None and not any(sample.participant for sample in samples):
        return samples
    people = Participants.of(spec.sections.study)
    if columns := people.unexplained_columns:
        warn(
            f'{people.file}: "{columns[0]}" may hold a refusal, so no sample is shown or sent. '
            "Say what it means in `study.columns`."
        )
        return [_held(sample) for sample in samples]
    if study is None:
        return list(map(partial(_of_a_table, people, Names(people)), samples))
    return list(map(_StudyMarker(spec, study).marked, samples))


def _of_a_table(people: Participants, names: Names, sample: Sample) -> Sample:
    """A table's pictures are the user's own files, and stay as they are."""
    who = sample.participant
    is_refused = who and people.listed is not None and not people.may_release(who)
    is_named = names.in_speech(sample.text) or names.whole_in(sample.id)
    return _held(sample) if is_refused or is_named or not sample.may_show else sample


class _StudyMarker:
    def __init__(self, spec: Spec, study: Study) -> None:
        self._spec, self._study, self._names = spec, study, Names(study.participants)
        self._selection = select(study)
        self._released = {each.id for some in self._selection.released.values() for each in some}
        self._with_regions = [each for each in study.interactions if each.blur]
        self._is_real = cache(lambda session: is_real(study.sessions[session]))
        self._must_blur_faces = cache(partial(must_blur_faces, spec, study))
        self._has_name = cache(self._names.in_id)

    def marked(self, sample: Sample) -> Sample:
        if sample.interaction is None or sample.interaction not in self._study:
            return _held(sample)
        interaction = with_shared_regions(self._study[sample.interaction], self._with_regions)
        who, session = interaction.participant, interaction.session
        if who in self._selection.people or self._has_name(session, who):
            return _held(sample)
        secret = self._secret if self._is_real(session) else None
        shown_id = undated_id(interaction.id, secret)
        if not (sample.may_show and self._may_leave(interaction)):
            tags = {tag: text for tag, text in sample.tags.items() if not self._has_name(text, who)}
            return _held(sample, participant=who, interaction=shown_id, tags=tags)

        name = undated_id(sample.id, secret)
        if self._names.in_id(sample.id.removeprefix(interaction.id), who):  # in a device's name
            name = f"{shown_id}-{digest(self._secret, sample.id)[:8]}"
        changes: dict[str, Any] = {"id": name, "interaction": shown_id, "may_release": True}
        if not self._study.participants.may_release_voice(who):
            changes["streams"] = {}
        has_faces = self._must_blur_faces(session, interaction.accepted)
        if not (has_faces or interaction.blur):
            return replace(sample, as_released=partial(replace, **changes))
        if not (still := self._still(sample, interaction, has_faces)):
            return _held(sample, participant=who, interaction=shown_id)
        # Any of these may hold a picture that isn't blurred.
        changes |= {"context": (), "streams": {}, "locate": None}
        return replace(sample, may_release=False, as_released=partial(_blurred, still, changes))

    def _may_leave(self, interaction: Interaction) -> bool:
        """The frame nearest to a moment may lie just outside its interaction, in withheld time."""
        return interaction.id in self._released and not any(
            start_ns - FRAME_REACH_NS <= moment_ns < end_ns + FRAME_REACH_NS
            for start_ns, end_ns in self._selection.withheld_ns[interaction.session]
            for moment_ns in interaction.canonical_ns
        )

    def _still(self, sample: Sample, interaction: Interaction, has_faces: bool) -> "_Still | None":
        """None if the sample's image isn't one of the interaction's canonical frames."""
        session = self._study.sessions[interaction.session]
        search = FaceSearch.of(self._spec, session.participant) if has_faces else None
        for frame in canonical_frames(interaction, self._study.timeline(session.id)):
            if frame.id == sample.id and sample.image:
                source = session.path, clocks.fits(session.clocks), frame.track.name, frame.position
                return _Still(*source, interaction, search, self._spec.cache)
        return None

    @cached_property
    def _secret(self) -> str:
        return self._spec.locations.identity()


@dataclass(frozen=True)
class _Still:
    """Where a sample's image came from, and what to blur in it. It can be pickled."""

    session: Path
    clocks: Mapping[str, ClockFit]
    view: str
    index: int
    interaction: Interaction
    search: FaceSearch | None
    cache: Cache

    def file(self) -> Path:
        """A JPEG in the participant's part of the cache."""
        timeline = Timeline(Session(self.session), self.clocks)
        blur, track = Blur(timeline, self.interaction, self.search), timeline[self.view]

        def make(folder: Path) -> None:
            (folder / "blurred.jpg").write_bytes(image_file(next(blur.frames(track, [self.index]))))

        key = digest(track.stream.checksum, self.index, repr(blur.boxes(track, [self.index])))
        return self.cache.entry("blurred", key, make, self.interaction.participant) / "blurred.jpg"


class _BlurredPicture(Picture):
    """It is made when its file is first asked for, since a report shows few of its samples."""

    _make: Callable[[], Path]

    def __init__(self, original: Picture, make: Callable[[], Path]) -> None:
        size = {"width": original.width, "height": original.height}
        vars(self).update(size, digest=digest(original.digest, "blurred"), _make=make)

    @cached_property
    def path(self) -> Path:
        return self._make()


def _blurred(still: _Still, changes: Mapping[str, Any], sample: Sample) -> Sample:
    assert sample.image is not None
    if not sample.may_show:  # since it was marked, because faces can't be found
        return blank(sample, participant=sample.participant, interaction=changes["interaction"])
    if still.search:
        still.search.warmed_up()
    return replace(sample, image=_BlurredPicture(sample.image, still.file), **changes)


def _held(sample: Sample, **facts: Any) -> Sample:
    """Only the `facts` may be told of it."""
    return replace(sample, may_show=False, may_release=False, as_released=partial(blank, **facts))
