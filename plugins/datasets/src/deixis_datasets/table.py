"""Samples listed in a table, one a row."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from deixis import InputError
from deixis.contracts.dataset import Dataset, Sources
from deixis.kit import Cache, Row, files_under, read_table, track
from deixis.samples import Box, Cues, Picture, Sample, Split
from deixis_datasets.boxes import check_within
from deixis_datasets.columns import PERSPECTIVES, SPLITS, Columns
from deixis_datasets.faults import Faults
from deixis_datasets.options import TableOptions
from deixis_datasets.streams import row_streams
from deixis_datasets.tracking import with_tracked_cues


class TableDataset(Dataset):
    def __init__(self, options: TableOptions) -> None:
        self.options = options
        self.folder = options.images or (
            options.path if options.path.is_dir() else options.path.parent
        )

    def samples(self, sources: Sources) -> list[Sample]:
        options, faults = self.options, Faults()
        essential = ["image"] if options.text_file else ["image", "text"]
        required = [role for role in essential if role not in options.columns]
        required += [*options.columns.values(), *options.context, *options.tags, *options.streams]
        picture_at = cache(lambda image: sources.picture(self._locate(image)))
        samples = []
        for file, split in self._files():
            table = read_table(file, required, partial(_unpacked, sources.cache))
            columns = Columns(options, table.columns, str(file))
            # A column that is empty throughout is no column; one with gaps is a mistake.
            filled = [
                r for r in ("split", "group") if any(columns.text(row, r) for row in table.rows)
            ]
            for row in track(table.rows, f"Checking {file.name}"):
                for role in filled:
                    if not columns.text(row, role):
                        faults.problems.append(
                            f"{row.where}: no {role}, though other rows have one"
                        )
                samples.append(fields := self._fields(row, columns, split, picture_at, faults))
                with faults.at(row.where):
                    fields["streams"] = row_streams(
                        row, options.streams, self.folder, sources.cache, fields["participant"]
                    )
        faults.raise_any()
        if not samples:
            raise InputError(f"{options.path}: no rows.")
        if empty := [n for n in options.streams if not any(n in it["streams"] for it in samples)]:
            raise InputError(f'{options.path}: data.streams: the column "{empty[0]}" is empty.')
        return with_tracked_cues([*_with_unique_ids(samples)], options.tracker, sources.cache)

    def _files(self) -> list[tuple[Path, Split | None]]:
        """Each table, with the split that its name gives if it is one of a folder's."""
        path = self.options.path
        if not path.is_dir():
            return [(path, None)]
        if not (files := [file for file in files_under(path) if file.suffix == ".parquet"]):
            raise InputError(f"{path} is a folder with no Parquet files. Give the table's file.")
        words = [re.findall("[a-z]+", str(file.relative_to(path)).lower()) for file in files]
        splits = [next((SPLITS[word] for word in each if word in SPLITS), None) for each in words]
        return list(zip(files, splits, strict=True))

    def _fields(
        self,
        row: Row,
        columns: Columns,
        split: Split | None,
        picture_at: Callable[[str], Picture],
        faults: Faults,
    ) -> dict[str, Any]:
        """The fields of a sample that can be read from the row. The rest goes to `faults`."""
        options, noting = self.options, faults.at(row.where)
        fields: dict[str, Any] = {
            "id": columns.text(row, "id"),
            "participant": columns.text(row, "participant") or None,
            "tags": {name: row.text(name) for name in options.tags if row.text(name)},
        }
        image = columns.text(row, "image").replace("\\", "/")
        with noting:
            fields["image"] = picture_at(image)
        if options.context:
            with noting:
                views = [row.text(name).replace("\\", "/") for name in options.context]
                fields["context"] = tuple(picture_at(view) for view in views if view)
        with noting:
            fields["text"] = self._text(columns.text(row, "text"), image)
        with noting:
            fields["split"] = columns.choice(row, "split", SPLITS) or split
            fields["group"] = self._group(columns.text(row, "group"), image)
            fields["perspective"] = columns.choice(row, "perspective", PERSPECTIVES)
        with noting:
            fields["box"], fields["cues"] = self._geometry(row, columns, fields.get("image"))
            if fields["box"] is None and fields.get("split") != "test":
                raise ValueError("no box; only a row of the test split may lack one")
        return fields

    def _locate(self, image: str) -> Path:
        if not image:
            raise ValueError("no image")
        path = self.folder / image
        if re.match("[A-Za-z]:/|//", image) and not path.is_file():
            # Saved on a Windows machine: the longest end of the path that exists here.
            parts = image.strip("/").split("/")
            ends = (self.folder.joinpath(*parts[start:]) for start in range(1, len(parts)))
            return next((end for end in ends if end.is_file()), path)
        return path

    def _text(self, text: str, image: str) -> str:
        if name := self.options.text_file:
            beside = self._locate(image)
            file = beside.parent / name.replace("{stem}", beside.stem)
            try:
                text = " ".join(file.read_text(encoding="utf-8-sig").split())
            except (OSError, UnicodeDecodeError) as error:
                raise ValueError(f"can't read UTF-8 text from {file} ({error})") from None
        if not text:
            raise ValueError("no text")
        return text

    def _group(self, group: str, image: str) -> str | None:
        if not (pattern := self.options.group_pattern):
            return group or None
        if not (match := re.search(pattern, image)):
            raise ValueError(f'`group_pattern` "{pattern}" matches nothing in "{image}"')
        return "/".join(match.groups("")) or match[0]

    def _geometry(
        self, row: Row, columns: Columns, picture: Picture | None
    ) -> tuple[Box | None, Cues]:
        x_px = y_px = 1.0
        if picture and self.options.units != "pixels":
            whole = 100 if self.options.units == "percent" else 1
            x_px, y_px = picture.width / whole, picture.height / whole
        if (box := columns.box(row)) and picture:
            box = box if self.options.units == "pixels" else box.scaled(x_px, y_px)
            check_within(box, picture)
        return box, columns.cues(row, x_px, y_px)


def _unpacked(store: Cache, content: bytes) -> Path:
    """An image that was embedded in the table, as a file."""
    folder = store.entry(
        "embedded",
        sha256(content).hexdigest(),
        lambda draft: (draft / "image").write_bytes(content),
    )
    return folder / "image"


def _with_unique_ids(rows: list[dict[str, Any]]) -> Iterator[Sample]:
    """A row with no id is numbered, and so is each later use of an id."""
    uses: dict[str, int] = {}
    for number, fields in enumerate(rows, 1):
        name = fields.pop("id") or str(number)
        uses[name] = use = uses.get(name, 0) + 1
        yield Sample(id=name if use == 1 else f"{name}#{use}", **fields)
