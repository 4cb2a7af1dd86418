"""The default predictor: a backbone, then a residual, then a head."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, cast

import torch
from PIL.Image import Image
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from deixis.contracts.executor import Executor
from deixis.contracts.predictor import Curve, Predictor, Setup, Splits, Workspace
from deixis.kit.cache import Cache
from deixis.kit.errors import InputError
from deixis.learn.closer import CloserLook
from deixis.learn.collate import Collator
from deixis.learn.devices import torch_device
from deixis.learn.encoder import HALF, Encoder
from deixis.learn.feature_source import FeatureSource, warn_of_shortened
from deixis.learn.head import Head
from deixis.learn.model import Model
from deixis.learn.requests import Record, Request, rows_of
from deixis.learn.streams import check_needs
from deixis.learn.tensors import Batch
from deixis.learn.trainer import TrainingPlan
from deixis.learn.tuning import Tuning, apply_changes
from deixis.plugins.part import Part
from deixis.predictions import Prediction, Scores
from deixis.samples import Sample
from deixis.spec.model import ModelSection

WEIGHTS = "weights.safetensors"
TUNED = "backbone/"
"""In that file, it starts the name of each change that tuning made to the backbone."""


class Assembled(Predictor):
    """In a run, features come from the cache. For single questions, the backbone is in memory."""

    options: ModelSection
    _model: Model
    """From `fit` or `restore`, or else untrained and built at the first question."""

    def __init__(self, options: ModelSection, setup: Setup) -> None:
        super().__init__(options, setup)
        self._settings = setup.sections.features
        self._changes: dict[str, torch.Tensor] = {}
        self._tuner: Part | None = None
        if setup.sections.trains and (trainer := setup.sections.trainer):
            self._tuner = getattr(trainer.options, "tune", None)
        if setup.cache is None:
            self._encoder = Encoder(options.backbone, self._settings)

    def encode_image(self, image: Image) -> Any:
        return None if self._encoder.backbone.reads_streams else self._encoder.see([image])[0]

    def predict(self, samples: Sequence[Sample]) -> list[Prediction]:
        if self.setup.cache is None:
            return [self._predict_one(sample) for sample in samples]
        model = self._model.to(torch_device(self._settings.device))
        collator = self._tuned_collator if self._changes else self._source.collator()
        collator = replace(collator, with_tokens=model.reads_tokens)
        if "candidates" not in self.options.backbone.component.offers:
            return model.predict(collator.batches(samples))
        samples = [self._closer(model.head, collator([sample])) for sample in samples]
        # A ray that was found only now asks for a second look, which the cache lacks.
        collator = replace(collator, fetch=self._source.fetch_or_encode())
        return list(map(self._closer.noted, model.predict(collator.batches(samples)), samples))

    def own_scores(self, prediction: Prediction, sample: Sample) -> Scores:
        usual = self.setup.task.score(prediction, sample)
        scores = self._model.head.score(prediction, sample)
        return {name: value for name, value in scores.items() if name not in usual}

    @classmethod
    def prepare(cls, cells: Sequence[tuple[Self, Splits]], executor: Executor) -> None:
        """Encodes once for all the cells that share a backbone."""
        sources: dict[object, FeatureSource] = {}
        needed: dict[object, dict[object, list[Sample]]] = defaultdict(dict)
        for each, splits in cells:
            check_needs(each.options, splits.test[0].streams)
            if each._tuner and "candidates" in each.options.backbone.component.offers:
                name = each.options.backbone.name
                raise InputError(f"train.tune: {name} proposes boxes, and can't be tuned.")
            if each._tuner or each._changes:
                continue
            # The workers settle what `auto` means, as it may be they who have the GPUs.
            asked = partial(FeatureSource.of, each.options, each._settings, each._cache)
            [outcome] = executor.run([asked])
            each._source = outcome.result()
            shared = (each._source.fingerprint, each.options.blind, each._settings)
            sources[shared] = each._source
            own = (id(splits), repr(each.options.head), each.setup.sections.trains)
            if own not in needed[shared]:
                train, val = each._training_samples(splits.train, splits.val)
                needed[shared][own] = [*train, *val, *splits.test]
        for key, source in sources.items():
            distinct = {id(sample): sample for pile in needed[key].values() for sample in pile}
            source.fill(list(distinct.values()), executor)

    def fit(
        self, train: Sequence[Sample], val: Sequence[Sample], workspace: Workspace
    ) -> Curve | None:
        trainer = self.setup.sections.train
        assert trainer is not None
        train, val = self._training_samples(train, val)
        tuning = self._tuning(self._tuner, [*train, *val]) if self._tuner and train else None
        collator = tuning.collator if tuning else self._source.collator()
        with torch.no_grad():
            example = collator([workspace.example])
        self._model = model = self._built(example)
        if not train:
            return None
        collator = replace(collator, with_tokens=model.reads_tokens)
        if tuning:
            model.tuning, tuning.collator = tuning, collator
        collate = tuning.collate if tuning else collator
        model.head.start_from(train)
        name = workspace.name
        plan = TrainingPlan(name, train, val, collate, workspace.checkpoints, workspace.logs)
        curve: Curve = trainer.build().fit(model, plan)
        if not all(weights.isfinite().all() for weights in model.parameters()):
            advice = " or train.tune.lr, or set `features: {cache: false}`" * bool(tuning)
            raise InputError(f"{name}: training diverged. Lower train.lr{advice}.")
        if tuning:
            self._changes, model.tuning = tuning.changes(), None
        model.head.calibrate(model.outputs(collator.batches(val)))
        return curve

    def save(self, folder: Path) -> Mapping[str, Any]:
        changes = {TUNED + name: each.detach() for name, each in self._changes.items()}
        weights = (self._model.state_dict() | changes).items()
        save_file(
            {name: each.cpu().contiguous().clone() for name, each in weights}, folder / WEIGHTS
        )
        if changes:
            return {"widths": self._model.widths}
        used = self._source.settings
        is_torch = used.precision in HALF  # an engine has no half precision
        engine = {
            "use": "torch" if is_torch else used.installed_engine.name,
            "precision": used.precision,
        }
        return {"widths": self._model.widths, "engine": engine}

    def restore(self, folder: Path, facts: Mapping[str, Any]) -> None:
        self._model = Model(self.options, facts["widths"], self.setup.task)
        try:
            weights = load_file(folder / WEIGHTS)
            tuned = [name for name in weights if name.startswith(TUNED)]
            self._changes = {name.removeprefix(TUNED): weights.pop(name) for name in tuned}
            self._model.load_state_dict(weights)
            if self._changes and self.setup.cache is None:
                apply_changes(self._encoder.backbone, self._changes)
        except (SafetensorError, RuntimeError, FileNotFoundError, AttributeError) as error:
            raise InputError(
                f"{folder}: its weights are damaged or don't fit its spec: {error}"
            ) from None

    @cached_property
    def _source(self) -> FeatureSource:
        return FeatureSource.of(self.options, self._settings, self._cache)

    @cached_property
    def _closer(self) -> CloserLook:
        return CloserLook(self._settings)

    @cached_property
    def _tuned_collator(self) -> Collator:
        encoder = Encoder(self.options.backbone, self._settings)
        apply_changes(encoder.backbone, self._changes)
        return Collator(self.options, encoder.encode)

    def _tuning(self, tuner: Part, samples: Sequence[Sample]) -> Tuning:
        self._seed()
        scratch = self._cache.root if self._settings.cache else None
        tuning = Tuning(self.options, self._settings, tuner, scratch)
        texts = {row.text for sample in samples for row in rows_of(sample, self.options)}
        shortened = sum(tuning.encoder.fit_text(text)[1] for text in texts)
        warn_of_shortened(shortened, len(texts), self.options.backbone.name)
        return tuning

    @property
    def _cache(self) -> Cache:
        assert self.setup.cache is not None
        return self.setup.cache

    def _seed(self) -> None:
        trainer = self.setup.sections.train
        torch.manual_seed(getattr(trainer and trainer.options, "seed", 0))

    def _built(self, example: Batch) -> Model:
        self._seed()
        model = Model(self.options, example.widths, self.setup.task)
        if any(map(torch.nn.parameter.is_lazy, model.parameters())):  # their sizes come from data
            next(model.outputs([example]))
        return model.train()

    def _training_samples(
        self, train: Sequence[Sample], val: Sequence[Sample]
    ) -> tuple[Sequence[Sample], Sequence[Sample]]:
        """The train and val samples as the head wants them; none if nothing is to be trained."""
        if not self.setup.sections.trains:
            return [], []
        head, options = (
            cast(type[Head], self.options.head.component.load()),
            self.options.head.options,
        )
        return head.training_samples(options, train), head.training_samples(options, val)

    def _predict_one(self, sample: Sample) -> Prediction:
        check_needs(self.options, sample.streams)
        pictures = [each for each in (sample.image, *sample.context) if each and each.encoded]
        records: dict[str, Record] = {}

        def encode(requests: Sequence[Request]) -> dict[str, Record]:
            new = [request for request in requests if request.key not in records]
            records.update(self._encoder.encode(new, {p.digest: p.encoded for p in pictures}))
            return records

        collator = Collator(self.options, encode)
        batch = collator([sample])
        if not hasattr(self, "_model"):
            with torch.random.fork_rng(devices=[]):
                self._model = self._built(batch)
        closer = self._closer(self._model.head, batch)
        if closer is not sample:
            batch = collator([closer])
        [prediction] = self._model.to(torch_device(self._settings.device)).predict([batch])
        prediction = self._closer.noted(prediction, sample)
        if any("shortened" in record for record in records.values()):
            return prediction.noting("the text was too long and lost its end")
        return prediction
