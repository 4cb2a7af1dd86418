"""The names on the manual's first page of the API, by what a plugin's author is writing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Topic:
    title: str
    opening: str
    names: dict[str, str]
    """By module, with spaces between them."""
    example: tuple[str, str]
    """A kind, and the file of the plugin that `deixis new-plugin` writes for it."""


TOPICS = [
    Topic(
        "Every plugin",
        "A plugin's top module has its options, and a hook that lists its components.",
        {
            "deixis": "hookimpl Component Options SpecPath Checkpoint InputError",
            "deixis.plugins": "CONTRACT_VERSION Registry Part",
            "deixis.kit": "say warn track suggest locate",
        },
        ("residual", "src/deixis_mine/__init__.py"),
    ),
    Topic(
        "A sensor",
        "A sensor opens a device, says which streams it has, and then gives timed items.",
        {
            "deixis.contracts.sensor": "Sensor Take Device Reading Alarm Details",
            "deixis.sessions": "StreamInfo Item host_ns HOST Probe Mark Packet Body Gaze Imu",
            "deixis.geometry": "Camera Transform Joint",
            "deixis": "Session",
        },
        ("sensor", "src/deixis_mine/sensor.py"),
    ),
    Topic(
        "A backbone",
        "A backbone turns images and texts into tokens. It is frozen, so its features are cached.",
        {
            "deixis.learn": "Backbone SeparableBackbone JointBackbone ProposingBackbone Features "
            "Candidates load_model load_preprocessor whole_images image_tower tower torch_device",
            "deixis.samples.pictures": "open_image",
        },
        ("backbone", "src/deixis_mine/backbone.py"),
    ),
    Topic(
        "A residual",
        "A residual adds something of the backbone's tokens to each modality's projected vector.",
        {"deixis.learn": "Residual Widths Modality MODALITIES"},
        ("residual", "src/deixis_mine/residual.py"),
    ),
    Topic(
        "A head",
        "A head turns the fused features of a batch of samples into a loss and into predictions.",
        {
            "deixis.learn": "Head Batch Masked",
            "deixis.samples": "Sample Picture Box Cues Ray RaySource Perspective",
            "deixis.predictions": "Prediction Alternative Decision",
        },
        ("head", "src/deixis_mine/head.py"),
    ),
    Topic(
        "A detector",
        "A detector finds boxes in an image, and scores each for every phrase.",
        {"deixis.contracts.detector": "Detector Detections"},
        ("detector", "src/deixis_mine/detector.py"),
    ),
    Topic(
        "Testing",
        "Each check raises an `AssertionError` that names the rule that was broken.",
        {
            "deixis.testing.sensor": "check_sensor",
            "deixis.testing.backbone": "check_backbone",
            "deixis.testing.residual": "check_residual",
            "deixis.testing.head": "check_head",
            "deixis.testing.detector": "check_detector",
            "deixis": "run load",
        },
        ("residual", "tests/test_deixis_mine.py"),
    ),
]
