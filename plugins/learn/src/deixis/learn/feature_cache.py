"""The feature cache: one backbone's records, in memory-mapped safetensors shards."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from safetensors import safe_open
from safetensors.torch import save_file

from deixis.kit.cache import Cache, mark_used
from deixis.kit.digests import digest
from deixis.kit.files import whole
from deixis.learn.requests import Record, Request


class _Stored(NamedTuple):
    path: Path
    shard: Any
    names: list[str]

    def record(self, key: str) -> Record:
        return {name: self.shard.get_tensor(f"{key}/{name}") for name in self.names}


class FeatureCache:
    """Sees a participant's shards as they were when it was first asked for one of them."""

    def __init__(self, cache: Cache, fingerprint: str) -> None:
        self.cache, self.fingerprint = cache, fingerprint
        self._indexed: set[str | None] = set()
        self._index: dict[str, _Stored] = {}

    def __reduce__(self) -> tuple[type[Self], tuple[Cache, str]]:
        return type(self), (self.cache, self.fingerprint)

    def __contains__(self, request: Request) -> bool:
        return self._find(request) is not None

    def __call__(self, requests: Sequence[Request]) -> dict[str, Record]:
        records = {}
        for request in requests:
            if (found := self._find(request)) is None:
                raise FileNotFoundError(f"Features vanished from {self.cache.root}. Run again.")
            records[request.key] = found.record(request.key)
        return records

    def was_shortened(self, request: Request) -> bool:
        found = self._find(request)
        return found is not None and "shortened" in found.names

    def shard_for(self, requests: Sequence[Request]) -> Path:
        """Where these requests, all of one participant, are written."""
        name = digest([request.key for request in requests])
        return self._folder(requests[0].participant) / f"{name}.safetensors"

    def shard_of(self, request: Request) -> Path | None:
        found = self._find(request)
        return found and found.path

    def write(self, shard: Path, records: Mapping[str, Record], participant: str | None) -> None:
        tensors = {f"{key}/{n}": t for key, record in records.items() for n, t in record.items()}
        with self.cache.writing(participant), whole(shard) as draft:
            save_file(tensors, draft)

    def _folder(self, participant: str | None) -> Path:
        return self.cache.owned_by(participant) / "features" / self.fingerprint

    def _find(self, request: Request) -> _Stored | None:
        if request.participant not in self._indexed:
            self._indexed.add(request.participant)
            mark_used(self._folder(request.participant))
            for path in sorted(self._folder(request.participant).glob("[!.]*.safetensors")):
                self._index |= _index_of(path)
        return self._index.get(request.key)


def read_records(shards: Mapping[str, Path]) -> dict[str, Record]:
    """For a few request keys whose shards are known, without indexing all the others."""
    indexes = {path: _index_of(path) for path in set(shards.values())}
    return {key: indexes[path][key].record(key) for key, path in shards.items()}


def _index_of(path: Path) -> dict[str, _Stored]:
    shard = safe_open(path, framework="pt")
    names = defaultdict(list)
    for key, _, name in (each.partition("/") for each in shard.keys()):  # noqa: SIM118
        names[key].append(name)
    return {key: _Stored(path, shard, each) for key, each in names.items()}
