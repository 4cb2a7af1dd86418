"""What `export refer360` costs with faces blurred, beside FFmpeg's plain re-encoding.

    python -m tests.benchmarks.export_speed [SECONDS] [again] [turns] [deface] [faceless]

The video is the real RGB-D clip, looped and scaled to 1080p at 30 frames a second, and all of it
lies in interactions of 5 s. DEIXIS_POSE_WEIGHTS must be a folder that has CenterFace too.
`faceless` shows a part of the room with no face, from a camera that sways, as a head-worn one does.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import av

from deixis_pose import PoseOptions
from deixis_pose.face_scans import Scanner
from deixis_pose.faces import face_finder

ROOM = Path(__file__).resolve().parents[3] / "shared/data/pointing/rgbd/color"
DEIXIS = f"{sys.executable} -m deixis"
INTERACTION_S = 5


class Cost(NamedTuple):
    cpu_s: float
    cores: float
    peak_mb: float


def cost(folder, command):
    started_s = time.monotonic()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen(command.split(), cwd=folder, **quiet).pid, 0)
    assert status == 0, command
    cpu_s = usage.ru_utime + usage.ru_stime
    return Cost(cpu_s, cpu_s / (time.monotonic() - started_s), usage.ru_maxrss / 1024)


def write_study(folder, seconds, is_faceless):
    source = f"-stream_loop -1 -framerate 12 -i {ROOM}/%05d.jpg -t {seconds}"
    view = "crop=560:315:40+40*sin(3*t):150," if is_faceless else ""
    filters = f"fps=30,{view}scale=1920:1080:out_range=tv,setsar=1"
    cost(folder, f"ffmpeg {source} -vf {filters} -pix_fmt yuv420p -preset veryfast -g 30 cam.mp4")
    marks = [
        f"{start},start\n{start + 2},canonical\n{start + INTERACTION_S - 0.001},end\n"
        for start in range(0, seconds, INTERACTION_S)
    ]
    (folder / "m.csv").write_text("time,name\n" + "".join(marks))
    (folder / "participants.csv").write_text("id,release_consent\nP1,yes\n")
    (folder / "s.yaml").write_text("prepare: {transcriber: null}")
    cost(folder, f"{DEIXIS} import cam.mp4 m.csv --to sessions/P1-01 --participant P1")


def search_s(folder):
    """The CPU time of the search for faces alone, without decoding."""
    finder, spent_s = face_finder(PoseOptions()), 0
    with av.open(folder / "cam.mp4") as video:
        clip = []
        for frame in video.decode(video=0):
            clip.append((round(frame.time * 1e9), frame.to_image()))
            if len(clip) == 30 * INTERACTION_S:
                started_s = time.process_time()
                list(finder.in_clip(clip))
                spent_s, clip = spent_s + time.process_time() - started_s, []
    return spent_s


def main(seconds, parts, folder):
    write_study(folder, seconds, "faceless" in parts)
    plain = cost(folder, "ffmpeg -i cam.mp4 -c:v libx264 -preset veryfast -crf 18 -bf 0 plain.mp4")
    print(f"FFmpeg: {plain.cpu_s:.1f} CPU s, on {plain.cores:.1f} cores")

    def show(name, command):
        spent = cost(folder, command)
        print(
            f"{name}: {spent.cpu_s:.1f} CPU s, {spent.cpu_s / plain.cpu_s:.2f} of FFmpeg's, "
            f"on {spent.cores:.1f} cores, in {spent.peak_mb:.0f} MB"
        )
        return spent.cpu_s

    show("run", f"{DEIXIS} run s.yaml")
    export_s = show("export", f"{DEIXIS} export s.yaml refer360 --unreviewed --to first")
    if "again" in parts:
        show("export again", f"{DEIXIS} export s.yaml refer360 --unreviewed --to second")
    if "turns" in parts:
        with_turns_s = search_s(folder)
        with patch.object(Scanner, "_other_quarters", return_value=set()):
            added_s = with_turns_s - search_s(folder)
        print(f"Finding which way is up: {added_s / (export_s - added_s):.1%} of the export")
    if "deface" in parts:
        deface_s = show("deface", f"{sys.executable} -m deface.deface cam.mp4 -o deface.mp4")
        print(f"export: {export_s / deface_s:.2f} of deface's")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 30, sys.argv[2:], Path(scratch))
