"""Finds all that a study holds of one participant, and deletes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from deixis.kit.errors import InputError, suggest
from deixis.kit.files import UNFINISHED
from deixis.kit.progress import track
from deixis.release import erasing
from deixis.release.erasing import Erasure
from deixis.release.ledger import exports_of
from deixis.runner.outputs import output_folders
from deixis.sessions.manifest import Manifest, read_manifest
from deixis.sessions.reader import session_folders
from deixis.spec.loader import Spec
from deixis.study.labels import label_files
from deixis.study.participants import Participants, record_withdrawal

SEARCHED_BYTES = 1 << 24
"""Larger files beside the spec aren't searched for the id."""


@dataclass(frozen=True)
class Withdrawal:
    spec: Spec
    participant: str
    erasures: list[Erasure]
    beyond_reach: list[str]
    """What may still hold something of theirs afterwards."""

    def carry_out(self) -> None:
        """Records it first, so that nothing of theirs is used even if deleting fails."""
        record_withdrawal(self.spec.sections.study, self.participant)
        for erasure in track(self.erasures, "Deleting"):
            erasure.carry_out()


def plan_withdrawal(spec: Spec, participant: str) -> Withdrawal:
    """Changes nothing. Raises `InputError` for an id that the study doesn't know."""
    study, cache, outputs = spec.sections.study, spec.cache, output_folders(spec)
    participants = Participants.of(study)
    manifests, unreadable = _manifests(study.sessions)
    sessions = {path: each for path, each in manifests.items() if each.participant == participant}
    labels, exports = label_files(study.labels, participant), exports_of(cache, participant)
    ids = {each.id for each in sessions.values()} | {file.stem for file in labels}

    erasures = [
        each for out in outputs for each in erasing.in_output(out, participant, ids, spec.registry)
    ]
    erasures += [Erasure(file, "their labels") for file in labels]
    erasures += [Erasure(path, "their session") for path in sessions]
    if exports and (embedded := cache.owned_by(None) / "embedded").exists():
        erasures.append(Erasure(embedded, "images unpacked from Parquet, perhaps of an export"))
    if (owned := cache.owned_by(participant)).exists():
        erasures.append(Erasure(owned, "their cached transcripts, frames, features and answers"))

    listed = participants.listed or {}
    if not erasures and participant not in {*listed, *participants.withdrawn}:
        known = {*listed, *(each.participant for each in manifests.values())}
        raise InputError(f'The study has nothing of "{participant}". {suggest(participant, known)}')
    beyond = [
        f"{folder}: the {entry['format']} export of {entry['date']}, and any copy of it"
        for folder, entry in exports.items()
    ]
    if participant in listed:
        if row := erasing.in_participants_file(study.participants, participant):
            erasures.append(row)
        else:
            beyond.append(f"{study.participants}: their row")
    elif listed and participant not in participants.withdrawn:
        beyond.append(f"{study.participants}: it has no such id. Is their row spelt otherwise?")
    beyond += _trained(spec, outputs)
    beyond += _origins(sessions)
    beyond += (f"{path}: a damaged session, of whom is unknown" for path in unreadable)
    edits = {each.path: each.edit for each in erasures if each.edit}
    beyond += (
        f"{file}: it mentions {participant}"
        for file in _texts(spec, outputs)
        if file != study.withdrawals
        and erasing.mentions(edits.get(file, bytes)(file.read_bytes()), participant)
    )
    beyond += [
        "Recordings on a device, on the eye tracker's phone, or in Pupil Cloud",
        "Backups, version control, and exports that this cache has no note of",
    ]
    return Withdrawal(spec, participant, erasures, beyond)


def _manifests(folder: Path) -> tuple[dict[Path, Manifest], list[Path]]:
    """Also those of the drafts that an interrupted import or recording left."""
    manifests, unreadable = {}, []
    for path in [*session_folders(folder), *folder.glob(f"{UNFINISHED}*/")]:
        try:
            manifests[path] = read_manifest(path)
        except InputError:
            unreadable.append(path)
    return manifests, unreadable


def _trained(spec: Spec, outputs: list[Path]) -> Iterator[str]:
    shared = spec.cache.owned_by(None)
    for folder in (*(out / "models" for out in outputs), shared / "models", shared / "training"):
        if any(folder.glob("*")):
            yield f"{folder}: trained weights, which may have learnt from them"
    for out in outputs:
        if (out / "results.json").exists():
            yield f"{out}: its scores may count them until `deixis run` is run again"


def _origins(sessions: dict[Path, Manifest]) -> Iterator[str]:
    for manifest in sessions.values():
        if importers := ", ".join(dict.fromkeys(each.importer for each in manifest.imports)):
            yield f"The files that {manifest.id} was imported from ({importers})"
        for name, device in manifest.devices.items():
            if recordings := ", ".join(device.details.get("recording_ids", ())):
                yield f"What {name} ({device.use}) kept of {manifest.id}: recording {recordings}"


def _texts(spec: Spec, outputs: list[Path]) -> Iterator[Path]:
    """The files in which a person, or a run, may have written the id."""
    logs = (file for out in outputs for file in (*out.glob("*"), *out.glob("logs/**/*")))
    suffixes = (".yaml", ".yml", ".csv", ".tsv", ".json", ".jsonl", ".txt", ".md", ".log", ".html")
    for file in sorted({*spec.folder.glob("*"), *logs}):
        if file.suffix in suffixes and file.is_file() and file.stat().st_size <= SEARCHED_BYTES:
            yield file
