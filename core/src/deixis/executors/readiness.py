"""Whether a worker on another machine has the same plugins and sees the same files."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

import cloudpickle

from deixis.kit.errors import InputError
from deixis.kit.files import UNFINISHED
from deixis.plugins.code import target_digest
from deixis.plugins.part import Part
from deixis.plugins.registry import Registry


@contextmanager
def examination(parts: Sequence[Part], paths: Sequence[Path]) -> Iterator[Callable[[], list[str]]]:
    """Yields a function to call on each worker, which lists what that worker lacks."""
    with ExitStack() as stack:
        signs = {path: _sign(path.resolve(), stack) for path in paths}
        installed = {
            (part.source.kind, part.name): part.code for part in parts if part.source.version
        }
        given = {part.name: cloudpickle.dumps(part) for part in parts if not part.source.version}
        yield partial(_lacks, version("deixis-core"), installed, given, signs)


def _sign(path: Path, stack: ExitStack) -> Path:
    """A file that only those who share `path` see. A folder of the same name proves nothing."""
    existing = next(each for each in (path, *path.parents) if each.exists())
    sign = existing / f"{UNFINISHED}{uuid4().hex[:12]}"
    try:
        sign.touch()
    except OSError:  # it is a file, or read-only
        return next(existing.iterdir(), existing) if existing.is_dir() else existing
    stack.callback(sign.unlink)
    return sign


def _lacks(
    core: str,
    installed: dict[tuple[str, str], str],
    given: dict[str, bytes],
    signs: dict[Path, Path],
) -> list[str]:
    problems = [
        f"can't see {path}. Keep the study on a file system that every node mounts at that path."
        for path, sign in signs.items()
        if not sign.exists()
    ]
    if (own := version("deixis-core")) != core:
        problems.append(f"has deixis-core {own}, not {core}. Start it from the same environment.")
    registry = Registry()
    for (kind, name), code in installed.items():
        try:
            provided = registry.find(kind, name)
        except InputError as error:
            problems.append(f"has {error}")
            continue
        if target_digest(provided.component.target) != code:
            problems.append(
                f"has another version of {provided.distribution}. Start it from the same "
                "environment."
            )
    for name, parcel in given.items():
        try:
            pickle.loads(parcel)
        except ImportError as error:
            problems.append(f'can\'t load "{name}": {error}. Install that there.')
    return problems
