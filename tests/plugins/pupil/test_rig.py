"""The fake phone through `deixis record` and the synchronizer."""

import json
import socket
from contextlib import closing

import numpy as np
import pytest

from deixis import Session
from deixis.contracts.sensor import Take
from deixis.sessions import Probe, SessionWriter
from deixis.study import Timeline
from deixis_pupil import PupilSensorOptions
from deixis_pupil.live.sensor import Pupil
from tests.fakes.phone import FakePhone
from tests.fakes.simulated import synchronizer


def pupil(phone):
    return Pupil(PupilSensorOptions(address=phone.address, transport="tcp", timeout_s=20))


@pytest.fixture
def refusal(cli, tmp_path):
    def refusal(address):
        sensors = {"ego": {"use": "pupil", "address": address, "timeout_s": 20}}
        spec = tmp_path / "rig.yaml"
        spec.write_text(json.dumps({"record": {"sensors": sensors, "start_timeout_s": 120}}))
        done = cli("record", spec, "--participant", "P1", "--seconds", 1)
        assert done.code == 2
        assert "Traceback" not in done.err
        assert not list(tmp_path.glob("sessions/*"))
        return " ".join(done.err.split())

    return refusal


def test_an_unreachable_phone_begins_no_session(refusal):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "Open the Companion app" in refusal(f"127.0.0.1:{closed.getsockname()[1]}")


def test_nor_does_one_that_refuses_to_record(refusal):
    with FakePhone(refusals={"recording:start": "Low battery"}) as phone:
        assert "refused to record: Low battery" in refusal(phone.address)


def test_a_take_of_nobody_as_in_deixis_live_leaves_no_recording_on_the_phone():
    with FakePhone() as phone, closing(pupil(phone)) as sensor:
        sensor.open(Take("live", "", "ego"))
        sensor.start()
        assert phone.recording is None


def test_setting_the_phones_clock_during_a_take_does_not_stretch_it(tmp_path):
    with (
        FakePhone("invisible", report_every_s=0.1) as phone,
        SessionWriter.create(tmp_path / "take", "P1") as session,
        closing(pupil(phone)) as sensor,
    ):
        ego = session.add_device("ego", sensor.open(Take("take", "P1", "ego")))
        sensor.start()
        for step_s in (0, 14_000 * 60, -15_000 * 60):
            phone.step_clock(step_s)
            probes = 0
            while probes < 20:
                ego.write(readings := sensor.read())
                probes += sum(isinstance(each, Probe) for each in readings)
        ego.write(sensor.stop())

    recorded = Session(tmp_path / "take")
    gaze = Timeline(recorded, synchronizer().synchronize(recorded))["ego.gaze"]
    assert np.ptp(gaze.stream.times_ns) > 14_000 * 60e9
    assert len(gaze.order) == len(gaze.stream)
    steady_ns = np.arange(len(gaze.stream)) * 5_000_000
    assert np.ptp(gaze.times_ns - steady_ns) < 100_000_000
