"""Fake `libk4a` and `libk4abt`, compiled with gcc, for the unmodified pykinect-azure to drive.

Settings travel in the environment, so they reach a recorder's sensor processes too:

    drift_ppm, first_us       the device's clock: its error, and its first frame's time
    skipped                   a file with the int64 nanoseconds that the host clock has skipped
    sawtooth_ns               how much later some colour frames arrive
    system_epoch_ns           added to arrival stamps, as if they came from another clock
    frames, unplug_at         the frame at which the device falls silent, or fails
    depth_lost                a bit for each frame that comes with colour alone
    queue, imu_step_us        how many captures the SDK queues, and the IMU's period
    shrink                    depth and infrared have their sides divided by this
    cables, no_power, open_ms sync jacks are filled; cameras will not start; opening takes this long
    gpu, tracker_slowness     whether there is a GPU; every nth request finds a result ready
    tracker_fails_at          the frame at which the tracker breaks
    tracker_waits_while       a file; the tracker does not finish starting while it exists

A serial number that begins with a letter is a Femto's, and is served as Orbbec's library does.
Frame n has 1000 + column + n in its depth image and 1000 more in its infrared image. Its JPEG's
comment is the true host time of its exposure.
"""

import io
import json
import subprocess
from pathlib import Path

from PIL import Image

SERIAL = "000123456789"


def calibration():
    """Pinholes whose focal length is half the sensor's width, with colour 32 mm to the right."""

    def camera(location, size, fy, translation_m):
        return {
            "Location": f"CALIBRATION_CameraLocation{location}",
            "Intrinsics": {
                "ModelType": "CALIBRATION_LensDistortionModelBrownConrady",
                "ModelParameters": [0.5, 0.5, 0.5, fy] + [0] * 10,
            },
            "Rt": {"Rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1], "Translation": translation_m},
            "SensorWidth": size[0],
            "SensorHeight": size[1],
            "MetricRadius": 0,
        }

    cameras = [
        camera("D0", (1024, 1024), 0.5, [0, 0, 0]),
        camera("PV0", (4096, 3072), 2 / 3, [-0.032, 0, 0]),
    ]
    return json.dumps({"CalibrationInformation": {"Cameras": cameras}}).encode()


def jpeg(shade=128, size=(64, 36), comment=b"#" * 20):
    file = io.BytesIO()
    Image.new("RGB", size, (shade,) * 3).save(file, "JPEG", subsampling="4:2:2", comment=comment)
    return file.getvalue()


def true_time_ns(payload):
    return int(Image.open(io.BytesIO(payload)).info["comment"])


def build(gcc, folder):
    """Compiles both libraries into `folder`."""
    sources = Path(__file__).parent
    flags = [gcc, "-shared", "-fPIC", "-O1", "-Wall", "-Werror", "-D_GNU_SOURCE"]
    subprocess.run([*flags, sources / "k4a.c", "-o", folder / "libk4a.so"], check=True)
    tracker = [sources / "k4abt.c", folder / "libk4a.so", "-o", folder / "libk4abt.so"]
    subprocess.run([*flags, *tracker], check=True)
    return folder


class FakeKinects:
    """The devices on a USB bus, and the log of what was done to them."""

    def __init__(self, libraries, folder, monkeypatch):
        self.folder, self._monkeypatch = folder, monkeypatch
        self.options = {
            "library": str(libraries / "libk4a.so"),
            "tracker_library": str(libraries / "libk4abt.so"),
        }
        folder.mkdir()
        (folder / "calibration.json").write_bytes(calibration())
        (folder / "color.jpg").write_bytes(jpeg())
        (folder / "log").touch()
        self.set(folder=folder)
        self.plug(SERIAL)
        self.show([1])

    def set(self, **settings):
        for name, value in settings.items():
            self._monkeypatch.setenv(f"FAKE_K4A_{name.upper()}", str(value))

    def plug(self, *serials):
        self.set(serials="".join(f"{serial};" for serial in serials))

    def show(self, *frames):
        """The ids of the bodies in each frame, over and over."""
        self.set(bodies="".join("".join(map(str, ids)) + ";" for ids in frames))

    def log(self, event):
        lines = [line.split() for line in (self.folder / "log").read_text().splitlines()]
        return [words[1:] for words in lines if words[0] == event]

    def misuse(self):
        """Each broken rule, device left open and handle left held."""
        held = dict(self.log("held"))
        unclosed = len(self.log("open")) - len(self.log("close"))
        return [
            *(" ".join(fault) for fault in self.log("fault")),
            *(f"{count} handles leaked" for count in held.values() if count != "0"),
            *["a device was left open"] * unclosed,
        ]
