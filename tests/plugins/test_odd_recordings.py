"""Bags and folders of frames with odd stamps, names and encodings are read rightly or refused."""

from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from deixis import InputError, Session, import_paths
from tests.fakes.ros import START_NS, Messages, write_bag

S, COUNT = 10**9, 12
SEEDED = settings(derandomize=True, deadline=None, max_examples=80)
SCENE_MM = np.random.default_rng(0).integers(600, 3000, (12, 16))
DEPTHS = {
    "mm": lambda mm: mm.astype("u2"),
    "metres": lambda mm: (mm / 1000).astype("f4"),
    "double metres": lambda mm: mm / 1000,
    "float mm": lambda mm: mm.astype("f4"),
    "fifths of a mm": lambda mm: (5 * mm).astype("u2"),
    "tenths of a mm": lambda mm: (10 * mm).astype("u2"),
    "cm": lambda mm: (mm // 10).astype("u2"),
}
UNREAD = ("fifths of a mm", "tenths of a mm", "cm")
ENCODINGS = {"uint16": "16UC1", "float32": "32FC1", "float64": "64FC1"}


def imported(source, **options):
    """The depth stream, or None if it is refused."""
    try:
        report = import_paths([source], source.with_name("s"), "P1", options=options)
    except InputError:
        return None
    return Session(report.session).of_kind("depth")[0]


def assert_right(depth, times_ns, within_ns):
    assert len(depth) == COUNT
    elapsed_ns = depth.times_ns - depth.times_ns[0]
    assert np.abs(elapsed_ns - (times_ns - times_ns[0])).max() <= within_ns
    assert all((item.data == SCENE_MM + n).all() for n, item in enumerate(depth))


@pytest.mark.slow
@SEEDED
@given(
    fault=st.sampled_from(["none", "stuck", "sticks", "zero", "bad", "step", "seconds", "boot"]),
    at=st.integers(0, COUNT - 1),
    by_s=st.sampled_from([-(10**9), -3600, -2, 2, 45, 10**8]),
    unit=st.sampled_from(list(DEPTHS)),
    storage=st.sampled_from(["ros1", "mcap"]),
)
def test_a_bag_with_odd_stamps_and_encodings(tmp_path_factory, fault, at, by_s, unit, storage):
    numbers = np.arange(COUNT)
    times_ns = START_NS + S // 3 + numbers * S // 10
    stamps_ns = {
        "none": times_ns,
        "stuck": np.full(COUNT, times_ns[0] + by_s * S),
        "sticks": np.minimum(times_ns, times_ns[at]),
        "zero": np.where(numbers == at, 0, times_ns),
        "bad": times_ns + by_s * S * (numbers == at),
        "step": times_ns + by_s * S * (numbers >= at),
        "seconds": times_ns // S * S,
        "boot": times_ns - START_NS,
    }[fault]
    make, late_ns = (
        Messages(storage == "ros1"),
        np.random.default_rng(at).integers(S // 200, size=COUNT),
    )
    published = []
    for n, stamp_ns in enumerate(stamps_ns.tolist()):
        values = DEPTHS[unit](SCENE_MM + n)
        message = make.image(stamp_ns, values, ENCODINGS[values.dtype.name])
        published.append(("/depth/image", int(times_ns[n] + late_ns[n]), message))
    path = tmp_path_factory.mktemp("bag") / ("take.bag" if storage == "ros1" else "take")
    depth = imported(write_bag(path, published, storage))
    assert (depth is None) == (unit in UNREAD)
    if depth is not None:
        assert_right(depth, times_ns, S // 100)


def dated(layout, digits=0):
    def name(_, time_ns):
        moment = datetime.fromtimestamp(time_ns // S, UTC)
        return moment.strftime(layout) + f"{time_ns % S:09}"[:digits]

    return name


NAMES = {
    "count": lambda n, _: f"frame{n + 95}_640x480",
    "count after a date": lambda n, _: f"20240312_101507_{n:06}",
    "count after the time": lambda n, ns: dated("%Y%m%d_%H%M%S")(n, ns) + f"_{n:04}",
    "Unix seconds": lambda _, ns: f"{ns // S}.{ns % S:09}",
    "Unix ms": lambda _, ns: f"cam2_{ns // 10**6}",
    "Unix ns, then a count": lambda n, ns: f"{ns}_{n}",
    "stamp": lambda _, ns: f"{ns // S}_{ns % S:09}",
    "stamp with no zeros": lambda _, ns: f"{ns // S}-{ns % S}",
    "microseconds": dated("%Y%m%d_%H%M%S_", 6),
    "run together": dated("IMG%Y%m%d%H%M%S", 3),
    "ISO": dated("%Y-%m-%dT%H-%M-%S.", 3),
    "time of day": dated("%H-%M-%S-", 3),
    "digits of the time": dated("%H%M%S.", 3),
}
DOUBTFUL_NAMES = {
    "ms since the start": lambda _, ns: f"{ns // 10**6 % 10**7:07}",
    "µs since booting": lambda _, ns: str(ns // 1000 % 10**11 + 10**11),
    "day first": dated("%d-%m-%Y_%H-%M-%S_", 3),
    "count within the second": lambda n, ns: (
        dated("%Y%m%d_%H%M%S")(n, ns) + f"_{ns % S // 10**8:02}"
    ),
}


@pytest.mark.slow
@SEEDED
@given(
    naming=st.sampled_from([*NAMES, *DOUBTFUL_NAMES]),
    fps=st.sampled_from([1, 4, 10]),
    start=st.sampled_from(
        ["2024-03-12T10:15:07.25Z", "2024-03-12T10:59:59.5Z", "2024-12-31T23:59:59.5Z"]
    ),
    unit=st.sampled_from([*["mm"] * 6, *DEPTHS]),
)
def test_a_folder_with_odd_names_and_encodings(tmp_path_factory, naming, fps, start, unit):
    times_ns = round(datetime.fromisoformat(start).timestamp() * 4) * S // 4
    times_ns += np.arange(COUNT) * S // fps
    (folder := tmp_path_factory.mktemp("frames") / "depth").mkdir()
    for n, time_ns in enumerate(times_ns.tolist()):
        values, name = DEPTHS[unit](SCENE_MM + n), (NAMES | DOUBTFUL_NAMES)[naming](n, time_ns)
        if values.dtype.kind == "f":
            np.save(folder / f"{name}.npy", values)
        else:
            Image.fromarray(values).save(folder / f"{name}.png")
    depth = imported(folder, media={"fps": fps})
    if naming in NAMES:
        assert (depth is None) == (unit in UNREAD)
    if depth is not None:
        assert_right(depth, times_ns, 10**6)


@pytest.mark.parametrize("name", ["20240312_{}", "{}"])
def test_names_with_whole_seconds_run_on_over_the_minute(tmp_path, name):
    (tmp_path / "depth").mkdir()
    for n, time in enumerate([*range(101_555, 101_560), *range(101_600, 101_607)]):
        Image.fromarray((SCENE_MM + n).astype("u2")).save(
            tmp_path / f"depth/{name.format(time)}.png"
        )
    assert_right(imported(tmp_path / "depth"), np.arange(COUNT) * S, 0)
