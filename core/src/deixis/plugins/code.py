"""Digests of source code, so that an edit recomputes what the old code made."""

import inspect
import marshal
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from types import CodeType
from typing import Any

from deixis.kit.digests import digest, digest_path


def module_digest(*names: str) -> str:
    """The digest of these modules' files; of all its files, for a package."""
    return digest([digest_path(_location(name)) for name in names])


def target_digest(target: str | Callable[..., Any]) -> str:
    """The digest of the package or file that defines a component; in a notebook, of its class."""
    module = target.partition(":")[0] if isinstance(target, str) else target.__module__
    package = module.partition(".")[0]
    if isinstance(target, str) or getattr(sys.modules.get(package), "__file__", None):
        return module_digest(package)
    scopes = [vars(base) for base in inspect.getmro(target)] if isinstance(target, type) else []
    members = [target, *(member for scope in scopes for member in scope.values())]
    return digest([_bytecode(member.__code__) for member in members if inspect.isfunction(member)])


def _location(name: str) -> Path:
    origin = getattr(sys.modules.get(name), "__file__", None)
    if origin is None:
        spec = find_spec(name)
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        origin = spec.origin
    file = Path(origin)
    return file.parent if file.name == "__init__.py" else file


def _bytecode(code: CodeType) -> list[object]:
    """What a function does, without the notebook cell that it was typed in."""
    constants = [
        _bytecode(value) if isinstance(value, CodeType) else marshal.dumps(value, 2).hex()
        for value in code.co_consts
    ]
    return [code.co_code.hex(), code.co_names, constants]
