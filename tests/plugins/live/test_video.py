"""`deixis predict --video` and `deixis live` with no spec, with stand-ins for all weights."""

import json
from contextlib import nullcontext

import av
import numpy as np
import pytest

from tests.fakes.squares_plugin import OPTIONS
from tests.fakes.talks import LEFT, RIGHT, ROW_PX, SENTENCE, XS_PX, Talk, table, x_of

FPS, PERIOD_S = 5, 3


def film(path, pointed_px, sound=True):
    """In each period someone points at one square, and speaks from 0.5 s on."""
    with av.open(path, "w") as file:
        video = file.add_stream("libx264", FPS, {"crf": "5"}, width=160, height=120)
        if sound is not None:
            audio = file.add_stream("aac", 16_000, layout="mono")
            period = np.pad(SENTENCE * sound, (8000, PERIOD_S * 16_000 - 8000 - len(SENTENCE)))
            samples = np.tile(period, len(pointed_px)).astype(np.int16)[None]
            block = av.AudioFrame.from_ndarray(samples, "s16", "mono")
            block.rate, block.pts = 16_000, 0
            file.mux([*audio.encode(block), *audio.encode(None)])
        for x_px in np.repeat(pointed_px, FPS * PERIOD_S).tolist():
            file.mux(video.encode(av.VideoFrame.from_ndarray(table(pointed_px=x_px), "rgb24")))
        file.mux(video.encode(None))
    return path


def outcomes(printed):
    return [(each["decision"], x_of(each["box"])) for each in map(json.loads, printed.splitlines())]


def test_each_utterance_gets_a_line_and_is_drawn_on_a_copy_with_sound(cli, tmp_path):
    clip, drawn = film(tmp_path / "clip.mp4", [RIGHT, LEFT]), tmp_path / "drawn.mp4"
    done = cli("predict", "--video", clip, "--draw", drawn, "--json", *OPTIONS)
    assert outcomes(done.out) == [("act", RIGHT), ("act", LEFT)]
    assert sorted(tmp_path.iterdir()) == [clip, drawn]
    with av.open(drawn) as file:
        frames = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
        assert file.streams.audio[0].duration * file.streams.audio[0].time_base == pytest.approx(
            2 * PERIOD_S, abs=0.2
        )
    assert len(frames) == 2 * PERIOD_S * FPS
    greens = [frame[ROW_PX - 5 : ROW_PX + 5, :, 1] for frame in frames]
    tinted = [[x for x in XS_PX if np.median(it[:, x - 5 : x + 5]) > 50] for it in greens]
    assert (tinted[0], tinted[2 * FPS], tinted[5 * FPS]) == ([], [RIGHT], [LEFT])


def test_a_text_is_answered_once_by_the_gesture_that_is_held_longest(cli, tmp_path):
    clip = film(tmp_path / "clip.mkv", [0, RIGHT, RIGHT, LEFT, 0], sound=None)
    done = cli("predict", "--video", clip, "--text", "that square", "--json", *OPTIONS)
    assert outcomes(done.out) == [("act", RIGHT)]
    done = cli("predict", "--video", clip, "--text", "that square", *OPTIONS)
    assert done.out.startswith('0.0 to 14.8 s: "that square"\n')
    assert done.out.endswith("\nact\n")


@pytest.mark.parametrize(
    ("sound", "said"), [(None, "has no sound"), (False, "No speech was heard")]
)
def test_without_speech_it_asks_for_a_text(cli, tmp_path, sound, said):
    done = cli("predict", "--video", film(tmp_path / "clip.mp4", [LEFT], sound), *OPTIONS)
    assert done.code == 2
    assert said in done.err
    assert "--text" in done.err


@pytest.mark.parametrize(
    "command",
    [
        ["predict", "--text", "cup", "--image"],
        ["predict", "--text", "cup"],
        ["live", "--replay"],
        ["live"],
    ],
)
def test_a_video_in_the_wrong_place_says_what_to_run(cli, tmp_path, command):
    (clip := tmp_path / "clip.MOV").touch()
    done = cli(*command, clip)
    assert done.code == 2
    assert f"Run `deixis predict --video {clip}`" in done.err


def test_the_drawn_video_never_replaces_its_source(cli, tmp_path):
    done = cli("predict", "--video", tmp_path / "clip.mp4", "--draw", tmp_path / "clip.mp4")
    assert done.code == 2
    assert "would overwrite the --video" in done.err


def test_live_with_no_spec_opens_the_default_camera_and_microphone(cli, monkeypatch):
    def opened(record):
        assert [part.name for part in record.sensors.values()] == ["camera", "microphone"]
        return nullcontext(Talk([""], lambda *_: table(pointed_px=LEFT)).feed())

    monkeypatch.setattr("deixis.live.sensors.from_sensors", opened)
    assert outcomes(cli("live", *OPTIONS).out) == [("act", LEFT)]
