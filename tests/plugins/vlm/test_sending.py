"""No test here connects to, or looks up, anything but 127.0.0.1: see `addresses` in conftest.py."""

import pytest
from PIL import Image
from pydantic import ValidationError

import deixis
from deixis import InputError
from deixis_vlm.options import VlmOptions
from tests.fakes.vlm_server import VlmServer

IMAGE = Image.new("RGB", (96, 64), "red")
PASSED_ON = {"model": "qwen3-vl:235b-cloud"}
"""Counts as another computer's, though the stand-in answers for it."""


@pytest.mark.parametrize(
    "host",
    ["models.invalid", "192.0.2.1", "[2001:db8::1]", "127.0.0.1.invalid", "localhost.invalid"],
)
def test_another_computer_is_refused_as_the_spec_is_read(host, addresses):
    with pytest.raises(ValidationError, match="another computer"):
        VlmOptions(url=f"http://{host}/v1", model="qwen3-vl")
    assert VlmOptions(url=f"http://{host}/v1", model="qwen3-vl", allow_remote=True).is_remote
    assert addresses == []


def test_an_address_holds_no_password_and_there_is_no_default():
    with pytest.raises(ValidationError, match="without a password"):
        VlmOptions(url="http://127.0.0.1@models.invalid/v1", model="qwen3-vl")
    assert VlmOptions(model="Qwen/Qwen3-VL-2B-Instruct").url is None


def test_neither_a_proxy_nor_a_redirect_takes_the_image_elsewhere(load, server, monkeypatch):
    with VlmServer() as elsewhere:
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            value = "" if name == "no_proxy" else elsewhere.url.removesuffix("/v1")
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        model = load(url=f"http://localhost:{server.server_port}")
        assert model.predict(IMAGE, "red").box
        server.script = [(307, {"Location": f"{elsewhere.url}/chat/completions"})]
        with pytest.raises(InputError, match="redirects"):
            model.predict(IMAGE, "red")
        assert elsewhere.requests == []


def test_only_what_may_be_released_is_sent_and_the_rest_is_missed(run, server, tmp_path):
    with pytest.raises(InputError, match="another computer"):
        run(**PASSED_ON)
    consent = tmp_path / "participants.csv"
    consent.write_text("id,release_consent,video_consent\nP3,yes,no\n")
    with pytest.raises(InputError, match="6 of 6 test samples may not be released"):
        run(**PASSED_ON, allow_remote=True)
    assert server.requests == []

    consent.write_text("id,release_consent\nP3,yes\nP7,no\n")
    [result] = run(**PASSED_ON, allow_remote=True).results
    assert (len(server.requests), result.metrics["iou50"]) == (2, pytest.approx(100 * 2 / 6))
    consent.write_text("id,release_consent\nP3,yes\nP7,no\nP11,yes\n")
    [result] = run(**PASSED_ON, allow_remote=True).results
    assert (len(server.requests), result.metrics["iou50"]) == (4, pytest.approx(100 * 4 / 6))


def test_a_models_folder_carries_no_permission(run, server, cli, tmp_path):
    [result] = run(**PASSED_ON, allow_remote=True).results
    server.requests.clear()
    with pytest.raises(InputError, match="another computer"):
        deixis.load(result.model)
    evaluating = ("evaluate", result.model, tmp_path / "spec.yaml")
    assert cli(*evaluating).code == 2
    assert "iou50: 100.0%" in cli(*evaluating, "--set", "model.allow_remote=true").out
    allowed = deixis.load(result.model, overrides={"model.allow_remote": True})
    spec = result.model / "spec.yaml"
    spec.write_text(spec.read_text().replace("  use: vlm", "  use: vlm\n  allow_remote: true"))
    with pytest.raises(InputError, match="can't allow"):
        deixis.load(result.model)
    assert server.requests == []
    assert allowed.predict(IMAGE, "red", pointing=False).box


def test_a_model_that_ollama_passes_on_is_remote_under_any_name(load, server):
    elsewhere = {"name": "my-qwen3-vl:latest", "remote_host": "https://models.invalid"}
    server.models = [{"name": "qwen3-vl:8b"}, elsewhere]
    assert not load().predictor.is_remote
    with pytest.raises(InputError, match="another computer"):
        load(model="My-Qwen3-VL")
    assert load(model="my-qwen3-vl", allow_remote=True).predictor.is_remote
    assert server.requests == []
