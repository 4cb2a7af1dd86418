"""Reads a pickle's data without importing or calling anything that the pickle names."""

import pickle
import re
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from deixis import InputError
from deixis_datasets.benchmark import existing, shaped

T = TypeVar("T")


def read_pickle_as(shape: type[T], path: Path) -> T:
    try:
        with existing(path).open("rb") as file:
            content = _DataUnpickler(file, encoding="latin1").load()  # latin1: Python 2's bytes
    except InputError:
        raise
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(f"{path}: not a pickle of plain data ({error}).") from None
    return shaped(shape, content, path)


class _Dtype:
    def __init__(self, code: str) -> None:
        if not re.fullmatch(r"[biuf]\d|U\d+", code):
            raise pickle.UnpicklingError(f"it holds a NumPy array of type {code}")
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = state[1] + self.code  # the byte order


class _Array(list[Any]):
    """A NumPy array as a flat list, for annotation tools that saved their boxes as arrays."""

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.extend(_values(state[4], state[2]))


def _values(content: Any, dtype: _Dtype) -> list[Any]:
    return list(np.frombuffer(_bytes(content), dtype.code).tolist())


def _bytes(content: str | bytes | bytearray) -> bytes | bytearray:
    return content.encode("latin1") if isinstance(content, str) else content


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # Fresh stand-ins each time: a pickle may set attributes on whatever this returns.
        match module.partition(".")[0], name:
            case "numpy", "dtype":
                return lambda code, *_: _Dtype(code)
            case "numpy", "ndarray" | "_reconstruct":
                return lambda *_: _Array()
            case "numpy", "_frombuffer":
                return lambda content, dtype, *_: _values(content, dtype)
            case "numpy", "scalar":
                return lambda dtype, content: _values(content, dtype)[0]
            case "_codecs", "encode":
                return lambda content, _: _bytes(content)
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}, which Deixis never does")
