"""An interaction: a span of one session's time, with what is known about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import TypeAdapter

from deixis.samples import Box, Perspective
from deixis.study.labels import Author, BlurRegion, CueLabel, Status

_CORRECTIONS: dict[str, TypeAdapter[Any]] = {
    "cues": TypeAdapter(tuple[CueLabel, ...]),
    "blur": TypeAdapter(tuple[BlurRegion, ...]),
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
    """Who set each of `status`, `transcript`, `bounds`, `canonical`, `perspective` and `cues`."""
    revision: int = 0
    """That of its label."""
    cues: tuple[CueLabel, ...] = ()
    """What a person corrected. `SessionCues` applies it."""
    blur: tuple[BlurRegion, ...] = ()

    @property
    def accepted(self) -> bool:
        """Whether a person has accepted it. A model's verdict is no review."""
        return self.status == "accepted" and self.edited_by.get("status") != "model"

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
            tuples[name] = adapter.validate_python(written[name]) if written.get(name) else ()
        fields: dict[str, Any] = {**written, **tuples, "boxes": tuple(boxes)}
        return cls(**fields)
