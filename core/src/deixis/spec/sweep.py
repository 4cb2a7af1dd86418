"""Expands `sweep` into cells.

sweep:
  model.residual: [none, mures]                          # one key
  model.backbone, train.lr: [[clip, 3e-6], [vilt, 3e-5]] # keys that vary together
  exclude: [{model.backbone: vilt, model.residual: none}]
"""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from deixis.kit.errors import InputError, Location, suggest
from deixis.spec.document import Document

MAX_CELLS = 10_000
SEED = "train.seed"
SWEPT_SECTIONS = ("data", "model", "features", "train")


@dataclass(frozen=True)
class Setting:
    key: str
    value: Any
    written_at: Location


def combinations(document: Document, fixed: Collection[str]) -> list[list[Setting]]:
    """The settings of each cell. A key in `fixed`, or under one, is no longer swept."""
    sweep = document.data.get("sweep")
    if not isinstance(sweep, dict):
        _check_reference(document, [[]])
        return [[]]
    axes = [_axis(document, keys, rows) for keys, rows in sweep.items() if keys != "exclude"]
    keys = [setting.key for axis in axes for setting in axis[0]]
    if twice := [key for key in keys if keys.count(key) > 1]:
        raise InputError(f"{document.where(('sweep',))}: {twice[0]} is swept twice.")
    if prod(map(len, axes)) > MAX_CELLS:
        raise InputError(f"{document.where(('sweep',))}: a sweep may have {MAX_CELLS:,} cells.")

    def is_fixed(key: str) -> bool:
        return any(f"{key}.".startswith(f"{outer}.") for outer in fixed)

    cells = [[setting for row in rows for setting in row] for rows in product(*axes)]
    distinct: dict[str, list[Setting]] = {}
    cells = list(_not_excluded(document, cells, sweep.get("exclude", [])))
    for cell in cells:
        free = [setting for setting in cell if not is_fixed(setting.key)]
        distinct.setdefault(repr([setting.value for setting in free]), free)
    if not distinct:
        raise InputError(f"{document.where(('sweep', 'exclude'))}: sweep.exclude leaves no cell.")
    _check_reference(document, cells)
    return list(distinct.values())


def keys_matching(compare_to: str | dict[str, Any], swept: dict[str, Any]) -> list[str]:
    """The swept keys by which a cell is the one that `compare_to` names; none if it isn't."""
    if isinstance(compare_to, dict):
        return list(compare_to) if _matches(compare_to, swept) and SEED not in compare_to else []
    return [key for key, value in swept.items() if _matches(compare_to, value)]


def _check_reference(document: Document, cells: list[list[Setting]]) -> None:
    named = document.data.get("compare_to")
    swept = [{setting.key: setting.value for setting in cell} for cell in cells]
    if not isinstance(named, str | dict) or any(keys_matching(named, each) for each in swept):
        return
    advice = "Sweep a key other than the seed, and name one of its values."
    if example := {key: value for key, value in swept[0].items() if key != SEED}:
        advice = f"Give a swept name, or swept keys and values such as {json.dumps(example)}."
    where = document.where(("compare_to",))
    raise InputError(f"{where}: compare_to: no cell is {json.dumps(named)}. {advice}")


def _axis(document: Document, written: str, rows: Any) -> list[list[Setting]]:
    keys = [key.strip() for key in written.split(",")]
    where = f"{document.where(('sweep', written))}: sweep.{written}"
    for section in (key.partition(".")[0] for key in keys):
        if section not in SWEPT_SECTIONS:
            raise InputError(
                f'{where}: can\'t sweep "{section}". {suggest(section, SWEPT_SECTIONS)}'
            )
    if not isinstance(rows, list) or not rows:
        raise InputError(f"{where}: expected a list of the values to try.")
    if len(keys) == 1:
        return [[Setting(keys[0], row, ("sweep", written, n))] for n, row in enumerate(rows)]
    if not all(isinstance(row, list) and len(row) == len(keys) for row in rows):
        raise InputError(f"{where}: expected lists of {len(keys)} values, one for each key.")
    return [
        [Setting(key, row[k], ("sweep", written, n, k)) for k, key in enumerate(keys)]
        for n, row in enumerate(rows)
    ]


def _not_excluded(
    document: Document, cells: list[list[Setting]], rules: Any
) -> Iterator[list[Setting]]:
    if not isinstance(rules, list) or not all(isinstance(rule, dict) for rule in rules):
        where = document.where(("sweep", "exclude"))
        raise InputError(f"{where}: sweep.exclude: expected a list of mappings of swept keys.")
    values = [{setting.key: setting.value for setting in cell} for cell in cells]
    for number, rule in enumerate(rules):
        if not any(_matches(rule, cell) for cell in values):
            where = document.where(("sweep", "exclude", number))
            raise InputError(f"{where}: sweep.exclude: no cell matches {rule}.")
    for cell, swept in zip(cells, values, strict=True):
        if not any(_matches(rule, swept) for rule in rules):
            yield cell


def _matches(pattern: Any, value: Any) -> bool:
    """A mapping matches one that has all its entries, and a name matches `{use: name, ...}`."""
    if isinstance(value, dict):
        wanted = pattern if isinstance(pattern, dict) else {"use": pattern}
        return all(key in value and _matches(item, value[key]) for key, item in wanted.items())
    return bool(pattern == value or pattern == {"use": value})
