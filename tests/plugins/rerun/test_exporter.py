import io
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image
from rerun.chunk import RrdReader

from deixis import Options
from deixis.testing.exporter import AWKWARD_TEXT, check_exporter
from deixis_rerun.exporter import Rerun
from tests.fakes.reviewed import prepared, reviewed_study, samples_of


def read(file):
    """`[(time_ns, instances), ...]` by entity and component. Static data has the time None."""
    found = defaultdict(list)
    for chunk in RrdReader(file).stream():
        batch = chunk.to_record_batch()
        assert chunk.is_static or chunk.timeline_names == ["session"]
        times_ns = (
            [None] * len(chunk) if chunk.is_static else batch["session"].cast("int64").to_pylist()
        )
        for name in (name for name in batch.column_names if ":" in name):
            rows = zip(times_ns, batch[name].to_pylist(), strict=True)
            found[chunk.entity_path, name] += [row for row in rows if row[1] is not None]
    return found


def test_every_kind_of_stream_is_on_one_timeline(tmp_path):
    check_exporter(Rerun(Options()), tmp_path)
    found = read(tmp_path / "P01-01.rrd")
    ticks_ns = [tick * 10**8 for tick in (0, 1, 2, 3, 4, 7, 8, 9)]
    for key in (
        ("/exo/color", "EncodedImage:blob"),
        ("/exo/depth", "EncodedDepthImage:blob"),
        ("/exo/infrared", "EncodedImage:blob"),
        ("/exo/skeleton/bones", "LineStrips3D:strips"),
        ("/exo/imu/accel_m_s2", "Scalars:scalars"),
        ("/ego/scene", "EncodedImage:blob"),
        ("/ego/gaze/x_px", "Scalars:scalars"),
        ("/wrist/pulse/beats_per_min", "Scalars:scalars"),
    ):
        assert sorted(time_ns for time_ns, _ in found[key]) == ticks_ns, key
    assert [time_ns for time_ns, _ in found["/mic/audio", "AssetAudio:blob"]] == [0, 7 * 10**8]
    assert found["/transcript", "TextDocument:text"][0] == (0, [AWKWARD_TEXT])
    assert found["/exo/color/box", "Boxes2D:centers"] == [(2 * 10**8, [[12, 8]])]
    assert len(found["/exo/skeleton/bones", "LineStrips3D:strips"][0][1]) == 31


def test_rays_depth_and_cameras_are_those_of_the_study(tmp_path, cli):
    spec = reviewed_study(tmp_path / "study")
    assert cli("export", spec, "rerun", "--to", tmp_path / "out").code == 0
    found, study = read(tmp_path / "out" / "S01-01.rrd"), prepared(spec)
    first, sample, timeline = study.interactions[0], samples_of(spec)[0], study.timeline("S01-01")

    box_ns, (centre,) = found["/exo/color/box", "Boxes2D:centers"][0]
    assert centre == pytest.approx(np.reshape(sample.box, (2, 2)).mean(0))
    origins = dict(found["/exo/color/rays", "Arrows2D:origins"])[box_ns]
    assert np.allclose(origins, [ray[:2] for ray in sample.cues.rays])

    time_ns, (png,) = found["/exo/depth", "EncodedDepthImage:blob"][0]
    depth = timeline["exo.depth"]
    recorded = depth.stream[depth.nearest(first.start_ns + time_ns, 0)].data
    assert np.array_equal(Image.open(io.BytesIO(bytes(png))), recorded)

    # The eyes, taken through the logged pose and lens, land where the head's ray starts.
    joints_m = np.array(dict(found["/exo/skeleton/joints", "Points3D:positions"])[box_ns])
    turn, offset_m, lens = (
        np.array(found["/exo/color", name][0][1][0])
        for name in ("Transform3D:mat3x3", "Transform3D:translation", "Pinhole:image_from_camera")
    )
    eyes_m = joints_m[-32:][[28, 30]].mean(0)
    x, y, z = lens.reshape(3, 3).T @ turn.reshape(3, 3) @ (eyes_m - offset_m)  # column-major
    assert (x / z - 0.5, y / z - 0.5) == pytest.approx(sample.cues.rays[-1][:2], abs=0.05)
