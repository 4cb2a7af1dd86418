"""The command that installs a part of Deixis, from where the rest came.

Deixis is on no index, so a bare `pip install deixis-kinect` finds nothing, or a stranger's package.
"""

import json
from collections.abc import Iterator
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from deixis.kit.errors import InputError
from deixis.plugins.catalogue import BUILDS_ON, SUBPACKAGES


class NotInstalled(InputError, ModuleNotFoundError):
    """A part of the `deixis` package was imported, and its distribution isn't installed."""


class MissingSubpackages:
    """The last finder on `sys.meta_path`, so it is asked only about what no other one found."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        package, _dot, part = name.partition(".")
        if package == "deixis" and part in SUBPACKAGES:
            error = NotInstalled(f"{name} isn't installed. {comes_with(part)}")
            error.name = name
            raise error


def comes_with(plugin: str) -> str:
    """The sentence that tells a user how to get the plugin in this folder of `plugins/`."""
    return f"It comes with deixis-{plugin}: {how_to_install(f'plugins/{plugin}')}."


def is_installed(plugin: str) -> bool:
    return any(distributions(name=f"deixis-{plugin}"))


def how_to_install(folder: str, extra: str | None = None) -> str:
    """The command that installs a part of Deixis, to complete a sentence.

    `folder` is of the repository, such as `core` or `plugins/kinect`.
    """
    core = distribution("deixis-core")
    pip = "uv pip" if (core.read_text("INSTALLER") or "").strip() == "uv" else "pip"
    name, extras = Path(folder).name, f"[{extra}]" if extra else ""
    wanted = {folder: extras}
    for other in (*_foundations(name), *_foundations(name + extras)):
        if not is_installed(other):
            wanted[f"plugins/{other}"] = ""
    sources = [_source(core, *each) for each in wanted.items()]
    if all(sources):
        return f"`{pip} install {' '.join(sources)}`"
    folders = (f'"./{each}{extras}"' for each, extras in wanted.items())
    return f"in a clone of Deixis, `{pip} install {' '.join(folders)}`"


def _foundations(plugin: str) -> Iterator[str]:
    """The plugins that this one builds on, directly or not."""
    for other in BUILDS_ON.get(plugin, ()):
        yield other
        yield from _foundations(other)


def _source(core: Distribution, folder: str, extras: str) -> str:
    """pip's argument for the part that came with this core. Empty if it can't be found."""
    name = f"deixis-{Path(folder).name}"
    origin = _origin(core)
    git = origin.get("vcs_info")
    if git:
        address = quote(origin["url"], safe="%/:@")
        return f'"{name}{extras} @ {git["vcs"]}+{address}@{git["commit_id"]}#subdirectory={folder}"'
    url = urlsplit(origin.get("url", ""))
    if url.scheme != "file":
        return ""
    from urllib.request import url2pathname  # slow to import

    beside = Path(url2pathname(url.path)).parent
    wheels = beside.glob(f"{name.replace('-', '_')}-{core.version}-*.whl")
    found = next(wheels, None) or next(beside.glob(folder), None)
    if found is None:
        return ""
    editable = "-e " if origin.get("dir_info", {}).get("editable") else ""
    return f'{editable}"{found}{extras}"'


def _origin(core: Distribution) -> dict[str, Any]:
    """With `--find-links`, pip records the place only of the wheel that was named."""
    for each in (core, *distributions(name="deixis")):
        recorded = each.read_text("direct_url.json")
        if recorded:
            origin: dict[str, Any] = json.loads(recorded)
            return origin
    return {}
