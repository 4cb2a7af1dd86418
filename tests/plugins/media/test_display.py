"""An imported frame is what FFmpeg shows, for each kind of file that needs more than decoding."""

import json
import shlex
import subprocess
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from deixis import InputError, Session, import_paths
from tests.fakes.media import beep, field_coded, number_of, write_media

BARS = "-f lavfi -i smptebars=s=128x96:r=25:d=0.4"
MOVING = "-f lavfi -i testsrc2=s=128x96:r=50:d=1.2"


@pytest.fixture
def ffmpeg(program, tmp_path):
    def run(arguments):
        command = [program("ffmpeg"), "-v", "error", *arguments.split()]
        return subprocess.run(command, check=True, capture_output=True, cwd=tmp_path).stdout

    return run


def imported(path):
    report = import_paths([path], path.with_name("session"), "P01", use="media")
    assert report.lacks == []
    return Session(report.session).streams[f"{path.stem}.video"]


def differences(ffmpeg, video, name, filters="null"):
    """Of each frame from FFmpeg's own, in levels of 255."""
    raw = ffmpeg(f"-i {name} -vf {filters} -fps_mode passthrough -pix_fmt rgb24 -f rawvideo -")
    ours = np.array([item.data for item in video], int)
    assert ours.shape[2:0:-1] == video.size_px
    return np.abs(ours - np.frombuffer(raw, np.uint8).reshape(ours.shape)).mean((1, 2, 3))


def with_matrix(source, target, a, b, c, d):
    """Overwrites the matrix in the track's header, which players obey."""
    content = bytearray(source.read_bytes())
    at = content.index(b"tkhd") + 44
    matrix = np.round(np.array([a, b, 0, c, d, 0, 0, 0, 1 << 14]) * 65536)
    content[at : at + 36] = matrix.astype(">i4").tobytes()
    target.write_bytes(content)
    return target


@pytest.mark.parametrize("curve", ["arib-std-b67", "smpte2084"])
def test_hdr_has_its_colours(tmp_path, ffmpeg, curve):
    to_hdr = f"zscale=tin=bt709:pin=bt709:t={curve}:p=bt2020:m=bt2020nc:r=tv:npl=203"
    tags = f"-color_trc {curve} -color_primaries bt2020 -colorspace bt2020nc"
    ffmpeg(f"{BARS} -vf format=gbrp,{to_hdr},format=yuv444p10le {tags} -c:v ffv1 a.mkv")
    to_sdr = "zscale=t=bt709:p=bt709:m=gbr:r=full:npl=203,format=gbrp"
    video = imported(tmp_path / "a.mkv")
    assert differences(ffmpeg, video, "a.mkv", to_sdr).max() < 4
    assert differences(ffmpeg, video, "a.mkv").min() > 20


@pytest.mark.parametrize("tags", ["-colorspace bt709", "-colorspace bt709 -color_range pc"])
def test_the_colour_matrix_and_range_are_obeyed(tmp_path, ffmpeg, tags):
    ffmpeg(f"{BARS} {tags} -aspect 2:1 -pix_fmt yuv444p a.mp4")
    video = imported(tmp_path / "a.mp4")
    assert differences(ffmpeg, video, "a.mp4", "scale=iw*sar:ih").max() < 1.5


@pytest.mark.parametrize(
    ("how", "width"), [("-vf setsar=4/3 a.ts", 171), ("-vf setsar=3/4 a.ts", 96)]
)
def test_pixels_are_square(tmp_path, ffmpeg, how, width):
    ffmpeg(f"{BARS} -c:v libx264 -pix_fmt yuv444p {how}")
    assert differences(ffmpeg, imported(tmp_path / "a.ts"), "a.ts", f"scale={width}:96").max() < 2


def test_the_containers_aspect_ratio_wins(tmp_path, ffmpeg):
    ffmpeg(f"{BARS} plain.mp4")
    ffmpeg("-i plain.mp4 -c copy -aspect 2:1 a.mkv")
    assert imported(tmp_path / "a.mkv")[3].data.shape == (96, 192, 3)


@pytest.mark.parametrize(
    "matrix",
    [
        *[(0, 1, -1, 0), (-1, 0, 0, -1), (0, -1, 1, 0), (0.866, 0.5, -0.5, 0.866)],
        *[(-1, 0, 0, 1), (1, 0, 0, -1), (0, 1, 1, 0), (0, -1, -1, 0)],
    ],
)
def test_any_rotation_or_flip_is_applied(tmp_path, ffmpeg, matrix):
    ffmpeg(f"{BARS} -pix_fmt yuv444p plain.mp4")
    video = imported(with_matrix(tmp_path / "plain.mp4", tmp_path / "a.mp4", *matrix))
    assert differences(ffmpeg, video, "a.mp4").max() < 2


@pytest.mark.parametrize(("codec", "order"), [("libx264", "tff"), ("mpeg2video", "bff")])
def test_interlaced_video_has_no_combs_in_any_order_of_reading(tmp_path, ffmpeg, codec, order):
    flags = f"-flags +ildct+ilme -top {int(order == 'tff')} -g 12 -q:v 2"
    ffmpeg(f"{MOVING} -vf interlace=scan={order} {flags} -c:v {codec} a.ts")
    video = imported(tmp_path / "a.ts")
    ours = differences(ffmpeg, video, "a.ts", "bwdif=mode=send_frame")[1:-1]
    assert ours.max() < differences(ffmpeg, video, "a.ts").min() / 4
    in_order, jumps = [item.data for item in video], [12, 29, 0, 13, 11, 24]
    for index, item in zip(jumps, video.items(jumps), strict=True):
        assert np.array_equal(item.data, in_order[index])


def test_two_coded_fields_are_one_frame(tmp_path, ffmpeg):
    video = imported(field_coded(tmp_path / "a.MTS", 30))
    assert np.diff(video.times_ns).tolist() == [40_000_000] * 29
    assert differences(ffmpeg, video, "a.MTS").max() < 1


def test_a_size_that_changes_is_fitted_into_the_first(tmp_path, ffmpeg):
    for number, size in enumerate(("128x96", "64x48", "48x96")):
        source = f"-f lavfi -i smptebars=s={size}:r=25:d=0.4 -pix_fmt yuv444p"
        ffmpeg(f"{source} -c:v libx264 -bf 0 -output_ts_offset {number * 0.4} {number}.ts")
    (tmp_path / "a.ts").write_bytes(b"".join((tmp_path / f"{n}.ts").read_bytes() for n in range(3)))
    video = imported(tmp_path / "a.ts")
    fitted = "scale=128:96:force_original_aspect_ratio=decrease,pad=128:96:-1:-1"
    assert differences(ffmpeg, video, "a.ts", fitted).max() < 2
    assert video.own_size_px(15) == (64, 48)


@pytest.mark.parametrize(("codec", "sound"), [("libx264", "aac"), ("mpeg2video", "mp2")])
def test_timestamps_that_restart_run_on_with_their_sound(tmp_path, ffmpeg, codec, sound):
    for number in range(3):
        write_media(tmp_path / "part.mkv", range(50), beep(1, 2), "ffv1", "flac")
        numbers = f"negate=enable={number % 2}"
        ffmpeg(f"-i part.mkv -vf {numbers} -c:v {codec} -bf 2 -c:a {sound} -ar 48000 {number}.ts")
    (tmp_path / "a.ts").write_bytes(b"".join((tmp_path / f"{n}.ts").read_bytes() for n in range(3)))
    video = imported(tmp_path / "a.ts")
    assert differences(ffmpeg, video, "a.ts").max() < 1
    assert [number_of(item.data) for item in video.items([120, 7, 60])] == [20, 7, 255 - 10]
    assert (np.diff(video.times_ns) > 0).all()
    audio = Session(tmp_path / "session").streams["a.audio"]
    for beeped_ns in video.times_ns[[25, 75, 125]]:
        heard = audio.span(beeped_ns - 10**8, beeped_ns + 10**8)
        assert np.argmax(np.abs(heard) > 4000) / 48_000 == pytest.approx(0.1, abs=0.005)


def test_video_that_refreshes_gradually_can_be_entered_anywhere(tmp_path, ffmpeg):
    ffmpeg(f"{MOVING} -c:v libx264 -x264-params intra-refresh=1:keyint=20 a.ts")
    video = imported(tmp_path / "a.ts")
    in_order = [item.data for item in video]
    assert all(np.array_equal(video[n].data, in_order[n]) for n in range(59, 0, -4))


@pytest.mark.parametrize("name", ["raw.h264", "with B-frames.avi"])
def test_a_refusal_gives_a_command_that_converts_the_file(tmp_path, ffmpeg, name):
    ffmpeg(f"{MOVING} -c:v libx264 -f {name.split('.')[1]} made")
    with pytest.raises(InputError, match="when each frame is shown") as refusal:
        imported((tmp_path / "made").rename(tmp_path / name))
    command = shlex.split(str(refusal.value).split("`")[1])
    subprocess.run(command, check=True, capture_output=True)
    report = import_paths([Path(command[-1])], tmp_path / "session", "P01")
    assert [len(stream) for stream in Session(report.session).of_kind("video")] == [60]


def test_a_flaw_in_the_file_shows_the_frame_before_it(tmp_path):
    path = write_media(tmp_path / "a.mkv", range(9), video="mjpeg")
    with av.open(path) as file:
        payload = [bytes(packet) for packet in file.demux()][4]
    path.write_bytes(path.read_bytes().replace(payload, bytes(len(payload))))
    assert [number_of(item.data) for item in imported(path)] == [0, 1, 2, 3, 3, 5, 6, 7, 8]


def test_sessions_that_state_no_size_keep_the_pixels_that_boxes_were_drawn_on(tmp_path, ffmpeg):
    ffmpeg(f"{BARS} -vf setsar={Fraction(3, 2)} plain.mp4")
    imported(with_matrix(tmp_path / "plain.mp4", tmp_path / "a.mp4", -1, 0, 0, 1))
    manifest = json.loads((file := tmp_path / "session" / "session.json").read_text())
    manifest["streams"][0]["details"] = {}
    file.write_text(json.dumps(manifest))
    with av.open(tmp_path / "plain.mp4") as plain:  # 0.1 took a mirror for half a turn
        then = np.rot90(next(plain.decode()).to_ndarray(format="rgb24"), 2)
    assert np.array_equal(Session(tmp_path / "session").streams["a.video"][0].data, then)
