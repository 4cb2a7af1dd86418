"""Runs a frozen backbone on requests."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from PIL import Image

from deixis.kit.errors import InputError
from deixis.learn.backbone import Backbone, JointBackbone, ProposingBackbone, SeparableBackbone
from deixis.learn.candidates import candidates
from deixis.learn.devices import torch_device
from deixis.learn.requests import BLANK, Record, Request
from deixis.learn.tensors import Features, Modality
from deixis.plugins.part import Part
from deixis.samples import Picture
from deixis.samples.pictures import open_image
from deixis.spec.model import FeaturesSection

T = TypeVar("T")


@dataclass(frozen=True)
class Sight:
    """An image in memory; a separable backbone has already encoded it."""

    picture: Picture
    image: Image.Image
    features: Features | None = None


class Encoder:
    def __init__(self, part: Part, settings: FeaturesSection) -> None:
        self.name, self.settings = part.name, settings
        self.device = torch_device(settings.device)
        with torch.random.fork_rng(devices=[]):  # loading must not shift the trainer's seed
            self.backbone: Backbone = part.build()
        self.backbone.requires_grad_(False).eval().to(self.device)

    def see(self, images: Sequence[tuple[Picture, Image.Image]]) -> list[Sight]:
        """Does all the work on these images that needs no text."""
        if not isinstance(self.backbone, SeparableBackbone) or not images:
            return [Sight(*each) for each in images]
        with self._running():
            features = self.backbone.encode_images([image for _, image in images])
        return [Sight(*each, features[row : row + 1]) for row, each in enumerate(images)]

    def encode(
        self, requests: Sequence[Request], seen: Mapping[str, Sight] | None = None
    ) -> dict[str, Record]:
        """Records by request key. Images come from their files, unless `seen` has their digest."""
        by_image: dict[str | None, list[Request]] = defaultdict(list)
        for request in sorted(requests, key=lambda each: len(each.text or "") + len(each.option)):
            by_image[request.image.digest if request.image else None].append(request)
        texts = by_image.pop(None, [])
        records: dict[str, Record] = {}
        with self._running():
            for batch in self._batches(texts):
                records |= self._encode(batch, {})
            for groups in self._batches(list(by_image.values())):
                pictures = [group[0].image for group in groups if group[0].image]
                unseen = [(p, _pixels(p)) for p in pictures if p.digest not in (seen or {})]
                sights = {sight.picture.digest: sight for sight in self.see(unseen)}
                if isinstance(self.backbone, JointBackbone) or groups[0][0].text is None:
                    groups = [[request for group in groups for request in group]]
                for batch in (batch for group in groups for batch in self._batches(group)):
                    records |= self._encode(batch, {**(seen or {}), **sights})
        return records

    def _encode(self, requests: Sequence[Request], seen: Mapping[str, Sight]) -> dict[str, Record]:
        """Requests of one shape; for a proposing backbone, of one image."""
        backbone = self.backbone
        sights = [seen[request.image.digest] for request in requests if request.image]
        fitted = [self.fit_text(request) for request in requests if request.text is not None]
        texts = [text for text, _ in fitted]
        records: list[Record] = [{} for _ in requests]
        if isinstance(backbone, JointBackbone):
            vision, language = backbone.encode_pairs([sight.image for sight in sights], texts)
            self._keep(records, "vision", vision)
            self._keep(records, "language", language)
        elif not texts:
            for record, sight in zip(records, sights, strict=True):
                assert sight.features is not None
                self._keep([record], "vision", sight.features)
        else:
            assert isinstance(backbone, SeparableBackbone)
            language = backbone.encode_texts(texts)
            self._keep(records, "language", language)
            if isinstance(backbone, ProposingBackbone):
                assert sights[0].features is not None
                looks = [request.look for request in requests]
                rows = candidates(backbone, sights[0].image, sights[0].features, language, looks)
                for record, (features, about) in zip(records, rows, strict=True):
                    self._keep([record], "vision", features)
                    record |= about
        for record, (_, shortened) in zip(records, fitted, strict=False):
            if shortened:
                record["shortened"] = torch.tensor(True)
        return {request.key: record for request, record in zip(requests, records, strict=True)}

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
        reduced = self.settings.precision == "bfloat16"
        with torch.no_grad(), torch.autocast(self.device.type, torch.bfloat16, enabled=reduced):
            yield


def _pixels(picture: Picture) -> Image.Image:
    if picture == BLANK:
        return Image.new("RGB", (picture.width, picture.height), "grey")
    return open_image(picture.path)
