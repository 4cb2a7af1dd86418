"""Finds all that a study holds of one participant, and deletes it."""

from collections.abc import Iterator
from pathlib import Path

from deixis.kit.cache import Cache
from deixis.kit.errors import InputError, suggest
from deixis.kit.progress import track
from deixis.kit.withdrawals import participant_key
from deixis.release import erasing
from deixis.release.drafts import drafts_of
from deixis.release.erasing import Erasure
from deixis.release.guard import output_folders
from deixis.release.remains import Remains, origins, session_folders_of
from deixis.sessions.manifest import Manifest, read_manifest
from deixis.spec import old_cache
from deixis.spec.loader import Spec
from deixis.spec.locations import Kind, Location
from deixis.study.labels import owner_of
from deixis.study.names import name_forms
from deixis.study.participants import Participants


class Withdrawal:
    """Making one changes nothing. It raises `InputError` for an id that the study doesn't know."""

    def __init__(self, spec: Spec, participant: str) -> None:
        self.participant = participant.strip()
        self._spec, self._locations = spec, spec.locations
        self._key, self._participants = (
            participant_key(participant),
            Participants.of(spec.sections.study),
        )
        self._find()
        others = {*(self._participants.listed or ()), *self._participants.withdrawn, *self._seen}
        is_misspelt = self.participant not in others and any(map(self._is_them, others))
        if is_misspelt or not (self.erasures or self.participant in others):
            hint = suggest(self.participant, others)
            raise InputError(f'The study has nothing of "{self.participant}". {hint}')

    def carry_out(self) -> None:
        """Records it first, so that nothing of theirs is used even if deleting fails."""
        self._participants = self._participants.reread()
        row = self._participants.find(self.participant)
        self._participants.withdrawals.add(self.participant, name_forms(row) if row else ())
        old_cache.migrate(self._locations, self._spec.folder, self._spellings)
        self._find()  # again, for what was written while the question was being asked
        for erasure in track(self.erasures, "Deleting"):
            erasure.carry_out()

    def _find(self) -> None:
        self.erasures: list[Erasure] = []
        self.beyond_reach: list[str] = []
        """What may still hold something of theirs afterwards."""
        self._seen: set[str] = set()
        """The id in each session and label file, whoever's it is."""
        sessions, labels = dict(self._sessions()), list(self._labels())
        known = {self.participant, *(self._participants.listed or ()), *self._seen}
        self._spellings = set(filter(self._is_them, known))
        noted = list(old_cache.notes(self._locations, self._spec.folder, self._spellings))
        outputs = {
            each.path: True for each in noted if each.kind == "output" and each.path.is_dir()
        }
        outputs |= output_folders(self._spec)

        ids = {each.id for each in sessions.values()} | {file.stem for file in labels}
        for out, is_own in outputs.items():
            found = list(erasing.in_output(out, self._spellings, ids, self._spec.registry))
            if is_own:
                self.erasures += found
            elif found:
                self.beyond_reach.append(f"{out}: outputs that may now be another study's")
        has_exports = self._exports(noted)
        self.erasures += (Erasure(file, "their labels") for file in labels)
        for path, manifest in sessions.items():
            self.erasures += (
                Erasure(stream.resolve(), "a stream of theirs, behind a link")
                for stream in (path.resolve() / each.folder for each in manifest.streams)
                if stream.resolve() != stream and stream.is_dir()
            )
            self.erasures.append(Erasure(path, "their session"))
            self.beyond_reach += origins(path, manifest)
        caches = list(self._caches(has_exports))
        self._row()

        own_outputs = [out for out, is_own in outputs.items() if is_own]
        if self.erasures or self.participant in self._participants.withdrawn:
            predictions = [out / "predictions" for out in own_outputs]
            tables = {self._locations.home, self._participants.file.parent}
            folders = [*own_outputs, *predictions, *self._own("labels"), *sorted(tables)]
            self.erasures += (each for folder in folders for each in erasing.drafts_in(folder))
        remains = Remains(self._spec, self._spellings, ids, self.erasures)
        self.beyond_reach += remains.named(own_outputs, caches)

    def _is_them(self, participant: str) -> bool:
        return participant_key(participant) == self._key

    def _own(self, kind: Kind) -> list[Path]:
        return [folder for folder, is_own in self._locations.folders(kind).items() if is_own]

    def _sessions(self) -> Iterator[tuple[Path, Manifest]]:
        for path, is_own in dict(session_folders_of(self._locations)).items():
            try:
                manifest = read_manifest(path)
            except InputError:
                self.beyond_reach.append(f"{path}: a damaged session, of whom is unknown")
                continue
            if is_own:
                self._seen |= {manifest.participant.strip(), manifest.participant}
            if is_own and self._is_them(manifest.participant):
                yield path, manifest
            elif self._is_them(manifest.participant):
                self.beyond_reach.append(f"{path}: a session that may be another study's")

    def _labels(self) -> Iterator[Path]:
        """Also those whose session is gone."""
        for folder, is_own in self._locations.folders("labels").items():
            for file in sorted(folder.glob("[!.]*.json")):
                if (owner := owner_of(file)) is None:
                    self.beyond_reach.append(f"{file}: damaged labels, of whom is unknown")
                elif is_own and self._is_them(owner):
                    self._seen.add(owner)
                    yield file
                elif self._is_them(owner):
                    self.beyond_reach.append(f"{file}: labels that may be another study's")

    def _exports(self, older: list[Location]) -> bool:
        """Names those that hold them, and deletes the unfinished. Returns whether there are any."""
        noted = (*self._locations.read().locations, *older)
        exports = [each for each in noted if self._key in (each.participants or ())]
        for each in exports:
            drafts = filter(Path.exists, drafts_of(self._locations, each))
            self.erasures += (Erasure(draft, "an unfinished export") for draft in drafts)
            places = [path for path, _ in self._locations.whereabouts(each) if path.exists()]
            for path in () if each.draft else places or [each.path]:
                line = f"{path}: the {each.format} export of {each.date}, and any copy of it"
                self.beyond_reach += [line] * (line not in self.beyond_reach)
        return bool(exports)

    def _caches(self, has_exports: bool) -> Iterator[Cache]:
        theirs = "their cached transcripts, frames, features and answers"
        present = self._locations.cache(self._spec.folder, note=False).root
        folders = self._locations.folders("cache") | {present: True}
        found: dict[Path, bool] = {}
        noted = (each.parent for each in folders if each.name.startswith("study-"))
        for root in dict.fromkeys([*old_cache.roots(self._spec.folder), *noted]):
            is_own = old_cache.is_own(root, self._locations, self._spec.folder)
            found |= dict.fromkeys(old_cache.participant_folders(root, self._spellings), is_own)
            folders |= {root: True} if is_own else {}
        for cache, is_own in zip(map(Cache, folders), folders.values(), strict=True):
            found[cache.owned_by(self.participant)] = is_own
            if is_own:
                yield cache
            if is_own and has_exports and (embedded := cache.owned_by(None) / "embedded").exists():
                self.erasures.append(Erasure(embedded, "images unpacked from Parquet"))
        for folder in filter(Path.exists, found):
            if found[folder]:
                self.erasures.append(Erasure(folder, theirs))
            else:
                self.beyond_reach.append(f"{folder}: cached data that may be another study's")

    def _row(self) -> None:
        file = self._participants.file
        if row := self._participants.find(self.participant):
            if erasure := erasing.in_participants_file(file, row.id):
                self.erasures.append(erasure)
            else:
                self.beyond_reach.append(f"{file}: their row")
        elif self._participants.listed and not self._participants.has_withdrawn(self.participant):
            self.beyond_reach.append(f"{file}: it has no such id. Is their row spelt otherwise?")
