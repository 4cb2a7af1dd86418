"""`deixis record` from its checks to its verdict, with every sensor in a real process."""

import json

import numpy as np
import pytest

from deixis import Session
from deixis.kit.digests import digest_path
from deixis.recorder.rig import Rig
from deixis.recorder.simulation import record_simulated
from deixis.sessions import SessionWriter
from deixis.spec import load_spec
from tests.fakes.operator import is_gone

SIMULATED = {"use": "simulated", "light": True, "interactions": 1}


def test_a_good_take(lab, cli):
    marks = {20: "start", 25: "canonical", 30: "end", 35: "start", 40: "end"}
    master = {"kinds": ["video", "depth", "gaze", "audio"], "start_order": 1, "marks": marks}
    sensors = {"master": master | {"ticks": 100}, "sub": {"fault": "print", "fault_at": 0}}
    done = cli(*lab.command(sensors, "--condition", "gesture", "--environment", "kitchen"))

    assert done.code == 0
    assert "The take is good." in done.out
    assert "Interactions: 2, canonical moments: 1" in done.out
    assert "Interactions with no canonical moment: 2." in done.out
    assert "sub: [info] an SDK's chatter" in done.err
    session = Session(lab.take)
    facts = session.participant, session.condition, session.environment, session.simulated
    assert facts == ("P07", "gesture", "kitchen", False)
    assert session.manifest.ended == "finished"
    assert session.streams["master.depth"].times_ns.tolist() == list(
        range(0, 2 * 10**9, 20 * 10**6)
    )
    expected = np.random.default_rng(7).integers(500, 4000, (16, 16), np.uint16)
    assert np.array_equal(session.streams["master.depth"][7].data, expected)
    assert [item.data for item in session.streams["master.marks"]] == list(marks.values())
    assert cli("inspect", lab.take, "--verify").code == 0

    assert lab.log.index("sub start") < lab.log.index("master start")
    assert [line[9:] for line in lab.log if line.startswith("sub hear")] == list(marks.values())
    assert {"sub stop", "master stop"} <= set(lab.log)
    assert len(set(lab.pids)) == 2
    assert all(map(is_gone, lab.pids))


def test_an_unlisted_participant_is_refused_before_any_sensor_opens(lab, cli):
    (lab.folder / "participants.csv").write_text("id,release_consent\nP07,yes\nP17,yes\n")
    done = cli(*lab.command({"a": {}}, participant="P7"))
    assert done.code == 2
    assert 'no participant "P7". Did you mean "P07"?' in done.err
    assert not lab.log
    assert not lab.take.parent.exists()


def test_a_retake_gets_a_number_that_no_session_or_label_has_had(lab, cli):
    SessionWriter.create(lab.take, "P07").close()
    before = digest_path(lab.take)
    (lab.folder / "labels").mkdir()
    (lab.folder / "labels" / "P07-02.json").write_text("{}")
    assert cli(*lab.command({"a": {}}, "--seconds", 0.1)).code == 0
    assert sorted(path.name for path in lab.take.parent.iterdir()) == ["P07-01", "P07-03"]
    assert digest_path(lab.take) == before


@pytest.mark.parametrize("simulated", [True, False])
def test_real_and_simulated_sessions_are_never_mixed(lab, cli, simulated):
    SessionWriter.create(lab.take, "P07", simulated=simulated).close()
    done = cli(*lab.command({"a": {} if simulated else SIMULATED}))
    assert done.code == 2
    assert "never mixed" in done.err


def test_a_sensor_that_cannot_open_stops_the_start(lab, cli):
    done = cli(*lab.command({"good": {}, "exo": {"fault": "unplugged"}}))
    assert done.code == 2
    assert "exo (unruly): it is not plugged in." in done.err
    assert not lab.take.exists()
    assert all(map(is_gone, lab.pids))


def test_a_sensor_that_connects_and_sends_nothing_stops_the_start(lab, cli, monkeypatch):
    def start_then_hurry(rig, *subscribers, start=Rig.start):
        start(rig, *subscribers)
        rig.section = rig.section.model_copy(update={"start_timeout_s": 0.3})

    monkeypatch.setattr(Rig, "start", start_then_hurry)
    done = cli(*lab.command({"ego": {"kinds": ["gaze"], "mute": ["gaze"]}}))
    assert done.code == 2
    assert "Nothing came from ego.gaze within 0.3 s" in done.err
    assert not lab.take.exists()
    assert "ego stop" in lab.log


def test_an_optional_stream_that_never_comes_is_only_remarked_on(lab, cli):
    ego = {"kinds": ["gaze", "imu"], "mute": ["imu"], "optional": ["imu"], "ticks": 10}
    done = cli(*lab.command({"ego": ego}))
    assert "ego.imu is empty.\nThe take is good." in done.out
    assert lab.count("ego.gaze") == 10


def test_marks_need_a_keyboard(lab, cli):
    done = cli(*lab.command({"keys": {"use": "keystroke"}}))
    assert done.code == 2
    assert "not a terminal" in done.err
    assert not lab.take.exists()


def test_a_spec_without_sensors_is_refused(lab, cli):
    lab.spec.write_text("study: {sessions: here}\n")
    done = cli("record", lab.spec, "--participant", "P07")
    assert (done.code, "no `record:` section" in done.err) == (2, True)


def test_a_simulated_rig_is_recorded_once_and_without_drops(lab):
    section = {"participants": 2, "queue_mb": 1e-6, "sensors": {"rig": SIMULATED | {"drops": 0}}}
    lab.spec.write_text(json.dumps({"record": section}))
    paths = record_simulated(load_spec(lab.spec))
    assert [path.name for path in paths] == ["P01-01", "P02-01"]
    for session in map(Session, paths):
        assert session.simulated
        assert len(session.streams["exo.color"]) >= 42
        assert session.streams["exo.color"].gaps == 0
    assert record_simulated(load_spec(lab.spec)) == []


def test_a_rig_with_a_real_sensor_is_never_started_unattended(lab):
    lab.spec.write_text(json.dumps({"record": {"sensors": {"a": SIMULATED, "b": "camera"}}}))
    assert record_simulated(load_spec(lab.spec)) == []
    assert not lab.take.parent.exists()
