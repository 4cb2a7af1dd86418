"""A predictor without torch that remembers each text's box, a metric, and a reporter."""

import json

from deixis import Component, Options, hookimpl
from deixis.contracts.metric import Metric
from deixis.contracts.predictor import Predictor
from deixis.contracts.reporter import Reporter
from deixis.predictions import Prediction
from deixis.samples import Box
from deixis.samples.pictures import open_image


class Remembering(Predictor):
    boxes = None

    def fit(self, train, val, workspace):
        self.boxes = {sample.text: sample.box for sample in train}
        return []

    def save(self, folder):
        return {"boxes": self.boxes}

    def restore(self, folder, facts):
        self.boxes = facts["boxes"]

    def predict(self, samples):
        return [
            Prediction(box=Box(*self.boxes[sample.text]))
            if sample.text in self.boxes
            else Prediction(notes=("the words were new",))
            for sample in samples
        ]


class Colour(Predictor):
    """Learns nothing: it boxes the pixels of the colour that is named."""

    def predict(self, samples):
        return [self._find(open_image(sample.image), "red" in sample.text) for sample in samples]

    def _find(self, image, is_red):
        box = image.getchannel("B" if is_red else "R").point(lambda value: value < 9).getbbox()
        return Prediction(box=box and Box(*box))


class WithinOptions(Options):
    px: float = 10


class Within(Metric):
    def score(self, prediction, sample):
        return (
            prediction.box is not None and abs(prediction.box.x1 - sample.box.x1) <= self.options.px
        )


class Words(Reporter):
    def render(self, report):
        return {"words.json": json.dumps([s.text for s in report.summaries[0].test if s.may_show])}


@hookimpl
def deixis_predictors():
    return [Component("remembering", Remembering), Component("colour", Colour, needs=("boxes",))]


@hookimpl
def deixis_metrics():
    return [Component("within", Within, WithinOptions, needs=("boxes",))]


@hookimpl
def deixis_reporters():
    return [Component("words", Words)]
