"""examples/refer360.yaml through the real recorder, with a fake Kinect and a fake phone.

The host clock of every process, and with it the fakes' clocks, skips a second whenever the recorder
has caught up. So time passes as fast as the computer allows, however busy that is.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import deixis
from deixis.spec.document import Document
from tests.fakes.kinect import FakeKinects, build, true_time_ns
from tests.fakes.phone import FakePhone

EXAMPLE = Path(__file__).parents[2] / "examples" / "refer360.yaml"
MINUTES = 10
FRAME_NS = 10**9 / 30
PATIENCE_S = 300
SITECUSTOMIZE = """
import mmap, time
with open({path!r}, "r+b") as file:
    skipped_ns = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")
time.perf_counter_ns = lambda real=time.perf_counter_ns: real() + skipped_ns[0]
"""


class HostClock:
    """Python processes that have `folder` on their path read this clock as the host's."""

    def __init__(self, folder):
        self.path = folder / "skipped"
        self._skipped_ns = np.memmap(self.path, np.int64, "w+", shape=1)
        (folder / "sitecustomize.py").write_text(SITECUSTOMIZE.format(path=str(self.path)))

    def __call__(self):
        return time.perf_counter_ns() + int(self._skipped_ns[0])

    def skip_a_second(self):
        self._skipped_ns[0] += 10**9


def against_fakes(folder, kinects, phone):
    """The example without its microphone, and so without transcripts."""
    spec = Document.parse(EXAMPLE.read_text(), str(EXAMPLE)).data
    sensors = spec["record"]["sensors"]
    del sensors["mic"]
    sensors["exo"] |= kinects.options
    # A second of packets at once can overflow UDP's buffer, as no phone could make it.
    sensors["ego"] |= {"address": phone.address, "transport": "tcp", "timeout_s": 20}
    spec["record"] |= {"planned_minutes": 1, "start_timeout_s": 120, "hang_timeout_s": 60}
    spec["prepare"]["transcriber"] = None
    (folder / "refer360.yaml").write_text(json.dumps(spec))
    return folder / "refer360.yaml"


def record(spec, phone, clock):
    """Marks an interaction each minute, and ends a while after the one at the last minute."""
    folder, said = spec.parent, spec.with_name("said.txt")
    with said.open("w") as output:
        recorder = subprocess.Popen(
            [sys.executable, "-m", "deixis", "record", spec, "--participant", "P01"],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=os.environ | {"PYTHONPATH": str(folder)},
            bufsize=0,
        )

    def until(condition):
        deadline_s = time.monotonic() + PATIENCE_S
        while not condition():
            assert recorder.poll() is None, said.read_text()
            assert time.monotonic() < deadline_s, said.read_text()
            time.sleep(0.04)

    def stored_ns():
        """The host time up to which the session has every stream that is checked."""
        streams = deixis.Session(folder / "sessions/P01-01").streams
        phone_ns = min(streams[name].rows[-1]["time_ns"] for name in ("ego.scene", "ego.gaze"))
        return min(streams["exo.color"].rows[-1]["arrival_ns"], phone.true_host_ns(phone_ns))

    def go_on_to(time_ns):
        while (now_ns := clock()) < time_ns:
            until(lambda: stored_ns() > now_ns - 1e9)
            clock.skip_a_second()

    def press(key):
        logged = len(phone.events)
        recorder.stdin.write(key)
        until(lambda: len(phone.events) > logged)
        go_on_to(clock() + 2e9)

    with recorder:
        try:
            until(lambda: "Space starts" in said.read_text())
            began_ns = clock()
            for minute in range(MINUTES + 1):
                go_on_to(began_ns + minute * 60e9)
                for key in (b" ", b"g", b" "):
                    press(key)
            go_on_to(clock() + 3e9)
            recorder.stdin.write(b"q")
            code = recorder.wait(PATIENCE_S)
            assert code == ("The take has problems" in said.read_text()), said.read_text()
        finally:
            recorder.kill()
    return said.read_text()


def test_the_example_is_valid(cli):
    finished = cli("validate", EXAMPLE)
    assert finished.code == 0, finished.err


@pytest.mark.slow
def test_ten_minutes_with_a_slow_kinect_and_a_phone_that_is_ahead(program, tmp_path, monkeypatch):
    kinects = FakeKinects(build(program("gcc"), tmp_path), tmp_path / "usb", monkeypatch)
    clock = HostClock(tmp_path)
    # Small images and a tenth of the IMU's samples save most of the work.
    kinects.set(skipped=clock.path, drift_ppm=-390, queue=100_000, shrink=16, imu_step_us=6000)
    with FakePhone("invisible", clock, ahead_s=2, first_report_s=0.5) as phone:
        said = record(spec := against_fakes(tmp_path, kinects, phone), phone, clock)
    assert kinects.misuse() == []
    assert len(kinects.log("open")) == 1, said

    study = deixis.run(spec).study
    timeline = study.timeline("P01-01")
    exo, ego, gaze = (timeline[name] for name in ("exo.color", "ego.scene", "ego.gaze"))
    # A computer that is too busy to answer probes in time may rightly be in doubt.
    flags = [set(each.flags) - {"doubtful_sync"} for each in study.interactions]
    assert flags == [set()] * (MINUTES + 1)
    assert study.interactions[-1].end_ns - study.interactions[0].start_ns > MINUTES * 60e9
    assert study.sessions["P01-01"].clocks["exo.device"]["drift_ppm"] == pytest.approx(-390, abs=2)
    assert timeline.session.devices["ego"].details["recording_ids"] == phone.saved

    def truths_ns(time_ns):
        """When the two frames that are taken to show that moment were really exposed."""
        phone_ns = ego.stream.times_ns[ego.nearest(time_ns)]
        return true_time_ns(exo.stream.jpeg(exo.nearest(time_ns))), phone.true_host_ns(phone_ns)

    apart_ns, off_ns = [], []
    for each in study.interactions:
        frames_ns = exo.times_ns[exo.between(each.start_ns, each.end_ns)]
        apart_ns += [abs(np.subtract(*truths_ns(time_ns))) for time_ns in frames_ns]
        off_ns += [abs(true_ns - each.canonical_ns[0]) for true_ns in truths_ns(*each.canonical_ns)]
    print(f"ego and exo {max(apart_ns) / 1e6:.1f} ms apart; {max(off_ns) / 1e6:.1f} ms from a mark")
    print(f"{len(exo.stream)} frames, {len(gaze.stream)} gaze samples")
    assert max(apart_ns) < FRAME_NS
    assert max(off_ns) < FRAME_NS

    # The fake numbers its gaze samples, from the first that it sends.
    assert [item.data.x_px for item in gaze.stream] == list(range(len(gaze.stream)))
    assert gaze.times_ns[-1] > study.interactions[-1].end_ns
    assert exo.stream.gaps == timeline["exo.depth"].stream.gaps == ego.stream.gaps == 0

    marks = timeline.session.streams["keys.marks"]
    assert [name for name, _ in phone.events] == [mark.data for mark in marks]
    logged_ns = [phone.true_host_ns(phone_ns) for _, phone_ns in phone.events]
    assert np.median(np.abs(marks.times_ns - logged_ns)) < FRAME_NS
