"""Prepares every session of a study, one executor task for each that isn't in the cache."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, get_args

from deixis.contracts.executor import Executor
from deixis.kit.cache import Cache, mark_used
from deixis.kit.digests import digest, digest_file
from deixis.kit.errors import SHOWN_PROBLEMS, InputError
from deixis.kit.files import make_folder, read_json, whole, write_text
from deixis.kit.progress import track, warn
from deixis.kit.withdrawals import participant_key
from deixis.plugins.code import module_digest, target_digest
from deixis.prepare.stages import PREPARED, SUMMARY, Stages
from deixis.prepare.tracking import Tracking
from deixis.prepare.transcription import CachedTranscriber
from deixis.prepare.verification import verify
from deixis.sessions.manifest import MANIFEST
from deixis.sessions.reader import Session, session_folders
from deixis.spec import old_cache
from deixis.spec.loader import Spec
from deixis.spec.study import PrepareSection
from deixis.study.labels import LabelFile
from deixis.study.participants import Participants
from deixis.study.prepared import INTERACTIONS, FoundSession, PreparedSession
from deixis.study.recording import Recording
from deixis.study.study import Study

Stage = Literal["sync", "segment", "transcribe"]
STAGES: tuple[Stage, ...] = get_args(Stage)


def prepare(
    spec: Spec, executor: Executor, until: Stage | None = None, *, quiet: bool = False
) -> Study:
    """Does the stages up to and including `until`, as far as they aren't done yet.

    A session that fails is left out, and reported unless `quiet`. Raises `InputError` if
    none is left, or if simulated and real sessions are mixed.
    """
    section = spec.sections.study
    participants = Participants.of(section)
    if not (folders := session_folders(section.sessions)):
        raise InputError(
            f"{section.sessions}: no sessions here. Add one with `deixis record` or `deixis "
            "import`; for a simulated study, use `deixis run`. If they are elsewhere, set "
            "study.sessions to the folder that holds the sessions' folders."
        )
    stages = _stages(spec, until)
    errors: dict[Path, Exception] = {}
    found = {e.path: e for e in _survey(folders, spec, stages, participants, errors)}
    _refuse_mixture(found.values())
    _note_locations(spec, found.values())
    _verify([each for each in found.values() if each.entry.exists()], spec.cache, errors)

    if missing := [each for each in found.values() if not each.entry.exists()]:
        make_folder(stages.cache.root)
        label_files = [each.labels.path for each in missing if each.labels.path.exists()]
        paths = [section.sessions, stages.cache.root, *label_files[:1]]
        executor.check(list(stages.parts.values()), paths)
        tasks = [partial(stages.run, each.path, each.labels) for each in missing]
        for outcome in track(executor.run(tasks), "Preparing sessions", len(tasks)):
            each = missing[outcome.index]
            if outcome.error is None:
                found[each.path] = replace(each, entry=each.entry.with_name(outcome.result()))
            else:
                errors[each.path] = outcome.error

    participants = participants.reread()
    for path, each in found.items():
        if participants.has_withdrawn(each.participant):
            errors[path] = InputError(f"{each.participant} has withdrawn meanwhile.")
    warnings: list[str] = []
    sessions = [
        _prepared(each, spec.cache, warnings) for path, each in found.items() if path not in errors
    ]
    failures = {path: _explained(path, error) for path, error in sorted(errors.items())}
    if not sessions:
        if faults := [error for error in errors.values() if not isinstance(error, InputError)]:
            raise faults[0]
        raise InputError("No session could be prepared.", *failures.values())
    if not quiet:
        _report(failures.values(), warnings)
    transcribe = stages.transcribe if "transcribe" in stages.parts else None
    return Study(sessions, participants, failures, "segment" in stages.parts, transcribe)


def write_outputs(study: Study, out: Path) -> None:
    """Writes sync.json and, unless it stopped before segmenting, interactions.jsonl, as they
    were when `prepare` returned."""
    sessions = study.sessions.values()
    lines = (f"  {json.dumps(each.id)}: {json.dumps(each.clocks)}" for each in sessions)
    write_text(out / "sync.json", "{\n" + ",\n".join(lines) + "\n}\n")
    if study.segmented:
        with whole(out / "interactions.jsonl") as draft, draft.open("wb") as file:
            file.writelines((each.entry / INTERACTIONS).read_bytes() for each in sessions)


def _stages(spec: Spec, until: Stage | None) -> Stages:
    context = {"folder": spec.folder, "registry": spec.registry}
    section = spec.sections.prepare or PrepareSection.model_validate({}, context=context)
    chosen = zip(
        STAGES, (section.synchronizer, section.segmenter, section.transcriber), strict=True
    )
    wanted = STAGES[: STAGES.index(until or "transcribe") + 1]
    parts = {str(stage): part for stage, part in chosen if part and stage in wanted}
    fingerprints = {
        stage: digest(
            part.fingerprint(spec.cache),
            module_digest((CachedTranscriber if stage == "transcribe" else Stages).__module__),
        )
        for stage, part in parts.items()
    }
    # Tracking gives interactions their canonical moments, so it goes with segmenting.
    tracker = section.tracker if "segment" in wanted else None
    sensors = (each.component for each in spec.registry.of_kind("sensor"))
    simulators = {target_digest(e.target): e for e in sensors if "simulated" in e.offers}
    tracking = Tracking(tracker, spec.cache) if tracker else None
    return Stages(parts, fingerprints, section.audio, spec.cache, tracking, simulators)


def _survey(
    folders: list[Path],
    spec: Spec,
    stages: Stages,
    participants: Participants,
    errors: dict[Path, Exception],
) -> Iterator[FoundSession]:
    """The sessions that may be used. Those that may not go into `errors`."""
    paths: dict[str, Path] = {}
    spellings = {participant_key(each): each for each in participants.listed or ()}
    recordings = spec.locations.read().recordings
    first_seen = dict(recordings)
    for path in folders:
        try:
            session = Session(path)
            name, written = session.id, session.participant.strip()
            participant = spellings.setdefault(participant_key(written), written)
            if participants.has_withdrawn(participant):
                raise InputError(f"{path}: its participant has withdrawn. Delete this folder.")
            if not name or name.startswith(".") or {*name} & {*"/\\"}:
                raise InputError(f'{path / MANIFEST}: "{name}" can\'t be an id; it names a file.')
            if name in paths:
                raise InputError(
                    f'{path} has the id "{name}", like {paths[name]}. If it is a copy, move it '
                    f"away; if not, give it another id in its {MANIFEST}."
                )
            file = spec.sections.study.labels / f"{name}.json"
            label_file = LabelFile(file, participant, _assumed_recording(file, session, first_seen))
            entry = stages.cache.owned_by(participant) / PREPARED / stages.key(session, label_file)
        except (InputError, OSError) as error:
            errors[path] = InputError(str(error))
            continue
        paths[name] = path
        facts = (participant, session.condition, session.environment, session.simulated)
        yield FoundSession(name, path, *facts, label_file, entry)
    if first_seen != recordings:
        with spec.locations.editing() as record:
            record.recordings = first_seen | record.recordings


def _assumed_recording(
    file: Path, session: Session, first_seen: dict[str, dict[str, str]]
) -> dict[str, str] | None:
    """Labels typed by hand or saved by Deixis 0.1, are of the recording first seen with them."""
    if not file.exists() or b'"recording"' in file.read_bytes():
        return None
    return first_seen.setdefault(digest_file(file), Recording(session).checksums)


def _note_locations(spec: Spec, found: Iterable[FoundSession]) -> None:
    spec.locations.note("sessions", spec.sections.study.sessions)
    spec.locations.note("labels", spec.sections.study.labels)
    ids = {each.participant for each in found}
    old_cache.migrate(spec.locations, spec.folder, ids)


def _verify(prepared: list[FoundSession], cache: Cache, errors: dict[Path, Exception]) -> None:
    """A session may have been damaged since it was prepared. A task verifies any other."""
    for each in track(prepared, "Checking sessions"):
        try:
            verify(Session(each.path), cache)
        except (InputError, OSError) as error:
            errors[each.path] = InputError(str(error))


def _refuse_mixture(found: Iterable[FoundSession]) -> None:
    examples = {each.simulated: each.path for each in found}
    if len(examples) > 1:
        raise InputError(
            f"{examples[True]} is simulated and {examples[False]} is real, and the two are never "
            "mixed. Move one kind to another folder, and name it in study.sessions."
        )


def _prepared(found: FoundSession, cache: Cache, warnings: list[str]) -> PreparedSession:
    summary = read_json(found.entry / SUMMARY)
    # Pruning must spare the transcripts too, or the next label would have them made again.
    for entry in (found.entry, *(cache.root / source for source in summary["sources"])):
        mark_used(entry)
    warnings += (
        warning.replace("{session}", str(found.path)).replace("{labels}", str(found.labels.path))
        for warning in summary["warnings"]
    )
    return PreparedSession(
        **vars(found),
        clocks=summary["clocks"],
        count=summary["count"],
        orphans=tuple(summary["orphans"]),
    )


def _report(failures: Iterable[str], warnings: list[str]) -> None:
    for failure in failures:
        warn(f"A session is left out. {failure}")
    for warning in warnings[:SHOWN_PROBLEMS]:
        warn(warning)
    if len(warnings) > SHOWN_PROBLEMS:
        warn(f"... and {len(warnings) - SHOWN_PROBLEMS} more.")


def _explained(path: Path, error: Exception) -> str:
    message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return message if str(path) in message else f"{path}: {message}"
