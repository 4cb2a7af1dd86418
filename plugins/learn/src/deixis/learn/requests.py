"""What a backbone must encode for a sample, and the key that the result is kept under."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from torch import Tensor

from deixis.kit.digests import digest
from deixis.learn.backbone import JointBackbone, ProposingBackbone
from deixis.learn.streams import matching, patterns_of
from deixis.learn.tensors import SecondLook
from deixis.samples import Picture, Sample
from deixis.samples.streams import Series
from deixis.spec.model import ModelSection

BLANK = Picture(Path(), "blank", 224, 224)
"""Stands in for the image of a question that has none."""

Record = dict[str, Tensor]
"""One request's features without padding: `vision.tokens`, `language.pooled`, `boxes`, ..."""


@dataclass(frozen=True)
class PictureWithStreams(Picture):
    """For a backbone that reads streams. Its digest covers them, and so the cache's keys do."""

    streams: Mapping[str, Series] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Request:
    """An image, a text, or a pair. An `option` is scored after the text, and is never cut."""

    image: Picture | None
    text: str | None
    option: str = ""
    participant: str | None = None
    look: SecondLook | None = None

    @cached_property
    def key(self) -> str:
        image = self.image and self.image.digest
        return digest(image, self.text, self.option, self.participant, self.look)


@dataclass(frozen=True)
class BatchRow:
    views: tuple[Request, ...]
    """The sample's image, then its context."""
    text: Request
    second_looks: tuple[Request, ...] = ()
    """They add to the first view's candidates."""


def rows_of(sample: Sample, section: ModelSection) -> list[BatchRow]:
    images = [BLANK] if section.blind else [sample.image or BLANK, *sample.context]
    if names := matching(patterns_of(section.backbone), sorted(sample.streams)):
        streams = {name: sample.streams[name] for name in names}
        content = {name: each.digest for name, each in streams.items()}
        images = [
            replace(
                PictureWithStreams(**vars(p), streams=streams), digest=digest(p.digest, content)
            )
            for p in images
        ]
    backbone = section.backbone.component.load()
    paired = isinstance(backbone, type) and issubclass(backbone, JointBackbone | ProposingBackbone)
    ask = getattr(section.head.component.load(), "second_look", None)
    look = ask(section.head.options, sample) if ask and not section.blind else None
    rows = []
    for option in sample.choices or [""]:
        text, tail = (sample.text, option) if paired else (None, "")
        views = tuple(Request(image, text, tail, sample.participant) for image in images)
        words = views[0] if paired else Request(None, sample.text, option, sample.participant)
        rows.append(BatchRow(views, words, (replace(views[0], look=look),) if look else ()))
    return rows


def distinct_requests(rows: list[BatchRow]) -> list[Request]:
    requests = (each for row in rows for each in (*row.views, row.text, *row.second_looks))
    return list({each.key: each for each in requests}.values())
