"""Prepares a study, settles what may leave it, and hands that to an exporter."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from deixis.contracts.dataset import Dataset
from deixis.contracts.executor import Executor
from deixis.contracts.exporter import Exporter, Release
from deixis.contracts.exporter.excerpts import ReleasedSession, Source
from deixis.kit.errors import InputError
from deixis.kit.files import whole, write_json
from deixis.plugins.part import Part
from deixis.prepare.sessions import prepare
from deixis.release.ledger import note_export
from deixis.release.selection import Selection, select
from deixis.samples import Split
from deixis.samples.splits import split_of
from deixis.spec.loader import Spec
from deixis.study import clocks
from deixis.study.participants import Participants
from deixis.study.study import Study

VERSION = 1
MANIFEST = "release.json"


@dataclass(frozen=True)
class Exported:
    release: Release
    unreviewed: int
    omissions: list[str]
    """Who and what was left out, and why. It is for the study's owner, and not in the export."""


def export(
    spec: Spec, part: Part, to: Path, *, accepted_only: bool = False, stream_texts: bool = False
) -> Exported:
    """The folder `to` appears whole or not at all."""
    to = to.resolve()
    if to.exists() and (to.is_file() or any(to.iterdir())):
        raise InputError(f"{to} exists, and an export overwrites nothing. Give a new folder.")
    exporter: Exporter = part.build()
    executor: Executor = spec.sections.executor.build()
    with whole(to) as draft, executor:
        study = prepare(spec, executor)
        selection = select(study, accepted_only)
        omissions = list(selection.omissions(study))
        if not selection.released:
            raise InputError("No interaction may be exported.", *omissions, _advice(study))
        sessions = _sessions(spec, study, selection, stream_texts)
        release = Release(spec.name, study.simulated, sessions, executor)
        draft.mkdir()
        executor.check([part], [spec.sections.study.sessions, draft])
        exporter.export(release, draft)
        _write_manifest(release, part.name, draft)

        participants, now = {s.participant for s in sessions}, Participants.of(spec.sections.study)
        if changed := sorted(each for each in participants if not now.may_release(each)):
            raise InputError(f"The consent of {', '.join(changed)} ended meanwhile. Export again.")
        note_export(spec.cache, participants, to, part.name)
        if to.exists():
            to.rmdir()
    unreviewed = sum(each.status is None for some in selection.released.values() for each in some)
    return Exported(release, unreviewed, omissions)


def _sessions(
    spec: Spec, study: Study, selection: Selection, stream_texts: bool
) -> list[ReleasedSession]:
    split, section = _splitter(spec), spec.sections.prepare
    sessions = []
    for name, interactions in selection.released.items():
        prepared = study.sessions[name]
        source = Source(
            prepared.path,
            clocks.fits(prepared.clocks),
            interactions,
            {each.id: study.words(each.id) for each in interactions},
            selection.withheld_ns[name],
            section.audio if section else None,
            stream_texts,
        )
        facts = (split(prepared.participant), prepared.condition, prepared.environment)
        sessions.append(ReleasedSession(name, prepared.participant, *facts, source))
    return sessions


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
                "Choose with `--set data.val=...` and `--set data.test=...`."
            )
        return first

    return split


def _advice(study: Study) -> str:
    file = study.participants.file
    return f"An export holds only those whose row in {file} has `release_consent` yes."


def _write_manifest(release: Release, format_name: str, folder: Path) -> None:
    facts = {"format": format_name, "deixis": version("deixis-core")}
    sessions = {
        each.id: {"participant": each.participant, "split": each.split, "interactions": len(each)}
        for each in release.sessions
    }
    write_json(
        folder / MANIFEST,
        {"version": VERSION, **facts, "simulated": release.simulated, "sessions": sessions},
    )
