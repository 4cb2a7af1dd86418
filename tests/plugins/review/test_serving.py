import io
import json
import socket
import wave

import numpy as np
import pytest
from PIL import Image

import deixis
from deixis.sessions import FrameStream
from deixis_review.routes import create_app
from deixis_simulator.devices import frame_number
from tests.fakes.simulated import small_study


@pytest.fixture
def client(folder):
    return folder.app().test_client()


def test_only_loopback_names_are_answered(client):
    for host in ("127.0.0.1:8360", "localhost:9000", "[::1]:8360"):
        assert client.get("/", headers={"Host": host}).status_code == 200
    for host in ("example.org", "localhost.example.org", "192.0.2.1:8360", "a@localhost", ""):
        assert client.get("/api/worklist", headers={"Host": host}).status_code in (400, 403)


def test_only_the_page_itself_may_read_or_write(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    for origin in ("http://example.org", "http://localhost:1", "null"):
        one.client.environ_base["HTTP_ORIGIN"] = origin
        assert one.client.get(one.address).status_code == 403
        assert one.set("status", value="rejected").status_code == 403
    del one.client.environ_base["HTTP_ORIGIN"]
    assert one.set("status", value="rejected").status_code == 403
    assert folder.label(ids[0]) is None


def test_only_those_with_the_token_are_answered(folder, ids):
    app = create_app(folder.prepared(), "study", token="secret")
    paths = ("/", "/main.js", "/api/worklist", f"/api/interactions/{ids[0]}/frames/exo.color/0")
    stranger, reviewer = app.test_client(), app.test_client()
    for guess in ("", "?token=", "?token=secre", "?token=sécret"):
        assert {stranger.get(path + guess).status_code for path in paths} == {403}
    refusal = stranger.get("/?token=of-an-earlier-run")
    assert (refusal.mimetype, "Open the address" in refusal.text) == ("text/html", True)
    assert reviewer.get("/?token=secret").status_code == 200
    assert {reviewer.get(path).status_code for path in paths} == {200}


def test_a_withdrawal_and_a_change_of_consent_count_at_once(folder, ids, tab, cli):
    app = folder.app()
    theirs, other = tab(app, ids[0]), tab(app, ids[2])
    assert cli("withdraw", folder.spec, "S01", "--yes").code == 0
    (folder.path / "participants.csv").write_text("id,release_consent\nS04,no\n")
    listing = other.client.get("/api/worklist?show=all").json
    assert (sorted(listing["ids"]), listing["progress"]) == (ids[2:], {"open": 4})
    assert other.client.get(f"/api/rows?id={ids[0]}").json == []
    assert other.client.get(f"/api/interactions/{ids[0]}/frames/exo.color/0").status_code == 422
    assert theirs.set("status", value="accepted").status_code == 422
    assert folder.label(ids[0]) is None
    assert other.client.get(other.address).json["unreleased"] == "did not consent to release"


def test_nothing_but_the_page_and_the_study_is_served(client, ids):
    for path in (
        "/../routes.py",
        "/..%2Froutes.py",
        "/participants.csv",
        "/api/interactions/..",
        "/api/interactions/../frames/exo.color/0",
        f"/api/interactions/{ids[0]}/frames/..%2Fsession.json/0",
        f"/api/interactions/{ids[0]}/frames/mic.audio/0",
        f"/api/interactions/{ids[0]}/frames/exo.color/99999999999999999999",
    ):
        answer = client.get(path)
        assert answer.status_code in (404, 422), path
    headers = client.get(f"/api/interactions/{ids[0]}/frames/exo.color/0").headers
    assert headers["Cache-Control"] == "no-store"
    assert headers["Cross-Origin-Resource-Policy"] == "same-origin"


def test_flagged_come_first_and_filters_narrow_the_list(folder, ids, tab):
    one = tab(folder.app(), ids[1])

    def listed(**query):
        return one.client.get("/api/worklist", query_string=query).json["ids"]

    order = ids[1::2] + ids[::2]
    assert listed() == order
    one.set("transcript", value="Die große Tasse")
    one.draw([1, 1, 9, 9])
    one.set("status", value="withheld")
    assert listed() == listed(show="unboxed") == order[1:]
    assert listed(keep=ids[1]) == listed(show="all") == order
    assert listed(show="withheld") == listed(show="all", search="tasse GROSSE") == [ids[1]]
    assert listed(search="Doubtful transcript") == listed(show="flagged") == [ids[3], ids[5]]
    assert listed(search=ids[1]) == []  # the filter leaves it out
    assert listed(search="s04") == [ids[3], ids[2]]


def test_a_participants_id_finds_no_longer_one(tmp_path):
    spec = small_study(tmp_path, ["P1", "P10"], streams=["marks"], interactions=1)
    client = create_app(deixis.run(spec, until="segment").study, "study").test_client()
    found = [client.get(f"/api/worklist?search={word}").json["ids"] for word in ("p1", "p")]
    assert [[name.partition("-")[0] for name in each] for each in found] == [["P1"], ["P1", "P10"]]


def test_a_link_from_a_report_opens_its_interaction(folder, ids):
    client = folder.app(aliases=str.lower).test_client()
    assert client.get(f"/api/worklist?keep={ids[2].lower()}").json["kept"] == ids[2]


@pytest.mark.parametrize("stored_as_jpeg", [True, False])
def test_a_frame_is_the_one_asked_for_in_any_order(client, ids, monkeypatch, stored_as_jpeg):
    if not stored_as_jpeg:
        monkeypatch.setattr(FrameStream, "jpeg", lambda *_: None)
    for index in (3, 4, 7, 7, 2, 20, 21, 0):
        answer = client.get(f"/api/interactions/{ids[0]}/frames/exo.color/{index}")
        assert frame_number(np.asarray(Image.open(io.BytesIO(answer.data)))) == index


def test_canonical_frames_come_with_their_ray_and_gaze(client, ids):
    cues = {}
    for view in client.get(f"/api/interactions/{ids[0]}").json["views"]:
        address = f"/api/interactions/{ids[0]}/frames/{view['name']}/{view['stills'][0]['index']}"
        cues[view["name"]] = json.loads(client.get(address).headers["X-Cues"])
    assert {"finger", "forearm"} & {ray[4] for ray in cues["exo.color"]["rays"]}
    assert len(cues["ego.scene"]["gaze_px"]) == 2


def test_the_sound_is_the_interactions_own(folder, client, ids):
    study = folder.prepared()
    start_ns, end_ns = study[ids[1]].start_ns, study[ids[1]].end_ns
    span = {"start_ms": start_ns / 1e6, "end_ms": end_ns / 1e6}
    with wave.open(
        io.BytesIO(client.get("/api/sessions/S01-01/sound", query_string=span).data)
    ) as wav:
        heard = np.frombuffer(wav.readframes(wav.getnframes()), "<i2")
        assert len(heard) / wav.getframerate() == pytest.approx((end_ns - start_ns) / 1e9, abs=1e-3)
    assert heard.any()
    assert (heard == study.timeline("S01-01")["mic.audio"].samples(start_ns, end_ns)[:, 0]).all()


def test_a_session_without_sound_is_still_reviewed(tmp_path, tab):
    spec = small_study(tmp_path, ["S01"], streams=["exo.color", "marks"])
    study = deixis.run(spec, until="transcribe").study
    one = tab(create_app(study, "study"), study.interactions[0].id)
    assert one.client.get("/api/sessions/S01-01/sound?start_ms=0&end_ms=9").status_code == 204
    assert one.still["box"]["by"] == "simulator"
    assert one.set("status", value="accepted").status_code == 200


def test_the_command_names_what_is_wrong(cli, folder, tmp_path):
    def refusal(spec, *options):
        finished = cli("review", spec, "--no-browser", "--plugin", folder.plugin, *options)
        assert finished.code == 2
        return finished.err

    assert "can't go with" in refusal(folder.spec, "--propose-all", "--no-propose")
    assert "not both" in refusal(folder.spec, "--zero-shot", "--model", tmp_path)
    (tmp_path / "empty.yaml").write_text("prepare: {transcriber: null}")
    assert "no sessions here" in refusal(tmp_path / "empty.yaml")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another" in refusal(folder.spec, "--port", taken.getsockname()[1])


def test_two_servers_list_each_others_labels_and_name_a_damaged_file(folder, ids, tab):
    one, other = tab(folder.app(), ids[0]), tab(folder.app(), ids[2])
    one.set("transcript", value="the teapot")
    one.set("status", value="rejected")
    listing = other.client.get("/api/worklist?show=rejected&search=teapot").json
    assert (listing["ids"], listing["progress"]) == ([ids[0]], {"open": 5, "rejected": 1})
    (folder.path / "labels/S01-01.json").write_text("{")
    for client in (other.client, folder.app().test_client()):
        [failure] = client.get("/api/worklist").json["failures"]
        assert "S01-01.json: not JSON" in failure


def test_a_box_counts_only_in_the_view_that_is_trained_on(folder, ids, tab):
    one = tab(folder.app(views=["ego", "absent"]), ids[0])
    one.draw([1, 1, 9, 9])
    assert one.sheet["unboxed"] == "No box in ego"
    assert ids[0] in one.client.get("/api/worklist?show=unboxed").json["ids"]
