"""Only what a person has accepted leaves a real study, and no name does."""

import json
import re
import shutil

import pytest

from tests.fakes.lab import MEANWHILE, files_with

NAMED = "id,release_consent,name\nP1,yes,Ada Lovelace\nP2,yes,Li Wu\n"


def said(rows):
    return [row["said"] for row in rows]


def test_by_default_only_accepted_interactions_leave(lab):
    assert "--unreviewed" in lab.export("none")
    lab.label("secret1b", status="accepted")
    lab.label("secret2a", status="accepted", by="model")
    assert said(lab.export("default")) == ["secret1b"]
    assert len(lab.export("all", "--unreviewed")) == 4


def test_an_export_among_the_outputs_is_left_as_it_is(lab):
    lab.label("secret1a", status="withheld")
    lab.export("out/release", "--unreviewed")
    lab("run")
    assert not any((lab.folder / "out/release").glob(".*"))


def test_for_labelling_the_unreviewed_leave_as_stills_only(lab):
    lab.label("secret1a", status="accepted")
    lab.label("secret2b", status="rejected")
    rows = lab.export("stills", format_name="labelling")
    assert [(len(row["stills"]), len(row["streams"])) for row in rows] == [(1, 3), (1, 0), (1, 0)]
    assert said(lab.export("checked", "--accepted", format_name="labelling")) == ["secret1a"]


def test_a_stream_of_kind_labels_leaves_like_any_other(lab):
    assert "cam.tags" in lab.export("all", "--unreviewed")[0]["streams"]


@pytest.mark.parametrize("version", ["present", "0.1"])
def test_another_recording_under_the_same_name_inherits_no_verdict(lab, version):
    lab.label("secret1a", status="accepted")
    lab.label("secret1b", status="withheld")
    file = lab.folder / "labels/P1-1.json"
    if version == "0.1":
        file.write_text(re.sub(r',\s*"recording": \{.*?\}', "", file.read_text(), flags=re.S))
    before = file.read_bytes()

    def after_importing(number):
        shutil.rmtree(lab.folder / "sessions/P1-1")
        lab.take("P1", number, "sessions/P1-1")
        return [(each.status, each.transcript) for each in lab.study().interactions[:2]]

    assert after_importing(1) == [("accepted", "secret1a"), ("withheld", "secret1b")]
    assert after_importing(9) == [(None, "secret9a"), ("withheld", "secret9b")]
    assert file.read_bytes() == before
    lab.label("secret9a", status="accepted")
    assert said(lab.export("new")) == ["secret9a"]
    assert "secret1a" in file.read_text(), "the earlier label is kept"


def test_a_camera_that_is_added_later_must_be_reviewed(lab):
    lab.label("secret1a", status="accepted", transcript="that cup")
    lab.take("P1", 7, "sessions/P1-1", name="second")
    first = lab.study().interactions[0]
    assert (first.status, first.transcript, "label_moved" in first.flags) == (
        None,
        "that cup",
        True,
    )
    lab.label("secret1a", status="accepted")
    assert said(lab.export("again")) == ["that cup"]


def test_a_rejection_stays_with_its_span_of_time(lab):
    lab.label("secret1a", status="rejected")
    rows = lab.export("shifted", "--unreviewed", "--set", "prepare.segmenter.shift_ms=-150")
    assert said(rows) == ["secret1b", "secret2a", "secret2b"]


@pytest.mark.parametrize("change", [{"status": "withheld"}, {"transcript": "for Ada Lovelace"}])
def test_a_label_saved_during_an_export_wins(lab, change):
    lab.consents.write_text(NAMED)
    lab.study()
    MEANWHILE.append(lambda: lab.label("secret1a", **change))
    assert "withheld or changed meanwhile" in lab.export("race", "--unreviewed")
    assert not [*lab.folder.glob("race"), *lab.folder.glob(".unfinished*")]


def test_a_name_in_a_files_name_does_not_leave(lab):
    lab.consents.write_text(NAMED)
    lab.take("P1", 3, name="Ada Lovelace 2026-03-14")
    lab.take("P1", 4, name="filmed_by_LiWu")
    rows = lab.export("all", "--unreviewed")
    assert len(rows) == 8
    assert {view for row in rows for view, _ in row["views"]} == {"cam", "device1"}
    assert not files_with(lab.folder / "all", "Lovelace") + files_with(lab.folder / "all", "Wu")


def test_boxes_come_back_to_a_view_that_left_under_another_name(lab):
    lab.consents.write_text(NAMED)
    lab.take("P1", 3, name="Ada Lovelace")
    lab.export("coco", format_name="coco")
    file = lab.folder / "coco/annotations/instances_default.json"
    document = json.loads(file.read_text())
    boxes = [{"image_id": each["id"], "bbox": [1, 1, 9, 9]} for each in document["images"]]
    file.write_text(json.dumps(document | {"annotations": boxes}))
    assert files_with(lab.folder / "coco", "Lovelace") == []
    assert "Boxes taken: 6." in lab("import-boxes", file).out


def test_a_name_stays_in_after_its_owner_has_withdrawn(lab):
    lab.consents.write_text(NAMED)
    lab.label("secret2a", transcript="give it to Dr. Lovelace")
    lab.withdraw("P1")
    assert said(lab.export("after", "--unreviewed")) == ["secret2b"]
    assert files_with(lab.folder, "Ada") == []
