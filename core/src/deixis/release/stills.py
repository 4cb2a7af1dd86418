"""Canonical frames, and the ids under which they leave and come back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from PIL import Image

from deixis.contracts.masker import Mask, Masker
from deixis.release.cuts import FrameCut
from deixis.samples import Box, Cues
from deixis.sessions.frames import FrameStream
from deixis.study.interactions import Interaction
from deixis.study.label_types import Author, Origin
from deixis.study.timeline import Timeline, Track


class CanonicalFrame(NamedTuple):
    id: str
    """Made of raw times, so synchronising again doesn't change it."""
    canonical_ns: int
    track: Track[FrameStream]
    position: int
    """The frame's index in its stream."""


def canonical_frames(
    interaction: Interaction,
    timeline: Timeline,
    kind: Literal["video", "depth", "infrared"] = "video",
    aliases: Mapping[str, str] | None = None,
) -> Iterator[CanonicalFrame]:
    """Each stream's frame at each canonical moment; once, if two moments share it.

    `aliases` are the names under which some streams leave the study.
    """
    for track in timeline.of_kind(kind):
        moments = {track.nearest(moment_ns): moment_ns for moment_ns in interaction.canonical_ns}
        for index, moment_ns in moments.items():
            if index is not None:
                view = (aliases or {}).get(track.name, track.name)
                name = interaction.sample_id(view, int(track.stream.times_ns[index]))
                yield CanonicalFrame(name, moment_ns, track, index)


@dataclass(frozen=True)
class Still:
    """A canonical frame of video, depth or infrared."""

    id: str
    """That of its sample in the `sessions` dataset, but for a Unix time in it (`undated_id`)."""
    canonical_ns: int
    """The stills of one moment share it."""
    box_px: Box | None
    box_by: Author | None
    """`model` only in the train split: in val and test, a still has no unconfirmed box."""
    cut: FrameCut = field(repr=False)
    """This one frame, with its stream's `name`, `view`, `kind`, `size_px` and `suffix`."""
    box_origin: Origin | None = None
    """How the box came about, such as `confirmed` for a proposal that a person left unchanged."""
    _masker: Masker | None = field(default=None, repr=False)

    @property
    def time_ns(self) -> int:
        return self.cut.times_ns[0]

    def file(self) -> bytes:
        return next(self.cut.files())

    def mask(self) -> Mask | None:
        """A model's outline of the object in a confirmed box, if the exporter `wants_masks`."""
        if self._masker is None or self.box_px is None or self.box_by == "model":
            return None
        [(_, pixels)] = self.cut
        return self._masker.mask(Image.fromarray(pixels), self.box_px)

    def cues(self) -> Cues:
        """As the `sessions` dataset gives them."""
        return self._cues

    @cached_property
    def _cues(self) -> Cues:
        return next(self.cut.cues(other_views=True))
