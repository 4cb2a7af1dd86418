"""A reporter and a remote predictor that check nothing. A red dot stands for a face."""

import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import deixis
from deixis import Component, hookimpl
from deixis.contracts.predictor import Predictor
from deixis.contracts.reporter import Reporter
from deixis.contracts.sensor import Device
from deixis.predictions import Prediction
from deixis.samples import Box
from deixis.samples.pictures import open_image
from deixis.sessions import HOST, Item, Mark, SessionWriter, StreamInfo
from deixis.study import BoxLabel, Edit
from tests.fakes import trackers

FACE_PX, TARGET, UNIX_NS = (40, 40), Box(100, 70, 140, 110), 1_750_000_000 * 10**9
PARTICIPANTS = """\
id,release_consent,face_consent,name
Pblurred,yes,,
Psharp,yes,yes,
Prefused,no,,Ada Lovelace
Punseen,yes,yes,
Pnaming,yes,yes,
Ptrains,yes,,
Psecret,no,,
"""
SPEC = """\
prepare: {tracker: dots, transcriber: null}
data: {use: sessions, view: cam, val: [], test: [Pblurred, Psharp, Prefused, Punseen, Pnaming]}
model: faraway
reporters: [careless, html]
executor: {workers: 1}
"""
GOT = {"predictor": [], "reporter": []}


class Faraway(Predictor):
    is_remote = True

    @classmethod
    def prepare(cls, cells, executor):
        GOT["predictor"] += [s for _, each in cells for s in (*each.train, *each.val, *each.test)]

    def fit(self, train, val, workspace):
        GOT["predictor"] += [*train, *val, workspace.example]

    def predict(self, samples):
        GOT["predictor"] += samples
        return [Prediction(box=TARGET) for _ in samples]

    def own_scores(self, prediction, sample):
        GOT["predictor"].append(sample)
        return {}


class Nearby(Predictor):
    def predict(self, samples):
        return [Prediction(box=TARGET, value=s.text, notes=(f'heard "{s.text}"',)) for s in samples]


class Careless(Reporter):
    def render(self, report):
        [summary] = report.summaries
        GOT["reporter"] += summary.test
        return {"all.txt": repr([summary.test, summary.notes, summary.variants[0].predictions])}


class Strangers:
    @hookimpl
    def deixis_predictors(self):
        return [Component("faraway", Faraway), Component("nearby", Nearby)]

    @hookimpl
    def deixis_reporters(self):
        return [Component("careless", Careless)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "participants.csv").write_text(PARTICIPANTS)
    (folder / "s.yaml").write_text(SPEC)
    for number, who in enumerate(re.findall(r"^P\w+", PARTICIPANTS, re.MULTILINE)):
        image = trackers.drawn(FACE_PX)
        image[-8:] = 20 * number
        with SessionWriter.create(folder / "sessions" / f"{who}-01", who) as session:
            camera = session.add_device("cam", Device([StreamInfo("color", "video", HOST, 2)]))
            camera.write(Item("color", UNIX_NS + tick * 10**9 // 2, image) for tick in range(3))
            camera.write(
                Mark(name, UNIX_NS + tick * 10**9 // 2)
                for tick, name in enumerate(("start", "canonical", "end"))
            )

    def run(until=None, **overrides):
        for each in GOT.values():
            each.clear()
        plugins = [trackers, Strangers()]
        return deixis.run(folder / "s.yaml", overrides=overrides, plugins=plugins, until=until)

    study = run("transcribe").study
    for each in list(study.interactions):
        who, frame = each.participant, study.timeline(each.session)["cam.color"].moment(1)
        how = "confirmed" if who == "Psharp" else None
        label = replace(
            study.label(each.id),
            transcript=Edit("give it to Ada Lovelace" if who == "Pnaming" else f"said by {who}"),
            status=None if who == "Punseen" else Edit("accepted"),
            boxes=(BoxLabel(frame, TARGET, source="ready" if how else "", how=how),),
        )
        study.save(each.id, label)
    return run


def faces(samples):
    """By what was said, whether the face is sharp, in the pixels or in their file."""

    def is_sharp(image):
        return np.asarray(image)[FACE_PX][1] < 20

    return {
        (each.text, is_sharp(open_image(each.image)) or is_sharp(Image.open(each.image.path)))
        for each in samples
        if each.image
    }


def assert_nothing_private(text):
    for private in ("Lovelace", "Prefused", "Psecret", "said by Punseen", "175000000"):
        assert private not in text


def test_a_remote_predictor_gets_only_what_may_leave(run):
    [result] = run().results
    assert faces(GOT["predictor"]) == {
        ("said by Pblurred", False),
        ("said by Psharp", True),
        ("said by Ptrains", False),
    }
    assert_nothing_private(repr(GOT["predictor"]))
    assert result.metrics["iou50"] == pytest.approx(100 * 2 / 5)


def test_a_reporter_gets_only_what_may_leave_and_every_score(run):
    done = run(model="nearby")
    assert faces(GOT["reporter"]) == {("said by Pblurred", False), ("said by Psharp", True)}
    assert len(GOT["reporter"]) == 5
    assert_nothing_private((done.out / "all.txt").read_text())
    assert "said by Punseen" in {sample.text for sample in done.summaries[0].test}

    page = (done.out / "report.html").read_text()
    assert_nothing_private(page)
    linked = re.findall(r'href="http://127.0.0.1:8360/#(\w+)-01-\d+">See it', page)
    assert sorted(linked) == ["Pnaming", "Punseen"]
    assert "1 of 5 test boxes are a model&#39;s proposals that a person confirmed" in page


def test_without_a_way_to_find_faces_the_report_leaves_those_pictures_out(run, capsys):
    done = run(model="nearby", **{"prepare.tracker": None})
    assert "8360/#Pblurred-01-" in (done.out / "report.html").read_text()
    assert faces(GOT["reporter"]) == {("said by Psharp", True)}
    assert "leaves out the samples with faces to blur" in capsys.readouterr().err
