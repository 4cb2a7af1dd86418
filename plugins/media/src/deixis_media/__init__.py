"""Webcams, microphones and media files for Deixis."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1


class CameraOptions(Options):
    device: NonNegativeInt | str = 0
    """The camera's number; or its path on Linux, or its name on macOS and Windows."""
    size: str = Field(default="1280x720", pattern=r"^\d+x\d+$")
    """The width and height to ask for."""
    fps: PositiveFloat = 30
    """The frame rate to ask for."""
    driver: str | None = None
    """FFmpeg's input device; by default `v4l2`, `avfoundation` or `dshow`, by the system."""


class MicrophoneOptions(Options):
    device: NonNegativeInt | str | None = None
    """The input's number, or a part of its name such as `Kinect`; by default, the system's."""
    channels: PositiveInt | None = None
    """How many channels to record. By default 1, or with `device` all that it has, up to 8."""
    rate_hz: PositiveInt | None = None
    """The sample rate; by default, the device's own."""


class MediaOptions(Options):
    name: str | None = None
    """What the session calls the file's device, such as `exo`; by default, the file's name."""
    chapters: bool | None = None
    """Whether each file continues the one before. By default, GoPro's and AVCHD's chapters do."""
    intrinsics: str | tuple[float, float, float, float] | None = None
    """The depth's camera: a file, or `FX,FY,CX,CY` in pixels. By default, a file such as
    `intrinsics.json` beside the depth."""
    depth_unit_mm: PositiveFloat | None = None
    """What a depth value of 1 stands for; by default 1 mm, or 1 m in floats that fit metres."""
    fps: PositiveFloat | None = None
    """The frame rate of a folder of images whose names are counts rather than times."""
    numbers: Literal["count", "s", "ms", "us", "ns"] | None = None
    """What the number in each image's name is: its count, or its time in this unit. By default
    that is worked out from the names."""


@hookimpl
def deixis_sensors() -> list[Component]:
    return [
        Component("camera", "deixis_media.camera:Webcam", CameraOptions, summary="Any webcam."),
        Component(
            "microphone",
            "deixis_media.microphone:Microphone",
            MicrophoneOptions,
            summary="Any audio input, the Kinect's seven-channel array included.",
        ),
    ]


@hookimpl
def deixis_importers() -> list[Component]:
    return [
        Component(
            "media",
            "deixis_media.files:Media",
            MediaOptions,
            summary="Any audio or video file, or a folder of depth images.",
        )
    ]
