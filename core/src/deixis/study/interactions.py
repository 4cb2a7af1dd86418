"""An interaction: a span of one session's time, with what is known about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import TypeAdapter

from deixis.samples import Box, Perspective
from deixis.study.gestures import Phases
from deixis.study.label_types import Author, BlurRegion, CueLabel, How, Origin, Status

_CORRECTIONS: dict[str, TypeAdapter[Any]] = {
    "cues": TypeAdapter(tuple[CueLabel, ...]),
    "blur": TypeAdapter(tuple[BlurRegion, ...]),
    "gestures": TypeAdapter(tuple[Phases[int], ...] | None),
}


@dataclass(frozen=True, slots=True)
class FrameBox:
    """The object in one of the interaction's canonical frames."""

    view: str
    """The video stream's name, such as `exo.color`."""
    index: int
    """The frame's index in that stream."""
    canonical_ns: int
    """The canonical moment that the frame is nearest to."""
    box_px: Box
    by: Author
    """`person` also for a model's box that a person confirmed. `origin` tells those apart."""
    source: str = ""
    how: How | None = None
    """Both are as in its `BoxLabel`."""

    @property
    def origin(self) -> Origin:
        if self.by != "person" or self.how == "drawn":
            return self.by
        return self.how or ("checked" if self.source else "person")

    @property
    def confirmed(self) -> bool:
        """Only a confirmed box may serve as a test label."""
        return self.by != "model"


@dataclass(frozen=True, slots=True)
class Interaction:
    """Times are session times. The flags are explained in docs/explanation/preparing.md."""

    id: str
    session: str
    participant: str
    start_ns: int
    end_ns: int
    canonical_ns: tuple[int, ...] = ()
    transcript: str = ""
    flags: tuple[str, ...] = ()
    status: Status | None = None
    """None until someone has reviewed it."""
    perspective: Perspective | None = None
    boxes: tuple[FrameBox, ...] = ()
    edited_by: Mapping[str, Author] = field(default_factory=dict)
    """Who made or changed each of `status`, `transcript`, `bounds`, `canonical`, `perspective`,
    `cues` and `gestures`. Accepting an interaction makes nobody the author of its other parts."""
    revision: int = 0
    """That of its label."""
    cues: tuple[CueLabel, ...] = ()
    """What a person corrected. `SessionCues` applies it."""
    blur: tuple[BlurRegion, ...] = ()
    gestures: tuple[Phases[int], ...] | None = None
    """As a person corrected them; None if nobody did."""

    @property
    def accepted(self) -> bool:
        """Whether a person has accepted it. A model's verdict is no review."""
        return self.status == "accepted" and self.edited_by.get("status") != "model"

    def origin(self, part: str) -> Origin:
        """How one of the parts that `edited_by` names came about. What was derived is a model's."""
        by = self.edited_by.get(part, "model")
        return "confirmed" if by == "model" and self.accepted else by

    def sample_id(self, view: str, raw_ns: int) -> str:
        """That of its frame at this raw time of a stream, in datasets and in exports."""
        return f"{self.id}-{view}-{raw_ns // 1_000_000}"

    def box(self, view: str, canonical_ns: int) -> FrameBox | None:
        found = (b for b in self.boxes if b.view == view and b.canonical_ns == canonical_ns)
        return next(found, None)

    def to_json(self) -> dict[str, Any]:
        boxes = [{name: getattr(box, name) for name in box.__slots__} for box in self.boxes]
        written = {name: getattr(self, name) for name in self.__slots__} | {"boxes": boxes}
        for name, adapter in _CORRECTIONS.items():
            written[name] = adapter.dump_python(written[name], mode="json", warnings=False)
        return written

    @classmethod
    def from_json(cls, written: dict[str, Any]) -> Self:
        boxes = (FrameBox(**box | {"box_px": Box(*box["box_px"])}) for box in written["boxes"])
        tuples = {name: tuple(written[name]) for name in ("canonical_ns", "flags")}
        for name, adapter in _CORRECTIONS.items():
            if written.get(name) is not None:
                tuples[name] = adapter.validate_python(written[name]) if written[name] else ()
        fields: dict[str, Any] = {**written, **tuples, "boxes": tuple(boxes)}
        return cls(**fields)
