"""A real server on 127.0.0.1, with stand-ins for all weights."""

import io
import json
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import jsonschema
import numpy as np
import psutil
import pytest
from PIL import Image

from deixis_serve.conversations import Conversations, Talk, UnknownConversation
from deixis_serve.limits import LARGEST_BODY_BYTES, MOST_WAITING
from tests.fakes.media import write_media
from tests.fakes.serving import png, post, serving
from tests.fakes.squares_plugin import OPTIONS
from tests.fakes.talks import LEFT, MIDDLE, RIGHT, SENTENCE, squares_model, table, x_of

TABLE, POINTING = png(table()), png(table(pointed_px=RIGHT))
DEPTH = png(np.where(table().max(2) < 40, 900, 1000).astype(np.uint16))
LENS = "200,200,79.5,59.5"


@pytest.fixture
def client(server):
    with server.client() as client:
        yield client


def bomb(side_px):
    Image.new("1", (side_px, side_px)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def begin_upload(server, *headers):
    """Sends only the head of a request."""
    connection = socket.create_connection(("127.0.0.1", urlsplit(server.origin).port), 120)
    lines = "POST /v1/predict HTTP/1.1", "Host: localhost", f"Authorization: Bearer {server.token}"
    form = "Content-Type: multipart/form-data; boundary=b"
    connection.sendall("\r\n".join([*lines, form, *headers, "", ""]).encode())
    return connection


def test_it_answers_as_predict_does_and_as_it_describes(client, cli, tmp_path):
    (tmp_path / "photo.png").write_bytes(POINTING)
    (tmp_path / "depth.png").write_bytes(DEPTH)
    files = "--image", tmp_path / "photo.png", "--depth", tmp_path / "depth.png"
    asked = (
        "--text",
        "that square",
        "--gaze",
        "130,90",
        "--intrinsics",
        LENS,
        "--mask",
        tmp_path / "mask.png",
    )
    printed = json.loads(cli("predict", *files, *asked, "--json", *OPTIONS).out)
    fields = {"image": POINTING, "depth": DEPTH, "intrinsics": LENS, "mask": "true"}
    answer = post(client, text="that square", gaze="130,90", **fields).json()
    assert answer == printed
    assert (x_of(answer["box"]), answer["point_mm"][2], len(answer["points_mm"])) == (
        RIGHT,
        900,
        256,
    )
    described = client.get("/openapi.json").json()
    jsonschema.validate(answer, described | {"$ref": "#/components/schemas/Answer"})
    assert {*fields, "text"} <= {*described["components"]["schemas"]["Form"]["properties"]}


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.m4a", "aac")])
def test_it_takes_a_clip_of_speech(client, tmp_path, name, codec):
    clip = write_media(tmp_path / name, sound=SENTENCE.reshape(-1, 1), audio=codec).read_bytes()
    answer = post(client, image=POINTING, sound=clip).json()
    assert (answer["transcript"], x_of(answer["box"])) == ("give me that square", RIGHT)


def test_a_reply_needs_its_conversations_id_and_no_image(client):
    asked = post(client, image=TABLE, text="the square", conversation="new").json()
    assert asked["decision"] == "ask"
    assert post(client, image=TABLE, text="yes", conversation="new").json()["decision"] != "act"
    settled = post(client, text="the right one", conversation=asked["conversation"]).json()
    assert (settled["decision"], x_of(settled["box"])) == ("act", RIGHT)


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"image": b"%!PS-Adobe-3.0"}, 400, "this is no image"),
        ({"image": TABLE[:100]}, 400, "damaged"),
        ({"image": bomb(9000)}, 400, "would unpack to more than 65,000,000 pixels"),
        ({"image": None}, 400, "no `image`"),
        ({"text": None}, 400, "either `text` or `sound`"),
        ({"text": b"the caf\xe9 cup"}, 400, "valid UTF-8"),
        ({"txet": "cup"}, 400, 'Did you mean "text"?'),
        ({"ray": "1,2,3"}, 400, "ray: "),
        ({"depth": DEPTH}, 400, "both `depth` and `intrinsics`"),
        ({"depth": TABLE, "intrinsics": LENS}, 400, "holds no distances"),
        ({"depth": DEPTH, "intrinsics": __file__}, 400, "could not convert"),  # it opens no file
        ({"text": None, "sound": b"#EXTM3U\n#EXTINF:1,\na.wav\n"}, 400, "this is no WAV"),
        ({"conversation": "1"}, 404, "no such conversation"),
        ({"image": bytes(LARGEST_BODY_BYTES)}, 413, "32 MiB"),
    ],
)
def test_a_refusal_is_json_that_names_the_cause(client, fields, status, cause):
    fields = {"image": TABLE, "text": "the square"} | fields
    response = post(client, **{key: value for key, value in fields.items() if value is not None})
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_a_body_of_no_stated_length_is_cut_off_at_the_limit(client):
    def endless():
        yield b'--b\r\nContent-Disposition: form-data; name="image"\r\n\r\n'
        yield from [bytes(1 << 20)] * 34

    form = {"Content-Type": "multipart/form-data; boundary=b"}
    assert client.post("/v1/predict", content=endless(), headers=form).status_code == 413
    assert client.post("/v1/predict", content=b"--b\r\n", headers=form).status_code == 400
    assert client.post("/v1/predict", json={}).status_code == 415


@pytest.mark.parametrize("offered", [None, "Bearer", "Bearer wrong", "Basic {}", "Bearer {}x"])
def test_nothing_is_answered_without_the_token(server, client, offered):
    del client.headers["Authorization"]
    if offered:
        client.headers["Authorization"] = offered.format(server.token)
    response = post(client, image=TABLE, text="the square")
    assert response.status_code == 401
    assert "token" in response.json()["error"]


def test_past_its_queue_it_says_that_it_is_busy_and_then_recovers(server, client):
    def wait_for(status):
        deadline_s = time.monotonic() + 60
        while (response := post(client, image=TABLE, text="the square")).status_code != status:
            assert time.monotonic() < deadline_s
        return response

    with ExitStack() as stalled:
        for _ in range(MOST_WAITING):
            stalled.enter_context(begin_upload(server, "Content-Length: 100"))
        assert post(client, image=TABLE, text="the square").status_code == 200
        stalled.enter_context(begin_upload(server, "Content-Length: 100"))
        busy = wait_for(503)
        assert ("busy" in busy.json()["error"], busy.headers["Retry-After"]) == (True, "2")
    wait_for(200)


def test_8_clients_and_200_requests_lose_none_mix_up_none_and_hold_memory_flat(server):
    def talk(number, rounds):
        """Each client has squares in places of its own, in an image of 2 MB."""
        found, meant = [], []
        with server.client() as client:
            conversation = "new"
            for turn in rounds:
                shift_px = number + 8 * (turn % 2)
                image = np.pad(
                    table(shift_px=shift_px), ((0, 360), (0, 480 + turn), (0, 0)), "edge"
                )
                asked = post(client, image=png(image), text="the square", conversation=conversation)
                conversation = asked.json()["conversation"]
                side, x_px = [("left", LEFT), ("middle", MIDDLE), ("right", RIGHT)][turn % 3]
                answer = post(client, text=f"the {side} one", conversation=conversation).json()
                found.append((answer["decision"], x_of(answer["box"])))
                meant.append(("act", x_px + shift_px))
        assert found == meant

    process, resident_mb = psutil.Process(server.pid), []
    with ThreadPoolExecutor(8) as clients:
        for rounds in (range(5), range(5, 13)):  # 80 requests, and 128 more
            list(clients.map(talk, range(8), [rounds] * 8))
            resident_mb.append(process.memory_info().rss / 1e6)
    assert resident_mb[1] - resident_mb[0] < 50, "to keep the later 64 images would take 80 MB"


def test_conversations_are_forgotten_when_idle_or_too_many(monkeypatch):
    monkeypatch.setattr("deixis_serve.conversations.KEPT_CONVERSATIONS", 2)
    conversations, sight = Conversations(), squares_model().see(table())
    first, second, third = (Talk(None, sight, {}) for _ in range(3))
    for talk in (first, second, first, third):
        conversations.keep(talk)
    third.used_s -= 601
    assert conversations.find(first.id) is first
    for talk in (second, third):
        with pytest.raises(UnknownConversation):
            conversations.find(talk.id)


def test_https_and_a_token_from_the_environment_which_is_not_printed(
    program, tmp_path, pytestconfig
):
    pem = tmp_path / "deixis.pem"
    making = "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=deixis"
    subprocess.run([program("openssl"), *making, "-keyout", pem, "-out", pem], check=True)
    variables = {"token": "s3cret", "PYTHONPATH": str(pytestconfig.rootpath)}
    with serving("--certificate", pem, *OPTIONS, **variables) as server:
        assert server.page.startswith("https://")
        assert "s3cret" not in server.page
        with server.client(verify=False) as client:
            assert post(client, image=TABLE, text="the square").status_code == 200


def test_a_port_that_is_taken_is_named(server, cli):
    done = cli("serve", "--port", urlsplit(server.origin).port, *OPTIONS)
    assert done.code == 2
    assert "Choose another --host or --port" in done.err
