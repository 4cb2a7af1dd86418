"""The `vlm` predictor: draws the cues, asks the model, and turns its reply into a prediction."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from PIL.Image import Image
from ruamel.yaml import YAML
from xxhash import xxh3_128_hexdigest

from deixis import InputError
from deixis.contracts.predictor import Predictor, Setup
from deixis.kit import digest, read_json, revision, track, write_json
from deixis.plugins import how_to_install
from deixis.predictions import Prediction, Scores
from deixis.samples import Box, Sample
from deixis_vlm.options import VlmOptions
from deixis_vlm.questions import Prompt
from deixis_vlm.replies import Reply, Unusable, read_box, read_choice
from deixis_vlm.server import NoReply, Server

T = TypeVar("T")

MOST_FAILURES = 20
"""So many failed samples in a row end a run, as the server is then down and not just busy."""
CUT_OFF = "the reply was cut off, so raise `max_tokens`, or use a model that doesn't reason"


class Vlm(Predictor):
    options: VlmOptions

    def __init__(self, options: VlmOptions, setup: Setup) -> None:
        super().__init__(options, setup)
        if not (options.url or (find_spec("transformers") and find_spec("torch"))):
            install = how_to_install("plugins/vlm", "transformers")
            raise InputError(f"Without a `url`, the vlm predictor needs transformers: {install}.")
        self._server = Server(options) if options.url else None
        self._computing, self._failures = Lock(), 0

    @cached_property
    def is_remote(self) -> bool:
        """Raises `InputError` if the server says so, and the spec doesn't allow it."""
        options = self.options
        if options.is_remote:
            return True
        if self._server and self._server.passes_on():
            if not options.allow_remote:
                raise InputError(f"{options.refusal}.")
            return True
        return bool(options.candidates) and self._detector.is_remote

    def restore(self, folder: Path, facts: Mapping[str, Any]) -> None:
        if "allow_remote" in YAML(typ="safe").load(folder / "spec.yaml")["model"]:
            raise InputError(
                f"{folder / 'spec.yaml'}: a model's folder can't allow sending to another "
                "computer. Delete `allow_remote` there, and give it with --set."
            )

    def encode_image(self, image: Image) -> Any:
        return self._detector.encode_image(image) if self.options.candidates else None

    def predict(self, samples: Sequence[Sample]) -> list[Prediction]:
        if len(samples) == 1:
            return [self._predict_one(samples[0])]
        pool = ThreadPoolExecutor(self.options.parallel if self._server else 1)
        try:
            answers = pool.map(self._predict_one, samples)
            return list(track(answers, f"Asking {self.options.model}", len(samples)))
        finally:
            pool.shutdown(cancel_futures=True)

    def own_scores(self, prediction: Prediction, sample: Sample) -> Scores:
        return {"answered": float(prediction.box is not None)}

    def _predict_one(self, sample: Sample) -> Prediction:
        try:
            return self._ask_about(sample)
        except Unusable as fault:
            return Prediction(notes=(str(fault),))
        except NoReply as failure:
            self._failures += 1
            if self.setup.cache and self._failures >= MOST_FAILURES:
                raise InputError(
                    f"{self.options.url}: {MOST_FAILURES} samples in a row got no reply "
                    f"({failure}). The replies so far are kept: run again when it works."
                ) from None
            return Prediction(failed=True, notes=(str(failure),))

    def _ask_about(self, sample: Sample) -> Prediction:
        if (picture := sample.image) is None:
            raise Unusable("the sample has no image")
        family, candidates = self.options.convention, self._candidates(sample)
        question = Prompt.about(sample, candidates, self.options)

        def read(reply: Reply) -> Prediction:
            """A box has no score and no decision: that it was given doesn't make it sure."""
            if reply.is_cut_off:  # any box in it may be one that the model would have rejected
                raise Unusable(CUT_OFF)
            if candidates:
                box = read_choice(reply.text, candidates)
            else:
                box = read_box(reply.text, family, question.image.size)
                box = box and box.scaled(picture.width, picture.height)
            if box is None:
                return Prediction(decision="absent", notes=("the model finds no such object",))
            return Prediction(box=box)

        reply = self._reply(question, sample)
        try:
            return read(reply)
        except Unusable as fault:
            if not family.chats:
                raise
            reason = "the reply is too long" if reply.is_cut_off else str(fault)
            return read(self._reply(question.repeated(reply.text, reason), sample))

    def _candidates(self, sample: Sample) -> list[Box]:
        """From left to right, so that their numbers don't tell which the detector prefers."""
        if self.options.candidates is None:
            return []

        def detect() -> list[Box]:
            with self._computing:
                [best] = self._detector.predict([sample])
            return sorted(filter(None, (best.box, *(each.box for each in best.alternatives))))

        seen = [each.digest for each in (sample.image, *sample.context) if each]
        asked = seen, sample.text, repr(sample.cues), sample.perspective
        if not (boxes := self._remembered("candidates", asked, detect, sample)):
            raise Unusable("the detector found no candidates")
        return list(map(Box._make, boxes))

    def _reply(self, question: Prompt, sample: Sample) -> Reply:
        def ask() -> Reply:
            if self._server:
                reply, self._failures = self._server.ask(question), 0
                return reply
            with self._computing:
                return self._ask_local(question)

        pixels = question.image.size, xxh3_128_hexdigest(question.image.tobytes())
        return Reply(*self._remembered("replies", (pixels, question.turns), ask, sample))

    def _remembered(self, stage: str, asked: object, make: Callable[[], T], sample: Sample) -> T:
        """Kept with the sample's participant, so that it goes when they withdraw."""
        if (cache := self.setup.cache) is None:
            return make()
        key = digest(self._identities[stage], asked)
        entry = cache.entry(
            stage, key, lambda draft: write_json(draft / "value.json", make()), sample.participant
        )
        value: T = read_json(entry / "value.json")
        return value

    @cached_property
    def _identities(self) -> dict[str, object]:
        """All but the question that the entries of each stage depend on."""
        options, cache, features = self.options, self.setup.cache, self.setup.sections.features
        assert cache is not None
        served = str(options.url), str(options.model)
        model = served if options.url else (revision(options.model, cache), features.precision)
        detector = options.candidates and options.candidates.fingerprint(cache)
        return {
            "replies": (model, options.max_tokens, Reply._fields),
            "candidates": (detector, features.installed_engine.name, features.precision),
        }

    @cached_property
    def _detector(self) -> Predictor:
        assert self.options.candidates is not None
        detector: Predictor = self.options.candidates.build(replace(self.setup, cache=None))
        return detector

    @cached_property
    def _ask_local(self) -> Callable[[Prompt], Reply]:
        from deixis_vlm.local import LocalModel

        options, features = self.options, self.setup.sections.features
        return LocalModel(
            options.model, options.max_tokens, features.device, features.precision
        ).ask
