"""Sound in a bag, however it was published."""

import av
import numpy as np
import pytest

from tests.fakes.ros import START_NS
from tests.plugins.ros.test_bags import MS, TONE, make


def unstamped(payloads, period_ms):
    late_ms = np.random.default_rng(1).exponential(4, len(payloads))
    times_ms = np.maximum.accumulate(np.arange(1, len(payloads) + 1) * period_ms + late_ms)
    return [
        ("/audio", START_NS + round(ms * MS), make.audio(payload))
        for ms, payload in zip(times_ms, payloads, strict=True)
    ]


def test_sound_with_no_header_and_no_info_is_continuous_though_it_arrived_unevenly(imported):
    streams, _ = imported(unstamped([block.tobytes() for block in TONE.reshape(-1, 160)], 10))
    audio = streams["robot.audio"]
    assert (audio.rate_hz, audio.gaps) == (16_000, 0)
    assert (audio.samples()[:, 0] == TONE).all()
    assert abs(audio.end_ns - START_NS - 2000 * MS) < 2 * MS


def test_sound_after_a_loss_is_put_back_in_its_place(imported):
    published = unstamped([bytes(320)] * 600, 10)
    audio = imported(published[:100] + published[200:])[0]["robot.audio"]
    assert audio.gaps == 1
    assert abs(audio.end_ns - START_NS - 6000 * MS) < 2 * MS


def test_the_format_of_sound_is_not_guessed(imported, tmp_path):
    published = unstamped([block.tobytes() for block in TONE.reshape(-1, 320)], 10)
    assert "Set the options audio_rate_hz" in imported(published, code=2)[1]
    options = "--set", "rosbag.audio_rate_hz=16000", "--set", "rosbag.audio_channels=2"
    assert imported(tmp_path / "bag", *options)[0]["robot.audio"].samples().shape == (16_000, 2)


def test_float_stereo_is_read_as_its_info_says(imported):
    stereo = np.stack([TONE, -TONE], 1)
    published = [
        ("/mic/audio_info", START_NS, make.audio_info(48_000, 2, "F32LE")),
        ("/mic/audio", START_NS, make.audio((stereo / 32768).astype("<f4").tobytes(), START_NS)),
    ]
    audio = imported(published)[0]["robot.audio"]
    assert audio.rate_hz == 48_000
    assert (audio.samples() == stereo).all()


def test_mp3_which_audio_capture_sends_by_default_keeps_a_sound_at_its_time(imported):
    encoder = av.CodecContext.create("libmp3lame", "w")
    encoder.sample_rate, encoder.layout, encoder.format = 16_000, "mono", "s16p"
    frame = av.AudioFrame.from_ndarray((TONE * (np.arange(32_000) >= 16_000))[None], "s16p", "mono")
    frame.sample_rate = 16_000
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    times_ns = (START_NS + number * 36 * MS for number in range(len(packets)))
    published = [
        ("/audio", t, make.audio(bytes(p), t)) for t, p in zip(times_ns, packets, strict=True)
    ]
    sound = imported(published)[0]["robot.audio"].span(START_NS, START_NS + 2000 * MS)
    assert np.argmax(np.abs(sound) > 3000) == pytest.approx(16_000, abs=16)


@pytest.mark.parametrize(
    ("rate_hz", "channels", "code"),
    [(22_050, 1, 2), (22_050, 4, 2), (20_000, 2, 2), (24_000, 2, 0)],
)
def test_a_format_that_the_rate_of_the_bytes_contradicts_is_pointed_out(
    imported, rate_hz, channels, code
):
    published = unstamped([bytes(2205 * 4)] * 30, 100)
    options = f"rosbag.audio_rate_hz={rate_hz}", "--set", f"rosbag.audio_channels={channels}"
    said = imported(published, "--set", *options, code=code)[1]
    assert f"but {rate_hz} Hz in {channels} channel(s) would give {2 * rate_hz * channels}" in said


def test_options_take_the_place_of_an_audio_info_that_is_wrong(imported, tmp_path):
    published = unstamped([bytes(6400)] * 30, 100)
    published.append(("/audio_info", START_NS, make.audio_info(16_000)))
    assert "would give 32000" in imported(published, code=2)[1]
    options = "--set", "rosbag.audio_rate_hz=16000", "--set", "rosbag.audio_channels=2"
    assert imported(tmp_path / "bag", *options)[0]["robot.audio"].samples().shape == (48_000, 2)
