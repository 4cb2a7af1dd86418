"""Runs a frozen backbone on requests."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import torch
from PIL import Image

from deixis.kit.errors import InputError
from deixis.learn.backbone import (
    Backbone,
    DetectingBackbone,
    JointBackbone,
    ProposingBackbone,
    SeparableBackbone,
)
from deixis.learn.candidates import Crops, Proposer, candidates
from deixis.learn.devices import torch_device
from deixis.learn.requests import BLANK, Record, Request
from deixis.learn.streams import batched
from deixis.learn.tensors import Features, Modality
from deixis.learn.towers import Conversions
from deixis.learn.untrained import random_parameters
from deixis.plugins.code import module_digest
from deixis.plugins.hooks import Component
from deixis.plugins.options import Options
from deixis.plugins.part import Part, Provided
from deixis.samples import Picture
from deixis.samples.pictures import open_image
from deixis.spec.model import FeaturesSection

T = TypeVar("T")
BackboneT = TypeVar("BackboneT", bound=Backbone)

HALF = {"float16": torch.float16, "bfloat16": torch.bfloat16}
DECODERS = 4
"""Threads that decode images. One couldn't keep up with a GPU."""


@dataclass(frozen=True)
class EncodedImage:
    """An image in memory, with its features if the backbone is separable."""

    image: Image.Image
    features: Features | None = None


def resolved(settings: FeaturesSection) -> FeaturesSection:
    """With the precision that `auto` stands for on this machine."""
    if settings.precision != "auto":
        return settings
    precision = "float32"
    device = torch_device(settings.device)
    if device.type == "cuda":  # bfloat16 can't overflow, but older cards lack it
        precision = "bfloat16" if torch.cuda.is_bf16_supported(False) else "float16"
    elif device.type == "cpu" and "int8" in settings.installed_engine.component.offers:
        precision = "int8"
    return settings.model_copy(update={"precision": precision})


def frozen(network: type[BackboneT], options: Options, settings: FeaturesSection) -> BackboneT:
    """Builds a network that is no model's backbone, such as a masker's, and freezes it.

    Its towers run on the device and in the engine that `settings` name. Call it without gradients.
    """
    component = Component(network.__name__, network, type(options))
    source = Provided("backbone", component, network.__module__, None)
    part = Part(source, options, module_digest(network.__module__))
    return cast(BackboneT, Encoder(part, settings).backbone)


class Encoder:
    def __init__(self, part: Part, settings: FeaturesSection) -> None:
        self.name, self.settings = part.name, resolved(settings)
        in_int8 = self.settings.precision == "int8"
        self.device = torch_device("cpu" if in_int8 else settings.device)
        self._crops = Crops()
        self._half = HALF.get(self.settings.precision)
        with torch.random.fork_rng(devices=[]):  # loading must not shift the trainer's seed
            before = torch.get_rng_state()
            self.backbone: Backbone = part.build()
            self._part, self._drew_random = part, not torch.get_rng_state().equal(before)
            if self.device.type == "cpu" and not self._half:
                Conversions(settings.installed_engine.build(), part, in_int8).attach(self.backbone)
            else:
                self.backbone.load_deferred()
        self.backbone.requires_grad_(False).eval().to(self.device)

    def random_parameters(self) -> dict[str, torch.nn.Parameter]:
        return random_parameters(self.backbone, self._part) if self._drew_random else {}

    def see(
        self, images: Sequence[Image.Image], pictures: Sequence[Picture] = ()
    ) -> list[EncodedImage]:
        """Does all the work on these images that needs no text. `pictures` have their streams."""
        if not isinstance(self.backbone, SeparableBackbone) or not images:
            return [EncodedImage(image) for image in images]
        with self._running():
            seen = self.backbone.encode_images(images, *self._streams(pictures))
        seen = self._rounded(seen)
        return [EncodedImage(image, seen[row : row + 1]) for row, image in enumerate(images)]

    def encode(
        self,
        requests: Sequence[Request],
        known: Mapping[str, EncodedImage | Record] | None = None,
    ) -> dict[str, Record]:
        """Records by request key. `known` has, by digest, images that needn't be encoded again."""
        by_image: dict[str | None, list[Request]] = defaultdict(list)
        for request in sorted(requests, key=lambda each: len(each.text or "") + len(each.option)):
            by_image[request.image.digest if request.image else None].append(request)
        pictures = {each.image.digest: each.image for each in requests if each.image}
        records: dict[str, Record] = {}
        with self._running():
            for batch in self._batches(by_image[None]):
                records |= self._encode(batch, {})
            for seen in self._encoded_images(list(pictures.values()), known or {}):
                groups = [by_image[digest] for digest in seen]
                alone = [each for group in groups for each in group if each.text is None]
                groups = [[each for each in group if each.text is not None] for group in groups]
                if isinstance(self.backbone, JointBackbone):
                    groups = [[request for group in groups for request in group]]
                for batch in (b for group in (alone, *groups) for b in self._batches(group)):
                    records |= self._encode(batch, seen)
        return records

    def _encoded_images(
        self, pictures: list[Picture], known: Mapping[str, EncodedImage | Record]
    ) -> Iterator[dict[str, EncodedImage]]:
        """A batch at a time, by digest. The next batch's files are decoded meanwhile."""
        given = {
            p.digest: it for p in pictures if isinstance(it := known.get(p.digest), EncodedImage)
        }
        yield given
        batches = list(self._batches([each for each in pictures if each.digest not in given]))
        with ThreadPoolExecutor(DECODERS) as pool:
            decoding = (pool.map(_pixels, batch) for batch in batches)
            coming = next(decoding, None)
            for batch in batches:
                images = dict(zip((p.digest for p in batch), coming or (), strict=True))
                coming = next(decoding, None)
                new = {p.digest: p for p in batch if p.digest not in known}
                encoded = self.see([images[digest] for digest in new], [*new.values()])
                seen = dict(zip(new, encoded, strict=True))
                for digest, image in images.items():
                    if isinstance(record := known.get(digest), dict):
                        seen[digest] = EncodedImage(image, _features(record).to(self.device))
                yield seen

    def _encode(
        self, requests: Sequence[Request], seen: Mapping[str, EncodedImage]
    ) -> dict[str, Record]:
        """Requests of one shape; for a proposing backbone, of one image."""
        backbone = self.backbone
        images = [seen[request.image.digest] for request in requests if request.image]
        fitted = [self.fit_text(request) for request in requests if request.text is not None]
        texts = [text for text, _ in fitted]
        records: list[Record] = [{} for _ in requests]
        if isinstance(backbone, DetectingBackbone):
            for record, each, text, request in zip(records, images, texts, requests, strict=True):
                self._keep([record], "language", backbone.encode_pairs([each.image], [text])[1])
                propose = Proposer.joint(backbone, each.image, text)
                self._keep_candidates([record], propose, each.image, [request])
        elif isinstance(backbone, JointBackbone):
            streams = self._streams([request.image for request in requests])
            vision, language = backbone.encode_pairs([it.image for it in images], texts, *streams)
            self._keep(records, "vision", vision)
            self._keep(records, "language", language)
        elif not texts:
            for record, each in zip(records, images, strict=True):
                assert each.features is not None
                self._keep([record], "vision", each.features)
        else:
            assert isinstance(backbone, SeparableBackbone)
            language = backbone.encode_texts(texts)
            self._keep(records, "language", language)
            if isinstance(backbone, ProposingBackbone):
                image, features = images[0].image, images[0].features
                assert features is not None
                propose = Proposer.apart(backbone, image, features, language, self._crops)
                self._keep_candidates(records, propose, image, requests)
        for record, (_, shortened) in zip(records, fitted, strict=False):
            if shortened:
                record["shortened"] = torch.tensor(True)
        return {request.key: record for request, record in zip(requests, records, strict=True)}

    def _keep_candidates(
        self,
        records: list[Record],
        propose: Proposer,
        image: Image.Image,
        requests: Sequence[Request],
    ) -> None:
        rows = candidates(propose, image, [request.look for request in requests])
        for record, (features, about) in zip(records, rows, strict=True):
            self._keep([record], "vision", features)
            record |= about

    def _streams(self, pictures: Sequence[Any]) -> list[Any]:
        """The further argument of a backbone that reads streams."""
        if not self.backbone.reads_streams:
            return []
        streams = batched([picture.streams for picture in pictures])
        return [{name: each.to(self.device) for name, each in streams.items()}]

    def _rounded(self, features: Features) -> Features:
        """As the cache would round them, so that an answer doesn't depend on what was cached."""
        tokens, pooled = (each.half().float() for each in (features.tokens, features.pooled))
        return Features(tokens, features.mask, pooled)

    def _keep(self, records: list[Record], modality: Modality, features: Features) -> None:
        for row, record in enumerate(records):
            tokens = features.tokens[row][features.mask[row].bool()]
            for name, tensor in (("tokens", tokens), ("pooled", features.pooled[row])):
                half = tensor.to("cpu", torch.float16, copy=True)
                if not half.isfinite().all():
                    raise ValueError(f"{self.name} gave {modality} {name} that float16 can't hold.")
                record[f"{modality}.{name}"] = half

    def fit_text(self, request: Request) -> tuple[str, bool]:
        """The text and its option within the backbone's limit, and whether that cut the text."""
        text, limit = request.text or "", self.backbone.max_text_tokens

        def first(characters: int) -> str:
            kept = text[:characters].strip()
            return self.backbone.with_option(kept, request.option) if request.option else kept

        def length(characters: int) -> int:
            return self.backbone.count_tokens(first(characters))

        if limit is None or length(len(text)) <= limit:
            return first(len(text)), False
        if length(0) > limit:
            raise InputError(
                f'The option "{request.option[:60]}..." has {length(0)} tokens, and {self.name} '
                f"takes {limit}. Shorten it, or use a backbone that takes longer texts."
            )
        return first(bisect_right(range(len(text)), limit, key=length) - 1), True

    def _batches(self, items: list[T]) -> Iterator[list[T]]:
        size = self.settings.batch_size
        return (items[start : start + size] for start in range(0, len(items), size))

    @contextmanager
    def _running(self) -> Iterator[None]:
        with torch.no_grad(), torch.autocast(self.device.type, self._half, bool(self._half)):
            yield


def _features(record: Record) -> Features:
    tokens, pooled = (record[f"vision.{name}"][None].float() for name in ("tokens", "pooled"))
    return Features(tokens, torch.ones(tokens.shape[:2], dtype=torch.bool), pooled)


def _pixels(picture: Picture) -> Image.Image:
    if picture.path == BLANK.path and picture.pixels is None:
        return Image.new("RGB", (picture.width, picture.height), "grey")
    return open_image(picture)
