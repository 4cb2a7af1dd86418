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
from typing import Any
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

ROOT = Path(__file__).resolve().parent
UNDER_PIP = "PIP_BUILD_TRACKER" in os.environ
FETCHED_BY_PIP = UNDER_PIP and any(
    re.match(r"pip-(req-build|install|wheel|download|unpack)-", part) for part in ROOT.parts
)


class Members(MetadataHookInterface):
    """A wheel names its members by version, to be installed together with theirs.

    One that pip may cache, and later install alone, says where they are.
    """

    def update(self, metadata: dict[str, Any]) -> None:
        found = members()
        metadata["dependencies"] = list(found.values() if FETCHED_BY_PIP else found)


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Any = None) -> str:
    """What an installer resolves with, before it asks for the wheel."""
    with TemporaryDirectory() as folder, ZipFile(Path(folder, build_wheel(folder))) as wheel:
        wheel.extractall(metadata_directory)
    [file] = Path(metadata_directory).glob("*.dist-info/METADATA")
    text = file.read_text(encoding="utf-8")
    for versioned, located in members().items() if UNDER_PIP else ():
        text = text.replace(f"Requires-Dist: {versioned}", f"Requires-Dist: {located}")
    file.write_text(text, encoding="utf-8")
    return file.parent.name


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def members() -> dict[str, str]:
    """Each member's requirement by version, and the same by location."""
    commit = cloned_commit()
    found = {}
    for file in (ROOT / "core/pyproject.toml", *sorted(ROOT.glob("plugins/*/pyproject.toml"))):
        project = tomllib.loads(file.read_text(encoding="utf-8"))["project"]
        inside = file.parent.relative_to(ROOT).as_posix()
        location = f"{commit}#subdirectory={inside}" if commit else file.parent.as_uri()
        found[f"{project['name']}=={project['version']}"] = f"{project['name']} @ {location}"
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
