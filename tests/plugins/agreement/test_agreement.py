import json
from dataclasses import replace

import pytest

from deixis.study import BoxLabel, Edit, disagreements
from tests.fakes.reviewed import all_bytes, edit
from tests.fakes.spoken import PLUGIN, opened, spoken_study

MS = 1_000_000
# Verdict, perspective, box, words, and how far the start, the end and the moment were moved in ms.
ANN = [
    ("accepted", "speaker", (0, 0, 10, 10), "that cup", 0, 0, 0),
    ("accepted", "speaker", (0, 0, 10, 10), "the red cup", 100, 0, 0),
    ("accepted", "robot", (0, 0, 20, 10), "give me that bowl", 0, -300, 200),
    ("accepted", "neutral", (0, 0, 10, 10), "that one", 0, 0, 0),
    ("rejected", None, None, None, 0, 0, 0),
    ("accepted", "robot", (0, 0, 10, 10), "that lamp", 0, 0, 0),
]
BO = [
    ("accepted", "speaker", (0, 0, 10, 10), "That cup.", 0, 0, 0),
    ("accepted", "robot", (5, 0, 15, 10), "the cup", 300, 0, 0),
    ("accepted", "robot", (0, 0, 10, 10), "give me that ball", 0, 100, -200),
    ("accepted", "neutral", (20, 20, 30, 30), "that one", 0, 0, 0),
    ("rejected", None, None, None, 0, 0, 0),
    ("rejected", None, None, None, 0, 0, 0),
]


@pytest.fixture
def spec(tmp_path):
    return spoken_study(tmp_path / "study")


@pytest.fixture
def run(cli, spec):
    return lambda command, *arguments: cli(command, spec, *arguments, "--plugin", PLUGIN)


def label(study, annotator, rows):
    own, timeline, labels = study.as_annotator(annotator), study.timeline("S01-01"), {}
    for each, row in zip(own.interactions, rows, strict=False):
        if row is None:
            continue
        status, perspective, box, words, *shifts_ms = row
        times_ns = each.start_ns, each.end_ns, each.canonical_ns[0]
        start, end, moment = (
            timeline.anchor(ns + ms * MS) for ns, ms in zip(times_ns, shifts_ms, strict=True)
        )
        video = timeline["exo.color"]
        # Both drew on the frame of the first moment. An annotator who moved it added a second.
        moments = dict.fromkeys([timeline.anchor(times_ns[2]), moment])
        labels[each.id] = replace(
            own.label(each.id),
            status=Edit(status),
            perspective=perspective and Edit(perspective),
            transcript=words and Edit(words),
            bounds=Edit((start, end)),
            canonical=Edit(tuple(moments)),
            boxes=(BoxLabel(video.moment(video.nearest(times_ns[2])), box),) if box else (),
        )
    own.save_many(labels)


def test_the_figures_are_those_worked_out_by_hand(spec, run):
    study = opened(spec)
    label(study, "Ann", ANN)
    label(study, "Bo", BO)
    [pair] = json.loads(run("agreement", "--json").out)["pairs"]
    assert (pair["annotators"], pair["interactions"]) == (["Ann", "Bo"], 6)
    expected = {
        "mean_iou": (1 + 1 / 3 + 1 / 2 + 0) / 4,
        # By chance: (2 × 1 + 1 × 2 + 1 × 1) / 16 for perspective, (5 × 4 + 1 × 2) / 36 for verdict.
        "perspective_kappa": (3 / 4 - 5 / 16) / (1 - 5 / 16),
        "perspective_agreement": 3 / 4,
        "verdict_kappa": (5 / 6 - 22 / 36) / (1 - 22 / 36),
        "verdict_agreement": 5 / 6,
        "word_error_rate": 2 / 11,
        "start_difference_s": 0.2 / 4,
        "end_difference_s": 0.4 / 4,
        "moment_difference_s": (0.2 + 0.2) / 5,
    }
    assert {name: pair[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    # The standard deviation of 0, 0.2, 0, 0 is 0.1. Student's t is 3.307 for 3 degrees of freedom.
    assert pair["intervals"]["start_difference_s"] == pytest.approx([0, 0.05 + 3.307 * 0.05], 1e-3)
    # Without each interaction in turn, kappa is 0.5, 1, 0.5 and 0.4: a standard error of 0.406.
    assert pair["intervals"]["perspective_kappa"] == pytest.approx(
        [7 / 11 - 3.307 * 0.406, 1], 1e-2
    )
    assert all(low <= pair[name] <= high for name, (low, high) in pair["intervals"].items())
    assert list(pair["disagreements"].values()) == [
        ["box", "perspective", "words"],
        ["words", "bounds"],
        ["box"],
        ["verdict"],
    ]

    settled = opened(spec)
    edit(settled, settled.interactions[1], perspective="robot")
    assert json.loads(run("agreement", "--json").out)["pairs"] == [pair]
    assert "Ann and Bo: 6 in common, of which 4 differ" in run("agreement").out


def test_an_export_gives_the_figures_and_no_name(spec, run, tmp_path):
    study = opened(spec)
    label(study, "Annika", ANN)
    label(study, "Bogdan", BO)
    assert run("export", "huggingface", "--to", tmp_path / "out").code == 0
    for name in ("DATASHEET.md", "README.md"):
        assert "| Verdict: Cohen's kappa | 6 | 0.57 |" in (tmp_path / "out" / name).read_text()
    assert not any(name in all_bytes(tmp_path / "out") for name in (b"Annika", b"Bogdan"))


def test_too_few_annotators_or_nothing_in_common_is_said(spec, run):
    study = opened(spec)
    label(study, "Ann", ANN[:2])
    finished = run("agreement")
    assert (finished.code, 'only one annotator, "Ann"' in finished.err) == (2, True)
    label(study, "Bo", [None, None, BO[2]])
    finished = run("agreement", "--json")
    assert (finished.code, "Ann and Bo have no interaction in common" in finished.err) == (2, True)
    label(study, "Cy", BO[:1])
    printed = run("agreement").out
    assert "Ann and Bo have no interaction in common" in printed
    assert "Ann and Cy: 1 in common" in printed
    assert "undefined" in printed


def test_imported_boxes_are_compared_and_what_their_annotator_never_saw_is_not(spec, run, tmp_path):
    label(opened(spec), "Ann", ANN[:3])
    assert run("export", "coco", "--to", tmp_path / "out").code == 0
    sent = json.loads((tmp_path / "out/annotations/instances_default.json").read_text())
    first, *_ = images = [image["id"] for image in sent["images"]]
    sent["annotations"] = [{"image_id": each, "bbox": [0, 0, 10, 5]} for each in images]
    sent["annotations"][0] = {"image_id": first, "bbox": [0, 0, 10, 10]}
    (file := tmp_path / "back.json").write_text(json.dumps(sent))
    finished = run("import-boxes", file, "--annotator", "Bo")
    assert "Boxes taken: 7." in finished.out
    assert "1 of them are exactly another annotator's" in finished.err
    assert "Unchanged: 7." in run("import-boxes", file, "--annotator", "bo").out

    [pair] = json.loads(run("agreement", "--json").out)["pairs"]
    assert pair["mean_iou"] == pytest.approx((1 + 1 / 2 + 1 / 4) / 3)
    assert {name for name, count in pair["counts"].items() if count} == {"mean_iou"}
    study = opened(spec)
    ann, bo = (study.as_annotator(name).interactions[2] for name in ("Ann", "Bo"))
    assert (len(bo.boxes), disagreements(ann, bo)) == (2, ["box"])
    assert study.interactions[2].boxes == ann.boxes
