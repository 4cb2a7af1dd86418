"""What the public benchmarks share: JSON files, named splits and multiple choice."""

import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from deixis import InputError
from deixis.kit import problems_of, suggest
from deixis.samples import SPLITS, Split
from deixis_datasets.options import BenchmarkOptions

T = TypeVar("T")


def read_json_as(shape: type[T], path: Path) -> T:
    try:
        content = json.loads(existing(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON ({error}). Was the download cut short?") from None
    return shaped(shape, content, path)


def existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Is `path` the dataset's folder, as released?")
    return path


def shaped(shape: type[T], content: Any, path: Path) -> T:
    """`content` as `shape`, or an `InputError` with every place where it differs."""
    try:
        return TypeAdapter(shape).validate_python(content)
    except ValidationError as error:
        raise InputError(*problems_of(error, f"{path}: ")) from None


def chosen_splits(options: BenchmarkOptions, known: Collection[str]) -> Iterator[tuple[str, Split]]:
    """Each of the dataset's splits that the spec names, with its use."""
    for use in SPLITS:
        for name in getattr(options, use):
            if name not in known:
                raise InputError(
                    f'{options.path}: no split "{name}" for `{use}`. {suggest(name, known)}'
                )
            yield name, use


def members(
    options: BenchmarkOptions, splits: Mapping[str, Collection[T]]
) -> dict[T, tuple[str, Split]]:
    """Each record of the chosen splits, with its split's name and use.

    Splits can overlap under different names, as `trainval` and `val` do: that is refused.
    """
    found: dict[T, tuple[str, Split]] = {}
    for name, use in chosen_splits(options, splits):
        for key in splits[name]:
            first_name, first_use = found.setdefault(key, (name, use))
            if first_use != use:
                raise InputError(
                    f'{options.path}: "{first_name}" ({first_use}) and "{name}" ({use}) share '
                    f'samples, such as "{key}". Choose splits that don\'t.'
                )
    return found


def check_choices(choices: Collection[str], answer: int | None) -> None:
    if len(choices) < 2:
        raise ValueError(f"a question needs at least two choices, not {len(choices)}")
    if answer is not None and not 0 <= answer < len(choices):
        raise ValueError(
            f"the answer index {answer} is out of range: {len(choices)} choices, counted from 0"
        )


def existing_folder(images: Path) -> Path:
    """One message for a missing folder, in place of one for each of its images."""
    if not images.is_dir():
        raise InputError(f"{images}: no such folder. Download the images there, or set `images`.")
    return images
