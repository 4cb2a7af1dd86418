import socket
from threading import Event, Thread

from deixis_robot_pose import PoseOptions
from deixis_robot_pose.sensor import RobotPose
from pretend_robot import drive

from deixis.testing.sensor import check_sensor


def test_it_keeps_the_contract():
    with socket.socket(type=socket.SOCK_DGRAM) as spare:
        spare.bind(("127.0.0.1", 0))
        _, port = spare.getsockname()
    stopped = Event()
    Thread(target=drive, args=(port, stopped)).start()
    try:
        check_sensor(lambda: RobotPose(PoseOptions(port=port)))
    finally:
        stopped.set()
