import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest

import deixis
from deixis import InputError
from deixis.contracts.dataset import Sources
from deixis.contracts.sensor import Device
from deixis.samples import Box, Cues
from deixis.samples.pictures import open_image
from deixis.sessions import FrameStream, Item, SessionWriter, StreamInfo
from deixis.spec import load_spec
from deixis.study import BoxLabel, Edit
from deixis.testing.dataset import check_dataset
from deixis_simulator.devices import frame_number
from tests.fakes.simulated import record_session

SPLITS = {"S01": "train", "S04": "val", "S05": "test"}
STREAMS = ["exo.color", "exo.depth", "exo.skeleton", "ego.scene", "ego.gaze", "marks"]
OPTIONS = {"light": True, "interactions": 2, "fps": 4, "pointing": 1, "streams": STREAMS}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    sessions = tmp_path_factory.mktemp("sessions")
    return sessions, {name: record_session(sessions, name, **OPTIONS)[1] for name in SPLITS}


class Folder:
    def __init__(self, path):
        self.path = path
        (path / "participants.csv").write_text("id,release_consent\nS01,yes\nS04,no\nS05,yes\n")
        (path / "spec.yaml").write_text(
            "prepare: {transcriber: null}\ndata: sessions\nexecutor: {workers: 1}\n"
        )

    def study(self):
        return deixis.run(self.path / "spec.yaml", until="transcribe").study

    def dataset(self, **options):
        spec = load_spec(self.path / "spec.yaml", {f"data.{k}": v for k, v in options.items()})
        return spec.sections.data.build(), Sources(spec.cache, self.study())

    def samples(self, **options):
        dataset, sources = self.dataset(**options)
        return list(dataset.samples(sources))

    def edit(self, number, **edits):
        study = self.study()
        name = study.interactions[number].id
        study.save(name, replace(study.label(name), **{k: Edit(v) for k, v in edits.items()}))

    def draw(self, number, by):
        study = self.study()
        each = study.interactions[number]
        video = study.timeline(each.session)["exo.color"]
        box = BoxLabel(video.moment(video.nearest(each.canonical_ns[0])), Box(1, 2, 9, 8), by=by)
        study.save(each.id, study.label(each.id).with_box(box))


@pytest.fixture
def folder(recorded, tmp_path):
    shutil.copytree(recorded[0], tmp_path / "sessions")
    return Folder(tmp_path)


def shown(picture):
    return frame_number(np.asarray(open_image(picture.path)))


def test_samples_are_the_canonical_frames_split_by_participant(folder, recorded):
    check_dataset(*folder.dataset())
    samples = folder.samples(context=["ego"])
    assert [(s.participant, s.split) for s in samples] == sorted([*SPLITS.items()] * 2)
    for number, sample in enumerate(samples):
        script = recorded[1][sample.participant]
        assert shown(sample.image) == script.canonical_frame("exo.color", number % 2)
        assert shown(sample.context[0]) == script.canonical_frame("ego.scene", number % 2)
        assert sample.perspective == script.act(number % 2).perspective
        assert sample.cues.rays[0].source in ("finger", "forearm")


def test_each_view_has_its_own_cues_and_cues_can_be_left_out(folder):
    assert all(s.cues.gaze_px and not s.cues.rays for s in folder.samples(view="ego.scene"))
    assert {ray.source for s in folder.samples(cues=["head"]) for ray in s.cues.rays} == {"head"}
    assert {sample.cues for sample in folder.samples(cues=[])} == {Cues(facing_camera=True)}


def test_a_view_with_depth_gives_a_box_a_point_in_space_even_in_another_process(folder):
    sample = pickle.loads(pickle.dumps(folder.samples()[0]))
    centre_mm = sample.locate(Box(28, 20, 36, 28))
    assert centre_mm == pytest.approx((0, 0, 2000), abs=30), "light depth is a wall at 2 m"
    assert not any(each.locate for each in folder.samples(view="ego"))


def test_rejected_interactions_are_gone_and_only_consenting_unwithheld_ones_may_be_shown(folder):
    folder.edit(0, status="rejected")
    folder.edit(4, status="withheld", transcript="the red cup")
    samples = folder.samples()
    assert [(s.participant, s.may_show) for s in samples] == [
        ("S01", True),
        ("S04", False),
        ("S04", False),
        ("S05", False),
        ("S05", True),
    ]
    assert samples[3].text == "the red cup"


def test_an_unconfirmed_proposal_only_trains_and_a_persons_box_also_tests(tmp_path, capsys):
    for name in SPLITS:
        record_session(tmp_path / "sessions", name, labels=False, **OPTIONS)
    folder = Folder(tmp_path)
    with pytest.raises(InputError, match="deixis review"):
        folder.samples()
    for number, by in ((0, "model"), (2, "model"), (4, "model"), (5, "person")):
        folder.draw(number, by)
    assert [sample.split for sample in folder.samples()] == ["train", "test"]
    assert "2 unconfirmed proposals" in capsys.readouterr().err


def test_frames_lie_in_their_participants_cache_and_are_read_from_video_once(folder, monkeypatch):
    dataset, sources = folder.dataset()
    first = list(dataset.samples(sources))
    assert all(s.image.path.is_relative_to(sources.cache.owned_by(s.participant)) for s in first)
    monkeypatch.delattr(FrameStream, "jpeg")
    assert folder.samples() == first


def test_a_session_with_a_ruined_video_is_named_and_the_others_go_on(folder, capsys):
    folder.study()
    [video] = folder.path.glob("sessions/S04-01/streams/exo.color/part-*")
    video.write_bytes(bytes(video.stat().st_size))
    assert {sample.participant for sample in folder.samples()} == {"S01", "S05"}
    assert "S04-01" in capsys.readouterr().err


def test_splits_can_be_given_by_name(folder):
    splits = {s.participant: s.split for s in folder.samples(test=["S01"], val=["S05"])}
    assert splits == {"S01": "test", "S04": "train", "S05": "val"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"view": "exxo"}, 'data.view: no view "exxo". Did you mean "exo"?'),
        ({"context": ["egoo"]}, 'data.context: no view "egoo"'),
        ({"test": ["S5"]}, 'data.test: no participant "S5". Did you mean "S05"?'),
        ({"test": ["S05"], "val": ["S05"]}, "S05 can't be in both"),
    ],
)
def test_a_wrong_name_is_refused(folder, options, message):
    with pytest.raises(InputError) as refusal:
        folder.samples(**options)
    assert message in str(refusal.value)


def test_a_view_is_one_video_though_its_device_has_two(folder):
    path, pixels = folder.path / "sessions/S01-01", np.zeros((8, 8, 3), np.uint8)
    scene = deixis.Session(path).streams["ego.scene"]
    with SessionWriter(path, deixis.Session(path).manifest) as session:
        eyes = session.add_device("ego", Device([StreamInfo("eyes", "video", scene.clock)]))
        eyes.write(Item("eyes", time_ns, pixels) for time_ns in scene.times_ns.tolist())
    study = folder.study()
    each, video = study.interactions[0], study.timeline("S01-01")["ego.eyes"]
    box = BoxLabel(video.moment(video.nearest(each.canonical_ns[0])), Box(1, 1, 5, 5), by="model")
    study.save(each.id, study.label(each.id).with_box(box))
    assert all("ego.scene" in sample.id for sample in folder.samples(view="ego"))
    assert [sample.box for sample in folder.samples(view="ego.eyes")] == [box.box_px]
