import av
import numpy as np
import pytest

from deixis import Session, import_paths
from deixis.sessions import mono
from deixis.study import audio_track
from deixis.voice.sound import as_sound
from tests.fakes.reviewed import prepared

RATE_HZ = 16_000
TIMES_S = np.arange(4 * RATE_HZ) / RATE_HZ
SYLLABLES = np.sin(2 * np.pi * 500 * TIMES_S) * np.sin(2 * np.pi * 2 * TIMES_S) ** 2
HISS = np.random.default_rng(0).normal(size=len(TIMES_S))


def written(path, *tracks, codec="pcm_f32le"):
    """Each track is (frames, channels) of floats."""
    with av.open(path, "w") as file:
        layouts = [("mono", "stereo")[samples.shape[1] - 1] for samples in tracks]
        streams = [file.add_stream(codec, RATE_HZ, layout=layout) for layout in layouts]
        for stream, samples, layout in zip(streams, tracks, layouts, strict=True):
            frame = av.AudioFrame.from_ndarray(samples.astype("f4").reshape(1, -1), "flt", layout)
            frame.rate, frame.pts = RATE_HZ, 0
            file.mux([*stream.encode(frame), *stream.encode()])
    return Session(import_paths([path], path.parent / "sessions" / "s", "P01").session)


@pytest.mark.parametrize(
    ("codec", "peak"), [("pcm_f32le", 8), ("pcm_f64le", 1e-5), ("pcm_s24le", 3e-4)]
)
def test_sound_too_loud_or_faint_for_16_bits_keeps_its_shape(tmp_path, codec, peak):
    session = written(tmp_path / "a.wav", peak * SYLLABLES[:, None], codec=codec)
    samples = session.streams["a.audio"].samples()[:, 0]
    assert np.abs(samples / 32767 - 0.9 * SYLLABLES).max() < 0.002


def test_float_sound_that_fits_keeps_its_level(tmp_path):
    samples = written(tmp_path / "a.wav", SYLLABLES[:, None] / 4).streams["a.audio"].samples()
    assert np.abs(samples[:, 0] - 8192 * SYLLABLES).max() < 1


@pytest.mark.parametrize("signs", [(1, -1), (1, 1), (1, -1, -1, 1)])
def test_channels_in_opposite_phase_do_not_cancel(signs):
    samples = (9000 * SYLLABLES[:, None] * signs).astype(np.int16)
    assert np.array_equal(mono(samples), samples[:, 0])
    assert np.allclose(as_sound(samples, RATE_HZ), samples[:, 0] / 32768)


@pytest.mark.parametrize(
    ("first", "chosen"),
    [
        (0.001 * HISS, "a.audio-2"),
        (0.2 * HISS, "a.audio-2"),
        (0.5 * np.sin(2 * np.pi * 50 * TIMES_S), "a.audio-2"),
        (0.05 * SYLLABLES + 0.001 * HISS, "a.audio"),
    ],
    ids=["faint hiss", "loud hiss", "hum", "distant speech"],
)
def test_the_first_track_with_speech_is_transcribed(tmp_path, first, chosen):
    written(tmp_path / "a.mkv", first[:, None], SYLLABLES[:, None] / 2)
    (tmp_path / "spec.yaml").write_text("prepare: {transcriber: null}")
    assert audio_track(prepared(tmp_path / "spec.yaml").timeline("s")).name == chosen
