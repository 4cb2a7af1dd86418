import json
import re
import shutil
from threading import Thread
from types import SimpleNamespace

import pytest
from werkzeug.serving import make_server

import deixis
from deixis.predictions import Alternative, Prediction
from deixis.samples import Box
from deixis_review.proposals import Proposer
from deixis_review.routes import create_app
from tests.fakes import mishearing_plugin
from tests.fakes.browser import chromium, settle
from tests.fakes.simulated import small_study

SPEC = "prepare: {transcriber: mishearing}\ndata: sessions\nexecutor: {workers: 1}\n"


class Folder:
    """A study with no boxes. S01 is in train, S04 in val and S05 in test."""

    def __init__(self, path):
        self.path, self.spec = path, path / "pipeline.yaml"
        self.plugin = mishearing_plugin.__file__

    def prepared(self, **overrides):
        """What a fresh run makes of the files."""
        run = deixis.run(self.spec, until="transcribe", plugins=[self.plugin], overrides=overrides)
        return run.study

    def app(self, proposer=None, annotator=None, **more):
        study = self.prepared().as_annotator(annotator) if annotator else self.prepared()
        return create_app(study, "study", proposer=proposer, **more)

    def label(self, interaction):
        file = self.path / "labels" / f"{interaction.rpartition('-')[0]}.json"
        return (
            json.loads(file.read_bytes())["interactions"].get(interaction)
            if file.exists()
            else None
        )


@pytest.fixture(scope="session")
def _template(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("review"))
    small_study(folder.path, spec=SPEC, labels=False, pointing=1, drops=0)
    return folder.path, [each.id for each in folder.prepared().interactions]


@pytest.fixture
def folder(_template, tmp_path):
    return Folder(shutil.copytree(_template[0], tmp_path / "study"))


@pytest.fixture
def ids(_template):
    """By session and time. The odd ones have a doubtful transcript."""
    return _template[1]


@pytest.fixture
def proposer():
    """Always proposes the same two boxes, and keeps what it was `asked`."""

    def predict(image, text, **more):
        predictor.asked.append((image, text, more))
        others = (Alternative(0.2, Box(40, 20, 70, 40)),)
        return Prediction(box=Box(4, 6, 24, 26), score=0.7, alternatives=others)

    predictor = SimpleNamespace(predict=predict, asked=[])
    return Proposer(predictor, "two-boxes")


class Tab:
    """Speaks to the server as the page does, and keeps the last sheet that it saw."""

    def __init__(self, app, interaction):
        self.client, self.reversals = app.test_client(), []
        self.client.environ_base["HTTP_ORIGIN"] = "http://localhost"
        self.open(interaction)

    @property
    def address(self):
        return f"/api/interactions/{self.id}"

    def open(self, interaction):
        self.id = interaction
        self.sheet = self.client.get(self.address).json
        return self

    def set(self, what, **change):
        body = {"version": self.sheet["version"], "change": {"set": what, **change}}
        answer = self._taken(self.client.patch(self.address, json=body))
        self.reversals += filter(None, [answer.json.get("reversal")])
        return answer

    def undo(self):
        return self._taken(self.client.post("/api/undo", json={"reversal": self.reversals.pop()}))

    def _taken(self, answer):
        self.sheet = answer.json.get("sheet", self.sheet)
        self.id = self.sheet["id"]
        return answer

    def cues(self):
        """Of the canonical frame."""
        answer = self.client.get(f"{self.address}/frames/exo.color/{self.still['index']}")
        return json.loads(answer.headers["X-Cues"])

    @property
    def flags(self):
        return [flag["name"] for flag in self.sheet["flags"]]

    @property
    def exo(self):
        return next(view for view in self.sheet["views"] if view["name"] == "exo.color")

    @property
    def still(self):
        return self.exo["stills"][0]

    def draw(self, box_px, **more):
        return self.set("box", view="exo.color", index=self.still["index"], box_px=box_px, **more)

    def frame_ms(self, after):
        """The time of the frame that is this many after the canonical one."""
        return self.exo["times_ms"][self.exo["indices"].index(self.still["index"]) + after]


@pytest.fixture
def tab():
    return Tab


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program("chromium")) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """`visit(app)` or `visit(address)` opens a tab. Any script error or outside request fails."""
    servers, faults = [], []
    context = browser.new_context(viewport={"width": 1280, "height": 680})
    context.set_default_timeout(120_000)
    context.on("weberror", lambda error: faults.append(error.error))

    def visit(target):
        if not isinstance(target, str):
            servers.append(server := make_server("127.0.0.1", 0, target, threaded=True))
            Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
            target = f"http://127.0.0.1:{server.port}/"
        page, origin = context.new_page(), re.split("[?#]", target)[0]
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        page.goto(target)
        settle(page)
        return page

    yield visit
    context.close()
    for server in servers:
        server.shutdown()
    assert not faults
