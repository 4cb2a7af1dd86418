"""Pupil Invisible and Neon capture and import for Deixis."""

import re
from typing import Literal

from pydantic import Field, field_validator

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1


class PupilSensorOptions(Options):
    address: str | None = None
    """The phone's `HOST` or `HOST:PORT`, as its app shows. Left out, the network is searched."""
    phone_recording: bool = True
    """Whether the phone makes its own lossless recording too, to import afterwards."""
    eye_video: bool = False
    """Whether to store a Neon's eye cameras."""
    transport: Literal["udp", "tcp"] = "udp"
    """How streams travel. Try `tcp` behind a firewall or on a network that loses packets."""
    timeout_s: float = Field(8, gt=0, le=20)
    """How long the phone may take to answer, or to begin streaming."""

    @field_validator("address")
    @classmethod
    def _host_and_port(cls, address: str | None) -> str | None:
        if address is None:
            return None
        parts = re.fullmatch(r"(?:http://)?([\w-]+(?:\.[\w-]+)*\.?)(?::(\d+))?/?", address.strip())
        if not parts or not 0 < (port := int(parts[2] or 8080)) < 65536:
            raise ValueError(f'expected an address like 192.0.2.20:8080, not "{address}"')
        return f"{parts[1]}:{port}"


class ImporterOptions(Options):
    eye_video: bool = False
    """Whether to copy the eye cameras' video even if the session recorded none live."""


@hookimpl
def deixis_sensors() -> list[Component]:
    summary = "Gaze, scene video and IMU from a Pupil Invisible or Neon, through its phone."
    return [
        Component("pupil", "deixis_pupil.live.sensor:Pupil", PupilSensorOptions, summary=summary)
    ]


@hookimpl
def deixis_importers() -> list[Component]:
    summary = "Pupil Invisible and Neon recordings, from the phone or from Pupil Cloud."
    target = "deixis_pupil.recordings.importer:PupilImporter"
    return [Component("pupil", target, ImporterOptions, summary=summary)]


@hookimpl
def deixis_commands() -> list[Component]:
    summary = "Fetches a session's recording from Pupil Cloud and imports it."
    return [Component("pupil-cloud", "deixis_pupil.cloud.command:pupil_cloud", summary=summary)]
