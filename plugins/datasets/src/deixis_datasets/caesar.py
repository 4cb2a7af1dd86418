"""CAESAR-L and CAESAR-XL (Islam et al. 2022), from the tables that their authors' parsers write."""

from pathlib import Path, PurePosixPath

from deixis import InputError
from deixis.contracts.dataset import Dataset, Sources
from deixis.kit import Row, read_table, say, suggest, track
from deixis.samples import Box, Picture, Sample, Split
from deixis_datasets.benchmark import chosen_splits
from deixis_datasets.boxes import check_within, corners
from deixis_datasets.faults import Faults
from deixis_datasets.options import CaesarOptions
from deixis_datasets.tracking import with_tracked_cues

SPLIT_NAMES = ("train", "valid", "test")
TEXT = "verbal_instruction"
EXCLUDING = ("is_contrastive", "is_instruction_ambiguous")
CORNERS = ("start_point_x", "start_point_y", "end_point_x", "end_point_y")
TAGS = {"setting": "setting_name", "template": "instruction_template"}


class Caesar(Dataset):
    official_splits = True

    def __init__(self, options: CaesarOptions) -> None:
        self.options = options
        self._images = [f"{view}_view_image" for view in (options.view, *options.context)]
        self._corners = [f"{self._images[0]}_object_{corner}" for corner in CORNERS]

    def samples(self, sources: Sources) -> list[Sample]:
        tables, faults = self._tables(), Faults()
        samples, left_out = [], 0
        for split, use in chosen_splits(self.options, tables):
            rows = read_table(tables[split], [*self._images, *self._corners, TEXT, *EXCLUDING]).rows
            for number, row in enumerate(track(rows, f"Checking CAESAR's {split} split"), 1):
                with faults.at(row.where):
                    if any(_is_set(row, column) for column in EXCLUDING):
                        left_out += 1
                    else:
                        samples.append(self._sample(row, f"{split}-{number}", use, sources))
        faults.raise_any()
        if left_out:
            say(f"Left out, as in the benchmark: {left_out} contrastive or ambiguous rows.")
        return with_tracked_cues(samples, self.options.tracker, sources.cache)

    def _tables(self) -> dict[str, Path]:
        """By split."""
        root, wanted = self.options.path, self.options.name
        sets: dict[str, dict[str, Path]] = {}
        for file in sorted(root.glob("*.csv")):
            split, _, name = file.stem.partition("_")
            if split in SPLIT_NAMES:
                sets.setdefault(name, {})[split] = file
        if not sets:
            raise InputError(
                f"{root}: no table such as test_NAME.csv. Is `path` the dataset's folder? "
                "Its authors' data_parser notebooks write the tables."
            )
        if wanted is None and len(sets) > 1:
            names = ", ".join(f'"{name}"' for name in sets)
            raise InputError(f"{root} holds several sets of tables. Set `name` to one of {names}.")
        if wanted is not None and wanted not in sets:
            raise InputError(f'{root}: no tables named "{wanted}". {suggest(wanted, sets)}')
        return next(iter(sets.values())) if wanted is None else sets[wanted]

    def _sample(self, row: Row, name: str, use: Split, sources: Sources) -> Sample:
        paths = [PurePosixPath(row.text(column).replace("\\", "/")) for column in self._images]
        picture, *context = (sources.picture(self.options.path / path) for path in paths)
        return Sample(
            id=name,
            image=picture,
            text=row.text(TEXT),
            box=self._box(row, picture),
            split=use,
            # A scene's folder holds all its settings and views.
            group=None if paths[0].is_absolute() or not paths[0].parts[2:] else paths[0].parts[0],
            context=tuple(context),
            tags={tag: row.text(column) for tag, column in TAGS.items() if row.text(column)},
        )

    def _box(self, row: Row, picture: Picture) -> Box:
        numbers = [n for column in self._corners if (n := row.number(column)) is not None]
        if len(numbers) == 4 and numbers[1] > numbers[3]:
            # The top has the larger y, so this table still has the simulator's upward axis.
            numbers[1::2] = [picture.height - y for y in numbers[1::2]]
        check_within(box := corners(numbers, "xyxy"), picture)
        return box


def _is_set(row: Row, column: str) -> bool:
    """The parsers write numbers in one column and Python's True and False in the other."""
    text = row.text(column).lower()
    if not text:
        raise ValueError(f"{column} is empty")
    return text == "true" or (text != "false" and row.number(column) != 0)
