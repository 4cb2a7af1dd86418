"""The real pyrealsense2, with a software device in place of a camera."""

import time
from pathlib import Path
from threading import Event, Thread

import numpy as np
import pyrealsense2 as rs
import pytest
from PIL import Image

from deixis import InputError, Options, Session
from deixis.contracts.sensor import Take
from deixis.geometry import Camera
from deixis.sessions import Item, SessionWriter
from deixis.testing.importer import check_importer
from deixis.testing.sensor import check_sensor
from deixis_realsense import RealSenseOptions
from deixis_realsense.importer import RealSenseImporter
from deixis_realsense.sensor import RealSense
from tests.fakes.realsense import START_MS, SoftwareCamera, plain_frames

OLD_BAG = Path(__file__).with_name("sdk-2.56.bag")
"""`SoftwareCamera().record(path, plain_frames(20))` by an SDK that still wrote ROS 1 bags."""
TAKE = Take("P01-01", "P01", "exo")


@pytest.fixture(scope="module")
def real(shared):
    """Six real frames of colour and depth, and their lens."""
    folder = shared / "pointing" / "rgbd"
    names = [(f"color/{n:05}.jpg", f"depth/{n:05}.png") for n in range(0, 36, 6)]
    frames = [[np.asarray(Image.open(folder / name)) for name in pair] for pair in names]
    return frames, {"size": (640, 480), "lens": (617.25, 617.55, 317.39, 245.98)}


@pytest.fixture
def imported(cli, tmp_path):
    def run(path):
        done = cli("import", path, "--to", tmp_path / "session", "--participant", "P01")
        assert done.code == 0, done.err
        return Session(tmp_path / "session").streams, done.err + done.out

    return run


@pytest.fixture
def plug_in(monkeypatch):
    def plug(*cameras):
        devices = [camera.device for camera in cameras]
        monkeypatch.setattr("deixis_realsense.sensor.connected_devices", lambda: devices)

    return plug


def test_a_recording_gives_its_colour_exact_depth_and_imu(imported, real, tmp_path):
    frames, model = real
    streams, _ = imported(SoftwareCamera(**model).record(tmp_path / "take.db3", frames))
    assert set(streams) == {"exo.color", "exo.depth", "exo.imu"}
    both = zip(frames, streams["exo.color"], streams["exo.depth"], strict=True)
    for number, ((color, depth), color_item, depth_item) in enumerate(both):
        assert color_item.time_ns == depth_item.time_ns == (START_MS + 40 * number) * 10**6
        assert np.abs(color_item.data - color.astype(int)).mean() < 3
        assert (depth_item.data == depth).all()
    assert streams["exo.imu"][1].data == ((2.5, 0, 9.75), (2, 0, 0))


def test_the_calibration_projects_as_the_sdk_does(imported, real, tmp_path):
    camera = SoftwareCamera(**real[1])
    streams, _ = imported(camera.record(tmp_path / "take.db3", real[0][:1]))
    ours = Camera.from_json(streams["exo.color"].details["camera"])
    lens = camera.color.as_video_stream_profile().get_intrinsics()
    for point_m in ([0, 0, 1], [0.45, -0.33, 1], [-0.9, 0.7, 2]):
        moved = rs.rs2_transform_point_to_point(
            camera.depth.get_extrinsics_to(camera.color), point_m
        )
        pixel = ours.project(ours.from_depth_frame(np.multiply(point_m, 1000)))
        assert pixel == pytest.approx(rs.rs2_project_point_to_pixel(lens, moved), abs=0.05)


def test_the_older_bag_format_keeps_the_contract_and_every_frame(imported):
    check_importer(RealSenseImporter(Options()), OLD_BAG)
    depth = imported(OLD_BAG)[0]["exo.depth"]
    assert [item.data[0, 0] for item in depth] == list(range(1000, 1020))


def test_no_frame_is_lost_to_a_slow_disk(tmp_path):
    path = SoftwareCamera().record(tmp_path / "take.db3", plain_frames(60))
    SessionWriter.create(tmp_path / "s", "P01").close()
    seen = []
    for each in RealSenseImporter(Options()).read(path, Session(tmp_path / "s")):
        for item in each.contents:
            seen.append(item.stream)
            time.sleep(0.004)
    assert (seen.count("color"), seen.count("depth"), seen.count("imu")) == (60, 60, 59)


@pytest.mark.parametrize("suffix", [".bag", ".db3"])
def test_a_cut_off_recording_imports_what_it_holds(imported, tmp_path, suffix):
    if suffix == ".bag":
        data = OLD_BAG.read_bytes()
        data = data[: data.rindex(b"topic=/file_version")]  # its index is gone
    else:
        data = SoftwareCamera().record(tmp_path / "take.db3", plain_frames(100)).read_bytes()
        data = data[: len(data) * 3 // 4]
    (tmp_path / f"cut{suffix}").write_bytes(data)
    streams, said = imported(tmp_path / f"cut{suffix}")
    assert [item.data[0, 0] for item in streams["exo.depth"]][:20] == list(range(1000, 1020))
    assert "cut off" in said


@pytest.mark.parametrize(
    ("form", "pixel"), [("bgr8", (10, 120, 250)), ("yuyv", ((144, 59), (144, 189)))]
)
def test_other_colour_formats_and_depth_units(imported, tmp_path, form, pixel):
    color = np.resize(np.array(pixel, np.uint8), (48, 64, np.shape(pixel)[-1]))
    camera = SoftwareCamera(color_format=form, unit_m=0.00025)
    streams, said = imported(camera.record(tmp_path / "a.db3", [(color, plain_frames(4)[3][1])]))
    assert np.abs(streams["exo.color"][0].data - np.array([250, 120, 10])).max() <= 6
    assert (streams["exo.depth"][0].data == 251).all()
    assert "steps of 0.25 mm" in said


def test_the_cameras_own_clock_goes_on_when_its_counter_starts_again(imported, tmp_path):
    camera = SoftwareCamera(domain="hardware_clock")
    streams, _ = imported(camera.record(tmp_path / "a.db3", plain_frames(6), 2**32 // 1000 - 100))
    assert np.diff(streams["exo.depth"].times_ns).tolist() == [40_000_000] * 5


def test_the_sensor_delivers_real_frames_exactly(plug_in, real):
    frames, model = real
    plug_in(camera := SoftwareCamera(**model))
    sensor = RealSense(RealSenseOptions(depth="640 X 480", serial=12345678901))
    device = sensor.open(TAKE)
    sensor.start()
    for number, frame in enumerate(frames):
        camera.send(START_MS + 40 * number, *frame)
    items = [*sensor.read(), *sensor.stop()]
    sensor.close()
    assert device.details == {"model": "D435I", "serial": "012345678901"}
    assert all(isinstance(item, Item) and item.arrival_ns for item in items)
    for column, name in enumerate(("color", "depth")):
        delivered = [item.data for item in items if item.stream == name]
        assert np.array_equal(delivered, [frame[column] for frame in frames])


def test_the_sensor_keeps_the_contract(plug_in):
    plug_in(camera := SoftwareCamera())
    done = Event()

    def stream():
        while not done.wait(0.04):
            camera.send(time.time() * 1000, *plain_frames(1)[0])

    (thread := Thread(target=stream)).start()
    try:
        check_sensor(lambda: RealSense(RealSenseOptions()), 0.3)
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize(
    ("serials", "options", "said"),
    [
        ([], {}, "No RealSense was found"),
        (["1", "2"], {}, "Set `serial` to choose one: 1, 2"),
        (["123456"], {"serial": "123465"}, 'Did you mean "123456"'),
        (["1"], {"fps": 60}, "no color of 60 fps. It offers 64x48 at 30"),
        (["1"], {"depth": "848x480"}, "no depth of 848x480 at 30 fps. It offers 64x48"),
    ],
)
def test_what_cannot_be_opened_says_why(plug_in, serials, options, said):
    plug_in(*(SoftwareCamera(serial=serial) for serial in serials))
    with pytest.raises(InputError, match=said):
        RealSense(RealSenseOptions(**options)).open(TAKE)
