"""Gathers what each session's excerpts are cut from, once it is settled what may leave."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from deixis.contracts.dataset import Dataset
from deixis.kit.errors import InputError
from deixis.release.blurring import with_shared_regions
from deixis.release.excerpts import ReleasedSession, Source
from deixis.release.faces import FaceSearch
from deixis.samples import Split
from deixis.samples.splits import split_of
from deixis.sessions.reader import Session
from deixis.sessions.storage import VALUES
from deixis.spec.loader import Spec
from deixis.study import clocks
from deixis.study.names import Names
from deixis.study.selection import Selection, is_real, stream_aliases
from deixis.study.study import Study


@dataclass(frozen=True)
class Handling:
    """What is done to the interactions that leave."""

    face_searches: Mapping[str, Mapping[str, FaceSearch]]
    """By session, then by each interaction whose faces must be blurred."""
    stream_texts: bool
    unreviewed_as_stills: bool
    masks: bool

    @property
    def blurred(self) -> int:
        """How many interactions have their faces blurred."""
        return sum(map(len, self.face_searches.values()))


def released_sessions(
    spec: Spec, study: Study, selection: Selection, handling: Handling
) -> list[ReleasedSession]:
    names = Names(study.participants)
    split, section = _splitter(spec), spec.sections.prepare
    secret = spec.locations.identity()
    sessions, marked = [], [each for each in study.interactions if each.blur]
    for name, interactions in selection.released.items():
        prepared, session = study.sessions[name], study.timeline(name).session
        source = Source(
            prepared.path,
            clocks.fits(prepared.clocks),
            [with_shared_regions(each, marked) for each in interactions],
            {each.id: study.words(each.id) for each in interactions},
            selection.withheld_ns[name],
            section.audio if section else None,
            _named_texts(session, names) if handling.stream_texts else None,
            stream_aliases(session, names),
            handling.unreviewed_as_stills,
            study.timeline(name).people,
            {each.stream for each in study.truth(name)},
            study.participants.may_release_voice(prepared.participant),
            handling.face_searches[name],
            secret if is_real(prepared) else None,
            spec.sections.features if handling.masks else None,
        )
        facts = (split(prepared.participant), prepared.condition, prepared.environment)
        sessions.append(ReleasedSession(name, prepared.participant, *facts, source))
    return sessions


def _named_texts(session: Session, names: Names) -> dict[str, set[int]]:
    """The indices of the items whose free text has a name in it, by stream."""
    texts = (each for each in session.streams.values() if (each.folder / VALUES).exists())
    return {
        stream.name: {
            index
            for index, item in enumerate(stream)
            if any(map(names.in_speech, _strings(item.data)))
        }
        for stream in texts
    }


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(each)


def _splitter(spec: Spec) -> Callable[[str], Split]:
    """The splits of the spec's `data`, if that is made of the study."""
    parts = (cell.sections.data for cell in spec.cells)
    datasets: list[Dataset] = [p.build() for p in parts if p and "sessions" in p.component.needs]

    def split(participant: str) -> Split:
        first, *others = {each.split_of(participant) for each in datasets} or {
            split_of(participant)
        }
        if others:
            raise InputError(
                f"The sweep puts {participant} in several splits, and an export has one. "
                "Give each swept option of `data` one value with `--set`."
            )
        return first

    return split
