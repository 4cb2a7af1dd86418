"""The unmodified Pupil client against the fake phone. Every sensor here is given an address."""

import math
import socket
import time
from contextlib import ExitStack

import numpy as np
import pytest
from pupil_labs.realtime_api.models import DiscoveredDeviceInfo
from pydantic import ValidationError

from deixis import InputError, Session
from deixis.contracts.sensor import Alarm, Details, Take
from deixis.geometry import Camera
from deixis.sessions import Item, Mark, Probe, SessionWriter, host_ns
from deixis.testing.sensor import check_sensor
from deixis_pupil import PupilSensorOptions
from deixis_pupil.live.phone import only_phone
from deixis_pupil.live.sensor import Pupil
from tests.fakes.cloud import FakeCloud
from tests.fakes.phone import FakePhone
from tests.fakes.rtsp import GOP, grey_level


class Rig:
    def __init__(self, address, cleanup, details=None, **options):
        self.sensor = Pupil(PupilSensorOptions(address=address, **{"timeout_s": 20, **options}))
        cleanup.callback(self.sensor.close)
        self.device = self.sensor.open(Take("s", "P01", "ego", details=details or {}))
        self.readings = []

    def of(self, kind):
        return [reading for reading in self.readings if isinstance(reading, kind)]

    def items(self, stream):
        return [item for item in self.of(Item) if item.stream == stream]

    def times_ns(self, stream):
        return np.array([item.time_ns for item in self.items(stream)])

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            self.readings += self.sensor.read()

    def more(self, stream, count):
        count += len(self.items(stream))
        self.until(lambda: len(self.items(stream)) >= count)

    def stop(self):
        self.readings += self.sensor.stop()

    def stored(self, path):
        with SessionWriter.create(path, "P01") as session:
            session.add_device("ego", self.device).write(self.readings)
        return Session(path)


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def started(cleanup):
    def start(options=None, **faults):
        phone = cleanup.enter_context(FakePhone(**faults))
        rig = Rig(phone.address, cleanup, **options or {})
        rig.sensor.start()
        return phone, rig

    return start


def assert_times(received_ns, sent_ns):
    """A tick of the 90 kHz RTP clock is 11 µs."""
    assert np.abs(received_ns - sent_ns[: len(received_ns)]).max() < 25_000


@pytest.mark.parametrize("transport", ["udp", "tcp"])
def test_a_neon_gives_gaze_pupils_imu_and_video_in_its_own_time(started, tmp_path, transport):
    phone, rig = started({"transport": transport, "eye_video": True})
    for stream in ("scene", "imu", "eyes"):
        rig.more(stream, GOP + 2)
    rig.stop()

    streams = rig.stored(tmp_path / "s").streams
    assert {stream.clock for stream in streams.values()} == {"ego.phone"}
    for name, camera in {"gaze": "gaze", "imu": "imu", "scene": "world", "eyes": "eyes"}.items():
        assert_times(streams[f"ego.{name}"].times_ns, phone.sent[camera])
    assert streams["ego.gaze"][5].data == (5, 600, True, 3, 4)
    assert streams["ego.imu"][0].data == ((0, 0, 9.80665), (math.pi, 0, 0))
    levels = [item.data.mean() for item in streams["ego.scene"]]
    assert levels == pytest.approx([grey_level(n) for n in range(len(levels))], abs=3)
    camera = Camera.from_json(streams["ego.scene"].details["camera"])
    assert (camera.width, camera.fy, camera.cx, camera.distortion[0]) == (1600, 891, 800, -0.13)


def test_it_keeps_the_sensor_contract():
    with FakePhone() as phone:
        check_sensor(lambda: Pupil(PupilSensorOptions(address=phone.address, timeout_s=20)))


def test_an_invisible_records_what_it_has_and_no_name(started):
    _, rig = started({"eye_video": True}, model="invisible")
    rig.more("gaze", 1)
    assert [stream.name for stream in rig.device.streams] == ["scene", "gaze"]
    assert rig.device.details == {"model": "Invisible", "serial": "k4x9p"}
    assert rig.items("gaze")[0].data == (0, 600, True, None, None)


@pytest.mark.parametrize(
    ("length", "first"),
    [(17, (1, 602, True, None, None)), (25, (0, 600, True, None, None))]
    + [(length, (0, 600, True, 3, 4)) for length in (65, 105, 121)],
)
def test_every_gaze_layout_is_read_and_a_future_one(started, length, first):
    _, rig = started(gaze_bytes=length)
    rig.more("gaze", 1)
    assert rig.items("gaze")[0].data == first


def test_no_gaze_is_lost_before_the_first_report_or_across_a_wrap_or_while_nobody_reads(started):
    phone, rig = started(first_report_s=0.2, report_every_s=100, first_tick=2**32 - 45_000)
    time.sleep(0.7)
    sent = len(phone.sent["gaze"])
    rig.stop()
    assert len(rig.items("gaze")) >= sent > 100
    assert [item.data.x_px for item in rig.items("gaze")] == list(range(len(rig.items("gaze"))))
    assert_times(rig.times_ns("gaze"), phone.sent["gaze"])


def test_late_and_repeated_packets_are_put_right(started):
    def shuffled(camera, packets):
        return packets[::-1] * 2 if packets and packets[0][0] > 0 and len(packets) < 30 else packets

    phone, rig = started(network=shuffled, gaze_hz=1000)
    rig.more("scene", GOP + 2)
    assert_times(rig.times_ns("gaze"), phone.sent["gaze"])
    assert_times(rig.times_ns("scene"), phone.sent["world"])


def test_gaze_goes_on_when_the_phone_numbers_its_packets_anew(started):
    def renumbered(camera, packets):
        def anew(index, packet):
            return packet[:2] + (50_000 + index).to_bytes(2) + packet[4:]

        return [(n, anew(n, each) if camera == "gaze" and n > 9 else each) for n, each in packets]

    phone, rig = started(network=renumbered)
    rig.more("gaze", 20)
    assert_times(rig.times_ns("gaze"), phone.sent["gaze"])


@pytest.mark.parametrize("lost", [slice(0, 1), slice(1, 2), slice(-1, None), slice(None)])
def test_a_lost_packet_costs_the_frames_up_to_the_next_keyframe(started, lost):
    def lossy(camera, packets):
        third = [packet for packet in packets if camera == "world" and packet[0] == 3]
        return [packet for packet in packets if packet not in third[lost]]

    phone, rig = started(network=lossy, scene_hz=100)
    rig.more("scene", 6)
    assert_times(rig.times_ns("scene"), phone.sent["world"][:3] + phone.sent["world"][GOP:])


def test_frames_need_no_marker_bit(started):
    def unmarked(_, packets):
        return [(index, rtp[:1] + bytes([rtp[1] & 0x7F]) + rtp[2:]) for index, rtp in packets]

    phone, rig = started(network=unmarked, scene_hz=100)
    rig.more("scene", GOP)
    assert_times(rig.times_ns("scene"), phone.sent["world"])


def test_the_phone_records_too_and_logs_marks_in_its_own_time(started):
    phone, rig = started(ahead_s=2)
    rig.until(lambda: len(rig.of(Probe)) >= 3)
    pressed_ns = host_ns() - 500_000_000
    rig.sensor.hear(Mark("canonical", pressed_ns))
    rig.stop()

    assert rig.of(Details) == [Details({"recording_ids": phone.saved})]
    assert (len(phone.saved), phone.recording, rig.of(Alarm)) == (1, None, [])
    ((name, logged_ns),) = phone.events
    slowest_ns = max(probe.received_ns - probe.sent_ns for probe in rig.of(Probe))
    assert name == "canonical"
    assert abs(logged_ns - phone.time_ns(pressed_ns)) <= slowest_ns / 2 + 500_000
    for probe in rig.of(Probe):
        assert probe.sent_ns - 500_000 <= phone.true_host_ns(probe.time_ns)
        assert phone.true_host_ns(probe.time_ns) <= probe.received_ns + 500_000


def test_a_mark_waits_for_the_phone(started):
    phone, rig = started(refusals={"event": "Busy"})
    rig.until(lambda: rig.of(Probe))
    rig.sensor.hear(Mark("start", host_ns()))
    rig.more("gaze", 20)
    phone.refusals.clear()
    rig.until(lambda: phone.events)
    assert [name for name, _ in phone.events] == ["start"]


def test_without_a_time_echo_each_mark_is_a_probe(started):
    phone, rig = started(time_echo=False)
    rig.sensor.hear(Mark("start", host_ns()))
    rig.until(lambda: rig.of(Probe))
    (probe,) = rig.of(Probe)
    assert probe.sent_ns <= phone.true_host_ns(probe.time_ns) <= probe.received_ns


def test_streams_and_probes_come_back_after_the_network_drops(started):
    phone, rig = started()
    rig.until(lambda: rig.of(Probe))
    phone.drop_connections()
    rig.until(lambda: sum(item.data.x_px == 0 for item in rig.items("gaze")) == 2)
    probes = len(rig.of(Probe))
    rig.more("scene", 2)
    rig.until(lambda: len(rig.of(Probe)) > probes)
    rig.stop()
    assert len(phone.saved) == 1


def test_a_restarted_sensor_carries_on_with_its_own_recording(cleanup):
    phone = cleanup.enter_context(FakePhone(recording="ours"))
    rig = Rig(phone.address, cleanup, {"recording_ids": ["ours"]})
    rig.sensor.start()
    rig.stop()
    assert phone.saved == ["ours"]


def test_a_recording_started_by_hand_is_left_alone(started):
    phone, rig = started({"phone_recording": False}, recording="by hand")
    rig.stop()
    assert phone.recording == "by hand"


def test_closing_after_a_failure_elsewhere_saves_the_recording(started):
    phone, rig = started()
    rig.sensor.close()
    assert len(phone.saved) == 1


@pytest.mark.parametrize(("action", "said"), [("SAVE", "was stopped"), ("ERROR", "Storage full")])
def test_trouble_on_the_phone_raises_alarms(started, action, said):
    phone, rig = started(battery_state="LOW")
    rig.until(lambda: rig.of(Alarm))
    phone.end_recording(action, "Storage full")
    rig.until(lambda: len(rig.of(Alarm)) == 2)
    assert "battery is low" in str(rig.of(Alarm)[0])
    assert said in str(rig.of(Alarm)[1])


def test_a_refusal_to_save_keeps_the_streams_and_tells_the_operator(started):
    _, rig = started(refusals={"recording:stop_and_save": "Template has required fields"})
    rig.stop()
    assert rig.items("gaze")
    assert "required fields" in str(rig.of(Alarm))


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ({"refusals": {"recording:start": "No wearer selected"}}, "refused to record: No wearer"),
        ({"recording": "someone else's"}, "already recording"),
        ({"unplugged": {"gaze", "world"}}, "doesn't see the glasses"),
        ({"unplugged": {"world"}}, "doesn't see the scene camera"),
    ],
)
def test_a_phone_that_is_not_ready_says_why(started, faults, message):
    with pytest.raises(InputError, match=message):
        started(**faults)


@pytest.mark.parametrize("listens", [False, True], ids=["refuses", "never answers"])
def test_an_unreachable_phone(cleanup, listens):
    port = cleanup.enter_context(socket.socket())
    port.bind(("127.0.0.1", 0))
    if listens:
        port.listen()
    with pytest.raises(InputError, match=r"No answer from the phone .* Open the Companion app"):
        Rig(f"127.0.0.1:{port.getsockname()[1]}", cleanup, timeout_s=0.2)


def test_another_kind_of_server(cleanup):
    with FakeCloud() as server, pytest.raises(InputError, match="not a Pupil phone"):
        Rig(server.url.removesuffix("/v2"), cleanup)


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ({"silent": {"gaze"}}, "no gaze in 2 s. Let UDP through the firewall"),
        ({"first_report_s": 1e6}, "no scene and no gaze"),
        ({"refuses_play": {"gaze"}}, r"no gaze .* refuses to stream \(RTSP status 500\)"),
    ],
    ids=["silent", "no sender report", "PLAY refused"],
)
def test_a_healthy_status_without_gaze_fails_the_start(cleanup, faults, message):
    phone = cleanup.enter_context(FakePhone(**faults))
    with pytest.raises(InputError, match=message):
        Rig(phone.address, cleanup, timeout_s=2).sensor.start()
    assert phone.recording is None


def test_an_imu_that_never_streams_holds_nothing_up(started):
    phone, rig = started(silent={"imu"})
    rig.more("scene", 3)
    rig.stop()
    assert [(s.name, s.required) for s in rig.device.streams][-1] == ("imu", False)
    assert rig.items("gaze")
    assert not rig.items("imu")
    assert len(phone.saved) == 1


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("192.0.2.20", "192.0.2.20:8080"),
        (" http://neon.local:8081/ ", "neon.local:8081"),
    ],
)
def test_an_address_as_people_copy_it(typed, meant):
    assert PupilSensorOptions(address=typed).address == meant


@pytest.mark.parametrize("typed", ["", "a b", "phone:0", "phone:99999", "phone/api", "a..b"])
def test_not_an_address(typed):
    with pytest.raises(ValidationError, match="expected an address"):
        PupilSensorOptions(address=typed)


def test_only_a_lone_discovered_phone_is_used():
    a = DiscoveredDeviceInfo("PI monitor:Lab A:1._http", "neon.local", 8080, ["192.0.2.1"])
    b = DiscoveredDeviceInfo("PI monitor:Lab B:2._http", "neon-1.local", 8080, ["192.0.2.2"])
    assert only_phone([a, a]) == "192.0.2.1:8080"
    with pytest.raises(InputError, match=r"Lab A at 192.0.2.1:8080, Lab B at 192.0.2.2:8080"):
        only_phone([a, b])
    with pytest.raises(InputError, match=r"No Pupil phone answered. Set `address`"):
        only_phone([])
