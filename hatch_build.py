"""Makes the `deixis` distribution depend on every workspace member."""

import os
import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class Members(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root)
        members = [root / "core/pyproject.toml", *sorted(root.glob("plugins/*/pyproject.toml"))]
        metadata["dependencies"] = [requirement(member) for member in members]


def requirement(pyproject: Path) -> str:
    project = tomllib.loads(pyproject.read_text(encoding="utf-8"))["project"]
    # pip ignores uv's workspace and would ask an index for a sibling named without its path.
    if "PIP_BUILD_TRACKER" in os.environ:
        return f"{project['name']} @ {pyproject.parent.as_uri()}"
    return f"{project['name']}=={project['version']}"
