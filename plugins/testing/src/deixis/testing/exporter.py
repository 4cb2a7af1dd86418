"""The exporter contract as a check."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from deixis.contracts.exporter import Exporter, Release, ReleasedSession
from deixis.contracts.sensor import Device
from deixis.contracts.synchronizer import ClockFit
from deixis.contracts.transcriber import Word
from deixis.executors import LocalOptions
from deixis.executors.local import Local
from deixis.kit.digests import digest_path, files_under
from deixis.release.excerpts import Source
from deixis.samples import Box
from deixis.sessions.items import HOST, Body, Gaze, Imu, Item, Mark, StreamInfo
from deixis.sessions.writer import SessionWriter
from deixis.study.interactions import FrameBox, Interaction

__all__ = ["check_exporter"]

TICK_NS = 100_000_000
TICKS = 12
RATE_HZ = 16_000
AWKWARD_TEXT = '=SUM(A1) "that" <b>café</b>, & the\nnext\x0b one'


def check_exporter(exporter: Exporter, folder: Path | None = None) -> None:
    """Exports `example_release` twice. Given a `folder`, one export stays there for your checks."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        scratch = Path(temporary).resolve()
        release = example_release(scratch / "study")
        study_digest = digest_path(scratch / "study")
        first, second = scratch / "first", (folder or scratch / "second").resolve()
        for each in (first, second):
            each.mkdir(parents=True, exist_ok=True)
            exporter.export(release, each)
        names, again = ([f.relative_to(at) for f in files_under(at)] for at in (first, second))
        assert names, "an exporter must write something"
        assert names == again, "the same release must give files of the same names"
        assert {*scratch.iterdir()} <= {scratch / "study", first, second}, (
            "an exporter must write only within its folder"
        )
        assert digest_path(scratch / "study") == study_digest, "the study must stay unchanged"
        for name in names:
            assert scratch.name.encode() not in (first / name).read_bytes(), (
                f"{name} holds an absolute path, which is wrong once the folder moves"
            )


def example_release(folder: Path) -> Release:
    """Writes two small sessions, and releases three interactions.

    `P01-01-a` has every kind of stream, a box, and `AWKWARD_TEXT`. `P01-01-b` has no transcript
    and no canonical moment. `P02-01-a`, in the test split, lies where no stream has an item.
    """
    box = FrameBox("exo.color", 3, 3 * TICK_NS, Box(4, 2, 20, 14), "person")
    whole = Interaction("P01-01-a", "P01-01", "P01", TICK_NS, 6 * TICK_NS, (3 * TICK_NS,))
    whole = replace(whole, transcript=AWKWARD_TEXT, perspective="speaker", boxes=(box,))
    bare = Interaction("P01-01-b", "P01-01", "P01", 8 * TICK_NS, 11 * TICK_NS)
    empty = Interaction("P02-01-a", "P02-01", "P02", 0, TICK_NS, (0,), "that one")
    words = {whole.id: [Word("that", 2 * TICK_NS, 3 * TICK_NS)]}
    _write_every_kind(folder / "P01-01")
    with SessionWriter.create(folder / "P02-01", "P02", simulated=True) as session:
        session.add_device("keys", Device([])).write([Mark("end", TICK_NS)])
    clocks = {HOST: ClockFit.reference()}
    full = Source(folder / "P01-01", clocks, [whole, bare], words)
    sparse = Source(folder / "P02-01", clocks, [empty])
    sessions = [
        ReleasedSession("P01-01", "P01", "train", "pointing", "lab", full),
        ReleasedSession("P02-01", "P02", "test", None, None, sparse),
    ]
    return Release("example", True, sessions, Local(LocalOptions(workers=1)))


def _write_every_kind(path: Path) -> None:
    random = np.random.default_rng(0)
    joints = random.normal(1000, 200, (32, 3)).astype(np.float32)
    tone = 8000 * np.sin(np.arange(RATE_HZ * TICK_NS // 10**9) * 0.1)
    data = {
        "exo.color": ("video", random.integers(0, 256, (17, 33, 3), np.uint8)),
        "exo.depth": ("depth", random.integers(0, 65536, (9, 15), np.uint16)),
        "exo.infrared": ("infrared", random.integers(0, 65536, (9, 15), np.uint16)),
        "exo.skeleton": ("skeleton", (Body(1, joints, np.ones((32, 4), "f4"), np.ones(32, "u1")),)),
        "exo.imu": ("imu", Imu((0, 0, 9.81), (0.1, 0, 0))),
        "ego.scene": ("video", random.integers(0, 256, (16, 16, 3), np.uint8)),
        "ego.gaze": ("gaze", Gaze(8, 8)),
        "mic.audio": ("audio", tone.astype(np.int16)[:, None]),
        "wrist.pulse": ("pulse", {"beats_per_min": 61}),
    }
    streams = [
        StreamInfo(name, kind, HOST, RATE_HZ if kind == "audio" else 1e9 / TICK_NS)
        for name, (kind, _) in data.items()
    ]
    with SessionWriter.create(path, "P01", simulated=True) as session:
        rig = session.add_device("rig", Device(streams))
        for tick in range(TICKS):
            rig.write(Item(name, tick * TICK_NS, value) for name, (_, value) in data.items())
        rig.write([Mark("start", TICK_NS), Mark("canonical", 3 * TICK_NS)])
