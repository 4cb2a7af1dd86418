"""Small sessions whose every time is made up here, so that tests know the truth."""

from dataclasses import dataclass

import numpy as np

from deixis.contracts.sensor import Device
from deixis.plugins import Registry
from deixis.sessions import Gaze, Item, Mark, Probe, Session, SessionWriter, StreamInfo
from deixis.study import Timeline

START_S = 1000
"""What the host's clock reads when a session begins. All other seconds count from then."""
GAZE = StreamInfo("gaze", "gaze", "device")
EVENTS = StreamInfo("events", "events", "device")
REGISTRY = Registry()


def host_ns(seconds):
    return np.rint((START_S + np.asarray(seconds, float)) * 1e9).astype(np.int64).tolist()


@dataclass(frozen=True)
class Clock:
    offset_ns: int = 1_700_000_000 * 10**9
    drift_ppm: float = 0
    steps: tuple[tuple[float, float], ...] = ()
    """When the clock jumps, and by how many seconds."""

    def __call__(self, seconds):
        seconds = np.asarray(seconds, float)
        read_s = seconds * (1 + self.drift_ppm / 1e6)
        read_s = read_s + sum(size_s * (seconds >= at_s) for at_s, size_s in self.steps)
        return (self.offset_ns + np.rint(read_s * 1e9).astype(np.int64)).tolist()


def delays_s(count, seed=0):
    return np.random.default_rng(seed).uniform(0.002, 0.030, count)


def samples(clock, times_s, late_s=None):
    """Gaze at these times. With `late_s` it has arrival times, and nothing overtakes."""
    arrivals_ns = [None] * len(times_s)
    if late_s is not None:
        arrivals_ns = host_ns(np.maximum.accumulate(times_s + late_s))
    pairs = zip(clock(times_s), arrivals_ns, strict=True)
    return [Item("gaze", time_ns, Gaze(0, 0), arrival_ns) for time_ns, arrival_ns in pairs]


def probes(clock, sent_s, seed=0):
    read_s = sent_s + delays_s(len(sent_s), seed + 1)
    received_s = read_s + delays_s(len(sent_s), seed + 2)
    trips = zip(clock(read_s), host_ns(sent_s), host_ns(received_s), strict=True)
    return [Probe("device", *trip) for trip in trips]


def pressed(marks):
    """The operator's marks, given as (seconds, name)."""
    return [Mark(name, host_ns(time_s)) for time_s, name in marks]


def logged(clock, marks):
    """A device's own copy of marks."""
    return [Item("events", clock(time_s), name) for time_s, name in marks]


def write_session(path, streams=(GAZE, EVENTS), participant="P01", **devices):
    """Each keyword is a device's name and its readings. It has the streams that they are of."""
    with SessionWriter.create(path, participant, simulated=True) as session:
        for name, readings in devices.items():
            used = {reading.stream for reading in readings if isinstance(reading, Item)}
            own = [stream for stream in streams if stream.name in used]
            session.add_device(name, Device(own)).write(readings)
    return Session(path)


def synchronised(session, **options):
    synchronizer = REGISTRY.part("synchronizer", "timestamp", options).build()
    return Timeline(session, synchronizer.synchronize(session))


def errors_ms(track, times_s):
    """How far each item is placed from its true time."""
    assert len(track.order) == len(times_s), "every item must be placed"
    return np.abs(track.times_ns - host_ns(times_s)) / 1e6
