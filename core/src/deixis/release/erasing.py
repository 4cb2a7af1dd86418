"""Takes one participant out of the files that they share with others."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from deixis.contracts.reporter import Eraser, reports_in
from deixis.kit.files import is_draft, read_json, remove, write_bytes
from deixis.kit.tables import read_table
from deixis.kit.withdrawals import participant_key
from deixis.plugins.registry import Registry
from deixis.study.participants import ID_COLUMNS

Rewrite = Callable[[bytes], bytes | None]
"""Gives a file's content less what is theirs, or None if all of the file must go."""


@dataclass(frozen=True)
class Erasure:
    path: Path
    what: str
    rewrite: Rewrite | None = None
    """Without it, all of `path` is theirs."""

    def carry_out(self) -> None:
        target = self.path.resolve()  # a link's own removal would leave the data
        rest = self.rewrite(target.read_bytes()) if self.rewrite and target.exists() else None
        if rest is not None:
            write_bytes(target, rest, durable=True)
            return
        # Folders first: after an interruption, a session's manifest still says whose it is.
        for each in (*(target.glob("*/") if target.is_dir() else ()), target, self.path):
            remove(each)


def in_output(
    folder: Path, spellings: Collection[str], sessions: Collection[str], registry: Registry
) -> Iterator[Erasure]:
    """What a run wrote about the person who has these `spellings` of an id, and these sessions."""
    interactions, rows = folder / "interactions.jsonl", partial(_without_rows, min(spellings))
    lines = interactions.read_bytes().splitlines() if interactions.exists() else []
    theirs = [json.loads(line) for line in lines if _is_of(min(spellings), line)]
    names = {*sessions, *(row["session"] for row in theirs)}
    if (sync := folder / "sync.json").exists() and names & {*read_json(sync)}:
        yield Erasure(sync, "their sessions' clocks", partial(_without_keys, names))
    yield from in_reports(folder, {*spellings, *(row["participant"] for row in theirs)}, registry)
    for file in sorted(folder.glob("predictions/[!.]*.jsonl")):
        yield from _if_changed(Erasure(file, "their predictions", rows))
    yield from _if_changed(Erasure(interactions, "their interactions", rows))


def in_reports(
    folder: Path,
    spellings: Collection[str],
    registry: Registry,
    interactions: Collection[str] | None = None,
) -> Iterator[Erasure]:
    """Their pictures and words, or only those of some `interactions`."""

    def rewrite(erase: Eraser, content: bytes | None) -> bytes | None:
        for spelling in spellings:
            content = content and erase(content, spelling, interactions)
        return content

    for file, erase in reports_in(folder, registry).items():
        yield from _if_changed(Erasure(file, "their pictures and words", partial(rewrite, erase)))


def drafts_in(folder: Path) -> Iterator[Erasure]:
    """The files that a killed command was writing. They are of no use, and may be about anyone."""
    for file in sorted(folder.glob(".*")):
        if is_draft(file) and file.is_file() and file.suffix != ".lock":
            yield Erasure(file, "an unfinished file")


def in_participants_file(file: Path, participant: str) -> Erasure | None:
    """None if the row can't be taken out and every other byte kept, as in Parquet."""
    if file.suffix.lower() == ".parquet":
        return None

    def rewrite(content: bytes) -> bytes:
        table, lines = read_table(file, [ID_COLUMNS]), content.splitlines(keepends=True)
        column = next(each for each in ID_COLUMNS if each in table.columns)
        starts = [int(row.where.rpartition(":")[2]) - 1 for row in table.rows]
        spans = zip(table.rows, starts, [*starts[1:], len(lines)], strict=False)
        for row, start, following in reversed(list(spans)):
            if row.text(column) == participant:
                # A quoted answer may run over several lines.
                ends = range(start + 1, following)
                closed = (end for end in ends if b"".join(lines[start:end]).count(b'"') % 2 == 0)
                end = next(closed, following)
                del lines[start:end]
        return b"".join(lines)

    return Erasure(file, "their row, with its survey answers", rewrite)


def mentions(content: bytes, participant: str) -> bool:
    whole_word = rf"(?<![\w.]){re.escape(participant)}(?!\w|\.\d)"
    return bool(re.search(whole_word, content.decode(errors="replace"), re.IGNORECASE))


def _if_changed(erasure: Erasure) -> Iterator[Erasure]:
    if erasure.rewrite and erasure.path.exists():
        content = erasure.path.read_bytes()
        if erasure.rewrite(content) != content:
            yield erasure


def _is_of(participant: str, line: bytes) -> bool:
    try:
        owner = json.loads(line).get("participant")
    except ValueError:
        return mentions(line, participant)
    return isinstance(owner, str) and participant_key(owner) == participant_key(participant)


def _without_rows(participant: str, content: bytes) -> bytes:
    lines = content.splitlines(keepends=True)
    return b"".join(line for line in lines if not _is_of(participant, line))


def _without_keys(keys: Collection[str], content: bytes) -> bytes:
    kept = {key: value for key, value in json.loads(content).items() if key not in keys}
    return f"{json.dumps(kept, indent=2)}\n".encode()
