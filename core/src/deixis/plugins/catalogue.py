"""Which plugin each built-in comes with, and the command that installs it.

Deixis is on no index, so a bare `pip install deixis-kinect` finds nothing, or a stranger's package.
"""

import json
from importlib.metadata import Distribution, distribution
from pathlib import Path
from urllib.parse import quote, urlsplit

PLUGIN_OF = {
    "sensor": {
        "kinect": "kinect",
        "pupil": "pupil",
        "realsense": "realsense",
        "keystroke": "keystroke-sync",
        "camera": "media",
        "microphone": "media",
        "ros2": "ros",
        "simulated": "simulator",
    },
    "importer": {
        "kinect": "kinect",
        "pupil": "pupil",
        "realsense": "realsense",
        "rosbag": "ros",
        "xdf": "xdf",
        "media": "media",
        "marks": "keystroke-sync",
    },
    "synchronizer": {"timestamp": "keystroke-sync"},
    "tracker": {"pose": "pose"},
    "segmenter": {"keystroke": "keystroke-sync", "speech": "speech"},
    "transcriber": {name: name for name in ("whisper", "faster-whisper")},
    "dataset": dict.fromkeys(
        ("sessions", "table", "refcoco", "yourefit", "caesar", "scienceqa", "aokvqa"), "datasets"
    ),
    "task": dict.fromkeys(("boxes", "choices"), "tasks"),
    "metric": dict.fromkeys(("iou25", "iou50", "iou75", "centre", "accuracy"), "tasks"),
    "reporter": dict.fromkeys(("html", "csv", "latex"), "report"),
    "backbone": {
        name: name for name in ("dual-encoder", "clip", "vilt", "blip2", "visualbert", "owlvit")
    },
    "engine": {"onnx": "onnx"},
    "predictor": {"ready": "owlvit", "vlm": "vlm"},
    "residual": dict.fromkeys(("none", "vanilla", "mures"), "mures"),
    "head": dict.fromkeys(("box", "choice", "select"), "heads"),
    "trainer": {"lightning": "lightning"},
    "tuner": dict.fromkeys(("last-layers", "lora"), "tuning"),
    "exporter": {
        **dict.fromkeys(("refer360", "coco", "elan", "huggingface"), "exports"),
        "rerun": "rerun",
    },
    "language": {"english": "heads"},
    "sink": {"rerun": "rerun", "ros2": "ros"},
    "executor": {"dask": "dask"},
}
"""By kind and name, the folder under `plugins/` that each built-in component comes with."""

BUILDS_ON = {
    "datasets": ("report", "tasks"),
    "faster-whisper": ("whisper-core",),
    "heads": ("tasks",),
    "owlvit": ("heads", "mures", "tasks"),
    "realsense": ("ros",),
    "vlm": ("tasks",),
    "whisper": ("whisper-core",),
}
"""The other plugins that each needs. pip must be given them too, or it would ask an index."""

HELP_ORDER = {
    "Start": ("predict", "init", "validate", "fetch"),
    "Record or import": ("record", "import", "pupil-cloud", "inspect"),
    "Label, train and answer": ("run", "review", "import-boxes", "evaluate", "live"),
    "Release": ("stats", "export", "withdraw"),
    "Extend and maintain": ("plugins", "new-plugin", "schema", "cache"),
}
"""How `--help` lists the built-in commands that are installed: in the order of their use."""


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
