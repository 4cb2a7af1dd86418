"""`deixis record`, with its live display, against real time on two cores.

    python -m tests.benchmarks.recording [--seconds 180] [--folder DIR]

Made-up devices deliver 1080p MJPEG, 640×576 depth and infrared at 30 fps, a 1.6 kHz IMU, 200 Hz
gaze and 7 channels at 48 kHz. Their CPU time counts; a real SDK's own is not included. It writes
about 2 GB a minute, and deletes it.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from deixis import Session
from tests.fakes import full_rig_plugin

CORES = 2
MAX_GROWTH = 1.05
SENSORS = {"exo": ["video", "depth", "infrared", "imu"], "ego": ["gaze"], "mic": ["audio"]}


def record(folder, seconds):
    """Returns (wall s, CPU s, resident bytes) of all its processes, twice a second."""
    sensors = {name: {"use": "paced", "kinds": kinds} for name, kinds in SENSORS.items()}
    (spec := folder / "rig.yaml").write_text(json.dumps({"record": {"sensors": sensors}}))
    command = [sys.executable, "-m", "deixis", "record", spec, "--participant", "P01"]
    command += ["--seconds", str(seconds), "--plugin", full_rig_plugin.__file__]
    as_in_a_terminal = os.environ | {"TTY_COMPATIBLE": "1", "TERM": "xterm"}
    samples = []
    with (folder / "screen").open("wb") as screen:
        streams = {"stdin": subprocess.DEVNULL, "stdout": screen, "stderr": screen}
        recorder = psutil.Popen(command, env=as_in_a_terminal, **streams)
    while recorder.poll() is None:
        time.sleep(0.5)
        with suppress(psutil.Error):
            processes = [recorder, *recorder.children(recursive=True)]
            if len(processes) > len(SENSORS) and (folder / "sessions" / "P01-01").exists():
                cpu_s = sum(sum(each.cpu_times()[:2]) for each in processes)
                resident = sum(each.memory_info().rss for each in processes)
                samples.append((time.monotonic(), cpu_s, resident))
    screen = (folder / "screen").read_text()
    if recorder.returncode and "The take has problems" not in screen:  # lost frames are a result
        sys.exit(screen[-2000:])
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--folder", type=Path, help="on the disk to record to")
    arguments = parser.parse_args()
    if hasattr(process := psutil.Process(), "cpu_affinity"):
        process.cpu_affinity(process.cpu_affinity()[:CORES])

    with TemporaryDirectory(dir=arguments.folder, ignore_cleanup_errors=True) as temporary:
        samples = record(Path(temporary), arguments.seconds)
        session = Session(Path(temporary, "sessions", "P01-01"))
        stored_bytes = sum(file.stat().st_size for file in session.path.glob("streams/*/*"))
        print("| Stream | Stored | Missing | Seconds |\n|---|---|---|---|")
        whole = True
        for stream in session.streams.values():
            rate_hz = full_rig_plugin.ITEMS_HZ[stream.kind]
            due = round(stream.times_ns[-1] * rate_hz / 1e9) + 1
            missing = max(due - len(stream), stream.dropped)
            whole &= not missing and due / rate_hz > arguments.seconds - 0.25
            print(f"| {stream.name} | {len(stream)} | {missing} | {due / rate_hz:.1f} |")

    sixth = max(1, len(samples) // 6)
    early, late = (
        median(s[2] for s in part) for part in (samples[sixth : 2 * sixth], samples[-sixth:])
    )
    cores = (samples[-1][1] - samples[0][1]) / (samples[-1][0] - samples[0][0])
    print("\n| | Measured | Baseline | Ratio |\n|---|---|---|---|")
    print(f"| Cores busy | {cores:.2f} | {CORES} | {cores / CORES:.2f} |")
    print(f"| Memory, last and second sixth (MB) | {late / 1e6:.0f} | {early / 1e6:.0f} ", end="")
    print(f"| {late / early:.3f} |")
    met = whole and late / early <= MAX_GROWTH
    print(f"\n{stored_bytes / arguments.seconds / 1e6:.0f} MB/s written. ", end="")
    print(f"Target (nothing missing, memory within {MAX_GROWTH}×): {'met' if met else 'MISSED'}")
    sys.exit(not met)


if __name__ == "__main__":
    main()
