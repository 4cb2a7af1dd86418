import json
from collections import Counter

import numpy as np
import pytest

from deixis import Session
from deixis.cues.seen import from_body
from deixis.testing.sensor import check_sensor
from deixis_simulator import SimulatedOptions
from deixis_simulator.acts import END_S, SPEECH_S
from deixis_simulator.devices import Devices, frame_number
from deixis_simulator.phrases import OPENERS, PHRASES, SIDES
from deixis_simulator.rig import VIRTUAL_START_NS, SimulatedRig
from deixis_simulator.script import Script
from deixis_simulator.things import COLOURS
from deixis_simulator.voice import CLIPS, RATE_HZ, spoken
from tests.fakes.simulated import record_session


def test_it_keeps_the_sensor_contract():
    check_sensor(lambda: SimulatedRig(SimulatedOptions(light=True)))


def test_a_session_has_every_stream_of_a_real_rig_and_its_box_holds_the_named_colour(tmp_path):
    path, script = record_session(tmp_path, interactions=1, fps=2)
    streams = Session(path).streams
    assert {name: stream.kind for name, stream in streams.items() if len(stream)} == {
        "exo.color": "video",
        "exo.depth": "depth",
        "exo.skeleton": "skeleton",
        "ego.scene": "video",
        "ego.gaze": "gaze",
        "ego.events": "events",
        "mic.audio": "audio",
        "rig.marks": "events",
        "rig.labels": "labels",
    }
    assert [item.data for item in streams["rig.marks"]] == ["start", "canonical", "end"]
    for label in (item.data for item in streams["rig.labels"]):
        frame = streams[label["view"]][script.canonical_frame(label["view"], 0)].data
        x1, y1, x2, y2 = map(round, label["box"])
        paint = np.array(COLOURS[script.act(0).target.colour])
        pixels = frame[y1:y2, x1:x2].reshape(-1, 3).astype(float)
        likeness = pixels @ paint / np.linalg.norm(pixels, axis=1) / np.linalg.norm(paint)
        assert np.mean(likeness > 0.995) > 0.15


def test_the_same_take_is_the_same_to_the_byte_and_another_seed_is_not(tmp_path):
    def checksums(folder, seed):
        path, _ = record_session(tmp_path / folder, light=True, interactions=1, seed=seed)
        return [stream.checksum for stream in Session(path).all_streams]

    assert checksums("a", 0) == checksums("b", 0) != checksums("c", 1)


def test_clocks_drift_step_and_lag_and_frames_are_lost(tmp_path):
    faults = {"drift_ppm": 400, "step_ms": 250, "delay_ms": (2, 30), "drops": 0.1}
    path, script = record_session(
        tmp_path, light=True, interactions=10, streams=["exo.color"], **faults
    )
    video, true_ns = Session(path).streams["exo.color"], script.samples_ns("exo.color")
    lags_ms = (video.arrivals_ns - VIRTUAL_START_NS - true_ns) / 1e6
    assert 2 <= lags_ms.min() < 3
    assert 29 < lags_ms.max() <= 30
    ahead_ms = (video.times_ns - true_ns) / 1e6
    assert ahead_ms[-1] - ahead_ms[0] == pytest.approx(250 - 42_000 * 400e-6, abs=0.3)
    assert len(video) == pytest.approx(420 * 0.9, abs=20)
    assert [frame_number(video[index].data) for index in (0, 5, 300)] == [0, 5, 300]


def test_sides_are_told_from_the_speakers_place_or_the_robots():
    script = Script(SimulatedOptions(interactions=30, look_alikes=1, sides=1), "s", "S01")
    devices, said = Devices(script), Counter()
    for number in range(30):
        act = script.act(number)
        in_right_half = devices.box("exo.color", script.marks_ns(number)["canonical"]).x1 > 320
        assert in_right_half == act.sentence.endswith(("my left.", "your right."))
        assert act.perspective == ("speaker" if " my " in act.sentence else "robot")
        assert sum(thing.name == act.target.name for thing in act.things) == 2
        said[act.phrases[-1]] += 1
    assert len(said) == 4


def test_pointing_misses_by_as_much_as_people_do_in_yourefit(shared):
    def miss_deg(start, tip, box):
        centre = complex(box[0] + box[2], box[1] + box[3]) / 2
        start, tip = complex(*start), complex(*tip)
        return abs(np.degrees(np.angle((tip - start) / (centre - start))))

    rows = map(json.loads, (shared / "yourefit/labels.jsonl").read_text().splitlines())
    real = [miss_deg(r["eye"], r["fingertip"], r["bbox_xyxy"]) for r in rows if r.get("eye")]
    script = Script(SimulatedOptions(interactions=400, pointing=1, bystanders=0), "s", "S01")
    devices, simulated = Devices(script), []
    camera = devices.camera("exo.color")
    for moment_ns in (script.marks_ns(number)["canonical"] for number in range(400)):
        ray = from_body(devices.bodies(moment_ns)[0], camera).cues.rays[0]
        if ray.source == "finger":
            simulated.append(miss_deg(ray[:2], ray[2:4], devices.box("exo.color", moment_ns)))
    assert np.percentile(simulated, [50, 90]) == pytest.approx(np.percentile(real, [50, 90]), 0.25)


def test_every_phrase_has_a_clip_and_the_longest_sentence_ends_before_the_last_mark():
    lengths_s = {phrase: len(spoken((phrase,))) / RATE_HZ for phrase in PHRASES}
    things = lengths_s.keys() - {*OPENERS, *SIDES.values()}
    longest_s = sum(max(map(lengths_s.get, part)) for part in (OPENERS, things, SIDES.values()))
    assert SPEECH_S + longest_s < END_S
    assert sum(file.stat().st_size for file in CLIPS.iterdir()) < 1_000_000
