"""Batches the samples' streams, and checks that each part gets those that it reads."""

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

import torch

from deixis.kit.errors import InputError
from deixis.learn.tensors import Masked
from deixis.plugins.part import Part
from deixis.samples.streams import Series, stacked
from deixis.spec.model import ModelSection


def batched(rows: Sequence[Mapping[str, Series]]) -> dict[str, Masked]:
    streams = {}
    for name in rows[0]:
        values = torch.from_numpy(stacked([row[name].load() for row in rows]))
        mask = values.isfinite()
        streams[name] = Masked(values.masked_fill_(~mask, 0), mask)
    return streams


def patterns_of(part: Part) -> Collection[str]:
    return getattr(part.component.load(), "reads_streams", ())


def matching(patterns: Collection[str], names: Collection[str]) -> list[str]:
    """A pattern is an array's name, or a stream's for all its arrays. `*` stands for any text."""
    return [n for n in names if any(fnmatchcase(f"{n}.", f"{each}.*") for each in patterns)]


def check_needs(section: ModelSection, names: Collection[str]) -> None:
    if problems := [
        f'The {part.source.kind} "{part.name}" needs the stream "{pattern}", and the data has '
        f"{', '.join(names) or 'none'}. Name it in `data.streams`."
        for part in (section.backbone, section.residual, section.head)
        for pattern in patterns_of(part)
        if not matching([pattern], names)
    ]:
        raise InputError(*problems)
    if patterns_of(section.backbone) and "candidates" in section.backbone.component.offers:
        raise InputError(f"{section.backbone.name} proposes boxes, so it can't read streams.")
