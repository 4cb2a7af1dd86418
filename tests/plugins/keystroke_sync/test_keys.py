import pytest

from deixis.sessions import Mark, host_ns
from deixis.testing.sensor import check_sensor
from deixis_keystroke_sync import KeystrokeSensorOptions
from deixis_keystroke_sync.keys import Keystroke

MS = 1_000_000


def marks(presses, **options):
    """Of keys pressed at these milliseconds."""
    sensor = Keystroke(KeystrokeSensorOptions(**options))
    for key, ms in presses:
        sensor.press(key, ms * MS)
    return [(mark.name, mark.time_ns // MS) for mark in sensor.stop()]


def held(key, at_ms, delay_ms, period_ms):
    return [(key, at_ms), *((key, at_ms + delay_ms + n * period_ms) for n in range(40))]


def test_it_keeps_the_contract():
    check_sensor(lambda: Keystroke(KeystrokeSensorOptions()), seconds=0.05, patience_s=60)


def test_each_mark_has_the_time_of_its_key_whatever_the_caps_lock():
    presses = [(" ", 0), ("g", 900), ("k", 950), ("G", 2500), (" ", 2600), ("x", 3000)]
    names = ["start", "canonical", "canonical", "end", "discard"]
    assert marks(presses) == list(zip(names, [0, 900, 2500, 2600, 3000], strict=True))


@pytest.mark.parametrize(("delay_ms", "period_ms"), [(250, 33), (500, 83), (660, 40), (1000, 100)])
def test_a_held_key_counts_once(delay_ms, period_ms):
    presses = held(" ", 0, delay_ms, period_ms) + held("g", 6000, delay_ms, period_ms)
    expected = [("start", 0), ("canonical", 6000), ("end", 12_000)]
    assert marks(presses + held(" ", 12_000, delay_ms, period_ms)) == expected


def test_ending_one_interaction_and_starting_the_next_at_once_is_no_repeat():
    presses = [(" ", 0), (" ", 4000), (" ", 4200)]
    assert marks(presses) == [("start", 0), ("end", 4000), ("start", 4200)]


def test_a_quick_second_press_is_delivered_without_waiting_for_another_key():
    sensor, then_ns = Keystroke(KeystrokeSensorOptions()), host_ns() - 1000 * MS
    sensor.press(" ", then_ns)
    sensor.press(" ", then_ns + 400 * MS)
    assert sensor.read() == [Mark("start", then_ns), Mark("end", then_ns + 400 * MS)]


def test_discarding_an_open_interaction_ends_it():
    presses = [(" ", 0), ("d", 500), (" ", 900)]
    names = [name for name, _ in marks(presses, discard_key="D")]
    assert names == ["start", "end", "discard", "start"]


def test_quitting_delivers_the_earlier_marks_first():
    sensor = Keystroke(KeystrokeSensorOptions())
    for key in " qg":
        sensor.press(key, 5)
    assert [sensor.read(), sensor.read()] == [[Mark("start", 5)], None]
