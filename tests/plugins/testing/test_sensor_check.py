from threading import Event

import numpy as np
import pytest

from deixis.contracts.sensor import Device, Sensor
from deixis.sessions import Gaze, Item, Probe, StreamInfo, host_ns
from deixis.testing.sensor import check_sensor


class Sound(Sensor):
    """Gives three readings, and ends the take."""

    def open(self, take):
        self.left = [1, 2, 3]
        return Device([StreamInfo("gaze", "gaze", "device", 200)])

    def read(self):
        return [self.reading(self.left.pop(0))] if self.left else None

    def reading(self, number):
        return Item("gaze", number, Gaze(1, 2), host_ns())


def check(patience_s=60, **changes):
    check_sensor(type("Changed", (Sound,), changes), seconds=60, patience_s=patience_s)


def test_a_sound_sensor_passes():
    check()


@pytest.mark.parametrize(
    ("reading", "rule"),
    [
        (lambda n: Item("gaze", -n, Gaze(1, 2)), "time went backwards in checked.gaze"),
        (lambda n: Item("gaze", n / 2, Gaze(1, 2)), "must be an integer"),
        (lambda n: Item("gaze", n, Gaze(1, 2), 1_800_000_000 * 10**9), "must come from `host_ns"),
        (lambda n: Item("gaze", n, np.zeros((4, 4))), "must fit its streams"),
        (lambda n: Item("gaze", n, lambda: 0), "`read` raised"),
        (lambda n: Probe("device", n, host_ns(), host_ns()), "gaze delivered nothing"),
    ],
)
def test_a_broken_rule_is_named(reading, rule):
    with pytest.raises(AssertionError, match=rule):
        check(reading=staticmethod(reading))


def test_a_sensor_that_will_not_stop_is_caught():
    released = Event()
    with pytest.raises(AssertionError, match="`stop` must return"):
        check(patience_s=2, stop=lambda _: released.wait() and ())
    released.set()


def test_close_must_work_after_a_failed_open():
    with pytest.raises(AssertionError, match="`close` raised AttributeError"):
        check(close=lambda sensor: sensor.left.clear())
