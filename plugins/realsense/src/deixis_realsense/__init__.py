"""RealSense depth cameras: live capture, and import of the SDK's recordings."""

import re
from typing import Self

from pydantic import Field, field_validator, model_validator

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1

SERIAL_DIGITS = 12


class RealSenseOptions(Options):
    serial: str | None = None
    """The camera's serial number. Needed when several are plugged in."""
    color: str = "auto"
    """The colour resolution, such as `1280x720`, or `off`. `auto` is the camera's default."""
    depth: str = "auto"
    """The depth resolution, such as `848x480`, or `off`. `auto` is the camera's default."""
    fps: int = Field(30, gt=0)
    """Frames a second of both cameras."""
    infrared: bool = False
    """Whether to keep the left infrared image."""
    imu: bool = True
    """Whether to record the accelerometer and gyroscope, if the camera has them."""

    @field_validator("serial", mode="before")
    @classmethod
    def _restore_zeros(cls, given: object) -> object:
        """YAML reads an unquoted serial as a number, and drops its leading zeros."""
        return f"{given:0{SERIAL_DIGITS}}" if type(given) is int else given

    @field_validator("color", "depth", mode="before")
    @classmethod
    def _resolution(cls, given: object) -> str:
        text = "off" if given is False else re.sub(r"\s*[X×x]\s*", "x", str(given))
        if not re.fullmatch(r"auto|off|\d+x\d+", text):
            raise ValueError(f'write a size such as 640x480, or auto or off, not "{given}"')
        return text

    @model_validator(mode="after")
    def _records_something(self) -> Self:
        if self.color == self.depth == "off":
            raise ValueError("color and depth are both off. Turn one on")
        return self


@hookimpl
def deixis_sensors() -> list[Component]:
    summary = "A RealSense camera: colour, depth, infrared and IMU, with their calibration."
    target = "deixis_realsense.sensor:RealSense"
    return [Component("realsense", target, RealSenseOptions, summary=summary)]


@hookimpl
def deixis_importers() -> list[Component]:
    summary = "The .db3 and .bag recordings of RealSense Viewer and the RealSense SDK."
    return [Component("realsense", "deixis_realsense.importer:RealSenseImporter", summary=summary)]
