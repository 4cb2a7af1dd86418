"""The predictor on a simulated study, in `run`, `review` and `live`."""

import json

import deixis
from tests.fakes import mishearing_plugin
from tests.fakes.reviewed import edit, prepared, reviewed_study
from tests.fakes.simulated import small_study


def test_a_withheld_interaction_or_a_spoken_name_stays_on_this_computer(tmp_path, served, server):
    server.reply = lambda _: "[0, 0, 500, 500]"
    study = prepared(spec := reviewed_study(tmp_path))
    _, withheld, named = study.interactions[::-1][:3]
    edit(study, withheld, status="withheld")
    edit(study, named, transcript="Tamsin Green wants it")
    overrides = {
        "data": {"use": "sessions", "test": ["S04", "S05"]},
        "model": served | {"model": "qwen3-vl:235b-cloud", "allow_remote": True},
        "reporters": ["csv"],
    }
    [result] = deixis.run(spec, overrides=overrides).results
    answers = zip(result.job.data.test, result.answers, strict=True)
    assert {s.interaction for s, answer in answers if not answer.box} == {withheld.id, named.id}
    assert server.requests
    assert not any("Tamsin" in each.texts[0] for each in server.requests)


def test_its_folder_proposes_boxes_and_answers_live(tmp_path, run, server, cli):
    server.reply = lambda _: "[0, 0, 500, 500]"
    given = ("--model", run().results[0].model, "--plugin", mishearing_plugin.__file__)
    written = "prepare: {transcriber: mishearing, tracker: null}\nexecutor: {workers: 1}\n"
    spec = small_study(tmp_path / "study", ["S05"], written, labels=False, drops=0)
    assert cli("review", spec, "--propose-all", *given).out == "Stored 4 proposals.\n"

    server.script = ["none", "Hm.", "Hm."]  # the first is for the warm-up
    finished = cli("live", spec, "--replay", spec.parent / "sessions/S05-01", "--fast", *given)
    missed, found = map(json.loads, finished.out.splitlines())
    assert (missed["box"], missed["decision"]) == (None, "ask")
    assert "the reply holds no box" in missed["notes"]
    assert (found["box"][:2], found["decision"]) == ([0, 0], "ask")
