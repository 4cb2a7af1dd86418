"""Stands in for a robot that drives in a circle, until Ctrl-C."""

import json
import math
import socket
import time
from contextlib import suppress
from threading import Event


def drive(port: int, stopped: Event) -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        while not stopped.wait(1 / 20):
            angle = time.monotonic() / 2
            pose = {
                "time_ns": time.time_ns(),
                "position_m": [math.sin(angle), -math.cos(angle), 0],
                "orientation_xyzw": [0, 0, math.sin(angle / 2), math.cos(angle / 2)],
            }
            sender.sendto(json.dumps(pose).encode(), ("127.0.0.1", port))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        drive(9870, Event())
