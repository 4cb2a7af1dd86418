"""The Azure Kinect and Orbbec's Femto: live capture, and import of their recordings."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from deixis import Component, Options, SpecPath, hookimpl

CONTRACT_VERSION = 1

SERIAL_DIGITS = 12


class KinectOptions(Options):
    serial: str | None = None
    """The serial number on the device's label. Needed when several are plugged in."""
    color: Literal["720p", "1080p", "1440p", "1536p", "2160p", "3072p", "off"] = "1080p"
    """The colour camera's resolution."""
    depth: Literal["nfov", "nfov-binned", "wfov", "wfov-binned", "passive-ir", "off"] = "nfov"
    """The depth camera's mode: a narrow or wide field of view, or infrared without the laser."""
    fps: Literal[5, 15, 30] = 30
    """Frames a second of both cameras."""
    infrared: bool = True
    """Whether to keep the depth camera's infrared image."""
    imu: bool = True
    """Whether to record the accelerometer and gyroscope."""
    skeletons: bool | Literal["auto"] = "auto"
    """Whether to track bodies; `auto` does so if the Body Tracking SDK starts."""
    tracker: Literal["auto", "cuda", "tensorrt", "directml", "cpu"] = "auto"
    """Where the body tracker runs; `auto` tries the GPU, then the CPU."""
    tracker_model: SpecPath | None = None
    """The body tracker's ONNX file, such as the SDK's faster `dnn_model_2_0_lite_op11.onnx`."""
    sync: Literal["standalone", "master", "subordinate"] = "standalone"
    """This device's role on the sync cable."""
    subordinate_delay_us: int = Field(0, ge=0)
    """How long after the master this one exposes. Keep depth lasers 160 µs apart or more."""
    exposure_us: int | None = Field(None, gt=0)
    """A fixed colour exposure, which wired sync needs to stay exact. Automatic if left out."""
    library: SpecPath | None = None
    """The `libk4a.so` or `k4a.dll` to load instead of Microsoft's, such as Orbbec's."""
    tracker_library: SpecPath | None = None
    """The `libk4abt.so` or `k4abt.dll` to load, if it is not where its installer puts it."""

    @property
    def measures_depth(self) -> bool:
        return self.depth not in ("off", "passive-ir")

    @field_validator("serial", mode="before")
    @classmethod
    def _restore_zeros(cls, given: object) -> object:
        """YAML reads an unquoted serial as a number, and drops its leading zeros."""
        return f"{given:0{SERIAL_DIGITS}}" if type(given) is int else given

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        frame_us = 1_000_000 // self.fps
        faults = {
            "color and depth are both off. Turn one on": self.color == self.depth == "off",
            "the 3072p and wfov modes stop at 15 fps. Set fps: 15, or choose another mode": (
                self.fps == 30 and (self.color == "3072p" or self.depth == "wfov")
            ),
            "skeletons need depth. Choose an nfov or wfov mode": (
                self.skeletons is True and not self.measures_depth
            ),
            "the master's colour camera drives the sync cable, so color cannot be off": (
                self.sync == "master" and self.color == "off"
            ),
            "subordinate_delay_us needs sync: subordinate": (
                self.subordinate_delay_us and self.sync != "subordinate"
            ),
            f"subordinate_delay_us and exposure_us must fit in one frame, {frame_us} µs": (
                max(self.subordinate_delay_us, self.exposure_us or 0) > frame_us
            ),
        }
        if found := [fault for fault, holds in faults.items() if holds]:
            raise ValueError("; ".join(found))
        return self


@hookimpl
def deixis_sensors() -> list[Component]:
    summary = "An Azure Kinect or Orbbec Femto: colour, depth, infrared, IMU and skeletons."
    return [Component("kinect", "deixis_kinect.sensor:Kinect", KinectOptions, summary=summary)]


@hookimpl
def deixis_importers() -> list[Component]:
    summary = "Kinect and Femto MKV recordings, their calibration and the body tracker's JSON."
    return [Component("kinect", "deixis_kinect.importer:KinectImporter", summary=summary)]
