"""The camera reads FFmpeg's own test sources; the microphone, a stand-in for `sounddevice`."""

import re
import sys
from types import SimpleNamespace

import av
import numpy as np
import pytest

from deixis import InputError
from deixis.contracts.sensor import Take
from deixis.sessions import Packet
from deixis.testing.sensor import check_sensor
from deixis_media import CameraOptions, MicrophoneOptions, microphone
from deixis_media.camera import Webcam
from deixis_media.microphone import Microphone
from tests.fakes.media import jpeg, numbered

TAKE = Take("P01-01", "P01", "a")
HOST_APIS = ["MME", "Windows DirectSound", "Windows WASAPI"]
INPUTS = [
    {"index": index, "name": name, "hostapi": api, "max_input_channels": channels}
    | {"default_samplerate": 48_000.0 if api == 2 else 44_100.0}
    for index, (name, api, channels) in enumerate(
        [("default", 0, 32), *[("Azure Kinect", api, 7) for api in range(3)]]
    )
]


def test_a_camera_with_raw_frames_keeps_the_contract():
    options = CameraOptions(driver="lavfi", device="testsrc=size=64x48,format=yuyv422,realtime")
    check_sensor(lambda: Webcam(options), seconds=0.2, patience_s=60)


def test_a_cameras_jpegs_pass_untouched_until_it_is_unplugged(tmp_path):
    jpegs = [jpeg(numbered(number)) for number in range(3)]
    (tmp_path / "camera").write_bytes(b"".join(jpegs))
    camera = Webcam(CameraOptions(driver="mjpeg", device=str(tmp_path / "camera"), fps=10))
    assert camera.open(TAKE).details["size_px"] == [64, 48]
    items = [item for _ in range(4) for item in camera.read()]
    assert [item.data for item in items] == [Packet("mjpeg", each) for each in jpegs]
    assert [item.time_ns for item in items] == [0, 10**8, 2 * 10**8]
    with pytest.raises(InputError, match="stopped delivering"):
        camera.read()


@pytest.mark.skipif(sys.platform != "linux", reason="Video4Linux")
def test_a_missing_webcam_is_named(tmp_path):
    with pytest.raises(InputError, match=r"can't open the camera .*video9 .*No such file"):
        Webcam(CameraOptions(device=str(tmp_path / "video9"))).open(TAKE)


def test_directshow_is_given_a_large_buffer_and_only_options_that_it_has(monkeypatch):
    asked = []

    def refuse(*_, container_options):
        asked.append(container_options)
        raise av.error.FileNotFoundError(2, "No such camera")

    monkeypatch.setattr(av, "formats_available", {"dshow"})
    monkeypatch.setattr(av, "open", refuse)
    with pytest.raises(InputError, match="No such camera"):
        Webcam(CameraOptions(driver="dshow", device="C920", size="1920x1080")).open(TAKE)
    assert asked[0].keys() == {"video_size", "framerate", "rtbufsize"}
    assert int(asked[0]["rtbufsize"]) > 100 * 1920 * 1080 * 2


class Input:
    def __init__(self, callback, channels, blocksize, **_):
        self.callback, self.active = callback, False
        self.buffer = np.zeros((blocksize, channels), np.int16)

    def deliver(self, value, overflow=False):
        self.buffer[:] = value
        self.callback(self.buffer, len(self.buffer), None, SimpleNamespace(input_overflow=overflow))

    def start(self):
        self.active = True
        self.deliver(1)

    def stop(self):
        self.active = False

    close = stop


@pytest.fixture
def inputs(monkeypatch):
    opened = []

    def query_devices(device=None, kind=None):
        if kind is None:
            return INPUTS
        words = ".*".join((device or "default").split())
        found = [i for i in INPUTS if re.search(words, f"{i['name']}, {HOST_APIS[i['hostapi']]}")]
        if len(found) != 1:
            raise ValueError(f"{'Multiple' if found else 'No'} input devices for {device!r}")
        return found[0]

    def open_input(**settings):
        opened.append(Input(**settings))
        return opened[-1]

    fake = SimpleNamespace(query_devices=query_devices, InputStream=open_input)
    fake.query_hostapis, fake.WasapiSettings = lambda index: {"name": HOST_APIS[index]}, dict
    fake.PortAudioError = type("PortAudioError", (Exception,), {})
    monkeypatch.setitem(sys.modules, "sounddevice", fake)
    return opened


def test_the_microphone_keeps_the_contract(inputs):
    check_sensor(lambda: Microphone(MicrophoneOptions()), seconds=0.1, patience_s=60)
    assert inputs[-1].buffer.shape == (882, 1)


def test_the_kinects_array_keeps_time_across_an_overflow(inputs, monkeypatch):
    arrivals_ns = iter(ms * 10**6 for ms in (20, 41, 141, 160))
    monkeypatch.setattr(microphone, "host_ns", lambda: next(arrivals_ns))
    sensor = Microphone(MicrophoneOptions(device="Kinect"))
    assert sensor.open(TAKE).streams[0].rate_hz == 48_000
    sensor.start()
    for value, overflow in ((2, False), (3, True), (4, False)):
        inputs[0].deliver(value, overflow)
    items = sensor.read()
    assert [item.time_ns // 10**6 for item in items] == [0, 20, 120, 140]
    assert [item.data[0].tolist() for item in items] == [[value] * 7 for value in (1, 2, 3, 4)]
    inputs[0].active = False
    with pytest.raises(InputError, match="stopped delivering"):
        sensor.read()


def test_an_unknown_input_lists_the_known_ones(inputs):
    with pytest.raises(InputError, match=r"1 \(Azure Kinect, 7 channels\)"):
        Microphone(MicrophoneOptions(device="Yeti")).open(TAKE)
