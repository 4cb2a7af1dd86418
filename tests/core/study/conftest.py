import numpy as np
import pytest

from deixis.prepare import prepare
from deixis.sessions import Item, StreamInfo
from deixis.spec import load_spec
from tests.fakes import length_plugin
from tests.fakes.clocks import EVENTS, Clock, host_ns, logged, pressed, write_session

CAMERA, MICROPHONE = Clock(50 * 10**9), Clock(7 * 10**9)
STREAMS = [
    StreamInfo("color", "video", "device", 5),
    StreamInfo("audio", "audio", "device", 1000),
    EVENTS,
]
MARKS = [
    (1, "start"),
    (3.02, "canonical"),
    (5, "end"),
    (7, "start"),
    (9.02, "canonical"),
    (13, "end"),
]


class Site:
    """A study's folder. Its sessions hum for 15 s, and frame `n` is taken at `n / 5` s."""

    def __init__(self, folder):
        self.folder, self.spec = folder, folder / "pipeline.yaml"
        self.spec.write_text(
            "prepare: {transcriber: length, tracker: null}\nexecutor: {workers: 1}\n"
        )

    def record(self, name="A", marks=MARKS, frames=range(75), loud=range(15), **more):
        camera, image = more.get("camera", CAMERA), np.zeros((16, 16, 3), np.uint8)
        is_timed = more.get("arrivals", True)
        exo = [
            Item("color", camera(n / 5), image, host_ns(n / 5) if is_timed else None)
            for n in frames
        ]
        mic = [
            Item(
                "audio", MICROPHONE(n), np.full((1000, 1), 999 * (n in loud), "i2"), host_ns(n + 1)
            )
            for n in range(15)
        ]
        devices = {"exo": exo + logged(camera, more.get("copies", ())), "keys": pressed(marks)}
        devices |= {"mic": mic} if more.get("microphone", True) else {}
        return write_session(self.folder / "sessions" / name, STREAMS, f"P{name}", **devices).path

    def prepare(self, until=None, **stages):
        overrides = {f"prepare.{stage}": part for stage, part in stages.items()}
        spec = load_spec(self.spec, overrides, [length_plugin.__file__])
        with spec.sections.executor.build() as executor:
            return prepare(spec, executor, until)

    def entries(self, stage):
        return set(self.folder.glob(f".deixis/*/{stage}/*"))


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)
