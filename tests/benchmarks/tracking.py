"""The `pose` tracker: its rays, its false rays and its share of `predict`; and gaze across views.

    python -m tests.benchmarks.tracking [rays] [false] [yourefit] [gaze] [time]

`yourefit` gives what real pointing says about the rules in `deixis_pose.gestures`: which ray to
prefer, and how many real gestures each limit would lose. It reads only the train split.
"""

import csv
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import deixis
from deixis.cues import SessionCues, from_people
from deixis.samples.pictures import open_image
from deixis.study import Timeline
from deixis_pose import PoseOptions, gestures
from deixis_pose.tracker import PoseTracker
from tests.fakes.simulated import record_session, synchronizer

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
TRACKER = PoseTracker(PoseOptions())
FOREARM_M = 0.26


def miss_deg(start, through, point):
    aim, wanted = (np.subtract(each, start) @ (1, 1j) for each in (through, point))
    return np.degrees(np.abs(np.angle(aim / wanted)))


def ray_in(image):
    return next(iter(from_people(TRACKER.track(image)).cues.rays), None)


def mirrored(image, point):
    return ImageOps.mirror(image), (image.width - point[0], point[1])


def shrunk(image, point):
    canvas, corner = Image.new("RGB", image.size, "gray"), (image.width // 3, image.height // 3)
    canvas.paste(image.resize(corner), corner)
    return canvas, np.divide(point, 3) + corner


def rays():
    with (DATA / "pointing/named.csv").open() as file:
        rows = list(csv.DictReader(file))
    idle = sorted((DATA / "pointing/nobody_points").iterdir())
    for name, change in (
        ("as taken", lambda *same: same),
        ("mirrored", mirrored),
        ("shrunk", shrunk),
    ):
        misses_deg = []
        for row in rows:
            centre = [(float(row[f"{axis}1"]) + float(row[f"{axis}2"])) / 2 for axis in "xy"]
            image, centre = change(open_image(DATA / "pointing" / row["image"]), centre)
            if ray := ray_in(image):
                misses_deg.append(miss_deg(ray[:2], ray[2:4], centre))
        false = sum(bool(ray_in(change(open_image(file), (0, 0))[0])) for file in idle)
        print(
            f"{name}: a ray in {len(misses_deg)} of {len(rows)}, off by "
            f"{np.median(misses_deg):.1f}° (median), {max(misses_deg):.1f}° at most; "
            f"where nobody points, {false} of {len(idle)}"
        )


def false():
    files = sorted((DATA / "refcoco/images").iterdir())[1::2]
    count = sum(bool(ray_in(open_image(file))) for file in files)
    print(f"RefCOCO: a ray in {count} of {len(files)} photos")


def yourefit():
    lines = (DATA / "yourefit/labels.jsonl").read_text(encoding="utf-8").splitlines()
    names = ("eye", "fingertip", "elbow", "wrist", "bbox_xyxy")
    rows = [r for r in map(json.loads, lines) if r["split"] == "train" and all(map(r.get, names))]
    eye, tip, elbow, wrist, box = (np.array([row[name] for row in rows]) for name in names)
    centre = (box[:, :2] + box[:, 2:]) / 2
    by_eye, by_forearm = miss_deg(eye, tip, centre), miss_deg(elbow, wrist, centre)
    apart_deg = miss_deg(eye, tip, eye + wrist - elbow)
    for low, high in ((0, 20), (20, 45), (45, 75), (75, 180)):
        these = (low <= apart_deg) & (apart_deg < high)
        print(
            f"{these.sum()} gestures with rays {low} to {high}° apart: the eye's misses by "
            f"{np.median(by_eye[these]):.1f}°, the forearm's by {np.median(by_forearm[these]):.1f}°"
        )
    hanging = miss_deg(elbow, wrist, elbow + np.array([0, 1])) < gestures.HANGING_DEG
    forearms = np.linalg.norm(tip - eye, axis=1) / np.linalg.norm(wrist - elbow, axis=1)
    short = forearms * FOREARM_M < gestures.SHORTEST_M
    print(f"The forearm seems to hang in {hanging.mean():.1%}, so the lift is judged in 3D")
    print(f"The eye's ray is shorter than SHORTEST_M in {short.mean():.1%}")


def gaze(interactions=40):
    streams = ["exo.color", "ego.scene", "ego.gaze"]
    with tempfile.TemporaryDirectory() as folder:
        path, script = record_session(
            Path(folder), fps=2, interactions=interactions, streams=streams
        )
        session = deixis.Session(path)
        cues = SessionCues(Timeline(session, synchronizer().synchronize(session)))
        labels = (item.data for item in session.streams["rig.labels"])
        hits = []
        for number, box in enumerate(each["box"] for each in labels if each["view"] == streams[0]):
            frame = script.canonical_frame(streams[0], number)
            if point := cues.at(streams[0], frame, other_views=True).cues.gaze_px:
                hits.append(box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3])
    print(
        f"Simulated: gaze was carried in {len(hits)} of {interactions}, {sum(hits)} to the target"
    )


def cpu_s(call, *arguments, **options):
    started_s = time.process_time()
    call(*arguments, **options)
    return time.process_time() - started_s


def share_of_predict(photos=6):
    """Timed apart, as a model remembers an image, and a ray brings the head's closer look."""
    model = deixis.load(device="cpu")
    for folder in ("pointing/images", "refcoco/images"):
        files = sorted((DATA / folder).iterdir())
        times_s = [
            (cpu_s(model.predict, image, "that cup", pointing=False), cpu_s(ray_in, image))
            for image in map(open_image, [files[1], *files[:: len(files) // photos]])
        ]
        predict_s, track_s = np.mean(times_s[1:], 0)
        print(f"{folder}: tracking adds {track_s / predict_s:.0%} to {predict_s:.2f} CPU s")


if __name__ == "__main__":
    parts = {"rays": rays, "false": false, "yourefit": yourefit, "gaze": gaze}
    parts["time"] = share_of_predict
    for name in sys.argv[1:] or parts:
        parts[name]()
