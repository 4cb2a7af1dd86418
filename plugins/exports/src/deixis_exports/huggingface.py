"""A dataset for the Hugging Face Hub: a configuration for each view, in Parquet."""

import json
from collections import Counter
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from deixis import InputError
from deixis.contracts.exporter import Exporter, Release, Still
from deixis.kit import track, write_text
from deixis_exports import HuggingFaceOptions
from deixis_exports.card import RowGroup, card
from deixis_exports.samples import (
    COLUMNS,
    MASK_COLUMNS,
    context_column,
    labelled,
    warn_of_unlabelled,
)

GROUP_ROWS = 32
"""Few, because the Hub's viewer reads whole row groups, and each row holds images."""
SHARD_BYTES = 500_000_000
IMAGE = pa.struct({"bytes": pa.binary(), "path": pa.string()})


class HuggingFace(Exporter):
    def __init__(self, options: HuggingFaceOptions) -> None:
        self._options, self.wants_masks = options, options.masks

    def export(self, release: Release, folder: Path) -> None:
        views = _views(release)
        columns = COLUMNS | MASK_COLUMNS if self.wants_masks else COLUMNS
        shards: dict[tuple[str, str], _Shards] = {}
        counts: Counter[RowGroup] = Counter()
        sampled = set()
        excerpts = ((s, excerpt) for s in release.sessions for excerpt in s.excerpts())
        with ExitStack() as writers:
            for session, excerpt in track(excerpts, "Exporting interactions", release.count):
                for still, context, cells in labelled(session, excerpt):
                    view, split = still.cut.view, session.split
                    if (view, split) not in shards:
                        new = _Shards(
                            folder / view, split, _schema(columns, [v for v in views if v != view])
                        )
                        shards[view, split] = writers.enter_context(closing(new))
                    images = {context_column(each.cut.view): _image(each) for each in context}
                    shards[view, split].add(cells | images | {"image": _image(still)})
                    counts[RowGroup(view, split, session.participant, cells["box_origin"])] += 1
                    sampled.add(excerpt.id)
        if not counts:
            raise InputError(
                "No interaction has both a transcript and a box, so there is no sample to write. "
                "Add them with `deixis review`."
            )
        write_text(folder / "README.md", card(release, self._options, counts))
        warn_of_unlabelled(release.count - len(sampled))


class _Shards:
    """The files of one view and split."""

    def __init__(self, folder: Path, split: str, schema: pa.Schema) -> None:
        folder.mkdir(exist_ok=True)
        self._folder, self._split, self._schema = folder, split, schema
        self._rows: list[dict[str, Any]] = []
        self._writer: pq.ParquetWriter | None = None
        self._number = self._size_bytes = 0

    def add(self, row: dict[str, Any]) -> None:
        self._rows.append(row)
        if len(self._rows) == GROUP_ROWS:
            self._flush()
            if self._size_bytes >= SHARD_BYTES:
                self.close()

    def close(self) -> None:
        if self._rows:
            self._flush()
        if self._writer:
            self._writer.close()
            self._writer, self._size_bytes, self._number = None, 0, self._number + 1

    def _flush(self) -> None:
        file = self._folder / f"{self._split}-{self._number:05}.parquet"
        self._writer = self._writer or pq.ParquetWriter(file, self._schema)
        group, self._rows = pa.Table.from_pylist(self._rows, self._schema), []
        self._writer.write_table(group)
        self._size_bytes += group.nbytes


def _views(release: Release) -> list[str]:
    """Known before any row is written, because every shard must have the same columns."""
    excerpts = chain.from_iterable(session.excerpts() for session in release.sessions)
    stills = (s for each in track(excerpts, "Finding views", release.count) for s in each.stills)
    return list(dict.fromkeys(still.cut.view for still in stills if still.cut.kind == "video"))


def _image(still: Still) -> dict[str, Any]:
    return {"bytes": still.file(), "path": f"{still.id}{still.cut.suffix}"}


def _schema(columns: dict[str, str], others: list[str]) -> pa.Schema:
    """The metadata tells `datasets` which columns are images."""
    context = list(map(context_column, others))
    fields = {"image": IMAGE, **{name: pa.type_for_alias(kind) for name, kind in columns.items()}}
    features = {
        "image": {"_type": "Image"},
        **{name: {"_type": "Value", "dtype": kind} for name, kind in columns.items()},
        **{name: {"_type": "Image"} for name in context},
    }
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    return pa.schema(fields | dict.fromkeys(context, IMAGE), metadata)
