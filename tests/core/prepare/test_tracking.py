"""Video with no skeleton, in which the drawn speaker of `tests.fakes.trackers` points."""

from dataclasses import replace

import numpy as np
import pytest

import deixis
from deixis.contracts.sensor import Device
from deixis.cues import MissingCue, SessionCues
from deixis.geometry import Camera
from deixis.samples import Box, Ray
from deixis.sessions import Item, SessionWriter, StreamInfo
from deixis.study.label_types import BoxLabel, CueLabel, Label
from tests.fakes import trackers
from tests.fakes.trackers import DotTracker, drawn

TENTH_NS = 100_000_000
EYE = (30, 20)
TIPS = {22: (30, 70), 23: (30, 70), 24: (50, 65), 25: (50, 65)} | dict.fromkeys(
    range(26, 36), (80, 50)
)
"""By frame: the hand rises, and is then held for a second."""


def record(folder, marks=(("start", 20), ("end", 40)), name="P01-01"):
    """Ten seconds at ten frames a second. The speaker is 2 m away, and their hand 1.6 m."""
    details = {"camera": Camera(160, 120, 200, 200, 80, 60).to_json()}
    streams = [StreamInfo(kind, kind, rate_hz=10, details=details) for kind in ("video", "depth")]
    with SessionWriter.create(folder / "sessions" / name, "P01") as session:
        writer = session.add_device("cam", Device([*streams, StreamInfo("marks", "events")]))
        for frame in range(100):
            image = drawn(EYE, TIPS.get(frame))
            depth = np.select([image[..., 0] == 255, image[..., 1] == 255], [2000, 1600], 4000)
            time_ns = frame * TENTH_NS
            writer.write(
                [Item("video", time_ns, image), Item("depth", time_ns, depth.astype("u2"))]
            )
        writer.write([Item("marks", frame * TENTH_NS, mark) for mark, frame in marks])


def prepared(folder, tracker="dots"):
    spec = folder / "s.yaml"
    spec.write_text(f"prepare: {{transcriber: null, tracker: {tracker}}}\nexecutor: {{workers: 1}}")
    return deixis.run(spec, plugins=[trackers]).study


def canonical_frame(study):
    [interaction] = study.interactions
    [moment_ns] = interaction.canonical_ns
    return study.timeline("P01-01")["cam.video"].nearest(moment_ns)


def test_the_held_gesture_becomes_the_canonical_moment_and_has_a_ray_in_space(tmp_path):
    record(tmp_path)
    study = prepared(tmp_path)
    assert (canonical_frame(study), study.interactions[0].flags) == (30, ())
    cues = SessionCues(study.timeline("P01-01"))
    seen = cues.at("cam.video", 31).cues
    assert seen.rays[0][:4] == pytest.approx((*EYE, 80, 50), abs=0.5)
    assert np.array(seen.ray_mm) == pytest.approx(
        np.array([(-500, -400, 2000), (0, -80, 1600)]), abs=6
    )
    assert cues.at("cam.video", 38).lacks == (MissingCue.NO_POINTING,)
    assert cues.at("cam.video", 43).lacks == (MissingCue.NOT_TRACKED,)


def test_of_several_tracked_people_the_picked_one_speaks(tmp_path):
    record(tmp_path)
    study = prepared(tmp_path)
    timeline = study.timeline("P01-01")
    for people in timeline.people["cam.video"].values():
        ray = Ray(130, 20, 110, 50)
        people.append(replace(people[0], box_px=Box(22, 12, 38, 28), height_px=30, pointing=ray))
    pick = CueLabel(timeline["cam.video"].moment(30), speaker_px=Box(23, 12, 38, 29))
    cues = SessionCues(timeline, [study.save(study.interactions[0].id, Label(cues=(pick,)))])
    assert len(cues.people_px("cam.video", 30)) == 2
    assert [cues.at("cam.video", index).cues.rays for index in (30, 34)] == [(ray,)] * 2
    assert SessionCues(timeline).at("cam.video", 30).cues.rays != (ray,)


def test_only_frames_of_interactions_are_tracked_and_only_once(tmp_path):
    record(tmp_path)
    before, study = DotTracker.calls, prepared(tmp_path)
    assert sorted(study.timeline("P01-01").people["cam.video"]) == [*range(20, 40, 2)]
    study.save(study.interactions[0].id, Label())
    prepared(tmp_path)
    assert DotTracker.calls == before + 10


def test_a_marked_moment_stays_and_is_tracked(tmp_path):
    record(tmp_path, [("start", 20), ("canonical", 25), ("end", 40)])
    study = prepared(tmp_path)
    assert canonical_frame(study) == 25
    [ray] = SessionCues(study.timeline("P01-01")).at("cam.video", 25).cues.rays
    assert ray[2:4] == pytest.approx(TIPS[25], abs=0.5)


@pytest.mark.parametrize("tracker", ["dots", "null"])
def test_the_moment_stays_with_a_box_that_someone_drew_whatever_is_tracked(tmp_path, tracker):
    record(tmp_path)
    study = prepared(tmp_path)
    box = BoxLabel(study.timeline("P01-01")["cam.video"].moment(37), Box(1, 2, 30, 40), "person")
    study.save(study.interactions[0].id, Label().with_box(box))
    [interaction] = prepared(tmp_path, tracker).interactions
    assert [(each.index, each.box_px) for each in interaction.boxes] == [(37, (1, 2, 30, 40))]


def test_without_weights_a_run_says_so_once_and_goes_on(tmp_path, capsys):
    record(tmp_path)
    record(tmp_path, name="P01-02")
    study = prepared(tmp_path, "{weights: absent}")
    assert [each.flags for each in study.interactions] == [("no_canonical",)] * 2
    assert capsys.readouterr().err.count("DEIXIS_POSE_WEIGHTS") == 1
