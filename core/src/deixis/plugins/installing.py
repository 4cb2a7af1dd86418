"""The command that installs another part of Deixis from wherever the core came from.

Deixis is on no index, so a bare `pip install deixis-kinect` finds nothing, or a stranger's package.
"""

import json
from importlib.metadata import Distribution, distribution
from pathlib import Path
from urllib.parse import quote, urlsplit

from deixis.plugins.catalogue import BUILDS_ON


def how_to_install(folder: str, extra: str | None = None) -> str:
    """Completes a sentence. `folder` is of the repository: `core` or `plugins/kinect`."""
    core = distribution("deixis-core")
    pip = "uv pip" if (core.read_text("INSTALLER") or "").strip() == "uv" else "pip"
    wanted = {folder: f"[{extra}]" if extra else ""}
    wanted |= {f"plugins/{other}": "" for other in BUILDS_ON.get(Path(folder).name, ())}
    sources = [_source(core, *each) for each in wanted.items()]
    if all(sources):
        return f"`{pip} install {' '.join(sources)}`"
    folders = (f'"./{each}{extras}"' for each, extras in wanted.items())
    return f"in a clone of Deixis, `{pip} install {' '.join(folders)}`"


def _source(core: Distribution, folder: str, extras: str) -> str:
    """pip's argument for the part that came with this core. Empty if it can't be found."""
    name = f"deixis-{Path(folder).name}"
    origin = json.loads(core.read_text("direct_url.json") or "{}")
    if git := origin.get("vcs_info"):
        address = quote(origin["url"], safe="%/:@")
        return f'"{name}{extras} @ {git["vcs"]}+{address}@{git["commit_id"]}#subdirectory={folder}"'
    if (url := urlsplit(origin.get("url", ""))).scheme == "file":
        from urllib.request import url2pathname  # slow to import

        beside = Path(url2pathname(url.path)).parent
        wheels = beside.glob(f"{name.replace('-', '_')}-{core.version}-*.whl")
        if found := next(wheels, None) or next(beside.glob(folder), None):
            editable = "-e " if origin.get("dir_info", {}).get("editable") else ""
            return f'{editable}"{found}{extras}"'
    return ""
