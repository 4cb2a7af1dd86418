import json

import pytest
from PIL import Image

from deixis import InputError
from deixis.testing.predictor import check_predictor
from tests.fakes.vlm_server import SILENCE, CutOff, as_qwen3

IMAGE = Image.new("RGB", (96, 64), "red")


def scores(done):
    return [(each.metrics["iou50"], each.metrics["answered"]) for each in done.results]


def test_a_sweep_shares_replies_and_the_saved_model_evaluates(run, server, served, cli, tmp_path):
    done = run({"sweep": {"model.model": ["qwen3-vl:8b", "gemini"], "model.cues": [True, False]}})
    assert [iou50 == 100 for iou50, _ in scores(done)] == [True, True, False, False]
    assert len(server.requests) == 12
    assert {each.path for each in server.requests} == {"/v1/chat/completions"}

    [result] = run(retries=1).results
    finished = cli("evaluate", result.model, tmp_path / "spec.yaml", "--json")
    assert json.loads(finished.out)["metrics"]["iou75"] == 100
    assert len(server.requests) == 12
    check_predictor({"model": served}, done.data[0].test, tmp_path / "check")


def test_a_withdrawal_takes_the_participants_replies(run, server, cli, tmp_path):
    server.reply = lambda request: f"{as_qwen3(request)} wxreply"
    run()

    def stored():
        files = [file for file in tmp_path.rglob("*") if file.is_file()]
        return sum(b"wxreply" in file.read_bytes() for file in files)

    assert stored() == 6
    assert cli("withdraw", tmp_path / "spec.yaml", "P3", "--yes").code == 0
    assert stored() == 4


def test_failures_are_misses_that_are_reported_and_asked_for_again(run, server, capsys):
    busy = (429, {})
    server.script = [SILENCE, SILENCE, busy, busy, (400, {}), "Hm.", "Hm.", busy]
    options = {"retries": 1, "timeout_s": 1, "parallel": 1}
    assert scores(run(**options)) == [pytest.approx((100 * 2 / 6, 100 * 2 / 6))]
    told = capsys.readouterr().err
    assert all(note in told for note in ("timed out", "answered 429", "answered 400", "no box"))

    server.requests.clear()
    assert scores(run(**options)) == [pytest.approx((100 * 5 / 6, 100 * 5 / 6))]
    run(**options)
    assert len(server.requests) == 3


def test_evaluate_and_predict_count_a_reply_with_no_box_as_a_miss(run, server, cli, tmp_path):
    server.script = ["Hm.", "Hm.", "None."]
    [result] = run(parallel=1).results
    finished = cli("evaluate", result.model, tmp_path / "spec.yaml", "--json")
    assert "In 1 of 6 test samples, the reply holds no box" in finished.err
    evaluated = json.loads(finished.out)
    assert evaluated["n"] == 6
    assert [evaluated["metrics"][m] for m in ("iou50", "answered")] == [pytest.approx(400 / 6)] * 2

    server.script = ["Hm.", "Hm."]
    IMAGE.save(file := tmp_path / "red.png")
    finished = cli("predict", result.model, "--image", file, "--text", "red", "--no-pointing")
    assert finished.out.startswith("no answer")
    assert "the reply holds no box" in finished.err


def test_a_reply_that_was_cut_off_is_reported_from_the_cache_too(run, server, capsys):
    server.script = [CutOff(""), CutOff(""), *[CutOff("Perhaps [0, 0, 9, 9], and")] * 2]
    for retries in (1, 2):
        [result] = run(parallel=1, retries=retries).results
        assert sum("max_tokens" in str(answer.notes) for answer in result.answers) == 2
        assert sum(answer.box is None for answer in result.answers) == 2
        assert "`max_tokens`" in capsys.readouterr().err
    assert len(server.requests) == 8


def test_a_server_that_keeps_failing_ends_the_run(run, server, monkeypatch):
    monkeypatch.setattr("deixis_vlm.predictor.MOST_FAILURES", 3)
    server.reply = lambda _: (503, {})
    with pytest.raises(InputError, match="3 samples in a row got no reply"):
        run(retries=0, parallel=1)


def test_it_waits_as_long_as_the_server_asks(load, server, monkeypatch):
    model, waits_s = load(), []
    monkeypatch.setattr("time.sleep", waits_s.append)
    server.script = [(429, {"Retry-After": 7}), (429, {"Retry-After": 9999})]
    assert model.predict(IMAGE, "red").box == (0, 0, 96, 64)
    assert waits_s == [7, 60]


def test_fields_that_a_reasoning_model_refuses_are_left_out_from_then_on(load, server):
    def as_openai(request):
        if "max_tokens" in request.body:
            return {
                "message": "Unsupported parameter: 'max_tokens' is not supported with this model."
            }
        if "temperature" in request.body:
            return {
                "message": "Unsupported value: 'temperature' does not support 0 with this model."
            }
        return as_qwen3(request)

    model, server.reply = load(), as_openai
    assert [model.predict(IMAGE, "red").box for _ in range(2)] == [(0, 0, 96, 64)] * 2
    assert len(server.requests) == 4
    assert server.requests[-1].body["max_completion_tokens"] == 1024


def test_the_key_comes_from_the_environment_and_is_never_shown(load, server, monkeypatch):
    monkeypatch.setenv("DEIXIS_VLM_KEY", "made-up-key\n")
    server.script = [(401, {})]
    with pytest.raises(InputError, match=r"401.*DEIXIS_VLM_KEY") as refusal:
        load().predict(IMAGE, "red")
    [request] = server.requests
    assert request.headers["Authorization"] == "Bearer made-up-key"
    assert "made-up-key" not in str(refusal.value)


def test_a_server_that_is_not_running_is_named(load, server):
    model = load()
    server.__exit__()
    with pytest.raises(InputError, match="Is the server running"):
        model.predict(IMAGE, "red")
