"""Which plugin each built-in comes with, to tell someone who lacks it what to install."""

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
