"""Digests of source code, so that an edit recomputes what the old code made.

There is one rule: a result depends on the module that computes it, and on every module that this
imports, directly or not. Python's own modules and installed libraries are left out.

A package's version would not do. An editable install changes without it, and a plugin that is one
file has none.
"""

import inspect
import marshal
import re
import sys
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.machinery import SOURCE_SUFFIXES
from importlib.util import find_spec
from pathlib import Path
from types import CodeType
from typing import Any

from deixis.kit.digests import digest, digest_file, files_under

# Parsing every module at each start would take longer than a run that has nothing to do.
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|[\w .,*]+)", re.MULTILINE
)
_FOR_TYPES = re.compile(r"^if (typing\.)?TYPE_CHECKING:\n([ \t].*\n|\n)*", re.MULTILINE)

Import = tuple[str, str | None]
"""A module, and the name taken from it if only one is."""


def module_digest(*names: str) -> str:
    """The digest of these modules and what they import; of all its files, for a package."""
    return digest(sorted(_read(file)[0] for file in source_files(*names)))


def source_files(*names: str) -> set[Path]:
    """The files that `module_digest` stands for."""
    files: set[Path] = set()
    waiting: list[Import] = []
    roots = {name.partition(".")[0] for name in names}
    homes = cache(lambda package: _followed_homes(package, package in roots))

    def file_of(module: str) -> Path | None:
        package, _, inner = module.partition(".")
        return _file_in(homes(package), inner)

    for name in names:
        if (origin := file_of(name)) is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        home = origin.parent if origin.name == "__init__.py" else origin
        for own in files_under(home):
            files.add(own)
            inside = [name, *own.relative_to(home).parent.parts] if home.is_dir() else []
            waiting += _imports(own, ".".join(inside) or name.rpartition(".")[0])
    followed: set[Import] = set()
    while waiting:
        module, taken = waiting.pop()
        if (module, taken) in followed or not (file := file_of(module)):
            continue
        followed.add((module, taken))
        is_package = file.name == "__init__.py"
        package = module if is_package else module.rpartition(".")[0]
        offered = _imports(file, package, lazy=True) if is_package and taken else ()
        # A package that only passes a name on doesn't tie its user to all its other names.
        if passed := [each for each in offered if each[1] == taken]:
            waiting += passed
        if is_package and taken and file_of(f"{module}.{taken}"):
            waiting.append((f"{module}.{taken}", None))
        elif not passed and file not in files:
            files.add(file)
            waiting += _imports(file, package)
    return files


def target_digest(target: str | Callable[..., Any]) -> str:
    """The digest of the package or file that defines a component; in a notebook, of its class."""
    module = target.partition(":")[0] if isinstance(target, str) else target.__module__
    package = module.partition(".")[0]
    if package == "deixis":  # its parts come in several distributions
        package = ".".join(module.split(".")[:2])
    if isinstance(target, str) or getattr(sys.modules.get(package), "__file__", None):
        return module_digest(package)
    scopes = [vars(base) for base in inspect.getmro(target)] if isinstance(target, type) else []
    members = [target, *(member for scope in scopes for member in scope.values())]
    return digest([_bytecode(member.__code__) for member in members if inspect.isfunction(member)])


def _followed_homes(package: str, is_root: bool) -> tuple[Path, ...]:
    """None for Python's own modules and installed libraries, other than Deixis and its plugins."""
    if is_root or package.partition("_")[0] == "deixis":
        return tuple(_homes(package))
    found = _homes(package) if package and package not in sys.stdlib_module_names else []
    return tuple(each for each in found if not {"site-packages", "dist-packages"} & {*each.parts})


def _homes(package: str) -> list[Path]:
    """The file of a top-level module, or a package's folders. Nothing is imported to find them."""
    loaded = sys.modules.get(package)
    if folders := getattr(loaded, "__path__", None):
        return list(map(Path, folders))
    if origin := getattr(loaded, "__file__", None):
        return [Path(origin)]
    try:
        spec = find_spec(package)
    except ValueError:  # made in memory, as a notebook's `__main__` is
        return []
    if spec and spec.submodule_search_locations:
        return list(map(Path, spec.submodule_search_locations))
    return [Path(spec.origin)] if spec and spec.origin and spec.has_location else []


@cache
def _file_in(homes: tuple[Path, ...], inner: str) -> Path | None:
    """The file of the module with this dotted name within a top-level one."""
    for path in (home.joinpath(*inner.split(".")) for home in homes):
        for file in (path / "__init__.py", path.with_name(f"{path.name}.py") if inner else path):
            if file.is_file():
                return file
    return None


def _imports(file: Path, package: str, lazy: bool = False) -> tuple[Import, ...]:
    """With `lazy`, also those under `TYPE_CHECKING`, where a package lists its lazy names."""
    return _written_imports(_read(file)[1], package, lazy)


def _read(file: Path) -> tuple[str, str]:
    """Its digest, and its text if it is Python."""
    return _read_version(file, (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(1024)
def _read_version(file: Path, *_version: int) -> tuple[str, str]:
    source = file.read_text("utf-8", "replace") if file.suffix in SOURCE_SUFFIXES else ""
    return digest_file(file), source


@lru_cache(1024)
def _written_imports(source: str, package: str, lazy: bool) -> tuple[Import, ...]:
    def absolute(module: str) -> str:
        if not (dots := len(module) - len(module.lstrip("."))):
            return module
        return f"{package.rsplit('.', dots - 1)[0]}.{module[dots:]}".rstrip(".")

    source = re.sub(r"#.*|\\\n", "", source if lazy else _FOR_TYPES.sub("", source))
    return tuple(
        (absolute(module), words[0]) if module else (words[0], None)
        for module, listed in _IMPORT.findall(source)
        for each in listed.strip("()").split(",")
        if (words := each.split())
    )


def _bytecode(code: CodeType) -> list[object]:
    """What a function does, without the notebook cell that it was typed in."""
    constants = [
        _bytecode(value) if isinstance(value, CodeType) else marshal.dumps(value, 2).hex()
        for value in code.co_consts
    ]
    return [code.co_code.hex(), code.co_names, constants]
