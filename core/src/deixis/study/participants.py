"""Who took part, who consented to a release, and who withdrew."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from deixis.kit.errors import InputError, suggest
from deixis.kit.tables import Row, column_key, read_table
from deixis.kit.withdrawals import Withdrawals, participant_key
from deixis.spec.study import StudySection
from deixis.study.consent import (
    CONSENT_COLUMN,
    FACE_COLUMN,
    KNOWN_COLUMNS,
    VOICE_COLUMN,
    answer_in,
    unknown_consent_columns,
)

ID_COLUMNS = ("id", "participant", "participant_id")
FOOTERS = frozenset({"total", "sum", "mean", "average"})
"""What a spreadsheet's last row may have in place of an id."""
RULE = re.compile(r"[-=:`]{3,}")
"""A line that only decorates, as around a table that was copied from Markdown."""


@dataclass(frozen=True)
class Participant:
    """A row of the participants file."""

    id: str
    consent: str = ""
    """The `release_consent` cell as it was typed."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """Every other column, by `deixis.tables.column_key`. None of it may leave in an export."""


@dataclass(frozen=True)
class Participants:
    """The participants file and the withdrawals, as they were when read.

    Ids that differ only in case or spaces are one person.
    """

    file: Path
    listed: Mapping[str, Participant] | None
    """By id; None if the study has no participants file."""
    withdrawals: Withdrawals
    withdrawn: frozenset[str]
    _content: bytes | None = field(repr=False)

    @classmethod
    def of(cls, study: StudySection) -> Self:
        return cls(
            study.participants, None, Withdrawals(study.withdrawals), frozenset(), None
        ).reread()

    def reread(self) -> Self:
        """As the files are now. It is quick if they are unchanged."""
        content, listed = self.file.read_bytes() if self.file.is_file() else None, self.listed
        if content != self._content:
            listed = None if content is None else _listed_in(self.file)
        return replace(self, listed=listed, withdrawn=self.withdrawals.ids(), _content=content)

    def find(self, participant: str) -> Participant | None:
        """Their row of the participants file."""
        return self._rows.get(participant_key(participant))

    def has_withdrawn(self, participant: str) -> bool:
        return participant_key(participant) in self._withdrawn_keys

    def check(self, participant: str) -> None:
        """Raises `InputError` for an id that must not be recorded or imported."""
        if self.has_withdrawn(participant):
            raise InputError(f'"{participant}" has withdrawn from this study. Use a new id.')
        if self.listed is not None and participant not in self.listed:
            raise InputError(
                f'{self.file}: no participant "{participant}". {self._nearest(participant)} '
                "To record someone new, add a row first."
            )

    def why_withheld(self, participant: str) -> str | None:
        """Why this person's data may not be released or shown; None if it may."""
        if self.has_withdrawn(participant):
            return "withdrew"
        if self.listed is None:
            return f"no consent is recorded, as there is no {self.file.name}"
        if (row := self.find(participant)) is None:
            return f"not listed in {self.file.name}. {self._nearest(participant)}"
        if (consents := answer_in(row.consent)) is not None:
            return None if consents else "did not consent to release"
        if not row.consent:
            return f"no {CONSENT_COLUMN} is recorded"
        return f"{CONSENT_COLUMN} is neither yes nor no"

    def may_release(self, participant: str) -> bool:
        return self.why_withheld(participant) is None

    def may_release_voice(self, participant: str) -> bool:
        """Without a `voice_consent` column, `release_consent` covers the voice too."""
        row = self.find(participant)
        return row is not None and bool(answer_in(row.answers.get(VOICE_COLUMN, "yes")))

    def face_consent(self, participant: str) -> bool | None:
        """None if they gave no answer. Any answer but yes is a refusal."""
        answer = row.answers.get(FACE_COLUMN) if (row := self.find(participant)) else None
        return bool(answer_in(answer)) if answer else None

    def check_consent_columns(self) -> None:
        """Raises `InputError` if a column may hold a refusal that an export wouldn't obey."""
        columns = dict.fromkeys(c for row in (self.listed or {}).values() for c in row.answers)
        if unknown := unknown_consent_columns(columns):
            raise InputError(
                *(
                    f'{self.file}: "{column}" looks like consent, but Deixis doesn\'t know it.'
                    for column in unknown
                ),
                f"Nothing was exported. Put the answers in {CONSENT_COLUMN} (all their data), "
                f"{FACE_COLUMN} (unblurred faces) or {VOICE_COLUMN} (the sound), and then delete "
                "the column. If it is not about consent, rename it.",
            )

    def _nearest(self, participant: str) -> str:
        known = list(self.listed or ())
        alike = [each for each in known if _without_zeros(each) == _without_zeros(participant)]
        return f'Did you mean "{alike[0]}"?' if alike else suggest(participant, known)

    @cached_property
    def _rows(self) -> dict[str, Participant]:
        return {participant_key(each.id): each for each in (self.listed or {}).values()}

    @cached_property
    def _withdrawn_keys(self) -> set[str]:
        return set(map(participant_key, self.withdrawn))


def _listed_in(file: Path) -> dict[str, Participant]:
    table = read_table(file, [ID_COLUMNS])
    id_column = next(column for column in ID_COLUMNS if column in table.columns)
    others = [column for column in table.columns if column not in (id_column, CONSENT_COLUMN)]
    rows: dict[str, Row] = {}
    problems = []
    for row in table.rows:
        participant, cells = row.text(id_column), [*map(row.text, table.columns)]
        is_footer = row is table.rows[-1] and participant.lower().rstrip(":") in FOOTERS
        if is_footer or RULE.fullmatch("".join(cells)):
            continue
        if any(column_key(cell) in KNOWN_COLUMNS for cell in cells):
            problems.append(f"{row.where}: this is a second header. Put all rows under one.")
        elif not participant:
            problems.append(f"{row.where}: this row has no {id_column}.")
        elif (first := rows.setdefault(participant_key(participant), row)) is not row:
            problems.append(f'{row.where}: "{participant}" is also at {first.where}. Keep one.')
    if problems:
        raise InputError(*problems)
    return {
        row.text(id_column): Participant(
            row.text(id_column), row.text(CONSENT_COLUMN), {each: row.text(each) for each in others}
        )
        for row in rows.values()
    }


def _without_zeros(participant: str) -> str:
    """Spreadsheets and people drop the zeros before a number: `P07` becomes `p7`."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", participant).lower()
