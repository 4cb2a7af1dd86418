"""What a model answers."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from io import BytesIO
from typing import TYPE_CHECKING, Any, Literal, Self

from deixis.kit.errors import InputError
from deixis.samples import Box, Ray

if TYPE_CHECKING:  # numpy would slow down `deixis --help`
    import numpy as np
    from numpy.typing import NDArray
    from PIL.Image import Image

__all__ = ["Alternative", "Decision", "Intent", "Prediction", "Role", "Scores", "mean_percent"]

Decision = Literal["act", "ask", "absent", "none"]
"""What to do: use the answer, ask its question first, say that there is no such thing, or nothing,
as nothing was requested."""

Intent = Literal["request", "prohibition", "question", "remark"]
"""What the speaker does with a sentence. A bare description, such as "that cup", is a request."""

Role = Literal["object", "destination"]
"""Whether a reference is to what should be handled, or to where it should go."""

NOTEBOOK_PX = 900


@dataclass(frozen=True)
class Alternative:
    """An answer that is less likely than the chosen one."""

    score: float
    box: Box | None = None
    choice: int | None = None
    value: Any = None
    point_mm: tuple[float, float, float] | None = None
    label: str | None = None
    name: str | None = None
    colour: str | None = None


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """A model's answer to one sample."""

    box: Box | None = None
    """In pixels of the original image."""
    choice: int | None = None
    """The index of the chosen option."""
    value: Any = None
    """The answer as JSON data, for a task whose answers are neither boxes nor choices."""
    score: float | None = None
    """The probability that this answer is right; None from a head that can't tell."""
    decision: Decision | None = None
    """Deixis decides. A predictor may leave it open, or say what it would do if this were asked."""
    intent: Intent | None = None
    verb: str | None = None
    """What is to be done, or not done, such as "pick up". None for a bare description."""
    references: tuple["Prediction", ...] = ()
    """An answer for each object and destination, if the sentence has several. The other fields
    then repeat the first one that isn't `act`, or else the first."""
    text: str | None = None
    """The words for this object or destination."""
    role: Role | None = None
    relation: str | None = None
    """How the object should lie to this destination, such as "in" or "next to"."""
    name: str | None = None
    """A plain name for the object, where that is sure."""
    colour: str | None = None
    """Its colour, where that is sure."""
    object_id: int | None = None
    """It lasts while the object stays in view."""
    question: str | None = None
    """With `ask`: what to say, such as "The left one or the right one?"."""
    label: str | None = None
    """What the question calls this answer. The alternatives that it offers have one too."""
    alternatives: tuple[Alternative, ...] = ()
    """The next likeliest answers."""
    presence: float | None = None
    """The probability that the image holds what the words name; the scores share it."""
    point_mm: tuple[float, float, float] | None = None
    """Where the object is in the camera's frame, if there was depth."""
    point_px: tuple[float, float] | None = None
    """A free spot, as for "over there". It has no box."""
    size_mm: tuple[float, float, float] | None = None
    """The object's size along the camera's axes, if there was depth."""
    mask: "NDArray[np.bool_] | None" = field(default=None, compare=False, repr=False)
    """(H, W), if it was asked for. In JSON it is COCO's run-length encoding."""
    points_mm: "NDArray[np.float32] | None" = field(default=None, compare=False, repr=False)
    """(N, 3) in the camera's frame: the object's points, given a mask and depth."""
    rays: tuple[Ray, ...] = ()
    """The rays that the model was given or that the tracker found, the pointing ray first."""
    notes: tuple[str, ...] = ()
    """What the model had to go without, such as a cue that was unusable."""
    doubts: tuple[str, ...] = ()
    """Why the thing may not be there, or not be asked for. No reply removes these."""
    act_above: float | None = field(default=None, compare=False, repr=False)
    """The score from which this model's answers are sure, if it has a threshold of its own."""
    in_view: tuple[Alternative, ...] = field(default=(), compare=False, repr=False)
    """All the objects that the model sees, each scored by the probability that the words fit it."""
    failed: bool = False
    """Whether something that may pass, such as a time-out, left it with no answer. It is a miss,
    and the next run asks again."""
    drawing: Callable[["Prediction"], "Image"] | None = field(
        default=None, compare=False, repr=False
    )

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def draw(self) -> "Image":
        """The image with the rays, the answer, its alternatives and the decision drawn on it."""
        if self.drawing is None:
            raise InputError("Only an answer that `predict` gave about an image can be drawn.")
        return self.drawing(self)

    def _repr_png_(self) -> bytes | None:
        """How a notebook shows it."""
        if self.drawing is None:
            return None
        image, file = self.draw(), BytesIO()
        image.thumbnail((NOTEBOOK_PX, NOTEBOOK_PX))
        image.save(file, "PNG")
        return file.getvalue()

    def to_json(self) -> dict[str, Any]:
        always = {"score": self.score, "decision": self.decision, "question": self.question}
        always |= {name: getattr(self, name) for name in ("intent", "verb", "name")}
        return {"rays": [], "alternatives": [], "references": []} | always | _written(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(**_read(cls, stored))


def _written(answer: Prediction | Alternative) -> dict[str, Any]:
    """The fields that don't have their default, as JSON data."""
    written = {}
    for each in fields(answer):
        value = getattr(answer, each.name)
        is_empty = isinstance(value, tuple) and not value
        if value is each.default or is_empty or each.name in _NOT_STORED:
            continue
        written[each.name] = _WRITERS[each.name](value) if each.name in _WRITERS else value
    return written


def _read(kind: Any, stored: dict[str, Any]) -> dict[str, Any]:
    """The stored values that are fields of this dataclass."""
    return {
        name: _READERS[name](value) if name in _READERS else value
        for name, value in stored.items()
        if name in kind.__dataclass_fields__ and value is not None
    }


def _written_mask(mask: "NDArray[np.bool_]") -> dict[str, Any]:
    from deixis.samples.masks import to_rle

    return to_rle(mask)


def _read_mask(encoded: dict[str, Any]) -> "NDArray[np.bool_]":
    from deixis.samples.masks import from_rle

    return from_rle(encoded)


def _read_points(rows: list[list[float]]) -> "NDArray[np.float32]":
    import numpy as np

    return np.array(rows, dtype=np.float32).reshape(-1, 3)


_NOT_STORED = ("drawing", "act_above", "in_view")
_WRITERS: dict[str, Callable[[Any], Any]] = {
    "alternatives": lambda others: [_written(each) for each in others],
    "references": lambda answers: [each.to_json() for each in answers],
    "mask": _written_mask,
    "points_mm": lambda points: points.astype(float).round(1).tolist(),
    "rays": list,
}
_READERS: dict[str, Callable[[Any], Any]] = {
    "alternatives": lambda rows: tuple(Alternative(**_read(Alternative, row)) for row in rows),
    "references": lambda rows: tuple(map(Prediction.from_json, rows)),
    "mask": _read_mask,
    "points_mm": _read_points,
    "box": Box._make,
    "rays": lambda rays: tuple(map(Ray._make, rays)),
    **dict.fromkeys(("point_mm", "point_px", "size_mm", "notes", "doubts"), tuple),
}


Scores = dict[str, float]
"""One sample's scores, by name. Empty where the answer isn't known."""


def mean_percent(scores: list[Scores]) -> dict[str, float]:
    """Each score from 0 to 1 as a percentage, over the samples that have it."""
    names = dict.fromkeys(name for each in scores for name in each)
    columns = {name: [each[name] for each in scores if name in each] for name in names}
    return {name: 100 * sum(values) / len(values) for name, values in columns.items()}
