"""What each mention of a sentence was found to mean, and the sentence's answer that they make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from deixis.contracts.language import Mention
from deixis.inference.decisions import pointing_to
from deixis.predictions import Alternative, Prediction
from deixis.samples import SAME_OBJECT_IOU, Box, Cues, Sample

if TYPE_CHECKING:
    from deixis.inference.model import Sight


@dataclass(frozen=True, eq=False)
class Moment:
    """What the model is given for one mention, besides its words."""

    sight: "Sight | None"
    """None if there is no image."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """The other arguments of `LoadedModel.predict`."""

    @property
    def cues(self) -> Cues:
        seen = self.sight.seen if self.sight and self.given.get("pointing", True) else None
        return self.given.get("cues") or (seen.cues if seen else Cues())

    @property
    def has_gesture(self) -> bool:
        is_given = self.given.get("ray") is not None or self.given.get("gaze") is not None
        points = any(ray.source != "head" for ray in self.cues.rays)
        return is_given or points or self.cues.gaze_px is not None

    def repeats(self, other: "Moment") -> bool:
        """Whether it has the same image and the same gesture."""
        digests = {each.sight and each.sight.picture.digest for each in (self, other)}
        alike = (np.array_equal(self.given.get(it), other.given.get(it)) for it in ("ray", "gaze"))  # type: ignore[arg-type]
        return len(digests) == 1 and self.cues == other.cues and all(alike)

    def without_gesture(self) -> Self:
        """Which way the speaker faces is kept, for "my left"."""
        rest = {key: value for key, value in self.given.items() if key not in ("ray", "gaze")}
        return replace(self, given=rest | {"cues": Cues(facing_camera=self.cues.facing_camera)})


@dataclass(frozen=True)
class Referent:
    mention: Mention
    moment: Moment
    sample: Sample
    """What the model was asked. The boxes are in its image."""
    prediction: Prediction
    members: tuple[Alternative, ...] = ()
    """For a group, the objects besides the prediction's own. They share its decision."""
    rejected: tuple[Box, ...] = ()
    """What replies have ruled out."""

    def with_prediction(self, **fields: Any) -> Self:
        return replace(self, prediction=replace(self.prediction, **fields))

    def asking(self, question: str, note: str) -> Self:
        """With no object, as the one that was found can't be what is meant."""
        empty = pointing_to(self.prediction, Alternative(0))
        asked = replace(empty, decision="ask", question=question, point_px=None, presence=None)
        return replace(self, prediction=asked.noting(note), members=())

    def answers(self) -> list[Prediction]:
        """One for each object."""
        mention, found = self.mention, self.prediction
        told = replace(
            found,
            text=mention.text,
            role=mention.role,
            relation=mention.relation,
            verb=mention.verb,
        )
        shared: dict[str, Any] = {"decision": found.decision, "question": found.question}
        others = (pointing_to(told, replace(each, score=found.score or 0)) for each in self.members)
        return [told, *(replace(each, **shared) for each in others)]


def is_same(one: Box | None, other: Box | None) -> bool:
    return bool(one and other and one.iou(other) >= SAME_OBJECT_IOU)


def lead_of(answers: Sequence[Prediction]) -> int:
    """The first that can't be acted on, or else the first."""
    return next((index for index, each in enumerate(answers) if each.decision != "act"), 0)


def joined(answers: Sequence[Prediction]) -> Prediction:
    """The whole sentence's answer, which is `act` only if all its references are."""
    lead = answers[lead_of(answers)]
    has_references = len(answers) > 1 or lead.role == "destination"
    return replace(lead, references=tuple(answers)) if has_references else lead
