"""Makes withdrawals, consent and withholding win over runs in progress and over old outputs."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.files import make_folder, read_json, remove, write_json
from deixis.kit.progress import say
from deixis.kit.withdrawals import Withdrawals, participant_key
from deixis.release import erasing
from deixis.release.dates import undated_id
from deixis.samples import Sample
from deixis.samples.splits import with_one_spelling
from deixis.spec.loader import Spec
from deixis.spec.locations import Locations, relative
from deixis.study.label_types import Label
from deixis.study.labels import LabelFile, owner_of
from deixis.study.participants import Participants

MARK = ".study.json"
"""In an output folder: whose it is, and which restrictions its files are known to obey."""


@dataclass(frozen=True)
class Restrictions:
    """Who and what may not be used or shown, as the study's files say now."""

    participants: Participants
    held_back: dict[str, set[str]]
    """By participant, the ids of the interactions that are withheld, rejected, merged into
    another or have a region to blur: as they are stored, and as they are exported."""
    repaired: set[str]
    """Those of them that were added, split or stretched. Their time may have had another id."""

    @classmethod
    def of(cls, locations: Locations) -> Self:
        held_back: dict[str, set[str]] = defaultdict(set)
        repaired = set()
        secret = locations.read().study if locations.file.exists() else None
        for file in locations.study.labels.glob("[!.]*.json"):
            if (owner := owner_of(file)) is None:
                continue
            with suppress(InputError):  # preparing says what is wrong with the file
                for name, label in LabelFile(file, owner).read().items():
                    if _is_held_back(label):
                        held_back[owner] |= {name, undated_id(name, secret)}
                        if label.added or label.bounds:
                            repaired.add(name)
        return cls(Participants.of(locations.study), dict(held_back), repaired)

    def may_show(self, sample: Sample) -> bool:
        """A sample of a table may be of someone whom the study doesn't know."""
        if sample.participant is None:
            return True
        is_listed = self.participants.find(sample.participant) is not None
        if is_listed and self._is_hidden(sample.participant):
            return False
        # A table that was exported has the interaction only in the sample's id.
        held_back = self.held_back.get(sample.participant, ())
        return not any(
            each == sample.interaction or sample.id.startswith(f"{each}-") for each in held_back
        )

    def each(self) -> dict[str, tuple[str, str | None]]:
        """The participant, and the interaction if it is about just one, by a key."""
        people = self.participants
        found = [
            *((who, None, "withdrew") for who in people.withdrawn),
            *((who, None, "consent") for who in people.listed or () if self._is_hidden(who)),
            *((who, name, "label") for who, names in self.held_back.items() for name in names),
        ]
        return {
            digest(participant_key(who), name, why)[:16]: (
                who,
                None if name in self.repaired else name,
            )
            for who, name, why in found
        }

    def _is_hidden(self, participant: str) -> bool:
        people = self.participants
        if people.unexplained_columns:
            return True
        return not people.may_release(participant) or people.face_consent(participant) is False


def usable(spec: Spec, samples: Iterable[Sample], read_from: Iterable[Path] = ()) -> list[Sample]:
    """The samples without those of people who withdrew. Nothing that is restricted `may_show`.

    Samples that are `read_from` another study's export obey that study too.
    """
    kept = with_one_spelling(list(samples))
    if not any(sample.participant for sample in kept):
        return kept
    for locations in (spec.locations, *(s for path in read_from for s in exporters_of(path))):
        explained = locations.study.model_copy(update={"columns": spec.sections.study.columns})
        now = Restrictions.of(Locations(explained))
        people = {sample.participant for sample in kept if sample.participant}
        gone = set(filter(now.participants.has_withdrawn, people))
        theirs = _files(sample for sample in kept if sample.participant in gone)
        for file in theirs and theirs - _files(s for s in kept if s.participant not in gone):
            if spec.cache.root in file.parents:
                remove(file.parent)  # the dataset has just unpacked it
        if gone:
            say(f"Left out: the samples of {', '.join(sorted(gone))}, who withdrew.")
        kept = [_shown(sample, now) for sample in kept if sample.participant not in gone]
    return kept


@contextmanager
def guarded_output(spec: Spec, out: Path) -> Iterator[None]:
    """Surrounds a run. It notes and makes the output folder first, and in the end, however the
    run ends, takes out whatever has been restricted meanwhile."""
    locations = spec.locations
    locations.note("output", out)
    make_folder(out)
    _mark(out, locations, _read_mark(out).get("obeys", []))
    withdrawn, obeyed = Withdrawals(locations.study.withdrawals).ids(), enforce(spec)
    try:
        yield
    except Exception:
        refuse_withdrawn(spec, Withdrawals(locations.study.withdrawals).ids() - withdrawn)
        raise
    finally:
        _mark(out, locations, obeyed)
        enforce(spec)


def refuse_withdrawn(spec: Spec, people: Iterable[str | None], made: Iterable[Path] = ()) -> None:
    """Ends a run that has used someone who has withdrawn since, and deletes what it `made`."""
    withdrawals = Withdrawals(spec.locations.study.withdrawals)
    if gone := sorted(each for each in set(people) if each and each in withdrawals):
        for path in made:
            remove(path)
        raise InputError(f"{', '.join(gone)} withdrew during this run. Run again.")


def enforce(spec: Spec) -> list[str]:
    """Takes what has been restricted since it was written out of each of the study's outputs.

    Returns the keys of the restrictions that they now obey.
    """
    now = Restrictions.of(spec.locations)
    restrictions = now.each()
    for out in (folder for folder, is_own in output_folders(spec).items() if is_own):
        obeyed = _read_mark(out).get("obeys", [])
        due: dict[str, set[str | None]] = defaultdict(set)
        for participant, interaction in map(restrictions.__getitem__, restrictions.keys() - obeyed):
            due[participant].add(interaction)
        for participant, interactions in due.items():
            only = None if None in interactions else set(filter(None, interactions))
            if now.participants.has_withdrawn(participant):
                erasures = list(erasing.in_output(out, [participant], (), spec.registry))
            else:
                erasures = list(erasing.in_reports(out, [participant], spec.registry, only))
            for erasure in erasures:
                erasure.carry_out()
                say(f"Took what may no longer be shown out of {erasure.path}.")
        if sorted(restrictions) != obeyed:
            _mark(out, spec.locations, sorted(restrictions))
    return sorted(restrictions)


def output_folders(spec: Spec) -> dict[Path, bool]:
    """Each with whether it is this study's: another may have written there since."""
    locations = spec.locations
    folders = locations.folders("output")
    if (usual := (spec.folder / "out" / spec.name).resolve()).is_dir():
        folders[usual] = True
    # People keep exports and files of their own under `out/` too.
    folders = {out: is_own for out, is_own in folders.items() if is_output(out)}
    for folder in folders:
        folders[folder] = _is_marked_for(folder, locations, is_noted=folders[folder])
    return folders


def _is_marked_for(out: Path, locations: Locations, is_noted: bool) -> bool:
    """`is_noted` says whether the study's record has the folder as its own."""
    if not (written := _read_mark(out).get("study")):
        return is_noted
    owner = (out / written).resolve()
    if owner == locations.file:
        return True
    # After a move, the record at the old place may be that of a study which began there since.
    return is_noted and not (owner.exists() and out in Locations.of_record(owner).folders("output"))


def is_output(folder: Path) -> bool:
    return any((folder / name).exists() for name in (MARK, "sync.json", "results.json"))


def _is_held_back(label: Label) -> bool:
    """An earlier report or export of an interaction with a region to blur shows that region."""
    is_refused = label.says("withheld") or label.says("rejected")
    return is_refused or bool(label.merged_into or label.blur or label.withheld_time)


def _files(samples: Iterable[Sample]) -> set[Path]:
    return {picture.path for each in samples for picture in (each.image, *each.context) if picture}


def _shown(sample: Sample, now: Restrictions) -> Sample:
    return (
        sample if not sample.may_show or now.may_show(sample) else replace(sample, may_show=False)
    )


def exporters_of(path: Path) -> Iterator[Locations]:
    """The study that lies around this path, if it made an export there."""
    for locations in map(Locations.in_folder, path.parents):
        if os.access(locations.file, os.R_OK) and any(
            map(path.is_relative_to, locations.folders("export"))
        ):
            yield locations


def _read_mark(out: Path) -> dict[str, Any]:
    return dict(read_json(out / MARK)) if (out / MARK).exists() else {}


def _mark(out: Path, locations: Locations, obeyed: list[str]) -> None:
    if (mark := {"study": relative(locations.file, out), "obeys": obeyed}) != _read_mark(out):
        write_json(out / MARK, mark)
