"""Takes one participant out of the files that they share with others."""

import json
import re
import shutil
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from deixis.contracts.reporter import Eraser, reports_in
from deixis.kit.files import read_json, whole
from deixis.kit.tables import read_table
from deixis.plugins.registry import Registry
from deixis.study.participants import ID_COLUMNS

Edit = Callable[[bytes], bytes]


@dataclass(frozen=True)
class Erasure:
    path: Path
    what: str
    edit: Edit | None = None
    """Gives the file's content less what is theirs. Without it, all of `path` is theirs."""

    def carry_out(self) -> None:
        target = self.path.resolve()  # a link's own removal would leave the data
        if self.edit:
            with whole(target) as draft:
                draft.write_bytes(self.edit(target.read_bytes()))
                shutil.copymode(target, draft)
            return
        if target.is_dir():
            # Folders first: after an interruption, a session's manifest still says whose it is.
            for folder in [each for each in target.glob("*/") if not each.is_symlink()]:
                shutil.rmtree(folder)
            shutil.rmtree(target)
        target.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)


def in_output(
    folder: Path, participant: str, sessions: Collection[str], registry: Registry
) -> Iterator[Erasure]:
    """What a run wrote about them. `sessions` are the ids of those known to be theirs."""
    interactions, rows = folder / "interactions.jsonl", partial(_without_rows, participant)
    theirs = {*sessions}
    if interactions.exists():
        lines = interactions.read_bytes().splitlines()
        theirs |= {json.loads(line)["session"] for line in lines if _is_of(participant, line)}
    if (sync := folder / "sync.json").exists() and theirs & {*read_json(sync)}:
        yield Erasure(sync, "their sessions' clocks", partial(_without_keys, theirs))
    edits: list[tuple[Path, str, Edit]] = [
        (interactions, "their interactions", rows),
        *((file, "their predictions", rows) for file in sorted(folder.glob("predictions/*.jsonl"))),
    ]
    for file, erase in reports_in(folder, registry).items():
        if erase(file.read_bytes(), participant, None) is None:
            yield Erasure(file, "a report that may show them")
        else:
            edits.append((file, "their pictures", partial(_erased, erase, participant)))
    for file, what, edit in edits:
        if file.exists() and edit(content := file.read_bytes()) != content:
            yield Erasure(file, what, edit)


def in_participants_file(file: Path, participant: str) -> Erasure | None:
    """None if the row can't be taken out and every other byte kept, as in Parquet."""
    if file.suffix.lower() == ".parquet":
        return None

    def edit(content: bytes) -> bytes:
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

    return Erasure(file, "their row, with its survey answers", edit)


def mentions(content: bytes, participant: str) -> bool:
    whole_word = rf"(?<![\w.]){re.escape(participant)}(?!\w|\.\d)"
    return bool(re.search(whole_word, content.decode(errors="replace")))


def _is_of(participant: str, line: bytes) -> bool:
    try:
        return bool(json.loads(line).get("participant") == participant)
    except ValueError:
        return mentions(line, participant)


def _without_rows(participant: str, content: bytes) -> bytes:
    lines = content.splitlines(keepends=True)
    return b"".join(line for line in lines if not _is_of(participant, line))


def _without_keys(keys: Collection[str], content: bytes) -> bytes:
    kept = {key: value for key, value in json.loads(content).items() if key not in keys}
    return f"{json.dumps(kept, indent=2)}\n".encode()


def _erased(erase: Eraser, participant: str, content: bytes) -> bytes:
    return erase(content, participant, None) or b""
