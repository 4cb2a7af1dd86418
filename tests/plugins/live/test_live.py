"""Real voice detection and cues on simulated sessions, with a stand-in model and transcriber."""

import json
from dataclasses import replace
from threading import Event
from types import SimpleNamespace

import av
import numpy as np
import pytest

from deixis import InputError
from deixis.contracts.transcriber import Transcriber, Transcript
from deixis.cues import MissingCue
from deixis.live.frames import NewestFrame
from deixis.live.loop import answer_live
from deixis.live.replay import replay
from deixis.live.sensors import RunningOffset, from_sensors
from deixis.predictions import Prediction
from deixis.samples import Box, Ray
from deixis.samples.masks import from_rle
from deixis.sessions import Packet, host_ns
from deixis.spec import load_spec
from deixis_pose import PoseOptions
from deixis_pose.tracker import PoseTracker
from deixis_simulator.acts import PERIOD_S, SPEECH_S
from deixis_simulator.devices import frame_number
from deixis_simulator.voice import spoken
from tests.fakes.maskers import PaintMasker
from tests.fakes.simulated import record_session, synchronizer
from tests.fakes.talks import RIGHT, ROW_PX, SENTENCE, StandIn, Talk, squares_model, table
from tests.fakes.trackers import DotTracker, drawn


class Model(StandIn):
    """Notes what it was given."""

    def __init__(self):
        self.seen, self.asked = [], []

    def see(self, image, pointing):
        self.seen.append(frame_number(image))
        return SimpleNamespace(number=self.seen[-1], picture=SimpleNamespace(width=64, height=48))

    def predict(self, sight, text, **given):
        if "cues" in given:
            self.asked.append(SimpleNamespace(frame=sight.number, **given))
        return Prediction(box=Box(1, 2, 3, 4), score=0.9)


class Ears(Transcriber):
    def __init__(self, text="the cup"):
        self.text, self.clips = text, []

    def transcribe(self, clips):
        self.clips += clips
        return [Transcript(self.text)]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return record_session(tmp_path_factory.mktemp("live"), light=True, interactions=3, pointing=1)


@pytest.fixture
def feed(session):
    return replay(session[0], synchronizer(), realtime=False)


def answers(feed, model=None, ears=None, **options):
    told = []
    answer_live(feed, model or Model(), ears or Ears(), told.append, **options)
    return json.loads(json.dumps(told, allow_nan=False))


def without(feed, stream):
    return replace(feed, items=(item for item in feed.items if item.stream != stream))


def test_each_utterance_is_answered_from_a_frame_taken_while_it_was_spoken(session, feed):
    script, model, ears = session[1], Model(), Ears()
    told = answers(feed, model, ears)
    assert [(each["text"], each["box"]) for each in told] == [("the cup", [1, 2, 3, 4])] * 3
    assert model.seen == [asked.frame for asked in model.asked], "one image an utterance"
    for number, (asked, clip) in enumerate(zip(model.asked, ears.clips, strict=True)):
        sentence = spoken(script.act(number).phrases) / 32768
        frame_s = script.samples_ns("exo.color")[asked.frame] / 1e9 - number * PERIOD_S - SPEECH_S
        assert 0 < frame_s < len(sentence) / 16_000
        assert np.sum(clip**2) == pytest.approx(np.sum(sentence**2), rel=0.02)
        assert asked.cues.rays[0].source in ("finger", "forearm")
        assert asked.depth.shape == (48, 64)
        start_s = number * PERIOD_S + SPEECH_S
        span_s = told[number]["start_s"], told[number]["end_s"]
        assert span_s == pytest.approx((start_s, start_s + len(sentence) / 16_000), abs=0.3)


def test_the_image_is_encoded_before_the_sentence_ends(feed):
    model, loud_blocks_since = Model(), []

    def items():
        for item in feed.items:
            if item.stream == "mic.audio" and model.seen and not model.asked:
                loud_blocks_since.append(np.abs(item.data).max() > 1000)
            yield item

    answers(replace(feed, items=items()), model)
    assert sum(loud_blocks_since) >= 5


def test_the_glasses_view_has_gaze_and_may_have_the_other_as_context(feed):
    model = Model()
    assert [each["cues"] for each in answers(feed, model, views=["ego", "exo"])] == [["gaze"]] * 3
    assert [(len(asked.context), asked.depth) for asked in model.asked] == [(1, None)] * 3


def test_only_the_wanted_cues_are_used(feed):
    model = Model()
    assert [each["cues"] for each in answers(feed, model, cues=["head"])] == [["head"]] * 3
    assert {ray.source for asked in model.asked for ray in asked.cues.rays} == {"head"}


def test_a_slow_model_drops_the_oldest_utterance_and_tells_of_it(session, feed, monkeypatch):
    monkeypatch.setattr("deixis.live.backlog.MOST_WAITING", 2)
    started, fed = Event(), Event()

    class Stuck(Model):
        def see(self, image, pointing):
            started.set()
            assert fed.wait(120)
            return super().see(image, pointing)

    def items():
        for item in feed.items:
            yield item
            if item.time_ns - began_ns > 3e9:
                assert started.wait(120)
        fed.set()

    model, began_ns = Stuck(), host_ns() + 10**9
    dropped, *answered = answers(replace(feed, items=items(), realtime=True), model)
    assert (dropped["dropped"], dropped["decision"], dropped["box"]) == (True, None, None)
    assert dropped["start_s"] == pytest.approx(SPEECH_S, abs=0.3)
    assert "fell behind" in dropped["notes"][0]
    frames_s = session[1].samples_ns("exo.color")[[each.frame for each in model.asked]] / 1e9
    assert (frames_s // PERIOD_S).tolist() == [1, 2]
    assert [type(each["delay_ms"]) for each in answered] == [int, int]


@pytest.mark.parametrize(
    ("silent", "note", "box"),
    [
        ("exo.skeleton", MissingCue.NOBODY, [1, 2, 3, 4]),
        ("exo.depth", "no depth was delivered", [1, 2, 3, 4]),
        ("exo.color", "a camera delivered no usable frame", None),
    ],
)
def test_it_goes_on_without_a_silent_stream_and_says_so(feed, silent, note, box):
    told = answers(without(feed, silent), cues=["pointing", "head"])
    assert [(each["notes"], each["box"]) for each in told] == [([note], box)] * 3


def test_without_words_it_answers_from_the_cues(feed):
    first, *_ = answers(feed, ears=Ears(""), cues=["pointing", "head"])
    assert (first["box"], first["notes"]) == ([1, 2, 3, 4], [MissingCue.NO_WORDS])


def test_a_rig_without_a_microphone_or_that_view_is_refused(feed):
    with pytest.raises(InputError, match='Did you mean "ego"'):
        answers(feed, views=["eggo"])
    deaf = {name: info for name, info in feed.streams.items() if info.kind != "audio"}
    with pytest.raises(InputError, match="`microphone`"):
        answers(replace(feed, streams=deaf))


def test_it_answers_from_running_sensors_and_stores_nothing(tmp_path):
    spec = tmp_path / "spec.yaml"
    spec.write_text("record: {sensors: {rig: {use: simulated, light: true, interactions: 1}}}")
    with from_sensors(load_spec(spec).sections.record) as feed:
        [answer] = answers(feed)
    assert "head" in answer["cues"]
    assert answer["delay_ms"] >= 400, "the pause that ends an utterance counts"
    assert list(tmp_path.iterdir()) == [spec]


def test_a_devices_time_follows_its_quickest_arrival_and_gets_over_a_step():
    offset, second = RunningOffset(), 10**9
    assert [offset.after(0, delay_ns) for delay_ns in (30, 5, 20)] == [30, 5, 5]
    assert offset.after(4 * second, 5 * second + 5) == second + 5


def test_h264_is_decoded_from_its_last_keyframe_only_when_asked_and_goes_stale():
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.gop_size = 32, 32, "yuv420p", 4
    encoder.options = {"tune": "zerolatency", "sc_threshold": "0"}
    newest, frames = NewestFrame(), {}
    for number in range(1, 8):
        frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), 30 * number, np.uint8))
        [packet] = encoder.encode(frame.reformat(format="yuv420p"))
        newest.put(number, Packet("h264", bytes(packet), packet.is_keyframe))
        frames[number] = newest.take(number)
    for number in (1, 3, 3, 2, 4, 7, 5):
        assert frames[number]().mean() == pytest.approx(30 * number, abs=5)
    assert newest.take(2 * 10**9) is None


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("prepare: {}", [], "has no record.sensors"),
        ("record: {sensors: {rig: simulated}}", ["--fast"], "--fast needs"),
        ("prepare: {}", ["--replay", "nowhere"], "nowhere"),
    ],
)
def test_the_command_says_what_is_missing(cli, tmp_path, spec, options, message):
    (tmp_path / "spec.yaml").write_text(spec)
    finished = cli("live", tmp_path / "spec.yaml", "--model", tmp_path, *options)
    assert finished.code == 2
    assert message in finished.err


def webcam(feed):
    """The feed with no skeleton, and a drawn speaker who points from 0.8 s into each sentence."""
    streams = {name: feed.streams[name] for name in ("exo.color", "mic.audio")}

    def items():
        first_ns = None
        for item in feed.items:
            first_ns = first_ns or item.time_ns
            into_s = (item.time_ns - first_ns) / 1e9 % PERIOD_S - SPEECH_S
            image = drawn((10, 10), (50, 30) if into_s > 0.8 else None, (64, 48))
            yield item._replace(data=image) if item.stream == "exo.color" else item

    return replace(feed, streams=streams, items=items())


def test_a_camera_without_a_skeleton_gets_the_trackers_ray_from_later_in_the_sentence(feed):
    model, people = Model(), []
    told = answers(webcam(feed), model, tracker=DotTracker(), on_people=people.append)
    assert [each["cues"] for each in told] == [["finger"]] * 3
    assert {asked.cues.rays for asked in model.asked} == {(Ray(10, 10, 50, 30),)}
    assert 3 < len(people) < 3 * 4 / 0.3, "a few frames a second, and only during speech"


def test_without_the_trackers_weights_it_says_so_once_and_answers(feed, capsys):
    told = answers(webcam(feed), tracker=PoseTracker(PoseOptions(weights="absent")))
    assert [each["box"] for each in told] == [[1, 2, 3, 4]] * 3
    assert capsys.readouterr().err.count("DEIXIS_POSE_WEIGHTS") == 1


def test_what_is_pointed_at_is_masked_once_and_before_the_sentence_ends(monkeypatch):
    talk, times_s = Talk(["that square"], lambda *_: table(pointed_px=RIGHT)), []
    mask = PaintMasker.mask
    monkeypatch.setattr(
        PaintMasker, "mask", lambda *given: times_s.append(talk.time_s) or mask(*given)
    )
    [answer] = answers(talk.feed(), squares_model(), talk, tracker=DotTracker())
    assert from_rle(answer["mask"])[ROW_PX, RIGHT]
    assert [time_s < 1 for time_s in times_s if time_s] == [True]


@pytest.mark.parametrize("softer_db", [6, 15])
def test_a_soft_request_just_after_a_long_loud_one_is_heard(softer_db):
    soft = (SENTENCE / 10 ** (softer_db / 20)).astype(np.int16)
    sound = np.concatenate([*[SENTENCE] * 8, np.zeros(9600, np.int16), soft])
    talk = Talk(["that square"], sentence=sound, period_s=15)
    _, second = answers(talk.feed(), squares_model(), talk)
    end_s = 0.5 + len(sound) / 16_000
    span_s = end_s - len(soft) / 16_000, end_s
    assert (second["start_s"], second["end_s"]) == pytest.approx(span_s, abs=0.25)
