"""The `pose` tracker's rays and false rays, and gaze across views.

python -m tests.benchmarks.tracking [rays] [false] [gaze]
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import deixis
from deixis.cues import SessionCues, from_people
from deixis.samples.pictures import open_image
from deixis.study import Timeline
from deixis_pose import PoseOptions
from deixis_pose.tracker import PoseTracker
from tests.fakes.simulated import record_session, synchronizer

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
TRACKER = PoseTracker(PoseOptions())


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


if __name__ == "__main__":
    parts = {"rays": rays, "false": false, "gaze": gaze}
    for name in sys.argv[1:] or parts:
        parts[name]()
