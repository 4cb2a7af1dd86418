"""ROS with no ROS installed: bags of ROS 1 and ROS 2, and ROS 2's topics over DDS."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1


def _topic_name(given: str) -> str:
    if not re.fullmatch(r"[\w/]+", name := given.strip(), re.ASCII):
        raise ValueError(f'"{given}" is not a topic. Use only letters, digits, "_" and "/"')
    return f"/{name.strip('/')}"


TopicName = Annotated[str, AfterValidator(_topic_name)]
Address = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9 ._-]*$")]


class TopicOptions(Options):
    topics: list[TopicName] = Field(default_factory=list)
    """The image, audio and IMU topics to take, the main camera first. By default, all of them.
    Their camera info, audio info and tf come with them."""
    audio_rate_hz: int | None = Field(None, ge=1000, le=768_000)
    """The sample rate of uncompressed 16-bit audio that has no `audio_info` topic."""
    audio_channels: int = Field(1, ge=1, le=255)
    """The number of channels that goes with `audio_rate_hz`."""
    depth_unit_mm: float | None = Field(None, gt=0)
    """What a depth value of 1 stands for. By default 1 mm, or 1 m in floats that fit metres."""

    @field_validator("topics", mode="before")
    @classmethod
    def _need_no_list(cls, given: object) -> object:
        return given.replace(",", " ").split() if isinstance(given, str) else given


class NetworkOptions(Options):
    domain: int | None = Field(None, ge=0, le=232)
    """The ROS domain. By default ROS_DOMAIN_ID, or else 0."""
    network: Address | None = None
    """The name or address of the interface that leads to the robot, such as `eth0`. Without it,
    Deixis talks only to programs on this computer."""
    peers: list[Address] = Field(default_factory=list)
    """The robot's addresses, for a network that has no multicast."""

    @model_validator(mode="after")
    def _peers_need_a_network(self) -> Self:
        if self.peers and not self.network:
            raise ValueError("peers needs a network: name the interface that leads to them")
        return self


class RosSensorOptions(TopicOptions, NetworkOptions):
    text_topic: TopicName | None = None
    """A `std_msgs/String` topic of sentences, such as those of the robot's own speech recogniser.
    `deixis live` then answers them in place of sound."""
    reliable: bool | None = None
    """Whether lost messages are sent again, which their publishers must offer. By default they are
    only for images, where this computer's receive buffer is too small to hold a few."""
    timeout_s: float = Field(4, gt=0)
    """How long to wait for publishers, and then for their first messages."""


class SinkOptions(NetworkOptions):
    namespace: TopicName = "/deixis"
    """What the names of its topics begin with."""


@hookimpl
def deixis_sinks() -> list[Component]:
    summary = "Publishes answers on ROS 2 topics, as standard messages in metres."
    return [Component("ros2", "deixis_ros.sink:Ros2Sink", SinkOptions, summary=summary)]


@hookimpl
def deixis_sensors() -> list[Component]:
    summary = "A robot's ROS 2 topics: images, depth, camera info, audio, IMU and tf."
    return [Component("ros2", "deixis_ros.sensor:Ros2Sensor", RosSensorOptions, summary=summary)]


@hookimpl
def deixis_importers() -> list[Component]:
    summary = "ROS 1 and ROS 2 bags: images, depth, camera info, audio, IMU and tf."
    return [Component("rosbag", "deixis_ros.importer:BagImporter", TopicOptions, summary=summary)]
