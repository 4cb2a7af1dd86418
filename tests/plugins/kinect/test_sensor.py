"""The sensor, driving the unmodified pykinect-azure against the fake libraries."""

import ctypes
import time
from collections import defaultdict
from contextlib import closing, contextmanager

import numpy as np
import pytest
from pydantic import ValidationError

from deixis import InputError
from deixis.contracts.sensor import Alarm, Details, Take
from deixis.geometry import Camera, Joint
from deixis.sessions import host_ns
from deixis_kinect import KinectOptions
from deixis_kinect.sensor import Kinect
from tests.fakes.kinect import SERIAL, true_time_ns

PATIENCE_S = 60


@pytest.fixture
def opened(kinects):
    # However loaded the machine is, the fake loses nothing unless a test asks it to.
    kinects.set(queue=10_000)

    @contextmanager
    def opened(**options):
        with closing(Kinect(KinectOptions(**kinects.options | options))) as sensor:
            yield sensor, sensor.open(Take("S1", "P01", "exo"))

    return opened


@pytest.fixture
def take(kinects, opened):
    """Records `frames` captures, and gives the device and its items by stream."""

    def take(frames, **options):
        kinects.set(frames=frames)
        with opened(**options) as (sensor, device):
            sensor.start()
            readings, first = [], device.streams[0].name
            deadline_s = time.monotonic() + PATIENCE_S
            while sum(getattr(each, "stream", "") == first for each in readings) < frames:
                assert time.monotonic() < deadline_s
                readings += sensor.read()
            readings += sensor.stop()
        items = defaultdict(list)
        for reading in readings:
            items["alarms" if isinstance(reading, Alarm) else reading.stream].append(reading)
        return device, items

    return take


def frame_numbers(items):
    return [round((item.time_ns - 65e6) * 30e-9) for item in items]


def test_every_stream_arrives_with_the_devices_values(take):
    device, items = take(3)

    assert {stream.name: stream.kind for stream in device.streams} == {
        "color": "video",
        "depth": "depth",
        "infrared": "infrared",
        "imu": "imu",
        "skeleton": "skeleton",
    }
    for name in ("color", "depth", "infrared", "skeleton"):
        assert [item.time_ns for item in items[name]] == [65_000_000, 98_333_000, 131_666_000]
    assert np.array_equal(items["depth"][2].data, np.tile(1002 + np.arange(640), (576, 1)))
    assert np.array_equal(items["infrared"][0].data, np.tile(2000 + np.arange(640), (576, 1)))
    for color, depth in zip(items["color"], items["depth"], strict=True):
        assert color.arrival_ns == depth.arrival_ns == true_time_ns(color.data.payload) + 4_000_000
    assert items["imu"][0].data == ((0.5, -0.25, -9.75), (0.125, 0, -1))
    assert (device.details["serial"], device.details["color_firmware"]) == (SERIAL, "1.6.110")


def test_the_imu_comes_at_its_full_rate(take):
    times_ns = [item.time_ns for item in take(4)[1]["imu"]]

    assert len(times_ns) > 160
    assert times_ns == list(range(65_000_000, times_ns[-1] + 1, 600_000))


def test_joints_project_into_the_colour_image_through_the_stored_camera(take):
    device, items = take(1, color="720p")
    camera = Camera.from_json(device.streams[0].details["camera"])
    (body,) = items["skeleton"][0].data

    pixels = camera.project(camera.from_depth_frame(body.joints_mm))

    assert pixels[Joint.HEAD] == pytest.approx((639.5 + 640 * 68 / 2000, 359.5 + 640 * 260 / 2000))
    assert body.confidence.tolist() == [joint % 3 for joint in range(32)]
    assert body.orientations_wxyz[31] == pytest.approx([0.8, 0.6, 0, 0])


@pytest.mark.parametrize(
    ("options", "asked", "streams"),
    [
        ({"color": "2160p", "imu": False}, "5 2 2", ["color", "depth", "infrared", "skeleton"]),
        ({"color": "off", "depth": "passive-ir", "fps": 15}, "0 5 1", ["infrared", "imu"]),
        ({"color": "3072p", "depth": "off", "fps": 5}, "6 0 0", ["color", "imu"]),
        (
            {"depth": "wfov-binned", "infrared": False},
            "2 3 2",
            ["color", "depth", "imu", "skeleton"],
        ),
        ({"color": "off", "skeletons": False}, "0 2 2", ["depth", "infrared", "imu"]),
    ],
)
def test_options_reach_the_sdk_and_choose_the_streams(kinects, take, options, asked, streams):
    device, items = take(1, **options)

    assert kinects.log("start") == [[SERIAL, *asked.split(), "0", "0"]]
    assert [stream.name for stream in device.streams] == streams
    assert set(items) == set(streams)


def test_exposure_is_set_by_hand_or_handed_back_to_the_camera(kinects, take):
    take(1, exposure_us=8330)
    take(1)

    assert kinects.log("control") == [[SERIAL, "0", "1", "8330"], [SERIAL, "0", "0", "0"]]


def test_captures_without_depth_keep_their_colour_and_never_reach_the_tracker(kinects, take):
    kinects.set(depth_lost=0b1000011)

    _, items = take(10)

    assert frame_numbers(items["color"]) == list(range(10))
    assert (
        frame_numbers(items["depth"]) == frame_numbers(items["skeleton"]) == [2, 3, 4, 5, 7, 8, 9]
    )


def test_bodies_keep_their_ids_whatever_their_place_in_the_list(kinects, take):
    kinects.show([1], [2, 1], [], [3])

    seen = [[(b.id, b.joints_mm[0, 0]) for b in item.data] for item in take(4)[1]["skeleton"]]

    assert seen == [[(1, 100)], [(2, 200), (1, 100)], [], [(3, 300)]]


def test_a_slow_tracker_skips_skeletons_and_no_image(kinects, take):
    kinects.set(tracker_slowness=1000)

    _, items = take(8)

    assert frame_numbers(items["depth"]) == list(range(8))
    assert frame_numbers(items["skeleton"]) == [0, 1, 2]


def test_a_tracker_that_breaks_stops_the_sensor_only_if_skeletons_were_asked_for(kinects, take):
    kinects.set(tracker_fails_at=2)

    _, items = take(4)
    assert (len(items["depth"]), len(items["skeleton"])) == (4, 2)
    assert "tracker failed" in items["alarms"][0].message
    with pytest.raises(RuntimeError, match="tracker failed"):
        take(4, skeletons=True)


def test_without_the_tracking_sdk_the_rest_records(take, tmp_path, capsys):
    _, items = take(1, tracker_library=tmp_path / "absent.so")

    assert set(items) == {"color", "depth", "infrared", "imu"}
    assert "without skeletons" in capsys.readouterr().err


def test_without_a_gpu_the_tracker_falls_back_to_the_cpu(kinects, take, tmp_path):
    kinects.set(gpu=0)
    (model := tmp_path / "lite.onnx").touch()

    device, _ = take(1, tracker_model=model)

    assert device.details["tracker"] == "cpu"
    assert kinects.log("tracker") == [["1", str(model)]]


def test_a_femtos_epoch_times_are_kept_and_its_arrivals_are_on_the_host_clock(kinects, take):
    kinects.plug("CL8K14100BB")
    kinects.set(first_us=1730796756988167, system_epoch_ns=1730796756 * 10**9, imu_step_us=2000)
    before_ns = host_ns()

    device, items = take(1)

    assert items["depth"][0].time_ns == items["imu"][0].time_ns == 1730796756988167000
    assert before_ns < items["depth"][0].arrival_ns < host_ns()
    assert {stream.name: stream.rate_hz for stream in device.streams}["imu"] == 500


@pytest.mark.parametrize("role", ["master", "subordinate"])
def test_a_femto_takes_wired_sync_though_its_jacks_always_read_empty(kinects, opened, role):
    kinects.plug("CL8K14100BB")
    kinects.set(cables=1)

    with opened(sync=role) as (sensor, device):
        sensor.start()

    assert device.details["sync"] == role


def test_a_femto_that_another_program_holds_is_named_as_busy(kinects, opened, take):
    kinects.plug("CL8K14100BB")
    with opened(), pytest.raises(InputError, match=r"is busy.*udev rules"):
        take(1)


def test_the_rest_records_while_the_tracker_starts(kinects, opened, tmp_path, monkeypatch):
    monkeypatch.setattr("deixis_kinect.sensor.TRACKER_PATIENCE_S", 0.05)
    (building := tmp_path / "building").touch()
    kinects.set(tracker_waits_while=building, shrink=8)

    def read_until(sensor, stream):
        readings, deadline_s = [], time.monotonic() + PATIENCE_S
        while not any(getattr(each, "stream", "") == stream for each in readings):
            assert time.monotonic() < deadline_s
            readings += sensor.read()
        return readings

    with opened() as (sensor, device):
        sensor.start()
        assert all(each.stream != "skeleton" for each in read_until(sensor, "depth"))
        building.unlink()
        assert Details({"tracker": "gpu"}) in read_until(sensor, "skeleton")
    assert (device.streams[-1].name, device.streams[-1].required) == ("skeleton", False)


def test_stopping_returns_what_the_sdk_still_had_queued(kinects, opened):
    kinects.set(frames=3)
    with opened() as (sensor, _):
        sensor.start()
        time.sleep(0.1)
        streams = [item.stream for item in sensor.stop()]

    assert streams.count("depth") == streams.count("skeleton") == 3


def test_a_serial_chooses_the_device_even_after_yaml_dropped_its_zeros(kinects, opened):
    kinects.plug("000000000111", "000000000222")

    with opened(serial=222) as (_, second), opened(serial="000000000111") as (_, first):
        assert (first.details["serial"], second.details["serial"]) == (
            "000000000111",
            "000000000222",
        )


def test_an_unplugged_device_raises(kinects, take):
    kinects.set(unplug_at=2)
    with pytest.raises(RuntimeError, match="USB and power"):
        take(5)


def test_a_device_that_falls_silent_raises_so_that_it_is_restarted(kinects, opened, monkeypatch):
    monkeypatch.setattr("deixis_kinect.sensor.STALLED_S", 0.2)
    kinects.set(frames=1)
    with opened() as (sensor, _):
        sensor.start()
        with pytest.raises(RuntimeError, match="no frame"):
            [sensor.read() for _ in range(20)]


@pytest.mark.parametrize(
    ("serials", "settings", "options", "advice"),
    [
        ([SERIAL], {}, {"library": "/absent/libk4a.so"}, "Install the Azure Kinect Sensor SDK"),
        ([SERIAL], {}, {"library": __file__}, "Cannot load the k4a library"),
        ([], {}, {}, "No Kinect was found"),
        (["111", "222"], {}, {}, "Set `serial` to choose one: 111, 222"),
        ([SERIAL], {}, {"serial": "000123456780"}, f'Did you mean "{SERIAL}"'),
        ([SERIAL], {}, {"sync": "master"}, '"sync out" jack is empty'),
        ([SERIAL], {}, {"sync": "subordinate"}, '"sync in" jack is empty'),
        ([SERIAL], {"no_power": 1}, {}, "power supply"),
        ([SERIAL], {}, {"skeletons": True, "tracker_library": "/absent.so"}, "Body Tracking SDK"),
        ([SERIAL], {"gpu": 0}, {"skeletons": True, "tracker": "cuda"}, "not start on the cuda"),
        ([SERIAL], {}, {"skeletons": True, "tracker_model": "/absent.onnx"}, "does not exist"),
    ],
)
def test_a_rig_that_cannot_record_says_what_to_do(
    kinects, take, serials, settings, options, advice
):
    kinects.plug(*serials)
    kinects.set(**settings)
    with pytest.raises(InputError, match=advice):
        take(1, **options)


def test_a_device_that_another_program_holds_is_named_as_busy(opened, take):
    with opened(), pytest.raises(InputError, match="Close k4aviewer"):
        take(1)


def test_the_wrong_library_is_refused(kinects, take):
    with pytest.raises(InputError, match="is not the k4abt library"):
        take(1, skeletons=True, tracker_library=kinects.options["library"])


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"color": "off", "depth": "off"}, "both off"),
        ({"depth": "wfov"}, "15 fps"),
        ({"color": "3072p"}, "15 fps"),
        ({"depth": "passive-ir", "skeletons": True}, "need depth"),
        ({"sync": "master", "color": "off"}, "sync cable"),
        ({"subordinate_delay_us": 160}, "needs sync: subordinate"),
        ({"sync": "subordinate", "subordinate_delay_us": 40_000}, "one frame"),
    ],
)
def test_settings_that_the_sdk_would_refuse_fail_validation(options, reason):
    with pytest.raises(ValidationError, match=reason):
        KinectOptions(**options)


def test_the_fake_notices_a_leak_and_a_second_release(kinects):
    k4a = ctypes.CDLL(kinects.options["library"])
    device, kept, twice = (ctypes.c_void_p() for _ in range(3))
    k4a.k4a_device_open(0, ctypes.byref(device))
    k4a.k4a_device_start_cameras(device, (ctypes.c_int * 9)(0, 1, 0, 2))
    for capture in (kept, twice):
        k4a.k4a_device_get_capture(device, ctypes.byref(capture), 60_000)
    k4a.k4a_capture_release(twice)
    k4a.k4a_capture_release(twice)
    k4a.k4a_device_stop_cameras(device)
    k4a.k4a_device_close(device)
    k4a.k4a_capture_release(kept)

    assert kinects.misuse() == ["capture used after its release", "2 handles leaked"]
    (kinects.folder / "log").write_text("")
