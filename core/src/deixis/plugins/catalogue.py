"""Which plugin each built-in comes with, so that a missing one can be named."""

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
        **{it: it for it in ("dual-encoder", "clip", "vilt", "blip2", "visualbert", "owlvit")},
        "detector": "detectors",
    },
    "detector": {"transformers": "detectors"},
    "masker": {"sam": "sam"},
    "engine": {"onnx": "onnx", "torch": "learn"},
    "predictor": {"assembled": "learn", "ready": "owlvit", "vlm": "vlm"},
    "residual": dict.fromkeys(("none", "vanilla", "mures"), "mures"),
    "head": dict.fromkeys(("box", "choice", "select"), "heads"),
    "trainer": {"lightning": "lightning"},
    "tuner": dict.fromkeys(("last-layers", "lora"), "tuning"),
    "exporter": {
        **dict.fromkeys(("refer360", "coco", "elan", "huggingface"), "exports"),
        "rerun": "rerun",
    },
    "language": {"english": "heads"},
    "sink": {"stdout": "live", "rerun": "rerun", "ros2": "ros"},
    "executor": {"dask": "dask"},
    "recorder": {"simulation": "recorder"},
    "datasheet_section": {"agreement": "agreement"},
    "command": {
        "agreement": "agreement",
        "import": "recorder",
        "import-boxes": "exports",
        "init": "simulator",
        "import-elan": "exports",
        "live": "live",
        "new-plugin": "scaffold",
        "pack": "pack",
        "pupil-cloud": "pupil",
        "record": "recorder",
        "review": "review",
        "serve": "serve",
        "stats": "stats",
    },
}
"""By kind and name, the folder under `plugins/` that each built-in component comes with."""

BUILDS_ON = {
    "blip2": ("learn",),
    "clip": ("learn",),
    "datasets": ("report", "tasks"),
    "detectors": ("heads", "learn"),
    "dual-encoder": ("learn",),
    "faster-whisper": ("whisper-core",),
    "heads": ("learn", "tasks"),
    "lightning": ("learn",),
    "live": ("recorder",),
    "mures": ("learn",),
    "onnx": ("learn",),
    "owlvit": ("heads", "learn", "mures"),
    "realsense": ("ros",),
    "sam": ("learn",),
    "tuning": ("learn",),
    "vilt": ("learn",),
    "visualbert": ("learn",),
    "vlm": ("tasks",),
    "vlm[transformers]": ("learn",),
    "whisper": ("learn", "whisper-core"),
}
"""The other plugins that each needs. pip must be given them too, or it would ask an index."""

SUBPACKAGES = ("learn", "live", "recorder", "testing")
"""The parts of the `deixis` package that are distributions of their own, under `plugins/`."""

HELP_ORDER = {
    "Start": ("predict", "serve", "init", "validate", "fetch"),
    "Record or import": ("record", "import", "pupil-cloud", "inspect"),
    "Label, train and answer": ("run", "review", "import-boxes", "import-elan", "evaluate", "live"),
    "Release": ("stats", "agreement", "export", "pack", "withdraw"),
    "Extend and maintain": ("plugins", "new-plugin", "schema", "cache"),
}
"""How `--help` lists the built-in commands that are installed: in the order of their use."""
