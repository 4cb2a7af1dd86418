import subprocess
import wave

import numpy as np
import pytest
from PIL import Image

from deixis import InputError, Session
from deixis.recorder.importing import import_paths
from deixis.sessions.decoding import OpenPart
from deixis.testing.importer import check_importer
from deixis_media import MediaOptions
from deixis_media.files import Media
from tests.fakes.media import beep, number_of, numbered, write_media

FRAMES = [*range(20), *range(27, 75)]


def imported(path):
    report = import_paths([path], path.with_name("session"), "P01", use="media")
    streams = Session(report.session).streams.values()
    return {stream.short_name: stream for stream in streams}, report.lacks


def onset_s(audio):
    sound = audio.span(0, 3 * 10**9)
    return np.argmax(np.abs(sound[:, 0]) > 4000) / audio.rate_hz


def test_it_keeps_the_contract(tmp_path):
    check_importer(Media(MediaOptions()), write_media(tmp_path / "a.mp4", range(9), beep(0, 0.4)))


@pytest.mark.parametrize(
    ("name", "video", "audio"),
    [
        ("a.mp4", "libx264", "aac"),
        ("-12:30 kitchen.MOV", "libx264", "pcm_s16le"),
        ("a.mkv", "mjpeg", "flac"),
        ("a.ts", "libx264", "aac"),
        ("a.avi", "mjpeg", "pcm_s16le"),
        ("a.webm", "libvpx", "libopus"),
    ],
)
def test_picture_and_sound_stay_together_across_dropped_frames(tmp_path, name, video, audio):
    streams, lacks = imported(write_media(tmp_path / name, FRAMES, beep(2), video, audio))
    frames, order = streams["video"], [60, 3, 20, 21, 19, 67]
    assert (len(frames), frames.gaps, lacks) == (len(FRAMES), 1, [])
    assert [number_of(item.data) for item in frames.items(order)] == [FRAMES[i] for i in order]
    assert frames.clock == streams["audio"].clock
    with_the_beep = frames[frames.nearest(round(onset_s(streams["audio"]) * 1e9))]
    assert number_of(with_the_beep.data) == 50


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.m4a", "aac")])
def test_an_encoders_delay_shifts_nothing(tmp_path, name, codec):
    streams, _ = imported(write_media(tmp_path / name, sound=beep(1), audio=codec))
    assert onset_s(streams["audio"]) == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize("channels", [1, 7, 16])
def test_a_wav_is_copied_sample_for_sample(tmp_path, channels):
    sound = np.random.default_rng(0).integers(-(2**15), 2**15, (9000, channels), np.int16)
    with wave.open(str(tmp_path / "array.wav"), "wb") as file:
        file.setparams((channels, 2, 44_100, 0, "NONE", ""))
        file.writeframes(sound.tobytes())
    audio = imported(tmp_path / "array.wav")[0]["audio"]
    assert np.array_equal(audio.samples(), sound)
    assert (audio.rate_hz, audio.gaps, audio.times_ns[0]) == (44_100, 0, 0)


def test_frames_that_are_picked_out_of_h264_are_those_of_decoding_all(tmp_path, program):
    source = "-v error -f lavfi -i testsrc=size=64x48:rate=30:duration=2 -pix_fmt yuv420p -g 25"
    with_spare_frames = "-x264-params bframes=3:b-adapt=0 a.mp4"
    command = [program("ffmpeg"), *f"{source} {with_spare_frames}".split()]
    subprocess.run(command, cwd=tmp_path, check=True)
    video = imported(tmp_path / "a.mp4")[0]["video"]
    every = np.stack([item.data for item in video.items(range(60))])
    for step in (2, 3, 7):
        picked = [item.data for item in video.items(range(1, 60, step))]
        assert np.array_equal(picked, every[1::step])
    # Each read goes on from the one before, or turns back, to frames that may have been left out.
    chance = np.random.default_rng(0)
    for first in chance.integers(-4, 9, 300).cumsum() % 55:
        indices = first + chance.choice(6, chance.integers(1, 4))
        assert np.array_equal([item.data for item in video.items(indices)], every[indices])


def test_frames_that_are_read_one_by_one_are_decoded_once(tmp_path, monkeypatch):
    video, packets = imported(write_media(tmp_path / "a.mp4", range(36)))[0]["video"], []
    decode = OpenPart._decode
    monkeypatch.setattr(OpenPart, "_decode", lambda *given: packets.append(1) or decode(*given))
    assert [number_of(video[index].data) for index in range(36)] == [*range(36)]
    assert len(packets) <= 36 + 1


def test_a_phones_upright_video_is_upright(tmp_path, program):
    ffmpeg, turned = [program("ffmpeg"), "-v", "error", "-i"], tmp_path / "turned.mp4"
    rotate = ["-c", "copy", "-metadata:s:v", "rotate=90", turned]
    subprocess.run([*ffmpeg, write_media(tmp_path / "a.mp4", [1, 2]), *rotate], check=True)
    as_shown = [turned, "-frames", "1", "-pix_fmt", "rgb24", "-f", "rawvideo", "-"]
    shown = subprocess.run([*ffmpeg, *as_shown], check=True, capture_output=True).stdout
    image = imported(turned)[0]["video"][0].data
    assert np.abs(image.ravel().astype(int) - np.frombuffer(shown, np.uint8)).mean() < 2


@pytest.mark.parametrize("name", ["a.mkv", "a.wav"])
def test_a_file_that_is_cut_off_gives_what_it_has_and_says_so(tmp_path, name):
    frames = range(100) if name == "a.mkv" else ()
    path = write_media(tmp_path / name, frames, beep(0, 4), "mjpeg", "pcm_s16le")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    streams, (lack,) = imported(path)
    assert "cut off after" in lack
    assert all(list(stream) for stream in streams.values())


@pytest.mark.parametrize(("kind", "frames", "sound_s"), [("video", 25, 4), ("audio", 100, 1)])
def test_a_track_that_ends_early_is_named(tmp_path, kind, frames, sound_s):
    path = write_media(tmp_path / "a.mkv", range(frames), beep(0, sound_s), "mjpeg", "pcm_s16le")
    assert imported(path)[1] == [f"{path}: its {kind} ends after 1.0 of 4.0 s."]


def test_an_mp4_without_its_index_is_refused(tmp_path):
    path = write_media(tmp_path / "a.mp4", range(50))
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(InputError, match="cut off before its index"):
        imported(path)


def test_a_picture_or_a_list_of_files_is_no_recording(tmp_path):
    Image.fromarray(numbered(1)).save(tmp_path / "still.png")
    write_media(tmp_path / "a.mp4", range(3))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    for name in ("still.png", "list.mp4"):
        with pytest.raises(InputError, match="not a recording"):
            imported(tmp_path / name)
