import json
import os
import shutil
from dataclasses import replace

import av
import pytest

from deixis import InputError
from deixis.kit import Cache
from deixis.kit.cache import prune
from deixis.spec import load_spec
from deixis.study import Edit
from deixis.study.participants import Participants
from tests.fakes import length_plugin
from tests.fakes.clocks import Clock, host_ns

STAGES = ("sync", "segment", "transcribe", "prepared")


def flags(study):
    return [set(each.flags) for each in study.interactions]


def change_manifest(session, **facts):
    manifest = session / "session.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | facts))


def test_a_run_writes_the_clocks_and_the_interactions(site, cli):
    site.record()
    arguments = ("run", site.spec, "--plugin", length_plugin.__file__, "--out")
    assert cli(*arguments, site.folder / "all").code == 0
    lines = (site.folder / "all/interactions.jsonl").read_text().splitlines()
    assert len(lines) == 2
    expected = {
        "id": "A-001001000",
        "session": "A",
        "participant": "PA",
        "start_ns": host_ns(1),
        "end_ns": host_ns(5),
        "canonical_ns": [host_ns(3.02)],
        "transcript": "sound 4",
        "flags": [],
    }
    assert {key: json.loads(lines[0])[key] for key in expected} == expected
    camera = json.loads((site.folder / "all/sync.json").read_text())["A"]["exo.device"]
    assert (camera["method"], camera["offset_ns"], camera["steps"]) == ("arrivals", -950e9, [])

    assert cli(*arguments, site.folder / "some", "--until", "sync").code == 0
    assert [file.name for file in (site.folder / "some").glob("[!.]*")] == ["sync.json"]


def test_a_run_without_data_says_what_it_found_and_why_it_trained_nothing(site, cli):
    site.record()
    arguments = ("run", site.spec, "--plugin", length_plugin.__file__)
    said = cli(*arguments).err
    assert f"Found 2 interactions. Next: deixis review {site.spec}\n" in said
    assert "No model was trained, as the spec has no `data` section." in said
    assert "Found" not in cli(*arguments, "--until", "sync").err


def test_words_are_in_session_time(site):
    site.record()
    assert [word.start_ns for word in site.prepare().words("A-001007000")] == [host_ns(7)]


class TestCache:
    def made_by(self, site, **stages):
        """How many entries of each stage one more run makes."""
        before = [site.entries(stage) for stage in STAGES]
        site.prepare(**stages)
        return [len(site.entries(stage) - old) for stage, old in zip(STAGES, before, strict=True)]

    def test_only_what_has_changed_is_made_again(self, site):
        site.record("A")
        site.record("B")
        assert self.made_by(site, until="sync") == [2, 0, 0, 2]
        assert self.made_by(site) == [0, 2, 2, 2]
        assert self.made_by(site) == [0, 0, 0, 0]
        site.record("C")
        assert self.made_by(site) == [1, 1, 1, 1]
        assert self.made_by(site, transcriber={"use": "length", "prefix": "hum"}) == [0, 0, 3, 3]
        assert self.made_by(site, segmenter={"canonical": "other"}) == [0, 3, 0, 3]

        study = site.prepare()
        study.save("B-001001000", replace(study.label("B-001001000"), transcript=Edit("that cup")))
        assert self.made_by(site) == [0, 0, 0, 1]

    def test_no_video_is_opened(self, site, monkeypatch):
        site.record()
        monkeypatch.delattr(av, "open")
        monkeypatch.delattr(av, "CodecContext")
        assert flags(site.prepare()) == [set(), set()]

    def test_a_study_that_is_moved_keeps_its_cache(self, site, tmp_path_factory, capsys):
        site.record(microphone=False)
        site.prepare()
        moved = type(site)(tmp_path_factory.mktemp("elsewhere"))
        shutil.copytree(site.folder, moved.folder, dirs_exist_ok=True, copy_function=shutil.copy)
        assert self.made_by(moved) == [0, 0, 0, 0]
        assert f"{moved.folder}/sessions/A has no sound" in capsys.readouterr().err

    def test_pruning_spares_every_stage_of_a_study_in_use(self, site):
        site.record()
        site.prepare()
        for entry in site.entries("*"):
            os.utime(entry, (0, 0))
        site.prepare()
        assert prune(Cache(site.folder / ".deixis"), idle_days=30) == []

    def test_all_of_a_participant_lies_in_their_own_folder(self, site):
        site.record()
        site.prepare()
        assert {e.parents[1] for e in site.entries("*")} == {
            Cache(site.folder / ".deixis").owned_by("PA")
        }


class TestFlags:
    def test_no_g(self, site):
        site.record(marks=[(1, "start"), (5, "end")])
        assert flags(site.prepare()) == [{"no_canonical"}]

    def test_no_frames_at_all_or_at_the_canonical_moment(self, site):
        site.record(frames=[*range(35, 40), *range(55, 75)])
        assert flags(site.prepare()) == [{"no_frames"}, {"missing_view"}]

    def test_silence_gives_an_empty_transcript(self, site):
        site.record(loud=range(8, 12))
        study = site.prepare()
        assert [each.transcript for each in study.interactions] == ["", "sound 6"]
        assert flags(study) == [{"no_speech"}, set()]

    @pytest.mark.parametrize(
        ("fault", "cause"),
        [({"loud": ()}, "all zeros"), ({"microphone": False}, "no audio stream")],
    )
    def test_a_session_without_sound_says_why(self, site, capsys, fault, cause):
        site.record(**fault)
        assert flags(site.prepare()) == [{"no_audio", "no_speech"}] * 2
        assert cause in capsys.readouterr().err

    def test_a_camera_with_no_evidence_gives_no_frames(self, site, capsys):
        site.record(arrivals=False)
        assert flags(site.prepare()) == [{"no_frames"}] * 2
        assert "nothing ties the clock exo.device" in capsys.readouterr().err

    def test_time_that_comes_twice_after_an_unseen_step_is_doubtful(self, site):
        marks = [
            (1, "start"),
            (3, "canonical"),
            (5, "end"),
            (7, "start"),
            (9, "canonical"),
            (11, "end"),
        ]
        site.record(marks=marks, copies=marks, arrivals=False, camera=Clock(steps=((14, -5),)))
        assert flags(site.prepare()) == [set(), {"doubtful_sync"}]


def cut_manifest(session):
    (session / "session.json").write_text('{"format": 1, "id"')


def lose_index(session):
    (session / "streams/exo.color/items.npy").unlink()


def spoil_labels(session):
    (session.parents[1] / "labels").mkdir()
    (session.parents[1] / "labels/B.json").write_text("{")


def withdraw(session):
    spec = load_spec(session.parents[1] / "pipeline.yaml", plugins=[length_plugin.__file__])
    Participants.of(spec.sections.study).withdrawals.add("PB")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (cut_manifest, "is damaged"),
        (lose_index, "items.npy is missing"),
        (spoil_labels, "B.json: not JSON"),
        (withdraw, "has withdrawn"),
        (lambda session: change_manifest(session, id="A"), 'has the id "A"'),
        (lambda session: change_manifest(session, id="../B"), "can't be an id"),
    ],
)
def test_one_bad_session_is_reported_and_the_others_finish(site, capsys, damage, cause):
    _, bad, _ = (site.record(name) for name in "ABC")
    damage(bad)
    study = site.prepare()
    assert list(study.sessions) == ["A", "C"]
    assert cause in study.failures[bad]
    assert cause in capsys.readouterr().err


def test_a_study_with_no_usable_session_is_refused(site):
    with pytest.raises(InputError, match="no sessions here"):
        site.prepare()
    lose_index(site.record())
    with pytest.raises(InputError, match="No session could be prepared"):
        site.prepare()


def test_simulated_and_real_sessions_are_never_mixed(site):
    site.record("A")
    change_manifest(site.record("B"), simulated=False)
    with pytest.raises(InputError, match="never mixed"):
        site.prepare()


def test_a_take_that_ended_before_its_first_mark_is_no_failure(site, capsys):
    site.record(marks=[], frames=())
    assert site.prepare().interactions == []
    assert "found no interaction" in capsys.readouterr().err
