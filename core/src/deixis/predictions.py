"""What a model answers."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from deixis.samples import Box

__all__ = ["Alternative", "Prediction", "Scores", "mean_percent"]


@dataclass(frozen=True)
class Alternative:
    score: float
    box: Box | None = None
    choice: int | None = None
    value: Any = None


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
    alternatives: tuple[Alternative, ...] = ()
    """The next likeliest answers."""
    presence: float | None = None
    """The probability that the image holds what the words name; the scores share it."""
    point_mm: tuple[float, float, float] | None = None
    """Where the object is in the camera's frame, if there was depth."""
    notes: tuple[str, ...] = ()
    """What the model had to go without, such as a cue that was unusable."""

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def to_json(self) -> dict[str, Any]:
        fields = {key: value for key, value in asdict(self).items() if value not in (None, ())}
        alternatives = [
            {key: value for key, value in asdict(each).items() if value is not None}
            for each in self.alternatives
        ]
        return fields | {"score": self.score, "alternatives": alternatives}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        def box(of: dict[str, Any]) -> Box | None:
            return Box(*of["box"]) if "box" in of else None

        return cls(
            box=box(fields),
            choice=fields.get("choice"),
            value=fields.get("value"),
            score=fields["score"],
            alternatives=tuple(
                Alternative(each["score"], box(each), each.get("choice"), each.get("value"))
                for each in fields["alternatives"]
            ),
            presence=fields.get("presence"),
            point_mm=tuple(fields["point_mm"]) if "point_mm" in fields else None,
            notes=tuple(fields.get("notes", ())),
        )


Scores = dict[str, float]
"""One sample's scores, by name. Empty where the answer isn't known."""


def mean_percent(scores: list[Scores]) -> dict[str, float]:
    """Each score from 0 to 1 as a percentage, over the samples that have it."""
    names = dict.fromkeys(name for each in scores for name in each)
    columns = {name: [each[name] for each in scores if name in each] for name in names}
    return {name: 100 * sum(values) / len(values) for name, values in columns.items()}
