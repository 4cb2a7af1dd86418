import json
import random
import subprocess
import time

import psutil
import pytest

from deixis import Session
from deixis.sessions import host_ns
from tests.fakes.operator import is_gone, until

KILLS = 20
RIG = {"rig": {"use": "simulated", "light": True, "fps": 30, "drops": 0}}


@pytest.mark.slow
def test_a_killed_recorder_loses_a_quarter_second_at_most(lab, cli):
    rng, lost_s = random.Random(0), {}
    for number in range(1, KILLS + 1):
        path = lab.take.with_name(f"P07-{number:02}")
        with lab.running(lab.command(RIG), stderr=subprocess.DEVNULL) as recorder:
            until(path.exists)
            sensors = psutil.Process(recorder.pid).children(recursive=True)
            time.sleep(rng.uniform(0, 3))
            killed_ns = host_ns()
            recorder.kill()
        assert sensors
        until(lambda: all(is_gone(sensor.pid) for sensor in sensors))  # noqa: B023

        session = Session(path)
        began_ns = session.manifest.started_host_ns
        ends_ns = []
        for stream in session.streams.values():
            assert len(list(stream)) == len(stream)
            assert (stream.verify(), stream.gaps) == ([], 0)
            if stream.rate_hz:
                ends_ns.append(stream.arrivals_ns.max(initial=began_ns))
        lost_s[session.id] = int(killed_ns - min(ends_ns, default=began_ns)) / 1e9

    lab.spec.write_text("prepare: {synchronizer: timestamp, segmenter: keystroke}\n")
    done = cli("run", lab.spec, "--until", "segment", "--out", lab.folder / "out")
    assert done.code == 0, done.err
    assert list(json.loads((lab.folder / "out" / "sync.json").read_text())) == list(lost_s)
    print(f"The most lost in {KILLS} kills: {max(lost_s.values()):.3f} s")
    assert max(lost_s.values()) <= 0.25, str(lost_s)
