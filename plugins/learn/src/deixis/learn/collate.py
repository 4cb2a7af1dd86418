"""Pads the records of some samples into a batch."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from deixis.learn.requests import Record, Request, distinct_requests, rows_of
from deixis.learn.streams import batched
from deixis.learn.tensors import MODALITIES, Batch, Candidates, Features, Modality
from deixis.samples import Sample
from deixis.spec.model import ModelSection

Fetch = Callable[[Sequence[Request]], Mapping[str, Record]]
"""Gives records by request key: from the store, or straight from the backbone."""


@dataclass(frozen=True)
class Collator:
    section: ModelSection
    fetch: Fetch
    with_tokens: Collection[Modality] = MODALITIES

    def __call__(self, samples: Sequence[Sample]) -> Batch:
        rows = [row for sample in samples for row in rows_of(sample, self.section)]
        records = self.fetch(distinct_requests(rows))
        views = [[records[view.key] for view in row.views] for row in rows]
        texts = [[records[row.text.key]] for row in rows]
        features: dict[Modality, Features] = {
            "vision": _features(views, "vision", "vision" in self.with_tokens),
            "language": _features(texts, "language", "language" in self.with_tokens),
        }
        streams = batched([sample.streams for sample in samples for _ in sample.choices or [""]])
        if "boxes" not in views[0][0]:
            return Batch(samples, features, None, streams)
        own = [[records[each.key] for each in (row.views[0], *row.second_looks)] for row in rows]
        found = (_padded(own, name)[0] for name in ("boxes", "scores", "thumbnails"))
        candidates = Candidates(_features(own, "vision", True), *found)
        return Batch(samples, features, candidates, streams)

    def batches(self, samples: Sequence[Sample], size: int = 32) -> Iterator[Batch]:
        return (self(samples[start : start + size]) for start in range(0, len(samples), size))


def _features(rows: list[list[Record]], modality: Modality, with_tokens: bool) -> Features:
    pooled = torch.stack([row[0][f"{modality}.pooled"] for row in rows]).float()
    if with_tokens:
        return Features(*_padded(rows, f"{modality}.tokens"), pooled)
    no_tokens = pooled.new_empty(len(rows), 0, pooled.shape[-1])
    return Features(no_tokens, torch.empty(len(rows), 0, dtype=torch.bool), pooled)


def _padded(rows: list[list[Record]], name: str) -> tuple[Tensor, Tensor]:
    """Each row's tensors end to end as float32, and the mask. Every value is copied just once."""
    lengths = [sum(record[name].shape[0] for record in row) for row in rows]
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    if rows[0][0][name].requires_grad:
        joined = [torch.cat([record[name] for record in row]) for row in rows]
        return pad_sequence(joined, batch_first=True).float(), mask
    # NumPy asks for huge pages. With torch's small ones, faults take a third of a training step.
    shape = (len(rows), max(lengths), *rows[0][0][name].shape[1:])
    padded = torch.from_numpy(np.empty(shape, np.float32))
    for target, row in zip(padded, rows, strict=True):
        end = 0
        for record in row:
            start, end = end, end + record[name].shape[0]
            target[start:end] = record[name]
        target[end:] = 0
    return padded, mask
