"""A study folder in which to run `deixis record`, in this process or in one of its own."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from deixis import InputError, Session

PLUGIN = Path(__file__).with_name("unruly_plugin.py")
PATIENCE_S = 120


def until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(0.02)
    return found


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Lab:
    def __init__(self, folder):
        self.folder, self.spec = folder, folder / "study.yaml"
        self.take = folder / "sessions" / "P07-01"

    def command(self, sensors, *flags, participant="P07", **section):
        """A sensor that names no other is the unruly one."""
        unruly = {"use": "unruly", "log": str(self.folder / "log")}
        rig = {name: each if "use" in each else unruly | each for name, each in sensors.items()}
        patient = {"start_timeout_s": PATIENCE_S, "hang_timeout_s": PATIENCE_S, "reserve_gb": 0}
        self.spec.write_text(json.dumps({"record": {"sensors": rig, **patient, **section}}))
        words = ("record", self.spec, "--participant", participant, "--plugin", PLUGIN, *flags)
        return [str(word) for word in words]

    @contextmanager
    def running(self, command, **streams):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE} | streams
        with subprocess.Popen([sys.executable, "-m", "deixis", *command], **streams) as process:
            try:
                yield process
            finally:
                process.kill()

    @property
    def log(self):
        file = self.folder / "log"
        return file.read_text().splitlines() if file.exists() else []

    @property
    def pids(self):
        return [int(line.split()[-1]) for line in self.log if " open " in line]

    def count(self, stream):
        with suppress(InputError, KeyError):
            return len(Session(self.take).streams[stream])
        return 0
