import numpy as np
import pytest

from deixis.voice import Converter
from deixis.voice.sound import as_sound


def tone(rate_hz, pitch_hz=440):
    return np.sin(2 * np.pi * pitch_hz * np.arange(rate_hz) / rate_hz) / 2


def samples(sound, channels):
    return np.repeat((sound * 32768).astype(np.int16)[:, None], channels, axis=1)


@pytest.mark.parametrize(
    ("rate_hz", "channels"), [(8_000, 1), (16_000, 2), (44_100, 2), (48_000, 7)]
)
def test_any_audio_keeps_its_pitch_level_and_timing(rate_hz, channels):
    sound = as_sound(samples(tone(rate_hz), channels), rate_hz)
    assert sound.dtype == np.float32
    assert len(sound) == 16_000
    np.testing.assert_allclose(sound[100:-100], tone(16_000)[100:-100], atol=0.002)


def test_what_16_khz_cannot_hold_is_filtered_out_and_not_folded_down():
    assert np.abs(as_sound(samples(tone(48_000, 15_000), 1), 48_000)[100:-100]).max() < 0.002


def test_blocks_leave_no_seam():
    whole, converter = samples(tone(44_100), 2), Converter(44_100)
    blocks = [converter.convert(block) for block in np.split(whole, [0, 7, 500, 30_000])]
    streamed = np.concatenate([*blocks, converter.finish()])
    np.testing.assert_allclose(streamed, as_sound(whole, 44_100), atol=1e-6)
