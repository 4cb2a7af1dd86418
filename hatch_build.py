"""Builds the `deixis` distribution, which only depends on the members of the workspace.

No member is on an index. uv finds them through the workspace. pip ignores that, and would ask an
index for a member that is named without a location, so under pip this backend adds one.
"""

import os
import re
import subprocess
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import quote
from zipfile import ZipFile

from hatchling.build import (
    build_editable,
    build_sdist,
    build_wheel,
    get_requires_for_build_editable,
)
from hatchling.metadata.plugin.interface import MetadataHookInterface

__all__ = [
    "Members",
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

EXTRAS = {
    "dask": ["dask"],
    "kinect": ["kinect"],
    "pupil": ["pupil"],
    "realsense": ["realsense", "ros"],
    "rerun": ["rerun"],
    "ros": ["ros"],
}
"""The plugins that each extra adds. `all` adds them all, and the rest are installed by default."""
PASSED_ON = {"plot": "stats"}
"""Extras of a default plugin, which the whole has under the same name."""

VERSIONED = re.compile(r"(?m)^(?P<head>Requires-Dist: (?P<name>deixis-[\w-]+)(\[\w+\])?)==[\w.]+")

ROOT = Path(__file__).resolve().parent
UNDER_PIP = "PIP_BUILD_TRACKER" in os.environ
FETCHED_BY_PIP = UNDER_PIP and any(
    re.match(r"pip-(req-build|install|wheel|download|unpack)-", part) for part in ROOT.parts
)


class Member(NamedTuple):
    name: str
    version: str
    location: str

    def requirement(self, extras: str = "") -> str:
        if FETCHED_BY_PIP:
            return f"{self.name}{extras} @ {self.location}"
        return f"{self.name}{extras}=={self.version}"


class Members(MetadataHookInterface):
    """A wheel names its members by version, to be installed together with theirs.

    One that pip may cache, and later install alone, says where they are.
    """

    def update(self, metadata: dict[str, Any]) -> None:
        found = members()
        optional = {name for names in EXTRAS.values() for name in names}
        extras = {
            extra: [found[name].requirement() for name in names if name in found]
            for extra, names in EXTRAS.items()
        }
        for extra, name in PASSED_ON.items():
            extras[extra] = [found[name].requirement(f"[{extra}]")] if name in found else []
        metadata["dependencies"] = [
            member.requirement() for name, member in found.items() if name not in optional
        ]
        everything = sorted({each for requirements in extras.values() for each in requirements})
        metadata["optional-dependencies"] = extras | {"all": everything}


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Any = None) -> str:
    """What an installer resolves with, before it asks for the wheel."""
    with TemporaryDirectory() as folder, ZipFile(Path(folder, build_wheel(folder))) as wheel:
        wheel.extractall(metadata_directory)
    [file] = Path(metadata_directory).glob("*.dist-info/METADATA")
    text = file.read_text(encoding="utf-8")
    if UNDER_PIP:
        locations = {member.name: member.location for member in members().values()}
        # The space after an address is for a marker, whose semicolon would be taken as part of it.
        text = VERSIONED.sub(lambda it: f"{it['head']} @ {locations[it['name']]} ", text)
    file.write_text(text, encoding="utf-8")
    return file.parent.name


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def members() -> dict[str, Member]:
    """By the name of each one's folder."""
    commit = cloned_commit()
    found = {}
    for file in (ROOT / "core/pyproject.toml", *sorted(ROOT.glob("plugins/*/pyproject.toml"))):
        project = tomllib.loads(file.read_text(encoding="utf-8"))["project"]
        inside = file.parent.relative_to(ROOT).as_posix()
        location = f"{commit}#subdirectory={inside}" if commit else file.parent.as_uri()
        found[file.parent.name] = Member(project["name"], project["version"], location)
    return found


def cloned_commit() -> str | None:
    """What pip cloned. Unlike the clone, that outlasts the installation, for `pip freeze`."""
    if not (FETCHED_BY_PIP and (ROOT / ".git").exists()):
        return None
    url, commit = (
        subprocess.check_output(["git", *question], cwd=ROOT, text=True).strip()
        for question in (("config", "remote.origin.url"), ("rev-parse", "HEAD"))
    )
    url = url.replace("file:///", "file://localhost/")  # pip before 24 insists on a host
    has_token = re.match(r"https?://[^/]*@", url)  # which must not be written into a wheel
    return None if has_token or "://" not in url else f"git+{quote(url, safe='%/:@')}@{commit}"
