"""Copies a model for other people: only with everyone's consent, and with nothing about them."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from deixis.inference import folder
from deixis.inference.hub import places_in
from deixis.inference.origin import ConsentFiles, Origin, Training
from deixis.kit.digests import files_under
from deixis.kit.errors import InputError
from deixis.kit.files import make_folder, write_json
from deixis.kit.withdrawals import participant_key
from deixis.plugins.registry import Plugin
from deixis.spec.sections import Sections
from deixis.spec.study import StudySection
from deixis.study.names import Names
from deixis.study.participants import Participants

BUNDLED = "files"
"""The folder in a shared model for the local checkpoints and files that its spec names."""
RUN_AGAIN = "Run the spec again, which leaves them out, and pack the new model."
ONLY_CONSENTING = (
    "Add `only_consenting: true` to the spec's `data`, run it again, and pack the new model."
)


@dataclass(frozen=True)
class SharedModel:
    """What `share` copied, for a model card."""

    sections: Sections
    facts: Mapping[str, Any]
    """Its `model.json`."""
    training: Training


def share(model: Path, to: Path, plugins: Iterable[Plugin] = ()) -> SharedModel:
    """Copies what is needed to load a run's model into the new folder `to`.

    Raises `InputError` if the model was trained on someone who withdrew or gave no release consent.
    """
    facts, origin = folder.read_facts(model), Origin.read(model)
    for participants in _consent_records(model, origin):
        _check_consent(model, origin, participants)
        if named := list(filter(Names(participants).in_id, facts.get("streams", ()))):
            raise InputError(f'{model}: its stream "{named[0]}" has a participant\'s name in it.')
    sections = folder.read_spec(model, plugins=plugins).sections

    make_folder(to)
    for name in set(origin.files) - {folder.SPEC, folder.FACTS, folder.TRAINED_ON}:
        _copy(model / name, to / name)
    spec = sections.model_dump(mode="json", include=set(folder.MODEL_SECTIONS))
    YAML().dump(folder.with_texts_replaced(spec, _bundle(model, sections, to)), to / folder.SPEC)
    write_json(to / folder.FACTS, facts)
    return SharedModel(sections, facts, origin.training)


def _consent_records(model: Path, origin: Origin) -> list[Participants]:
    """Those that exist. A study that was copied has two, and each must allow the release."""

    def read(files: ConsentFiles) -> Participants:
        study = StudySection.model_validate(files.model_dump(), context={"folder": model.resolve()})
        return Participants.of(study)

    if not origin.trained_on and not origin.tested_on:
        return []
    records = [each for each in map(read, origin.studies) if each.listed or each.withdrawn]
    if origin.from_sessions and origin.trained_on and not any(each.listed for each in records):
        raise InputError(
            f"{model}: the consent of those it was trained on isn't recorded, as "
            f"{origin.studies[0].participants} is missing or empty. List them there with "
            "`release_consent`. If the study has moved, run its spec again."
        )
    return records


def _check_consent(model: Path, origin: Origin, participants: Participants) -> None:
    participants.check_consent_columns()
    for verb, keys in (("trained", origin.trained_on), ("scored", origin.tested_on)):
        if gone := sorted(who for who in participants.withdrawn if participant_key(who) in keys):
            raise InputError(f"{model} was {verb} on {', '.join(gone)}, who withdrew. {RUN_AGAIN}")
    if participants.listed is None:
        return
    listed = {participant_key(who): who for who in participants.listed}
    problems = [
        f"{model} was trained on {listed[key]}: {reason}."
        for key in origin.trained_on
        if key in listed and (reason := participants.why_withheld(listed[key]))
    ]
    if unlisted := set(origin.trained_on) - listed.keys():
        problems.append(f"{model} was trained on {len(unlisted)} whom {participants.file} lacks.")
    if problems:
        raise InputError(*sorted(problems), ONLY_CONSENTING)


def _bundle(model: Path, sections: Sections, to: Path) -> dict[str, str]:
    """Copies the local files that the spec names. Returns the new path of each, by the old one."""
    moved: dict[str, str] = {}
    for section in folder.MODEL_SECTIONS:
        for key, place in places_in(getattr(sections, section), section):
            if not isinstance(place, Path):
                raise InputError(f"{model} asks a server ({key}), so it has no weights to share.")
            if str(place) not in moved:
                # Named by its option, as its own name may be someone's.
                name = f"{len(moved) + 1}-{key.rpartition('.')[2]}"
                name += place.suffix if place.is_file() else ""
                _copy(place, to / BUNDLED / name)
                moved[str(place)] = f"./{BUNDLED}/{name}"
    return moved


def _copy(source: Path, target: Path) -> None:
    if not source.exists():
        raise InputError(f"{source} is missing, and the model needs it.")
    for file in files_under(source):
        copy = target / file.relative_to(source)
        make_folder(copy.parent)
        shutil.copyfile(file, copy)
