"""Who took part, who consented to a release, and who withdrew."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from deixis.kit.errors import InputError, suggest
from deixis.kit.tables import Row, column_key, read_table
from deixis.kit.withdrawals import Withdrawals, participant_key
from deixis.spec.study import ColumnMeaning, StudySection
from deixis.study.consent import (
    CONSENT_COLUMN,
    FACE_COLUMN,
    KNOWN_COLUMNS,
    SIMULATED_COLUMN,
    VOICE_COLUMN,
    allows,
    answer_in,
    may_hold_refusal,
)

ID_COLUMNS = ("id", "participant", "participant_id")
FOOTERS = frozenset({"total", "sum", "mean", "average"})
"""What a spreadsheet's last row may have in place of an id."""
RULE = re.compile(r"[-=:`]{3,}")
"""A line that only decorates, as around a table that was copied from Markdown."""
MEANINGS = """\
Replace MEANING with one of:
  survey            a question that is not about consent
  release_consent   yes allows their data to leave; release_refusal if yes forbids it
  voice_consent     yes allows their sound to leave; voice_refusal if yes forbids it
  face_consent      yes allows their face to stay unblurred; face_refusal if yes forbids it"""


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
    _meanings: Mapping[str, ColumnMeaning] = field(repr=False)

    @classmethod
    def of(cls, study: StudySection) -> Self:
        withdrawals = Withdrawals(study.withdrawals)
        return cls(study.participants, None, withdrawals, frozenset(), None, study.columns).reread()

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
        if self.listed is not None and self.find(participant) is None:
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
        explained = self._explained(row, "release")
        if answer_in(row.consent) is False or False in explained:
            return "did not consent to release"
        if row.consent and answer_in(row.consent) is None:
            return f"{CONSENT_COLUMN} is neither yes nor no"
        has_own_column = any(each.consent for each in self.listed.values())
        is_given = bool(row.consent) if has_own_column else True in explained
        return None if is_given and None not in explained else f"no {CONSENT_COLUMN} is recorded"

    def may_release(self, participant: str) -> bool:
        return self.why_withheld(participant) is None

    def may_release_voice(self, participant: str) -> bool:
        """Without a `voice_consent` column, `release_consent` covers the voice too."""
        if (row := self.find(participant)) is None:
            return False
        return all(
            [answer_in(row.answers.get(VOICE_COLUMN, "yes")), *self._explained(row, "voice")]
        )

    def face_consent(self, participant: str) -> bool | None:
        """None if they gave no answer. Any answer but yes is a refusal."""
        if (row := self.find(participant)) is None:
            return None
        answers = self._explained(row, "face")
        if cell := row.answers.get(FACE_COLUMN):
            answers.append(bool(answer_in(cell)))
        if False in answers:
            return False
        return True if answers and None not in answers else None

    @cached_property
    def unexplained_columns(self) -> list[str]:
        """Those that may hold a refusal, and of which the spec doesn't say what they mean."""
        rows = (self.listed or {}).values()
        known = {*KNOWN_COLUMNS, SIMULATED_COLUMN, *self._meanings}
        columns = dict.fromkeys(column for row in rows for column in row.answers)
        return [
            column
            for column in columns
            if column not in known and may_hold_refusal(column, [r.answers[column] for r in rows])
        ]

    def check_consent_columns(self) -> None:
        """Raises `InputError` if a column may hold a refusal that an export wouldn't obey."""
        if not self.unexplained_columns:
            return
        quoted = [json.dumps(column, ensure_ascii=False) for column in self.unexplained_columns]
        lines = "\n".join(f"    {column}: MEANING" for column in quoted)
        raise InputError(
            f"{self.file}: each column below looks like consent, or has answers like yes and no, "
            "and Deixis doesn't know what it means. Nothing was exported. Add this to the spec:\n\n"
            f"study:\n  columns:\n{lines}\n\n{MEANINGS}"
        )

    def _explained(self, row: Participant, subject: str) -> list[bool | None]:
        """What they said on `release`, `face` or `voice` in the columns that the spec explains.

        A consent that was left empty is None. The lack of a refusal says nothing.
        """
        answers = []
        for column, meaning in self._meanings.items():
            if column in KNOWN_COLUMNS:
                continue
            answer = allows(row.answers.get(column, ""), meaning)
            if meaning == f"{subject}_consent" or (
                meaning == f"{subject}_refusal" and answer is False
            ):
                answers.append(answer)
        return answers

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
