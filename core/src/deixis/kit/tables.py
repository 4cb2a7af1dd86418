"""Tables as people save them: CSV with any common separator, JSON Lines, or Parquet."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from deixis.kit.errors import InputError

SEPARATORS = ",;\t|"
"""The characters that may separate a table's columns."""
MAX_TITLE_ROWS = 20
MAX_BYTES = 1 << 31
PARQUET_BATCH_ROWS = 64

_JOINTS = re.compile(r"[\s_-]+")
_PLAIN = re.compile(r"-?[0-9]{1,18}(\.[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@lru_cache(4096)
def column_key(header: str) -> str:
    """`Release Consent ` and `release-consent` are both `release_consent`."""
    return _JOINTS.sub("_", header.strip().lower())


@dataclass(frozen=True)
class Row:
    """One row of a table that a user wrote."""

    where: str
    """`file:line`, to begin a message with."""
    cells: Mapping[str, Any]
    """By `column_key`."""
    decimal_comma: bool = False
    """Whether other cells of the table show that a comma is its decimal mark."""

    def text(self, column: str) -> str:
        """The cell without surrounding space; empty if it or its column is missing."""
        value = self.cells.get(column_key(column))
        return "" if value is None else str(value).strip()

    def number(self, column: str) -> float | None:
        """None for an empty cell. Raises `ValueError` for one that isn't clearly a number."""
        if not (text := self.text(column)):
            return None
        if not self.decimal_comma and _PLAIN.fullmatch(text):
            return float(text)
        grouping, decimal = ".," if self.decimal_comma else ",."
        if grouping in text and _THOUSANDS_OR_DECIMALS.fullmatch(text):
            raise ValueError(
                f'{column} "{text}" could mean {text.replace(grouping, "")} or '
                f"{text.replace(grouping, decimal)}; write one of those"
            )
        digits = re.sub(r"[\s']", "", text).replace("−", "-")
        if "," in digits and "." in digits:
            digits = digits.replace(min(",", ".", key=digits.rindex), "")
        try:
            number = float(digits.replace(",", "."))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(f'{column} "{text}" is not a number')
        return number


@dataclass(frozen=True)
class Table:
    columns: list[str]
    """By `column_key`."""
    rows: list[Row]


def read_table(
    path: Path,
    required: Collection[str | Collection[str]],
    unpack: Callable[[bytes], object] = bytes,
) -> Table:
    """Reads the rows under the first header that has all the `required` columns.

    A column that goes by several names is given as a collection of them. A file that is embedded
    in Parquet, as the `datasets` library embeds images, is replaced by `unpack(content)`.
    """
    wanted = [[each] if isinstance(each, str) else list(each) for each in required]

    def lacking(columns: Collection[str]) -> list[str]:
        return [names[0] for names in wanted if not {*map(column_key, names)} & {*columns}]

    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f'{path}: save the sheet as "CSV UTF-8" and give that file.')
    if path.suffix.lower() == ".parquet":
        table = _of_records(_parquet_records(path, unpack))
    elif path.suffix.lower() in (".jsonl", ".ndjson"):
        table = _of_records(_json_records(path))
    else:
        table = _read_csv(path, lacking)
    if missing := lacking(table.columns):
        found = ", ".join(table.columns)[:300] or "nothing"
        raise InputError(f"{path}: no column named {', '.join(missing)}. It has: {found}.")
    return table


def _read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a text table may be at most {MAX_BYTES >> 30} GiB; use Parquet.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f'{path}: not UTF-8 text. Save it as "CSV UTF-8".') from None


def _read_csv(path: Path, lacking: Callable[[Collection[str]], list[str]]) -> Table:
    text = _read_text(path)
    headers = [
        (separator, line, [column_key(cell) for cell in cells])
        for separator in SEPARATORS
        for _, (line, cells) in zip(range(MAX_TITLE_ROWS), _records(text, separator), strict=False)
    ]
    if not headers:
        return Table([], [])
    separator, header_line, columns = min(
        headers, key=lambda header: (len(lacking(header[2])), header[1], -len(header[2]))
    )
    if lacking(columns):
        return Table(columns, [])
    if twice := {name for name in columns if name and columns.count(name) > 1}:
        raise InputError(f"{path}:{header_line}: two columns are named {', '.join(sorted(twice))}.")
    body = [
        (line, cells)
        for line, cells in _records(text, separator, path, header_line)
        if line > header_line and not _is_header(cells, columns)
    ]
    if too_long := [line for line, cells in body if "".join(cells[len(columns) :]).strip()]:
        advice = f'more cells than the header has. Put a cell with "{separator}" in quotes.'
        raise InputError(*(f"{path}:{line}: {advice}" for line in too_long))
    decimal_comma = any(
        _DECIMAL_COMMA.fullmatch(cell.strip())
        and not _THOUSANDS_OR_DECIMALS.fullmatch(cell.strip())
        for _, cells in body
        for cell in cells
        if "," in cell
    )
    name = str(path)
    rows = [
        Row(f"{name}:{line}", dict(zip(columns, cells, strict=False)), decimal_comma)
        for line, cells in body
    ]
    return Table([each for each in columns if each], rows)


def _is_header(cells: list[str], columns: list[str]) -> bool:
    """Tables that were pasted together repeat it."""
    return column_key(cells[0]) == columns[0] and list(map(column_key, cells)) == columns


def _records(
    text: str, separator: str, path: Path | None = None, header_line: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Each row that isn't blank, with its first line. Given `path`, broken quoting is an error."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if path and line > header_line:
                raise InputError(f"{path}:{line}: {error}. Check this row's quotes.") from None
            continue
        if "".join(cells).strip():
            yield line, cells


def _json_records(path: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for line, text in enumerate(_read_text(path).split("\n"), 1):
        if not text.strip():
            continue
        try:
            record = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}:{line}: not JSON ({error}).") from None
        if not isinstance(record, dict):
            raise InputError(f"{path}:{line}: expected one JSON object on each line.")
        yield f"{path}:{line}", record


def _parquet_records(
    path: Path, unpack: Callable[[bytes], object]
) -> Iterator[tuple[str, Mapping[str, Any]]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def unpacked(cell: Any) -> Any:
        if isinstance(cell, dict) and cell.keys() == {"bytes", "path"}:
            return cell["path"] if cell["bytes"] is None else unpack(cell["bytes"])
        return cell

    try:
        with pq.ParquetFile(path) as file:
            batches = file.iter_batches(PARQUET_BATCH_ROWS)
            for number, record in enumerate((r for rows in batches for r in rows.to_pylist()), 1):
                yield f"{path}: row {number}", {key: unpacked(cell) for key, cell in record.items()}
    except pa.ArrowException as error:
        raise InputError(f"{path}: not a Parquet file ({error}).") from None


def _of_records(records: Iterator[tuple[str, Mapping[str, Any]]]) -> Table:
    rows = [
        Row(where, {column_key(name): value for name, value in record.items()})
        for where, record in records
    ]
    return Table(list(dict.fromkeys(name for row in rows for name in row.cells)), rows)
