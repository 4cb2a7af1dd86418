"""Fake Kinects in the recorder's own processes, and their clocks through the synchronizer."""

import json
import time

import numpy as np
import pytest

from deixis import Session
from deixis.cli import open_spec
from deixis.contracts.sensor import Device
from deixis.recorder.rig import Rig
from deixis.recorder.take_writer import TakeWriter
from deixis.sessions import Item, Packet, SessionWriter, StreamInfo
from deixis.study import Timeline
from deixis_kinect.streams import image_stream
from tests.fakes.kinect import jpeg, true_time_ns
from tests.fakes.simulated import synchronizer

PATIENT = {"planned_minutes": 0.1, "start_timeout_s": 120, "hang_timeout_s": 60}
FRAME_NS = 10**9 / 30


@pytest.fixture
def spec(kinects, tmp_path):
    def spec(sensors, **settings):
        sensors = {name: {"use": "kinect"} | kinects.options | own for name, own in sensors.items()}
        path = tmp_path / "rig.yaml"
        path.write_text(json.dumps({"record": {"sensors": sensors, **PATIENT, **settings}}))
        return path

    return spec


def synchronised(path):
    session = Session(path)
    return Timeline(session, synchronizer().synchronize(session))


def test_wired_kinects_pair_by_time_though_their_frame_numbers_differ(kinects, spec, cli, tmp_path):
    kinects.plug("000000000001", "000000000002")
    kinects.set(cables=1, queue=10_000, shrink=16, sawtooth_ns=15_000_000)
    master = {"serial": "000000000002", "sync": "master"}
    side = {"serial": "000000000001", "sync": "subordinate", "subordinate_delay_us": 160}

    done = cli("record", spec({"exo": master, "side": side}), "--participant", "P1", "--seconds", 1)

    # A busy machine may lose frames, and then the take has problems.
    assert done.code == ("The take has problems" in done.out), done.err
    assert [serial for serial, *_ in kinects.log("start")] == [side["serial"], master["serial"]]
    timeline = synchronised(tmp_path / "sessions/P1-01")
    exo, other = timeline["exo.color"], timeline["side.color"]
    for index in range(20):
        paired = exo.nearest(other.times_ns[index])
        assert paired == index + 4
        delay_ns = true_time_ns(other.stream.jpeg(index)) - true_time_ns(exo.stream.jpeg(paired))
        assert delay_ns == 160_000
    assert np.abs(np.diff(exo.times_ns) - FRAME_NS).max() < 100_000


def test_a_slow_disk_costs_counted_frames_and_no_time(kinects, spec, tmp_path):
    kinects.set(queue=10_000)
    rig_spec = spec({"exo": {"imu": False, "skeletons": False}}, queue_mb=3)
    depths_ns = []
    with Rig(open_spec(rig_spec, None, None).sections.record) as rig:
        writer = TakeWriter(rig, SessionWriter.create(tmp_path / "take", "P1"))

        def slowly(sensor, readings):
            writer(sensor, readings)
            for item in readings:
                if item.stream == "exo.depth":
                    depths_ns.append(item.time_ns)
                    time.sleep(0.1)

        rig.start(slowly)
        while len(depths_ns) < 20:
            assert not rig.wait(0.05)
    writer.close("finished")

    depth = Session(tmp_path / "take").streams["exo.depth"]
    numbers = np.rint((depth.times_ns - depth.times_ns[0]) / FRAME_NS)
    assert [item.data[0, 0] - 1000 for item in depth] == (numbers % 1000).tolist()
    assert depth.dropped >= numbers[-1] + 1 - len(depth) > 0


def test_after_an_hour_a_flash_and_its_click_still_coincide(tmp_path):
    """The camera is 390 ppm slow with saw-toothed arrivals, and the microphone 370 ppm faster."""
    events_ns, period_ns = [10 * 10**9, 3590 * 10**9], 200_000_000
    dark, bright = (Packet("mjpeg", jpeg(shade)) for shade in (0, 255))
    delays_ns = np.random.default_rng(0).integers(1_000_000, 9_000_000, 18_000).tolist()
    with SessionWriter.create(tmp_path / "take", "P1") as session:
        exo = session.add_device("exo", Device([image_stream("color", 5, None)]))
        mic = session.add_device("mic", Device([StreamInfo("audio", "audio", "device", 1000)]))
        for number, delay_ns in enumerate(delays_ns):
            true_ns, sawtooth_ns = number * period_ns, 15_000_000 * (11 - number % 12) // 11
            frame = bright if true_ns in events_ns else dark
            arrival_ns = true_ns + 4_000_000 + sawtooth_ns
            exo.write([Item("color", round(true_ns * (1 - 390e-6)), frame, arrival_ns)])
            first_ns, next_ns = (round((true_ns + ns) / (1 - 20e-6)) for ns in (0, period_ns))
            block = np.zeros((200, 1), np.int16)
            block[[(ns - first_ns) // 10**6 for ns in events_ns if first_ns <= ns < next_ns]] = 1
            mic.write([Item("audio", true_ns, block, next_ns + delay_ns)])

    timeline = synchronised(tmp_path / "take")
    color, audio = timeline["exo.color"], timeline["mic.audio"]

    assert np.ptp(np.diff(color.times_ns)) < 100_000
    for event_ns in events_ns:
        flash = color.nearest(event_ns)
        assert color.stream[flash].data.min() > 200
        assert abs(color.times_ns[flash] - event_ns) < FRAME_NS / 3
        around_ns = int(color.times_ns[flash]) + np.array([-(10**7), 10**7])
        assert audio.samples(*around_ns).any()


def test_a_recording_has_no_sound_to_transcribe(shared, cli, tmp_path):
    (marks := tmp_path / "marks.csv").write_text("time,name\n0,start\n0.1,canonical\n1,end\n")
    mkv = shared / "devices/kinect_pyk4a/recording.mkv"
    imported = cli("import", mkv, marks, "--to", tmp_path / "sessions/a", "--participant", "P1")
    assert imported.code == 0, imported.err
    (tmp_path / "weights").mkdir()
    (spec := tmp_path / "study.yaml").write_text(
        "prepare: {transcriber: {use: whisper, model: ./weights}}\nexecutor: {workers: 1}"
    )

    done = cli("run", spec, "--out", tmp_path / "out")

    assert "has no sound: it has no audio stream" in " ".join(done.err.split())
    interaction = json.loads((tmp_path / "out/interactions.jsonl").read_text())
    assert not interaction["transcript"]
    assert "no_audio" in interaction["flags"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [({"library": "absent.so"}, "Install the Azure Kinect Sensor SDK"), ({}, "Connect its power")],
)
def test_without_the_sdk_or_a_device_no_session_is_begun(
    kinects, spec, cli, tmp_path, options, advice
):
    kinects.plug()
    done = cli("record", spec({"exo": options}), "--participant", "P1")
    assert (done.code, advice in " ".join(done.err.split())) == (2, True), done.err
    assert not list(tmp_path.glob("sessions/*"))
