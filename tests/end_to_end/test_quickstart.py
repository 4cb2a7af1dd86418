"""`deixis init` and `deixis run`, and then what the README does with their study."""

import json
import math

import pytest

from deixis.kit import read_json
from deixis.kit.files import read_jsonl
from deixis.samples import Box
from deixis_simulator import SimulatedOptions
from deixis_simulator.acts import EXO
from deixis_simulator.devices import Devices
from deixis_simulator.script import Script
from tests.fakes.librispeech import word_errors_percent
from tests.fakes.simulated import record_session
from tests.fakes.tiny_detectors import tiny_detector


def test_with_tiny_checkpoints_it_runs_to_a_report_once_and_survives_a_withdrawal(
    cli, tmp_path, tiny_backbone
):
    cli("init", tmp_path)
    spec, out = tmp_path / "pipeline.yaml", tmp_path / "out/pipeline"
    text = spec.read_text()
    for real, tiny in {
        "interactions: 12": "interactions: 1, light: true",
        "{use: faster-whisper, model: base, language: en}": "null",
        "{use: owlvit, size_px: 576}": json.dumps(tiny_detector(tmp_path / "detector")),
        "dual-encoder": json.dumps(tiny_backbone),
        "epochs: 10": "epochs: 1",
    }.items():
        assert real in text
        text = text.replace(real, tiny)
    spec.write_text(text)

    finished = cli("run", spec)
    assert finished.code == 0, finished.err
    assert len(read_jsonl(out / "interactions.jsonl")) == 8
    results = read_json(out / "results.json")
    assert [(each["cell"]["model.head"], each["n"]) for each in results] == [
        ("box", 2),
        ("select", 2),
    ]
    assert all("point_mm" in row for row in read_jsonl(out / results[0]["predictions"]))
    assert "simulated" in (out / "report.html").read_text()

    again = cli("run", spec)
    assert (again.out, read_json(out / "results.json")) == (finished.out, results)
    assert not any(work in again.err for work in ("Recording", "Encoding", "is done"))

    assert cli("withdraw", spec, "S05", "--yes").code == 0
    assert cli("run", spec).code == 0
    assert not (tmp_path / "sessions/S05-01").exists()
    assert [each["n"] for each in read_json(out / "results.json")] == [1, 1]
    assert cli("export", spec, "coco", "--to", tmp_path / "release").code == 0
    assert len(list((tmp_path / "release").rglob("*exo.color*.jpg"))) == 7


@pytest.mark.slow
def test_with_real_weights_it_hears_the_words_and_beats_the_papers_model(quickstart):
    out = quickstart / "out/pipeline"
    script = Script(SimulatedOptions(interactions=12, fps=5), "S05-01", "S05")
    rows = read_jsonl(out / "interactions.jsonl")
    heard = [row["transcript"] for row in rows if row["participant"] == "S05"]
    assert word_errors_percent([script.act(n).sentence for n in range(12)], heard) < 15
    papers, ours = read_json(out / "results.json")
    assert ours["n"] == 24
    assert ours["metrics"]["iou50"] >= max(70, papers["metrics"]["iou50"] + 30)


@pytest.mark.slow
def test_its_model_tells_my_left_from_yours_live_and_finds_the_place(cli, quickstart, tmp_path):
    options = {"look_alikes": 1, "sides": 1, "pointing": 0}
    session, script = record_session(tmp_path, "P01", interactions=5, fps=5, **options)
    [model] = quickstart.glob("out/pipeline/models/owlvit-*")
    words_alone = ["--replay", session, "--fast", "--set", "data.cues=[]"]
    live = cli("live", quickstart / "pipeline.yaml", "--model", model, *words_alone)
    answers, found = [json.loads(line) for line in live.out.splitlines()], []
    assert len(answers) == 5, live.err
    for number, answer in enumerate(answers):
        act = script.act(number)
        true_box = Devices(script).box("exo.color", script.marks_ns(number)["canonical"])
        if Box(*answer["box"]).iou(true_box) >= 0.5:
            found.append(act.perspective)
            assert math.dist(answer["point_mm"], EXO.in_frame(act.target.centre_mm)) < 150
    assert len(found) >= 4
    assert set(found) == {"speaker", "robot"}
