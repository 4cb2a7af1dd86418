import socket

from pydantic import BaseModel, Field, ValidationError

from deixis import InputError
from deixis.contracts.sensor import Alarm, Device, Reading, Sensor, Take
from deixis.sessions import Item, StreamInfo, host_ns
from deixis_robot_pose import PoseOptions


class Pose(BaseModel, allow_inf_nan=False):
    time_ns: int = Field(ge=0, lt=2**63)
    position_m: tuple[float, float, float]
    orientation_xyzw: tuple[float, float, float, float]


class RobotPose(Sensor):
    def __init__(self, options: PoseOptions) -> None:
        self.options, self.last_ns, self.warned = options, -1, False
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.settimeout(0.1)

    def open(self, take: Take) -> Device:
        try:
            self.socket.bind(address := (self.options.listen, self.options.port))
        except OSError as error:
            raise InputError(f"Check `listen` and `port`: {address} gave {error}.") from None
        return Device([StreamInfo("pose", "pose", clock="robot", rate_hz=self.options.rate_hz)])

    def read(self) -> list[Reading]:
        try:
            datagram, arrival_ns = self.socket.recv(65535), host_ns()
            pose = Pose.model_validate_json(datagram)
        except TimeoutError:
            return []
        except ValidationError:
            warned, self.warned = self.warned, True
            return [] if warned else [Alarm(f"Skipping what isn't a pose: {datagram[:80]!r}")]
        if 0 <= self.last_ns - pose.time_ns < 10**9:  # repeated or overtaken; more is a clock step
            return []
        self.last_ns = pose.time_ns
        return [Item("pose", pose.time_ns, pose.model_dump(exclude={"time_ns"}), arrival_ns)]

    def close(self) -> None:
        self.socket.close()
