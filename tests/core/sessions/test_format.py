"""What is written comes back exactly, in Deixis and in other programs, closed or not."""

import io
import json
import subprocess
import wave

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from deixis import InputError, Session
from deixis.contracts.sensor import Device
from deixis.sessions import Body, Gaze, Imu, Item, Packet, Probe, Restart, SessionWriter, StreamInfo
from tests.fakes.media import h264_packets, jpeg, number_of, numbered

MS = 1_000_000


def written(folder, kind, readings, rate_hz=None, close=True):
    session = SessionWriter.create(folder / "s", "P01", simulated=True)
    session.add_device("a", Device([StreamInfo("b", kind, "device", rate_hz)])).write(readings)
    if close:
        session.close()
    return Session(session.path).streams["a.b"]


def items(data, period_ns=33 * MS):
    return [Item("b", number * period_ns, each) for number, each in enumerate(data)]


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(1, 90), st.integers(1, 90), st.integers(0, 16)), max_size=4))
def test_depth_is_bit_exact_at_any_size(tmp_path_factory, forms):
    rng = np.random.default_rng(0)
    images = [rng.integers(0, 1 << bits, (h, w), np.uint16) for h, w, bits in forms for _ in "ab"]
    stream = written(tmp_path_factory.mktemp("depth"), "depth", items(images))
    assert [item.data.tolist() for item in stream] == [image.tolist() for image in images]


def test_changing_a_frame_does_not_change_what_is_read_next(tmp_path):
    stream = written(tmp_path, "depth", items([np.full((8, 64), 900, np.uint16)] * 3))
    for index in (0, 0, 1, 0, 2, 2):
        depth_mm = stream[index].data
        assert (depth_mm == 900).all()
        depth_mm[:] = 0


def test_a_cameras_jpegs_are_stored_as_they_came(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (2, 1080, 1920, 3), np.uint8)
    jpegs = [jpeg(image) for image in (numbered(3), *noise, numbered(9))]
    stream = written(tmp_path, "video", items(Packet("mjpeg", each) for each in jpegs))
    assert [stream.jpeg(index) for index in range(4)] == jpegs
    assert number_of(stream[3].data) == 9
    with av.open(stream.files[0]) as file:
        assert [bytes(packet) for packet in file.demux() if packet.size] == jpegs


def test_h264_starts_at_a_keyframe_and_is_read_in_any_order(tmp_path):
    packets = items(h264_packets(30, keyframe_every=10))
    stream = written(tmp_path, "video", [*packets[3:15], Restart(), *packets[17:]])
    kept = [*range(10, 15), *range(20, 30)]
    assert stream.times_ns.tolist() == [number * 33 * MS for number in kept]
    order = [14, 0, 7, 8, 4, 4]
    assert [number_of(item.data) for item in stream.items(order)] == [kept[i] for i in order]


def test_raw_times_are_kept_through_steps_and_restarts(tmp_path):
    times_ns = [1_730_796_756_988_167_000 + ms * MS for ms in (0, 33, 33, -500, -467)]
    frames = [Item("b", time_ns, numbered(n), 7 + n) for n, time_ns in enumerate(times_ns)]
    stream = written(tmp_path, "video", [*frames, Restart(), Item("b", -5, numbered(5))])
    assert stream.times_ns.tolist() == [*times_ns, -5]
    assert stream.segments.tolist() == [0, 0, 0, 0, 0, 1]
    assert [item.arrival_ns for item in stream] == [7, 8, 9, 10, 11, None]
    assert [number_of(item.data) for item in stream] == list(range(6))


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("imu", [Imu((0.1, 0.2, 9.81), (-1.0, 0.0, 1e-9))]),
        ("gaze", [Gaze(1.5, 2.5), Gaze(3, 4, False, 3.25, 3.5)]),
        ("events", ["start", 'a "name"\nwith ü']),
        ("eeg", [{"microvolts": [1.5, -2], "note": "x"}]),
    ],
)
def test_values_come_back_equal(tmp_path, kind, data):
    assert [item.data for item in written(tmp_path, kind, items(data))] == data


def test_skeletons_keep_their_ids_as_people_come_and_go(tmp_path):
    def body(who):
        return Body(who, np.full((32, 3), who, "f4"), np.ones((32, 4), "f4"), np.ones(32, "u1"))

    seen = [[1], [2, 1], [], [3]]
    stream = written(tmp_path, "skeleton", items([tuple(map(body, ids)) for ids in seen]))
    assert [[each.joints_mm[5, 0] for each in item.data] for item in stream] == seen
    assert [[each.id for each in item.data] for item in stream] == seen


def test_a_span_of_sound_has_silence_where_blocks_were_lost(tmp_path):
    blocks = items([np.full((10, 7), n + 1, np.int16) for n in range(4)], 10 * MS)
    stream = written(tmp_path, "audio", [*blocks[:2], blocks[3]], rate_hz=1000)
    assert stream.gaps == 1
    expected = [1] * 5 + [2] * 10 + [0] * 10 + [4] * 10 + [0] * 5
    assert stream.span(5 * MS, 45 * MS)[:, 6].tolist() == expected


def test_gaps_and_lookups_go_by_time(tmp_path):
    frames = items([Imu((n, 0, 0), (0, 0, 0)) for n in range(10)], 10 * MS)
    stream = written(tmp_path, "imu", frames[2:6] + frames[7:], rate_hz=100)
    assert stream.gaps == 1
    assert stream[stream.nearest(68 * MS)].data.accel_m_s2[0] == 7
    assert [item.time_ns // MS for item in stream.between(40 * MS, 80 * MS)] == [40, 50, 70]


def test_uneven_steps_at_the_nominal_rate_are_no_gaps(tmp_path):
    gaze = [Item("b", ms * MS, Gaze(0, 0)) for ms in np.cumsum([4, 4, 4, 8] * 5)]
    assert written(tmp_path, "gaze", gaze, rate_hz=200).gaps == 0


def test_probes_belong_to_their_clock(tmp_path):
    written(tmp_path, "imu", [Probe("device", 5, 1, 9)])
    (probe,) = Session(tmp_path / "s").probes("a.device")
    assert (probe["time_ns"], probe["sent_ns"], probe["received_ns"]) == (5, 1, 9)


@pytest.mark.parametrize("close", [True, False])
def test_standard_tools_open_everything(tmp_path, program, close):
    depth = np.random.default_rng(0).integers(0, 1 << 16, (3, 40, 60), np.uint16)
    stream = written(tmp_path / "1", "depth", items(depth), close=close)
    command = [program("ffmpeg"), "-i", stream.files[0], "-fps_mode", "passthrough"]
    decoded = subprocess.run([*command, "-f", "rawvideo", "-"], capture_output=True, check=True)
    assert decoded.stdout == depth.tobytes()
    assert np.load(stream.folder / "items.npy")["time_ns"].tolist() == [0, 33 * MS, 66 * MS]

    sound = np.arange(42, dtype=np.int16).reshape(2, 3, 7)
    stream = written(tmp_path / "2", "audio", items(sound), 48_000, close)
    with wave.open(str(stream.file)) as file:
        assert file.getparams()[:4] == (7, 2, 48_000, 6)
        assert file.readframes(6) == sound.tobytes()

    stream = written(tmp_path / "3", "events", items(["start"]), close=close)
    line = json.loads((stream.folder / "values.jsonl").read_text())
    assert line == {"time_ns": 0, "data": "start"}


def test_an_image_is_stored_as_a_jpeg(tmp_path):
    stream = written(tmp_path, "video", items([numbered(4)]))
    assert Image.open(io.BytesIO(stream.jpeg(0))).size == stream.size_px == (64, 48)


def test_a_session_is_never_overwritten(tmp_path):
    written(tmp_path, "events", items(["start"]))
    with pytest.raises(InputError, match="never overwritten"):
        SessionWriter.create(tmp_path / "s", "P02")
    assert Session(tmp_path / "s").participant == "P01"


@pytest.mark.parametrize("name", ["../up", "a/b", "a:b", ""])
def test_a_name_stays_inside_the_session(tmp_path, name):
    session = SessionWriter.create(tmp_path / "s", "P01")
    with pytest.raises(InputError, match="can't name a"):
        session.add_device("a", Device([StreamInfo(name, "events")]))
