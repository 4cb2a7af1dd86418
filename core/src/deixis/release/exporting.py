"""Prepares a study, settles what may leave it, and hands that to an exporter."""

from collections import defaultdict
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from deixis.contracts.executor import Executor
from deixis.contracts.exporter import Exporter, Release
from deixis.contracts.masker import masker_of
from deixis.kit.errors import InputError
from deixis.kit.files import write_json
from deixis.kit.progress import track
from deixis.plugins.installing import how_to_install
from deixis.plugins.part import Part
from deixis.prepare.sessions import prepare
from deixis.release.blurred_parts import blurred_parts
from deixis.release.datasheet import added_sections, write_datasheet
from deixis.release.dates import study_mark
from deixis.release.drafts import noted_export
from deixis.release.faces import FaceSearch, must_blur_faces
from deixis.release.guard import enforce
from deixis.release.sources import Handling, released_sessions
from deixis.spec.loader import Spec
from deixis.study.names import Names
from deixis.study.participants import Participants
from deixis.study.selection import NOT_REVIEWED, Selection, is_real, select, some_of
from deixis.study.study import Study

VERSION = 1
MANIFEST = "release.json"


@dataclass(frozen=True)
class Exported:
    release: Release
    unreviewed: int
    blurred: int
    """How many interactions had their faces blurred."""
    omissions: list[str]
    """Who and what was left out, and why. It is for the study's owner, and not in the export."""
    covered: dict[str, list[str]]
    """The ids of the interactions in which a blur covers the "target", or the "pointing hand"."""


def export(
    spec: Spec, part: Part, to: Path, *, unreviewed: bool | None = None, stream_texts: bool = False
) -> Exported:
    """The folder `to` appears whole or not at all.

    `unreviewed` says whether interactions that no person has accepted leave. By default they do
    if the study is simulated, and otherwise only as stills for an exporter that is `for_labelling`.
    """
    to = to.resolve()
    if to.exists() and (to.is_file() or any(to.iterdir())):
        raise InputError(f"{to} exists, and an export overwrites nothing. Give a new folder.")
    Participants.of(spec.sections.study).check_consent_columns()
    exporter: Exporter = part.build()
    if exporter.wants_masks:
        _check_masker(spec)
    executor: Executor = spec.sections.executor.build()
    with executor:
        study = prepare(spec, executor)
        enforce(spec)
        has_real_data = any(map(is_real, study.sessions.values()))
        as_stills = unreviewed is None and exporter.for_labelling and has_real_data
        selection = select(study, as_stills or unreviewed)
        selection.narrow_to(exporter.chosen([each.id for each in study.interactions]))
        omissions = list(selection.omissions(study))
        if not selection.released:
            raise InputError(
                "No interaction may be exported.", *omissions, _advice(study, selection)
            )
        names = Names(study.participants)
        searches = _face_searches(spec, study, selection, executor)
        handling = Handling(searches, stream_texts, as_stills, exporter.wants_masks)
        release = Release(
            "study" if names.in_id(spec.name) else spec.name,
            not has_real_data,
            released_sessions(spec, study, selection, handling),
            executor,
            study_mark(spec.locations.identity()),
            added_sections(spec, study, selection),
        )
        people = {each.participant for each in release.sessions}
        with noted_export(spec.locations, to, part.name, people) as draft:
            executor.check([part], [spec.sections.study.sessions, draft])
            try:
                exporter.export(release, draft)
                covered = _covered(spec, study, selection, handling)
                write_datasheet(
                    spec, study, selection, release, part.name, handling, covered, draft
                )
                _write_manifest(release, part.name, draft)
            except Exception:
                _check_consent(study, people)  # a withdrawal deletes the files under an exporter
                raise
            _check_consent(study, people)
            now = prepare(spec, executor, quiet=True)
            _check_labels(selection, select(now, as_stills or unreviewed))
    return Exported(release, len(selection.unreviewed), handling.blurred, omissions, covered)


def _check_masker(spec: Spec) -> None:
    masker = masker_of(spec.sections.features)
    if masker is None:
        install = how_to_install("plugins/sam")
        raise InputError(f"Masks need a masker. Name one in `features.masker`, or {install}.")
    masker.warm_up()


def _face_searches(
    spec: Spec, study: Study, selection: Selection, executor: Executor
) -> dict[str, dict[str, FaceSearch]]:
    """By session, then by each interaction whose faces must be blurred.

    Raises `InputError` now, before anything is written, if the tracker is needed and can't run.
    """
    searches, is_checked = {}, False
    for name, interactions in selection.released.items():
        search = FaceSearch.of(spec, study.sessions[name].participant)
        must = {seen: must_blur_faces(spec, study, name, seen) for seen in (True, False)}
        searches[name] = {each.id: search for each in interactions if must[each.accepted]}
        if searches[name] and not is_checked:
            session = study.timeline(name).session
            is_checked = bool(session.of_kind("video") or session.of_kind("infrared"))
            if is_checked:
                search.warmed_up()
                executor.check([search.tracker] if search.tracker else [], [])
    return searches


def _covered(
    spec: Spec, study: Study, selection: Selection, handling: Handling
) -> dict[str, list[str]]:
    covered = defaultdict(list)
    with_regions = {each.session for each in study.interactions if each.blur}
    blurred = [
        each
        for session, interactions in selection.released.items()
        for each in interactions
        if session in with_regions or each.id in handling.face_searches[session]
    ]
    for each in track(blurred, "Checking what the blur covers"):
        for what in {part.what for part in blurred_parts(spec, study, each, each.accepted)}:
            covered[what].append(each.id)
    return dict(sorted(covered.items()))


def _check_consent(study: Study, people: set[str]) -> None:
    then, now = study.participants, study.participants.reread()
    now.check_consent_columns()

    def has_ended(who: str) -> bool:
        face = now.face_consent(who)
        return (
            not now.may_release(who)
            or then.may_release_voice(who) > now.may_release_voice(who)
            or (face != then.face_consent(who) and not face)
        )

    if changed := sorted(filter(has_ended, people)):
        raise InputError(f"The consent of {', '.join(changed)} ended meanwhile. Export again.")


def _check_labels(exported: Selection, now: Selection) -> None:
    """Raises `InputError` if something in the export would no longer be allowed into it."""

    def content(selection: Selection) -> set[tuple[Any, ...]]:
        released = (each for some in selection.released.values() for each in some)
        return {(e.id, e.start_ns, e.end_ns, e.transcript, e.blur, e.accepted) for e in released}

    changed = {each[0] for each in content(exported) - content(now)}
    # A still may lie just outside its interaction, in time that has been withheld since.
    changed = changed or {
        session
        for session in exported.released
        if {*now.withheld_ns[session]} - {*exported.withheld_ns[session]}
    }
    if changed:
        raise InputError(
            f"{some_of(sorted(changed))} was withheld or changed meanwhile, so "
            "nothing was exported. Export again."
        )


def _advice(study: Study, selection: Selection) -> str:
    if NOT_REVIEWED in selection.interactions:
        return "Accept interactions with `deixis review`, or export them unseen with --unreviewed."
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
