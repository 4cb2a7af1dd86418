import json

import av
import numpy as np
import pytest
from PIL import Image

from deixis import InputError, Session, import_paths
from deixis.testing.importer import check_importer
from deixis_media import MediaOptions
from deixis_media.files import Media
from tests.fakes.media import number_of, numbered, write_media

DEPTHS = np.random.default_rng(0).integers(0, 1 << 16, (5, 24, 32), np.uint16)
LENS = (60, 61, 31.5, 23)
OPEN3D = {"width": 64, "height": 48, "intrinsic_matrix": [60, 0, 0, 0, 61, 0, 31.5, 23, 1]}


def folder_of(root, depth="depth/{n:03}.png", colour="color/{n:03}.jpg", depths=DEPTHS):
    for n, values in enumerate(depths):
        for name, pixels in ((depth, values), (colour, numbered(n))):
            if name:
                file = root / name.format(
                    n=n + 8, s=1305031102 + n / 10, ms=1700000000000 + n * 100
                )
                file.parent.mkdir(parents=True, exist_ok=True)
                np.save(file, pixels) if ".npy" in name else Image.fromarray(pixels).save(file)
    return root


def depth_video(path):
    with av.open(path, "w") as file:
        track = file.add_stream("ffv1", 25, width=32, height=24, pix_fmt="gray16le")
        for values in DEPTHS:
            file.mux(track.encode(av.VideoFrame.from_ndarray(values, "gray16le")))
        file.mux(track.encode())
    return path


def imported(*paths, **options):
    report = import_paths(paths, paths[0].with_name("s"), "P01", options={"media": options})
    return Session(report.session), " ".join(report.lacks)


def assert_rgbd(session, period_ms):
    (colour,), (depth,) = session.of_kind("video"), session.of_kind("depth")
    assert (depth.device, depth.clock) == (colour.device, colour.clock)
    assert np.array_equal([item.data for item in depth], DEPTHS)
    assert [number_of(item.data) for item in colour] == list(range(5))
    for stream in (colour, depth):
        assert stream.times_ns / 1e6 == pytest.approx(np.arange(5) * period_ms, abs=0.01)
    assert (colour.camera.fx, colour.camera.fy, colour.camera.cx, colour.camera.cy) == LENS
    assert (depth.camera.width, depth.camera.fx) == (32, 30)


@pytest.mark.parametrize(
    ("depth", "colour"),
    [
        ("depth/{n}.png", "color/{n}.jpg"),
        ("Depth/d{n:05}.tiff", "RGB/c{n:05}.png"),
        ("frame-{n:06}.depth.png", "frame-{n:06}.color.png"),
        ("depth/{s:.6f}.png", "rgb/{s:.6f}.png"),
        ("depth/{ms}.npy", "images/{ms}.jpg"),
    ],
)
def test_a_folder_of_frames_is_one_calibrated_camera(tmp_path, depth, colour):
    folder = folder_of(tmp_path / "rgbd", depth, colour)
    (folder / "intrinsics.json").write_text(json.dumps(OPEN3D, indent="\t"))
    session, lacks = imported(folder, fps=10)
    assert_rgbd(session, 100)
    assert not lacks
    check_importer(Media(MediaOptions()), folder)


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff{"fx": 60, "fy": 61, "ppx": 31.5, "ppy": 23, "coeffs": [0, 0, 0, 0, 0]}\r\n',
        "image_width: 64\nimage_height: 48\ncamera_matrix:\n  data: [60,0,31.5,0,61,23,0,0,1]\n",
        "width: 64\nheight: 48\nK: [60,0,31.5,0,61,23,0,0,1]\nD: []\n---\n",
        "60 0 31.5 0\n0 61 23 0\n0 0 1 0\n0 0 0 1\n",
        "6.0e+01 0 31.5\n0 61 23\n0 0 1\n",
    ],
)
def test_intrinsics_as_other_tools_write_them(tmp_path, text):
    (tmp_path / "lens.txt").write_text(text)
    folder = folder_of(tmp_path / "rgbd")
    assert_rgbd(imported(folder, intrinsics=str(tmp_path / "lens.txt"), fps=10)[0], 100)


@pytest.mark.parametrize("as_video", [True, False])
def test_depth_joins_the_colour_video_that_it_comes_with(tmp_path, as_video):
    depth = (
        depth_video(tmp_path / "d.mkv") if as_video else folder_of(tmp_path / "d", "{n}.png", "")
    )
    colour = write_media(tmp_path / "exo.mp4", range(5))
    session, lacks = imported(depth, colour, intrinsics="60,61,31.5,23")
    assert_rgbd(session, 40)
    assert (list(session.devices), lacks) == (["exo"], "")


def test_a_depth_video_alone_is_exact_and_says_what_it_lacks(tmp_path):
    session, lacks = imported(depth_video(tmp_path / "d.mkv"))
    assert np.array_equal([item.data for item in session.streams["d.depth"]], DEPTHS)
    assert "belongs to no camera" in lacks


def test_depth_in_other_units_becomes_millimetres(tmp_path):
    sources = {
        depth_video(tmp_path / "d.mkv"): 0.2,
        folder_of(tmp_path / "fifths"): 0.2,
        folder_of(tmp_path / "metres", "depth/{n}.npy", depths=DEPTHS / 5000): None,
    }
    for number, (source, unit_mm) in enumerate(sources.items()):
        options = {"media": {"depth_unit_mm": unit_mm}}
        report = import_paths([source], tmp_path / str(number), "P01", options=options)
        (depth,) = Session(report.session).of_kind("depth")
        assert np.array_equal(depth[2].data, np.round(DEPTHS[2] / 5))


def test_what_is_not_depth_or_its_intrinsics_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no distances"):
        imported(folder_of(tmp_path / "grey", depths=DEPTHS.astype(np.uint8)))
    folder = folder_of(tmp_path / "rgbd")
    for lens in ("600,600,320,240", "1,2,3", "missing.json"):
        with pytest.raises(InputError, match="Can't read intrinsics"):
            imported(folder, intrinsics=lens)


def test_depth_that_is_too_far_for_millimetres_is_refused_unless_it_is_tums(tmp_path):
    fifths = (DEPTHS // 8 + 4000).astype(np.uint16)
    folder = folder_of(tmp_path / "rgbd", depths=fifths)
    with pytest.raises(InputError, match=r"may not be millimetres.*media\.depth_unit_mm"):
        imported(folder)
    (folder / "depth.txt").write_text("# depth maps\n# file: 'rgbd_dataset_freiburg1_xyz.bag'\n")
    [depth] = imported(folder)[0].of_kind("depth")
    assert np.array_equal(depth[0].data, np.round(fifths[0] / 5))


def test_numbers_that_may_be_times_are_read_as_the_user_says(tmp_path):
    folder = folder_of(tmp_path / "rgbd", "depth/{n}00.png", "color/{n}00.jpg")
    with pytest.raises(InputError, match=r"800\.png and 900\.png have numbers about 100 apart"):
        imported(folder)
    assert_rgbd(imported(folder, numbers="ms", intrinsics=LENS)[0], 100)


def test_a_folder_named_infrared_is_not_taken_for_depth(tmp_path):
    session, _ = imported(folder_of(tmp_path / "infrared", "{n}.png", ""), fps=10)
    [stream] = session.streams.values()
    assert (stream.kind, stream[1].data.tolist()) == ("infrared", DEPTHS[1].tolist())
