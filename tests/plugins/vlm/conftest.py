import json
import socket

import pytest

import deixis
from deixis.inference import LoadedModel
from deixis.spec import load_spec
from tests.fakes.pictures import write_pictures
from tests.fakes.vlm_server import VlmServer


@pytest.fixture(autouse=True)
def addresses(monkeypatch):
    """Every host that was looked up. Any but 127.0.0.1 fails the test before the look-up."""
    hosts, look_up = [], socket.getaddrinfo

    def only_here(host, *arguments, **more):
        hosts.append(host)
        if host != "127.0.0.1":
            pytest.fail(f"{host} would have been looked up")
        return look_up(host, *arguments, **more)

    monkeypatch.setattr(socket, "getaddrinfo", only_here)
    monkeypatch.delenv("DEIXIS_VLM_KEY", raising=False)
    return hosts


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("deixis_vlm.server.FIRST_WAIT_S", 0.001)
    with VlmServer() as running:
        yield running


@pytest.fixture
def served(server):
    return {"use": "vlm", "url": server.url, "model": "qwen3-vl:8b"}


@pytest.fixture
def load(served):
    return lambda **options: LoadedModel(load_spec({"model": served | options}).sections)


@pytest.fixture
def run(tmp_path, served):
    """Runs the served model on six test samples, of the participants P3, P7 and P11."""
    table = write_pictures(tmp_path)
    header, *rows = table.read_text().splitlines()
    rows = [f"{row},P{number // 2}" for number, row in enumerate(rows)]
    table.write_text("\n".join([f"{header},participant", *rows]))

    def run(sections=(), plugins=(), **options):
        spec = {"data": {"use": "table", "path": "table.csv"}, "model": served | options}
        spec |= {"executor": {"workers": 1}, "reporters": ["csv"], **dict(sections)}
        (tmp_path / "spec.yaml").write_text(json.dumps(spec))
        return deixis.run(tmp_path / "spec.yaml", plugins=plugins)

    return run
