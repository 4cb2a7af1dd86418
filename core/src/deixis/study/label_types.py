"""What people, and models on their behalf, say about interactions. See docs/reference/labels.md.

Nothing here is in session time, which moves when a session is synchronised again.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import isfinite
from typing import Annotated, Generic, Literal, Self, TypeVar

from pydantic import Field

from deixis.samples import Box, Perspective
from deixis.study.gestures import Phases

T = TypeVar("T")

EDITS = ("status", "transcript", "perspective", "bounds", "canonical", "gestures")
"""The parts of a `Label` that are an `Edit`."""

Author = Literal["person", "model", "simulator"]
"""`model` marks a proposal that nobody has confirmed; `simulator`, a simulated rig's truth."""

Origin = Literal["person", "adjusted", "confirmed", "checked", "model", "simulator"]
"""How a label came about. A `person` made it, or a `model` or the `simulator` did and nobody has
looked. A person changed (`adjusted`) or left unchanged (`confirmed`) what a model made. `checked`
is a person's box from before version 3, which doesn't say whether they drew, changed or kept it."""

How = Literal["drawn", "adjusted", "confirmed"]
"""A person drew a box from nothing, changed a model's proposal, or confirmed one unchanged."""

Status = Literal["accepted", "rejected", "withheld"]
"""A reviewer's verdict on an interaction."""


@dataclass(frozen=True)
class Moment:
    """A raw time of one stream."""

    stream: str
    time_ns: Annotated[int, Field(gt=-(2**63), lt=2**63)]
    lap: int = 0
    """How often the stream's time had gone backward, after which the same times come again."""


@dataclass(frozen=True)
class Edit(Generic[T]):
    """A labelled value, and who gave it."""

    value: T
    by: Author = "person"


@dataclass(frozen=True)
class BoxLabel:
    """The object in one frame. The frame's stream is the view."""

    frame: Moment
    box_px: Box
    by: Author = "person"
    source: str = ""
    """Where it came from, if that is worth knowing: the model that proposed it, or a tool."""
    how: How | None = None
    """What the person did. Needed only with a `source`."""
    text: str | None = None
    """The transcript that a proposal was made for. It isn't used once the words are others."""

    def __post_init__(self) -> None:
        _check_box(self.box_px)


@dataclass(frozen=True)
class CueLabel:
    """A person's correction of the cues in one frame. It wins over any tracker."""

    frame: Moment
    ray_px: tuple[float, float, float, float] | Literal["none"] | None = None
    """The pointing ray, from x0, y0 through x1, y1; `none` if nobody points."""
    speaker_px: Box | None = None
    """Around the speaker, who is then followed through the interaction in this view."""

    def __post_init__(self) -> None:
        if self.speaker_px:
            _check_box(self.speaker_px)
        if isinstance(self.ray_px, tuple) and self.ray_px[:2] == self.ray_px[2:]:
            raise ValueError(f"the ray {list(self.ray_px)} has no direction; give x0, y0, x1, y1")


@dataclass(frozen=True)
class BlurRegion:
    """A part of one video that exports blur throughout the interaction."""

    view: str
    """The video stream's name, such as `exo.color`."""
    box_px: Box

    def __post_init__(self) -> None:
        _check_box(self.box_px)


def _check_box(box_px: Box) -> None:
    if not all(map(isfinite, box_px)):
        raise ValueError(f"the box {list(box_px)} isn't finite")
    if not Box(*box_px).area > 0:
        raise ValueError(f"the box {list(box_px)} is empty; give x1, y1, x2, y2")


def _check_order(moments: list[Moment]) -> None:
    for one, later in pairwise(moments):
        if one.stream == later.stream and (one.lap, one.time_ns) > (later.lap, later.time_ns):
            raise ValueError("a gesture's onset, hold and end must come in that order")


@dataclass(frozen=True)
class WordLabel:
    """A word as the transcriber heard it. Each text begins with the space before it, if any."""

    heard: str
    start_ns: int
    end_ns: int
    typed: str | None = None
    """What was written in its place: nothing, another word or several."""
    probability: float = 1.0
    timed: bool = True
    """False for a text without word times, whose start and end are those of its interaction."""


@dataclass(frozen=True)
class StoredWords:
    """The words that were shown. Those outside the bounds are kept for when a bound moves back."""

    start: Moment
    """The words' times count from here."""
    length_ns: int
    words: tuple[WordLabel, ...]
    doubtful: bool = False
    typed_by: Author = "person"


@dataclass(frozen=True)
class Label:
    """All that someone said about one interaction. What is None is left as it was derived."""

    revision: int = 0
    """How often this label had been saved when it was read."""
    seen: tuple[Moment, Moment] | None = None
    """The bounds that the segmenter gave at the last save, to tell later if they have moved."""
    status: Edit[Status] | None = None
    transcript: Edit[str] | None = None
    bounds: Edit[tuple[Moment, Moment]] | None = None
    canonical: Edit[tuple[Moment, ...]] | None = None
    perspective: Edit[Perspective] | None = None
    boxes: tuple[BoxLabel, ...] = ()
    recording: dict[str, str] | None = None
    """The checksum of each video and sound that was seen. Saving fills it in."""
    added: bool = False
    """Made by adding, splitting or merging: it exists by `bounds`, whatever is segmented."""
    merged_into: str | None = None
    """The id of the interaction that this one has become a part of."""
    cues: tuple[CueLabel, ...] = ()
    blur: tuple[BlurRegion, ...] = ()
    words: StoredWords | None = None
    """Saving fills it in, and makes `transcript` follow the bounds."""
    gestures: Edit[tuple[Phases[Moment], ...]] | None = None
    """The corrected phases of each pointing gesture; empty if there is no gesture."""
    withheld_time: tuple[tuple[Moment, Moment], ...] = ()
    """Spans that stay withheld wherever the bounds go. Whatever overlaps one is withheld."""
    settled: bool = False
    """Whether it was saved over the annotators' labels, and counts in their place. Saving fills
    it in."""
    settled_over: tuple[str, ...] = ()
    """The annotators who had labelled it by then. A later one's disagreement isn't settled."""

    def __post_init__(self) -> None:
        for gesture in self.gestures.value if self.gestures else ():
            _check_order([moment for moment in gesture.times if moment])

    @property
    def is_empty(self) -> bool:
        return self == Label(self.revision)

    @property
    def is_by_person(self) -> bool:
        """Whether a person made any of it."""
        edits = (getattr(self, name) for name in EDITS)
        authors = {each.by for each in (*edits, *self.boxes) if each}
        return "person" in authors or bool(self.cues or self.blur or self.merged_into)

    def says(self, status: Status) -> bool:
        return self.status is not None and self.status.value == status

    @property
    def span(self) -> tuple[Moment, Moment] | None:
        """The start and end that its author had in front of them."""
        return self.bounds.value if self.bounds else self.seen

    def with_box(self, box: BoxLabel) -> Self:
        """Sets the box of its frame. A proposal never replaces what a person drew."""
        old = next((each for each in self.boxes if each.frame == box.frame), None)
        if old and old.by != "model" and box.by == "model":
            return self
        return replace(self, boxes=(*(each for each in self.boxes if each is not old), box))
