"""What a model answers."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from io import BytesIO
from typing import TYPE_CHECKING, Any, Literal, Self

from deixis.kit.errors import InputError
from deixis.samples import Box, Ray

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["Alternative", "Decision", "Prediction", "Scores", "mean_percent"]

Decision = Literal["act", "ask", "absent"]
"""What to do with an answer: use it, ask its question first, or say that there is no such thing."""

NOTEBOOK_PX = 900


@dataclass(frozen=True)
class Alternative:
    score: float
    box: Box | None = None
    choice: int | None = None
    value: Any = None
    point_mm: tuple[float, float, float] | None = None
    label: str | None = None


@dataclass(frozen=True, kw_only=True)
class Prediction:
    box: Box | None = None
    """In pixels of the original image."""
    choice: int | None = None
    """The index of the chosen option."""
    value: Any = None
    """The answer as JSON data, for a task whose answers are neither boxes nor choices."""
    score: float | None = None
    """The probability that this answer is right; None from a head that can't tell."""
    decision: Decision | None = None
    """A predictor may leave it open, and Deixis then decides by `presence` and `score`."""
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
    rays: tuple[Ray, ...] = ()
    """The rays that the model was given or that the tracker found, the pointing ray first."""
    notes: tuple[str, ...] = ()
    """What the model had to go without, such as a cue that was unusable."""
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
        given = _given(asdict(replace(self, drawing=None)) | {"failed": self.failed or None})
        alternatives = [_given(asdict(each)) for each in self.alternatives]
        always = {"score": self.score, "decision": self.decision, "question": self.question}
        return given | always | {"rays": list(self.rays), "alternatives": alternatives}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(**_read(cls, stored))


def _read(kind: Any, stored: dict[str, Any]) -> dict[str, Any]:
    """The stored values that are fields of this dataclass."""
    return {
        name: _READERS[name](stored[name]) if name in _READERS else stored[name]
        for name in stored.keys() & kind.__dataclass_fields__.keys()
    }


_READERS: dict[str, Callable[[Any], Any]] = {
    "alternatives": lambda rows: tuple(Alternative(**_read(Alternative, row)) for row in rows),
    "box": Box._make,
    "point_mm": tuple,
    "notes": tuple,
    "rays": lambda rays: tuple(map(Ray._make, rays)),
}


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in (None, ())}


Scores = dict[str, float]
"""One sample's scores, by name. Empty where the answer isn't known."""


def mean_percent(scores: list[Scores]) -> dict[str, float]:
    """Each score from 0 to 1 as a percentage, over the samples that have it."""
    names = dict.fromkeys(name for each in scores for name in each)
    columns = {name: [each[name] for each in scores if name in each] for name in names}
    return {name: 100 * sum(values) / len(values) for name, values in columns.items()}
