"""ROS with no ROS installed: bags of ROS 1 and ROS 2."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1

TopicName = Annotated[
    str, StringConstraints(pattern=r"^[\w/]+$"), AfterValidator(lambda name: f"/{name.strip('/')}")
]


class TopicOptions(Options):
    topics: list[TopicName] = Field(default_factory=list)
    """The image, audio and IMU topics to take, the main camera first. By default, all of them.
    Their camera info, audio info and tf come with them."""
    audio_rate_hz: int | None = Field(None, ge=1000, le=768_000)
    """The sample rate of uncompressed 16-bit audio that has no `audio_info` topic."""
    audio_channels: int = Field(1, ge=1, le=255)
    """The number of channels that goes with `audio_rate_hz`."""


@hookimpl
def deixis_importers() -> list[Component]:
    summary = "ROS 1 and ROS 2 bags: images, depth, camera info, audio, IMU and tf."
    return [Component("rosbag", "deixis_ros.importer:BagImporter", TopicOptions, summary=summary)]
