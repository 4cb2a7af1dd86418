"""One backbone's features: encoded once into the cache, or afresh at every step."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Self

from rich.filesize import decimal

from deixis.contracts.executor import Executor
from deixis.kit.cache import Cache
from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.progress import counter, warn
from deixis.learn.backbone import ProposingBackbone
from deixis.learn.collate import Collator, Fetch
from deixis.learn.encoder import Encoder, resolved
from deixis.learn.feature_cache import FeatureCache, read_records
from deixis.learn.requests import Record, Request, distinct_requests, rows_of
from deixis.plugins.code import module_digest
from deixis.samples import Sample
from deixis.spec.model import FeaturesSection, ModelSection

IMAGES_PER_SHARD = 32
TEXTS_PER_SHARD = 512

_loaded: dict[tuple[str, FeaturesSection], Encoder] = {}
"""The one backbone that this process holds, so that a worker loads it once for all its shards."""


@dataclass(frozen=True)
class FeatureSource:
    model: ModelSection
    settings: FeaturesSection
    cache: Cache
    fingerprint: str

    @classmethod
    def of(cls, model: ModelSection, settings: FeaturesSection, cache: Cache) -> Self:
        code = module_digest("deixis.learn.encoder", "deixis.learn.feature_cache")
        settings = resolved(settings)
        parts = [part.fingerprint(cache) for part in (model.backbone, settings.installed_engine)]
        key = digest(parts, settings.precision, code)
        return cls(model, settings, cache, key)

    def collator(self) -> Collator:
        if not self.settings.cache:
            return Collator(self.model, self._encode)
        _loaded.clear()
        return Collator(self.model, self._store())

    def fetch_or_encode(self) -> Fetch:
        """Reads what the cache has, and encodes the rest without keeping it."""
        if not self.settings.cache:
            return self._encode
        store = self._store()

        def fetch(requests: Sequence[Request]) -> dict[str, Record]:
            records = dict(store([request for request in requests if request in store]))
            missing = [request for request in requests if request not in store]
            if missing:
                records |= self._encode_beside(missing, _shards_of_images(missing, store))
            return records

        return fetch

    def fill(self, samples: Sequence[Sample], executor: Executor) -> None:
        """Encodes what the cache lacks, and reports texts that were too long."""
        rows = [row for sample in samples for row in rows_of(sample, self.model)]
        texts = list({row.text.key: row.text for row in rows}.values())
        if self.settings.cache:
            store = self._store()
            missing = [request for request in distinct_requests(rows) if request not in store]
            # A proposing backbone's images are kept whole too, ready for new texts about them.
            backbone = self.model.backbone.component.load()
            is_proposing = isinstance(backbone, type) and issubclass(backbone, ProposingBackbone)
            images = {each.key: each for each in map(_image_of, missing) if is_proposing}
            missing += [image for image in images.values() if image not in store]
            self._write_all(_shards(missing), store, executor)
            shortened = sum(map(self._store().was_shortened, texts))
        else:
            shortened = sum(self._encoder().fit_text(text)[1] for text in texts)
        warn_of_shortened(shortened, len(texts), self.model.backbone.name)

    def _write_all(
        self, shards: list[list[Request]], store: FeatureCache, executor: Executor
    ) -> None:
        def task(shard: list[Request]) -> Callable[[], None]:
            return partial(self._write, shard, _shards_of_images(shard, store))

        def shape(shard: list[Request]) -> bool:
            return shard[0].image is None

        # One shard of images and one of texts go first, to learn what the rest will weigh.
        trials = {shape(shard): shard for shard in reversed(shards)}
        rest = [shard for shard in shards if shard is not trials[shape(shard)]]
        description = f"Encoding with {self.model.backbone.name}"
        with counter(description, sum(map(len, shards))) as advance:

            def write(some: list[list[Request]]) -> None:
                for outcome in executor.run([task(shard) for shard in some]):
                    outcome.result()
                    advance(len(some[outcome.index]))

            write(list(trials.values()))
            bytes_each = {
                key: self._store().shard_for(shard).stat().st_size // len(shard)
                for key, shard in trials.items()
            }
            self._check_room(sum(len(shard) * bytes_each[shape(shard)] for shard in rest))
            write(rest)

    def _check_room(self, needed_bytes: int) -> None:
        if needed_bytes and needed_bytes > (free_bytes := shutil.disk_usage(self.cache.root).free):
            raise InputError(
                f"The features of {self.model.backbone.name} need about {decimal(needed_bytes)} "
                f"more, and {self.cache.root} has {decimal(free_bytes)} free. Set DEIXIS_CACHE "
                "to a larger disk, run `deixis cache --prune`, or set `features: {cache: false}`."
            )

    def _write(self, requests: list[Request], known_images: Mapping[str, Path]) -> None:
        store = self._store()
        shard = store.shard_for(requests)
        with self.cache.lock(self.fingerprint, shard.name):
            if not shard.exists():
                records = self._encode_beside(requests, known_images)
                store.write(shard, records, requests[0].participant)

    def _encode_beside(
        self, requests: list[Request], known_images: Mapping[str, Path]
    ) -> dict[str, Record]:
        """Without encoding again the images that lie in these shards."""
        stored = read_records(known_images)
        known = {
            image.image.digest: stored[image.key]
            for image in map(_image_of, requests)
            if image.image and image.key in stored
        }
        return self._encoder().encode(requests, known)

    def _store(self) -> FeatureCache:
        return FeatureCache(self.cache, self.fingerprint)

    def _encode(self, requests: Sequence[Request]) -> dict[str, Record]:
        return self._encoder().encode(requests)

    def _encoder(self) -> Encoder:
        key = (self.fingerprint, self.settings)
        if key not in _loaded:
            _loaded.clear()
            encoder = Encoder(self.model.backbone, self.settings)
            if untrained := list(encoder.random_parameters()):
                raise InputError(
                    f"The backbone {encoder.name} has random parameters that nothing trains: "
                    f"{', '.join(untrained[:5])}{', ...' * (len(untrained) > 5)}. Train them with "
                    "`train.tune: {use: last-layers, layers: 0}`, or load or seed their values."
                )
            _loaded[key] = encoder
        return _loaded[key]


def warn_of_shortened(count: int, total: int, backbone: str) -> None:
    if count:
        warn(
            f"{count} of {total} texts are longer than {backbone} takes and lost their ends. "
            "No option was cut."
        )


def _image_of(request: Request) -> Request:
    return Request(request.image, None, participant=request.participant)


def _shards_of_images(requests: Sequence[Request], store: FeatureCache) -> dict[str, Path]:
    shards = {image.key: store.shard_of(image) for image in map(_image_of, requests)}
    return {key: shard for key, shard in shards.items() if shard}


def _shards(requests: list[Request]) -> list[list[Request]]:
    """A shard is one participant's, and has all the requests of each of its images."""
    piles: dict[tuple[str | None, bool], list[Request]] = defaultdict(list)
    for request in requests:
        piles[request.participant, request.image is None].append(request)

    def subject(request: Request) -> str:
        return request.image.digest if request.image else request.key

    shards = []
    for (_, is_text), pile in piles.items():
        groups = [list(group) for _, group in groupby(sorted(pile, key=subject), subject)]
        size = TEXTS_PER_SHARD if is_text else IMAGES_PER_SHARD
        for start in range(0, len(groups), size):
            shards.append([request for group in groups[start : start + size] for request in group])
    return shards
