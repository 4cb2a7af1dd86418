"""Who took part, who consented to a release, and who withdrew."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from filelock import FileLock

from deixis.kit.errors import InputError, suggest
from deixis.kit.files import read_json, write_json
from deixis.kit.tables import Row, read_table
from deixis.spec.study import StudySection

ID_COLUMNS = ("id", "participant", "participant_id")
CONSENT_COLUMN = "release_consent"
YES = frozenset({"yes", "y", "true", "1"})
NO = frozenset({"no", "n", "false", "0"})
FOOTERS = frozenset({"total", "sum", "mean", "average"})
"""What a spreadsheet's last row may have in place of an id."""
WITHDRAWALS_VERSION = 1


@dataclass(frozen=True)
class Participant:
    id: str
    consent: str = ""
    """The `release_consent` cell as it was typed."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """Every other column, by `deixis.tables.column_key`. None of it may leave in an export."""


@dataclass(frozen=True)
class Participants:
    file: Path
    listed: Mapping[str, Participant] | None
    """By id; None if the study has no participants file."""
    withdrawn: frozenset[str]

    @classmethod
    def of(cls, study: StudySection) -> Self:
        listed = _read(study.participants) if study.participants.exists() else None
        return cls(study.participants, listed, frozenset(_withdrawals(study.withdrawals)))

    def check(self, participant: str) -> None:
        """Raises `InputError` for an id that must not be recorded or imported."""
        if participant in self.withdrawn:
            raise InputError(f'"{participant}" has withdrawn from this study. Use a new id.')
        if self.listed is not None and participant not in self.listed:
            raise InputError(
                f'{self.file}: no participant "{participant}". {self._nearest(participant)} '
                "To record someone new, add a row first."
            )

    def why_withheld(self, participant: str) -> str | None:
        """Why this person's data may not be released or shown; None if it may."""
        if participant in self.withdrawn:
            return "withdrew"
        if self.listed is None:
            return f"no consent is recorded, as there is no {self.file.name}"
        if participant not in self.listed:
            return f"not listed in {self.file.name}. {self._nearest(participant)}"
        consent = self.listed[participant].consent
        if consent.lower() in YES:
            return None
        if consent.lower() in NO:
            return "did not consent to release"
        if not consent:
            return f"no {CONSENT_COLUMN} is recorded"
        return f"{CONSENT_COLUMN} is neither yes nor no"

    def may_release(self, participant: str) -> bool:
        return self.why_withheld(participant) is None

    def _nearest(self, participant: str) -> str:
        known = list(self.listed or ())
        alike = [each for each in known if _without_zeros(each) == _without_zeros(participant)]
        return f'Did you mean "{alike[0]}"?' if alike else suggest(participant, known)


def record_withdrawal(study: StudySection, participant: str) -> None:
    """From now on, a session of this participant is kept out of the study."""
    study.withdrawals.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(study.withdrawals.with_name(f".{study.withdrawals.name}.lock")):
        dates = {participant: datetime.now(UTC).date().isoformat()}
        dates |= _withdrawals(study.withdrawals)
        write_json(study.withdrawals, {"version": WITHDRAWALS_VERSION, "withdrawn": dates})


def _withdrawals(file: Path) -> dict[str, str]:
    """The date of each withdrawal, by participant."""
    if not file.exists():
        return {}
    try:
        record = read_json(file)
        if record["version"] > WITHDRAWALS_VERSION:
            raise InputError(f"{file}: written by a newer Deixis. Upgrade to read it.")
        return dict(record["withdrawn"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{file}: not a record of withdrawals ({error!r}). Restore it: without it, the data "
            "of someone who withdrew could be used."
        ) from None


def _read(file: Path) -> dict[str, Participant]:
    table = read_table(file, [ID_COLUMNS])
    id_column = next(column for column in ID_COLUMNS if column in table.columns)
    others = [column for column in table.columns if column not in (id_column, CONSENT_COLUMN)]
    rows: dict[str, Row] = {}
    problems = []
    for row in table.rows:
        if row is table.rows[-1] and row.text(id_column).lower().rstrip(":") in FOOTERS:
            continue
        if not (participant := row.text(id_column)):
            problems.append(f"{row.where}: this row has no {id_column}.")
        elif (first := rows.setdefault(participant, row)) is not row:
            problems.append(f'{row.where}: "{participant}" is also at {first.where}. Keep one.')
    if problems:
        raise InputError(*problems)
    return {
        participant: Participant(
            participant, row.text(CONSENT_COLUMN), {column: row.text(column) for column in others}
        )
        for participant, row in rows.items()
    }


def _without_zeros(participant: str) -> str:
    """Spreadsheets and people drop the zeros before a number: `P07` becomes `p7`."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", participant).lower()
