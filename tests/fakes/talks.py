"""Scripted talks about drawn squares, with a weightless model that goes by rays and gaze."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from deixis import Component, hookimpl
from deixis.contracts.predictor import Predictor
from deixis.contracts.transcriber import Transcriber, Transcript
from deixis.inference import LoadedModel
from deixis.live.feed import Feed, FeedItem
from deixis.plugins import Registry
from deixis.predictions import Alternative, Prediction
from deixis.samples import Box, Picture, Sample
from deixis.samples.pictures import open_image
from deixis.sessions import Gaze, StreamInfo
from deixis.spec import load_spec
from deixis_simulator.voice import spoken
from tests.fakes import maskers
from tests.fakes.trackers import drawn

EYE, ROW_PX, HALF_PX = (80, 12), 90, 8
XS_PX = LEFT, MIDDLE, RIGHT = 30, 80, 130
SENTENCE = spoken(("give me", "the green bowl"))
"""1.35 s. Its words don't matter, as transcripts are scripted."""
STEP_NS = 20_000_000


def table(xs_px=XS_PX, pointed_px=None, shift_px=0):
    """Dark squares in a row, and someone who points at the place `pointed_px` of that row."""
    tip = pointed_px and ((EYE[0] + pointed_px) // 2, (EYE[1] + ROW_PX) // 2)
    image = drawn(EYE, tip)
    for x_px in xs_px:
        image[ROW_PX - HALF_PX : ROW_PX + HALF_PX, x_px - HALF_PX : x_px + HALF_PX] = 10
    return np.roll(image, shift_px, axis=1)


def x_of(box):
    return (box[0] + box[2]) / 2


class Squares(Predictor):
    def encode_image(self, image):
        found = ndimage.find_objects(ndimage.label(np.asarray(image).max(2) < 40)[0])
        return [Box(x.start, y.start, x.stop, y.stop) for y, x in found]

    def predict(self, samples):
        return [self._one(sample) for sample in samples]

    def _one(self, sample):
        boxes = sample.image.encoded or self.encode_image(open_image(sample.image))
        if not boxes or "weather" in sample.text:
            return Prediction(box=Box(0, 0, 1, 1), score=0, presence=0)
        aim_px = sample.cues.gaze_px and sample.cues.gaze_px[0]
        for x0, y0, x1, y1, _ in sample.cues.rays:
            aim_px = x0 + (x1 - x0) * (ROW_PX - y0) / (y1 - y0)
        odds = [0.01 + math.exp(-(((x_of(b) - aim_px) / 8) ** 2)) if aim_px else 1 for b in boxes]
        ranked = sorted(zip(odds, boxes, strict=True), key=lambda pair: -pair[0])
        best, *others = (Alternative(each / sum(odds), box) for each, box in ranked)
        return Prediction(box=best.box, score=best.score, alternatives=tuple(others))


class Plugin:
    @hookimpl
    def deixis_predictors(self):
        return [Component("squares", Squares, needs=("boxes",), offers=("cues",))]


def squares_model():
    spec = {"model": "squares", "features": {"masker": "paint"}}
    return LoadedModel(load_spec(spec, plugins=[Plugin(), maskers]).sections)


class StandIn:
    """The base of a fake model that has only `see` and `predict`."""

    task = Registry().part("task", "boxes").build()

    def ground(self, sight, text, **given):
        pixels = Image.new("RGB", (sight.picture.width, sight.picture.height))
        picture = Picture(Path(), "blank", *pixels.size, pixels)
        return Sample(id="", image=picture, text=text), self.predict(sight, text, **given)

    def shaped(self, referents):
        return [answer for each in referents for answer in each.answers()]


@dataclass
class Talk(Transcriber):
    """Says each text from 0.5 s into its own `period_s`, and transcribes what it is saying.

    `image` and `gaze_px` take the text's number and the seconds since it began.
    """

    texts: list
    image: object = lambda number, time_s: table()
    gaze_px: object = None
    period_s: float = 2.6
    sentence: object = None
    number: int = 0
    time_s: float = 0

    def transcribe(self, clips):
        text = self.texts[self.number]
        return [text if isinstance(text, Transcript) else Transcript(text)]

    def feed(self):
        kinds = {"cam.color": "video", "mic.audio": "audio"}
        kinds |= {"cam.gaze": "gaze"} if self.gaze_px else {}
        streams = {name: StreamInfo(name, kind, rate_hz=16_000) for name, kind in kinds.items()}
        return Feed(streams, self._items(), realtime=False)

    def _items(self):
        sentence = SENTENCE if self.sentence is None else self.sentence
        after = round(self.period_s * 16_000) - 8000 - len(sentence)
        blocks = np.pad(sentence, (8000, after)).reshape(-1, 320, 1)
        for self.number in range(len(self.texts)):  # noqa: B020
            for step, block in enumerate(blocks):
                time_ns = (self.number * len(blocks) + step) * STEP_NS
                self.time_s = step * STEP_NS / 1e9 - 0.5
                if step % 5 == 0:
                    image = self.image(self.number, self.time_s)
                    yield FeedItem("cam.color", time_ns, image, time_ns)
                if self.gaze_px:
                    gaze = Gaze(self.gaze_px(self.number, self.time_s), ROW_PX)
                    yield FeedItem("cam.gaze", time_ns, gaze)
                yield FeedItem("mic.audio", time_ns, block)
