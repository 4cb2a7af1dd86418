"""`version-1/` is a made-up session as Deixis 0.1 wrote it. Never write it anew: every later
release must open it. Copies of it are damaged in the ways that disks and people find."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from deixis import Session
from deixis.sessions import Gaze, Imu
from tests.fakes.media import number_of

STORED = Path(__file__).with_name("version-1")
MS = 1_000_000


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STORED, tmp_path / "moved: and renamed")


def cut(file, count):
    file.write_bytes(file.read_bytes()[:-count])


def test_version_1_opens(copy):
    session = Session(copy)
    assert (session.id, session.participant, session.condition) == ("P01-01", "P01", "gesture")
    data = {name: [item.data for item in stream] for name, stream in session.streams.items()}
    assert list(map(number_of, data["rig.color"])) == [0, 1, 2, 3]
    assert list(map(number_of, data["rig.scene"])) == [0, 1, 2, 3]
    assert list(map(number_of, data["phone.video"])) == [0, 1, 2, 3, 4]
    assert np.array_equal(data["rig.depth"][3], np.arange(48).reshape(6, 8) * 1300 + 3)
    assert [[body.id for body in bodies] for bodies in data["rig.skeleton"]] == [[], [7], [], [7]]
    assert data["rig.imu"][2] == Imu((2, 0, 9.81), (0, 0, 0.5))
    assert data["rig.gaze"][1] == Gaze(1, 2.5, True, 3.0, None)
    assert np.array_equal(data["rig.audio"][2], np.full((100, 2), 2))
    assert data["rig.marks"] == ["start", "canonical", "end"]
    assert session.streams["rig.imu"].segments.tolist() == [0, 0, 0, 1]
    assert session.streams["rig.imu"].arrivals_ns[1] == 5102 * MS
    assert session.probes("rig.device")["sent_ns"][1] == 5099 * MS
    assert session.digest == Session(STORED).digest


def test_inspect_lists_each_stream_on_its_own_clock(cli):
    done = cli("inspect", STORED, "--json", "--verify")
    assert done.code == 0
    streams = {each.pop("name"): each for each in json.loads(done.out)["streams"]}
    counts = {"count": 4, "first_ns": 0, "last_ns": 300 * MS, "gaps": 0, "dropped": 0}
    assert streams["rig.depth"] == {"kind": "depth", "clock": "rig.device", **counts}
    assert (streams["rig.marks"]["clock"], streams["rig.marks"]["first_ns"]) == ("host", 5000 * MS)
    assert "Environment: kitchen" in cli("inspect", STORED).out


@pytest.mark.parametrize("place", [10, -3])
def test_verify_finds_a_changed_byte_in_any_data_file(copy, place):
    for stream in Session(copy).all_streams:
        for file in {*stream.folder.iterdir()} - {stream.folder / "checksums.jsonl"}:
            changed = bytearray(before := file.read_bytes())
            changed[place] ^= 1
            file.write_bytes(changed)
            assert stream.verify() == [f"{file} differs from its checksum."]
            file.write_bytes(before)


@pytest.mark.parametrize(
    "file",
    [
        "rig.color/part-000.nut",
        "rig.depth/items.npy",
        "rig.audio/audio.wav",
        "rig.skeleton/bodies.npy",
        "rig.marks/values.jsonl",
    ],
)
def test_a_file_that_is_cut_short_loses_only_its_last_item_and_says_so(copy, cli, file):
    cut(copy / "streams" / file, 3)
    name = file.split("/")[0]
    assert len(list(Session(copy).streams[name])) == len(Session(STORED).streams[name]) - 1
    assert Session(copy).digest != Session(STORED).digest
    assert f"{name} lacks its last 1 items" in cli("inspect", copy).out
    assert cli("inspect", copy, "--verify").code == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda s: cut(s / "session.json", 40), "session.json is damaged"),
        (lambda s: (s / "session.json").write_text("[]"), "session.json is damaged"),
        (lambda s: (s / "session.json").write_text('{"format": 1}'), "id: this key is required"),
        (lambda s: (s / "session.json").write_text('{"format": 2}'), "Upgrade Deixis"),
        (lambda s: (s / "session.json").unlink(), "it has no session.json"),
        (lambda s: shutil.rmtree(s / "streams/rig.gaze"), "rig.gaze is damaged"),
        (lambda s: (s / "streams/rig.depth/part-000.nut").unlink(), "part-000"),
        (lambda s: (s / "streams/rig.imu/checksums.jsonl").write_text(""), "are missing"),
        (shutil.rmtree, "no such folder"),
    ],
)
def test_damage_is_named(copy, cli, damage, message):
    damage(copy)
    done = cli("inspect", copy, "--verify")
    assert (done.code, message in done.err) == (2, True), done.err


def test_a_manifest_cannot_point_outside_its_session(copy, cli):
    manifest = copy / "session.json"
    manifest.write_text(manifest.read_text().replace("streams/rig.imu", "streams/../../other"))
    assert "is damaged" in cli("inspect", copy).err
