"""Sensors that crash, hang or carry nothing, and disks that fill or stall."""

import errno
import shutil
import time
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from deixis import Session
from deixis.contracts.sensor import Alarm, Device
from deixis.recorder import health
from deixis.recorder.process import SensorProcess
from deixis.sessions import Mark
from deixis.sessions.manifest import Manifest
from deixis.sessions.storage import AppendFile
from deixis.sessions.writer import DeviceWriter, SessionWriter
from tests.fakes.operator import is_gone

PERIOD_NS = 20_000_000
EVERYTHING = ["video", "depth", "gaze", "audio", "imu"]


def impatient_after(monkeypatch, hurried):
    """Shortens one wait of the recorder, and no other, so that a busy machine fails no test."""

    def receive(process, timeout_s, receive=SensorProcess.receive):
        message = receive(process, 0.3 if getattr(process, "hurried", False) else timeout_s)
        process.hurried = hurried(message)
        return message

    monkeypatch.setattr(SensorProcess, "receive", receive)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("crash", "its process died"), ("exit", "the SDK gave up"), ("raise", "USB reset")],
)
def test_a_failed_sensor_restarts_on_a_new_segment_while_others_go_on(lab, cli, fault, cause):
    others = {"mic": {}} if fault == "crash" else {}
    done = cli(*lab.command({"exo": {"kinds": ["depth"], "fault": fault, "ticks": 20}} | others))
    assert done.code == 1
    assert "The take has problems" in done.out
    assert "exo: was restarted" in done.out
    assert cause in done.out
    session = Session(lab.take)
    depth = session.streams["exo.depth"]
    assert depth.segments.tolist() == [0] * 5 + [1] * 20
    assert np.array_equal(depth[2].data, depth[7].data)
    assert session.devices["exo"].details == {"life": 2}
    for steady in session.of_kind("imu"):
        assert set(np.diff(steady.times_ns)) == {PERIOD_NS}
        assert steady.arrivals_ns[-1] > depth.arrivals_ns[5]
    assert all(map(is_gone, lab.pids))


def test_a_hung_sensor_is_killed_and_restarted(lab, cli, monkeypatch):
    ticks = []

    def last_before_the_hang(message):
        ticks.extend(message[1] if message[0] == "readings" else ())
        return len(ticks) == 5 and message[0] == "readings" and bool(message[1])

    impatient_after(monkeypatch, last_before_the_hang)
    done = cli(*lab.command({"exo": {"fault": "hang", "ticks": 10}}))
    assert "exo: was restarted: it hung" in done.out
    assert Session(lab.take).streams["exo.imu"].segments.tolist() == [0] * 5 + [1] * 10
    assert all(map(is_gone, lab.pids))


def test_a_sensor_that_will_not_stop_costs_no_data(lab, cli, monkeypatch):
    impatient_after(monkeypatch, lambda message: message[0] == "stopping")
    done = cli(*lab.command({"exo": {"fault": "never stops", "ticks": 10}}))
    assert "exo: failed while stopping: it hung" in done.out
    assert lab.count("exo.imu") == 10
    assert all(map(is_gone, lab.pids))


def test_alarms_are_raised_during_the_take_and_repeated_after_it(lab, cli, monkeypatch):
    monkeypatch.setattr(health, "USELESS_S", 0.3)
    monkeypatch.setattr(health, "SILENT_S", 0.5)
    blind = {"kinds": EVERYTHING[:4], "useless": True, "fault": "alarm"}
    done = cli(*lab.command({"a": blind, "b": {"fault": "silence"}}, "--seconds", 3))
    alarms = ["a.video is black", "a.depth is blank", "glasses are not worn", "a.audio is flat"]
    for alarm in [*alarms, "a: the battery is low."]:
        assert any("ALARM" in line and alarm in line for line in done.err.splitlines()), alarm
        assert alarm in done.out
    assert "ALARM: b.imu is silent." in done.err
    assert "b.imu was silent for" in done.out
    assert "a.depth is blank" in cli("inspect", lab.take).out


def test_malformed_items_cost_only_themselves(lab, cli):
    done = cli(*lab.command({"a": {"kinds": ["imu", "audio"], "fault": "malformed", "ticks": 10}}))
    assert done.out.count("An item was left out") == 4
    assert (lab.count("a.imu"), lab.count("a.audio")) == (10, 10)


def test_a_slow_disk_drops_counted_frames_and_keeps_time_and_marks(lab, cli, monkeypatch):
    def stall(writer, readings, write=DeviceWriter.write):
        time.sleep(stalls_s.pop() if stalls_s else 0)
        write(writer, readings)

    stalls_s = [2]
    monkeypatch.setattr(DeviceWriter, "write", stall)
    exo = {"kinds": ["depth"], "side_px": 256, "ticks": 150, "marks": {40: "start", 50: "end"}}
    done = cli(*lab.command({"exo": exo}, queue_mb=0.5, planned_minutes=0.1))
    streams = Session(lab.take).streams
    depth = streams["exo.depth"]
    assert depth.dropped > 0
    assert len(depth) + depth.dropped == 150
    assert f"exo.depth: {depth.dropped} items were dropped" in done.out
    tick = int(depth.times_ns[-1]) // PERIOD_NS
    taken = np.random.default_rng(tick).integers(500, 4000, (256, 256), np.uint16)
    assert np.array_equal(depth[-1].data, taken)
    assert [item.data for item in streams["exo.marks"]] == ["start", "end"]


def test_too_little_room_for_the_planned_take_stops_the_start(lab, cli, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    done = cli(*lab.command({"exo": {"kinds": ["depth"]}}))
    assert done.code == 2
    assert "too little for 15 minutes" in done.err
    assert not lab.take.exists()


def assert_stopped_cleanly(lab, cli, done):
    assert done.code == 1
    assert "Recording stopped because the disk is full" in done.out
    assert "exo stop" in lab.log
    for stream in Session(lab.take).streams.values():
        assert len(list(stream)) >= 20
    assert cli("inspect", lab.take, "--verify").code == 0


def test_recording_stops_at_the_disks_reserve(lab, cli, monkeypatch):
    free_bytes = [10**12] * 3
    usage = lambda _: SimpleNamespace(  # noqa: E731
        free=free_bytes.pop() if free_bytes else 10**12 * (lab.count("exo.imu") < 25)
    )
    monkeypatch.setattr(shutil, "disk_usage", usage)
    assert_stopped_cleanly(lab, cli, cli(*lab.command({"exo": {"kinds": EVERYTHING}})))
    assert Session(lab.take).manifest.ended == "the disk is full"


def test_a_disk_that_fills_without_warning_leaves_everything_readable(lab, cli, monkeypatch):
    def write_until_full(file, data, write=AppendFile._write_all):
        if file.name.endswith(".nut") and file.size + len(data) > 150_000:
            write(file, data[: len(data) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        write(file, data)

    monkeypatch.setattr(AppendFile, "_write_all", write_until_full)
    assert_stopped_cleanly(lab, cli, cli(*lab.command({"exo": {"kinds": EVERYTHING}})))


def test_a_session_json_that_cannot_be_saved_for_a_while_does_not_end_the_take(
    tmp_path, monkeypatch
):
    session = SessionWriter.create(tmp_path / "take", "P01")
    keys = session.add_device("keys", Device([]))
    with monkeypatch.context() as held:
        held.setattr(Manifest, "save", Mock(side_effect=PermissionError("in use")))
        keys.write([Mark("start", 1), Alarm("low battery"), Mark("end", 2)])
    monkeypatch.setattr("deixis.sessions.writer.CHECKPOINT_S", 0)
    keys.write([])
    saved = Session(session.path)
    assert [item.data for item in saved.streams["keys.marks"]] == ["start", "end"]
    assert saved.manifest.problems == ["keys: low battery"]
    session.close()
