"""What real video costs in each command, beside FFmpeg's plain re-encoding.

    python -m tests.benchmarks.video [--seconds 30] [--height 1080] [--faceless] [PART ...]

The video is the real RGB-D clip, played 2.4 times as fast, looped, and scaled up at 30 frames a
second. All of it lies in interactions of 5 s. DEIXIS_POSE_WEIGHTS must be a folder that has
CenterFace too. `--faceless` shows a part of the room with no face, from a camera that sways.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from PIL import Image

import deixis
from deixis.cues.observations import TRACKED_EVERY_NS, Observations, TrackedFrame
from deixis.study import Timeline
from deixis_pose import PoseOptions
from deixis_pose.tracker import PoseTracker
from deixis_review.footage import Footage
from tests.conftest import SHARED

ROOM = SHARED / "pointing/rgbd/color"
DEIXIS = f"{sys.executable} -m deixis"
RATE_HZ, INTERACTION_S = 30, 5
PARTS = ("refer360", "again", "elan", "coco", "preview", "moments", "deface", "memory")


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


def write_study(folder, seconds, height, is_faceless=False, interaction_s=INTERACTION_S):
    """Returns the cost of importing it."""
    source = f"-stream_loop -1 -framerate 12 -i {ROOM}/%05d.jpg -t {seconds}"
    view = "crop=560:315:40+40*sin(3*t):150," if is_faceless else ""
    filters = f"fps={RATE_HZ},{view}scale={height * 16 // 9}:{height}:out_range=tv,setsar=1"
    cost(folder, f"ffmpeg {source} -vf {filters} -pix_fmt yuv420p -preset veryfast -g 30 cam.mp4")
    marks = [
        f"{start},start\n{start + 2},canonical\n{start + interaction_s - 0.001},end\n"
        for start in range(0, seconds, interaction_s)
    ]
    (folder / "m.csv").write_text("time,name\n" + "".join(marks))
    (folder / "participants.csv").write_text("id,release_consent\nP1,yes\n")
    (folder / "s.yaml").write_text("prepare: {transcriber: null}")
    return cost(folder, f"{DEIXIS} import cam.mp4 m.csv --to sessions/P1-01 --participant P1")


def export(folder, name, to):
    return cost(folder, f"{DEIXIS} export s.yaml {name} --unreviewed --to {to}")


def preview(timeline: Timeline):
    footage, count = Footage(timeline, None), RATE_HZ * INTERACTION_S
    started_s = time.process_time()
    size_kb = sum(len(footage.jpeg("cam.video", index)) for index in range(count)) / count / 1000
    spent_ms = 1000 * (time.process_time() - started_s) / count
    print(f"The review page's playback: {spent_ms:.0f} CPU ms and {size_kb:.0f} kB a frame")


def moments(study, timeline: Timeline):
    """Each interaction's apex by following people, and by searching each frame anew."""
    video, tracker = timeline["cam.video"], PoseTracker(PoseOptions())
    apart = []
    for each in study.interactions:
        followed, searched = [], []
        for index in video.between(each.start_ns, each.end_ns).tolist():
            if people := timeline.people["cam.video"].get(index):
                time_ns, image = int(video.times_ns[index]), video.stream[index].data
                followed.append(TrackedFrame(time_ns, people))
                searched.append(TrackedFrame(time_ns, tracker.track(Image.fromarray(image))))
        one, other = (Observations((0, 0), tracked=it).apex_ns() for it in (followed, searched))
        apart.append(round(abs(one - other) / TRACKED_EVERY_NS))
    print(f"Tracked frames between the followed and the searched apex: {apart}")
    print("The clip repeats after 15 of them, so 15 is the same moment of the same gesture.")


def memory(folder):
    """At 360p, to keep it short. Each video is two interactions, so those grow with it."""
    for minutes in (1, 10):
        (study := folder / f"{minutes}-minutes").mkdir()
        imported = write_study(study, 60 * minutes, 360, interaction_s=30 * minutes)
        costs = imported, cost(study, f"{DEIXIS} run s.yaml"), export(study, "refer360", "first")
        peaks = ", ".join(f"{each.peak_mb:.0f}" for each in costs)
        print(f"{minutes} minutes: import, run and export take {peaks} MB")


def main(given, folder):
    if "memory" in given.parts:
        memory(folder)
    if given.parts == ["memory"]:
        return
    imported = write_study(folder, given.seconds, given.height, given.faceless)
    plain = cost(folder, "ffmpeg -i cam.mp4 -c:v libx264 -preset veryfast -crf 18 -bf 0 plain.mp4")

    def show(name, spent):
        print(
            f"{name}: {spent.cpu_s:.1f} CPU s, {spent.cpu_s / plain.cpu_s:.2f} of FFmpeg's, "
            f"on {spent.cores:.1f} cores, in {spent.peak_mb:.0f} MB",
            flush=True,
        )

    show("FFmpeg", plain)
    show("import", imported)
    show("run", cost(folder, f"{DEIXIS} run s.yaml"))
    for name in ("coco", "elan", "refer360"):
        if name in given.parts:
            for searched in folder.glob(".deixis/*/faces"):
                shutil.rmtree(searched)
            show(f"export {name}", export(folder, name, name))
    if "again" in given.parts:
        show("export refer360, with the faces cached", export(folder, "refer360", "again"))
    if "deface" in given.parts:
        show("deface", cost(folder, f"{sys.executable} -m deface.deface cam.mp4 -o deface.mp4"))
    study = deixis.run(folder / "s.yaml").study
    if "preview" in given.parts:
        preview(study.timeline("P1-01"))
    if "moments" in given.parts:
        moments(study, study.timeline("P1-01"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["refer360"], help=f"Of {', '.join(PARTS)}")
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--height", type=int, default=1080)
    parser.add_argument("--faceless", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
