import numpy as np
import pytest

from deixis import InputError, Session
from deixis.contracts.sensor import Device
from deixis.contracts.synchronizer import ClockFit
from deixis.plugins import Registry
from deixis.sessions import Item, SessionWriter, StreamInfo
from deixis.study import Timeline
from deixis.testing.segmenter import check_segmenter
from deixis_simulator.acts import LOOK_S, PERIOD_S, POINT_S
from tests.fakes.librispeech import sentences, with_silences
from tests.fakes.simulated import record_session, synchronizer
from tests.fakes.turns import share_inside, steady_noise, turns

ORIGIN_NS = 1_800_000_000 * 10**9


def segmenter(**options):
    return Registry().part("segmenter", "speech", options).build()


def recorded(folder, sound, lost_s=(0, 0)):
    """As a microphone array gives it: 48 kHz and 7 channels, in blocks of 20 ms."""
    frames = np.interp(np.arange(3 * len(sound)) / 3, np.arange(len(sound)), sound) * 32767
    frames = np.repeat(frames.astype(np.int16)[:, None], 7, axis=1)
    with SessionWriter.create(folder / "session", "P01") as writer:
        writer.add_device("mic", Device([StreamInfo("audio", "audio", rate_hz=48_000)])).write(
            Item("audio", ORIGIN_NS + start * 10**9 // 48_000, frames[start : start + 960])
            for start in range(0, len(frames), 960)
            if not lost_s[0] <= start / 48_000 < lost_s[1]
        )
    session = Session(folder / "session")
    return Timeline(session, dict.fromkeys(session.clocks, ClockFit.reference()))


def seconds(spans):
    return (np.array([(span.start_ns, span.end_ns) for span in spans]) - ORIGIN_NS) / 1e9


@pytest.fixture(scope="module")
def talk(shared):
    return with_silences([sound for sound, _ in sentences(shared / "speech")[3:6]])


@pytest.mark.parametrize("lost_s", [(0, 0), (0.5, 2), (4, 4.1)], ids=["whole", "gap", "dropout"])
def test_each_sentence_is_an_interaction_at_its_own_time(talk, tmp_path, lost_s):
    sound, spans_s = talk
    timeline = recorded(tmp_path, sound, lost_s)
    spans = list(segmenter().segment(timeline))
    # The clips have up to half a second of silence of their own at each end.
    np.testing.assert_allclose(seconds(spans) - (-0.5, 0.5), spans_s, atol=0.5)
    for span in spans:
        assert span.flags == ("no_gesture",)
        assert span.canonical_ns == ((span.start_ns + span.end_ns) // 2,)
        assert span.anchor_ns == span.start_ns + 500_000_000


def test_wide_margins_meet_and_stay_within_the_session(talk, tmp_path):
    timeline = recorded(tmp_path, talk[0])
    check_segmenter(segmenter(margin_s=10), timeline)
    edges_s = seconds(segmenter(margin_s=10).segment(timeline))
    assert edges_s[1:, 0].tolist() == edges_s[:-1, 1].tolist()
    assert [edges_s[0, 0], edges_s[-1, 1]] == pytest.approx([0, len(talk[0]) / 16_000])


def test_talk_that_never_pauses_is_flagged(talk, tmp_path):
    [span] = segmenter(pause_s=10).segment(recorded(tmp_path, np.tile(talk[0], 2)))
    assert "long_speech" in span.flags


@pytest.fixture(scope="module")
def sounds(shared):
    return [sound for sound, _ in sentences(shared / "speech")]


@pytest.mark.parametrize("seed", range(10, 14))
def test_the_speech_of_a_loud_and_a_soft_speaker_is_kept(sounds, tmp_path, seed):
    sound, spans_s = turns(sounds, seed)
    assert share_inside(spans_s, seconds(segmenter().segment(recorded(tmp_path, sound)))) >= 0.98


def test_a_far_softer_voice_is_kept_and_flagged(sounds, tmp_path):
    sound, spans_s = with_silences(sounds[3:6])
    sound[round(spans_s[2][0] * 16_000) :] /= 10
    spans = segmenter().segment(recorded(tmp_path, sound))
    assert ["background_speech" in span.flags for span in spans] == [False, False, True]


def test_a_murmur_is_kept_apart_from_the_speaker_and_flagged(sounds, tmp_path):
    sound, spans_s = with_silences(sounds[3:6], silence_s=4)
    others = np.concatenate([each / each.std() for each in sounds[10:]])
    murmur = sum(np.resize(np.roll(others, 150_001 * n), len(sound)) for n in range(8))
    timeline = recorded(tmp_path, sound + 0.005 * murmur / murmur.std())
    check_segmenter(segmenter(), timeline)
    spans = list(segmenter().segment(timeline))
    speaker = [span for span in spans if "background_speech" not in span.flags]
    np.testing.assert_allclose(seconds(speaker) - (-0.5, 0.5), spans_s, atol=0.8)
    assert share_inside([0, len(sound) / 16_000], seconds(spans)) > 0.9


@pytest.mark.parametrize("kind", ["hiss", "hum"])
def test_steady_noise_alone_makes_no_interaction(tmp_path, kind):
    noise = 0.01 * steady_noise(kind, 80_000, np.random.default_rng(0))
    assert list(segmenter().segment(recorded(tmp_path, noise))) == []


def test_a_dead_microphone_is_named(tmp_path):
    with pytest.raises(InputError, match=r"mic\.audio is all zeros"):
        list(segmenter().segment(recorded(tmp_path, np.zeros(16_000))))


@pytest.mark.parametrize(
    ("streams", "held_s"),
    [(["exo.skeleton"], POINT_S[1:3]), (["ego.scene", "ego.gaze"], LOOK_S[1:3])],
    ids=["pointing", "looking"],
)
def test_the_canonical_moment_is_in_the_middle_of_the_gesture_or_the_look(
    tmp_path, streams, held_s
):
    streams = [*streams, "mic.audio", "marks"]
    path, script = record_session(tmp_path, interactions=3, pointing=1, light=True, streams=streams)
    session = Session(path)
    origin_ns = session.of_kind("events")[0].times_ns[0] - script.marks_ns(0)["start"]
    spans = list(segmenter().segment(Timeline(session, synchronizer().synchronize(session))))
    assert [span.flags for span in spans] == [()] * 3
    moments_s = [(span.canonical_ns[0] - origin_ns) / 1e9 % PERIOD_S for span in spans]
    assert moments_s == pytest.approx([np.mean(held_s)] * 3, abs=0.3)
