from pydantic import Field

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1


class PoseOptions(Options):
    listen: str = "127.0.0.1"
    """This computer's address on the robot's network."""
    port: int = Field(default=9870, ge=1, le=65535)
    """The UDP port that the robot sends to."""
    rate_hz: float = Field(default=20, gt=0)
    """How often the robot sends, so that the recorder notices when it stops."""


@hookimpl
def deixis_sensors() -> list[Component]:
    sensor = "deixis_robot_pose.sensor:RobotPose"
    return [Component("robot-pose", sensor, PoseOptions, summary="A robot's pose, over UDP.")]


@hookimpl
def deixis_heads() -> list[Component]:
    return [Component("pose-box", "deixis_robot_pose.head:PoseHead", needs=("boxes",))]
