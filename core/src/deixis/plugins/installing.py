"""The command that installs another part of Deixis from wherever the core came from.

Deixis is on no index, so a bare `pip install deixis-kinect` finds nothing, or a stranger's package.
"""

import json
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import quote, urlsplit


def how_to_install(folder: str, extra: str | None = None) -> str:
    """Completes a sentence. `folder` is of the repository: `core` or `plugins/kinect`."""
    core = distribution("deixis-core")
    name, extras = f"deixis-{Path(folder).name}", f"[{extra}]" if extra else ""
    pip = "uv pip" if (core.read_text("INSTALLER") or "").strip() == "uv" else "pip"
    origin = json.loads(core.read_text("direct_url.json") or "{}")
    if git := origin.get("vcs_info"):
        address = quote(origin["url"], safe="%/:@")
        source = f"{git['vcs']}+{address}@{git['commit_id']}#subdirectory={folder}"
        return f'`{pip} install "{name}{extras} @ {source}"`'
    if (url := urlsplit(origin.get("url", ""))).scheme == "file":
        from urllib.request import url2pathname  # slow to import

        beside = Path(url2pathname(url.path)).parent
        wheels = beside.glob(f"{name.replace('-', '_')}-{core.version}-*.whl")
        if found := next(wheels, None) or next(beside.glob(folder), None):
            editable = "-e " if origin.get("dir_info", {}).get("editable") else ""
            return f'`{pip} install {editable}"{found}{extras}"`'
    return f'in a clone of Deixis, `{pip} install "./{folder}{extras}"`'
