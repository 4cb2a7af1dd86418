"""Boxes that a model proposes. Only a person makes one a confirmed label."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np

import deixis
from deixis import InputError
from deixis.inference import READY, LoadedModel
from deixis.kit import counter, say, warn
from deixis.predictions import Alternative
from deixis.spec import Spec
from deixis.study import UNNAMED, BoxLabel, Study
from deixis_review.desk import Desk
from deixis_review.marks import clipped
from deixis_review.subject import Subject


@dataclass
class Proposer:
    predictor: LoadedModel | None
    """None stands for the ready model, which is loaded when the first box is asked for."""
    name: str
    """What labels record as their `source`."""
    _busy: Lock = field(default_factory=Lock)
    _failed: bool = False

    @classmethod
    def trained(cls, folder: Path, plugins: Iterable[Path]) -> Self:
        return cls(deixis.load(folder, plugins=plugins), folder.resolve().name)._warmed()

    @classmethod
    def zero_shot(cls, spec: Spec) -> Self:
        """The spec's own model if it chooses among a detector's boxes, else the ready one."""
        say("Loading the detector ...")
        for sections in (cell.sections for cell in spec.cells):
            parts = sections.model.inner if sections.model else []
            if any("candidates" in part.component.needs for part in parts):
                return cls(LoadedModel(sections), f"zero-shot {parts[0].name}")._warmed()
        features = {f"features.{k}": v for k, v in spec.sections.features.model_dump().items()}
        return cls(deixis.load(overrides=features), READY)._warmed()

    def propose(self, subject: Subject, view: str, index: int) -> list[dict[str, Any]]:
        """The likeliest boxes in a canonical frame, best first."""
        if index not in subject.canonical_frames(view):
            raise InputError("Boxes are proposed only on canonical frames.")
        image = subject.timeline[view].stream[index].data
        with self._busy:
            if (predictor := self._loaded()) is None:
                return []
            best = predictor.predict(
                image,
                subject.interaction.transcript,
                cues=subject.cues().at(view, index, other_views=True).cues,
                perspective=subject.interaction.perspective,
            )
        return [
            {"box_px": box_px, "by": "model", "source": self.name, "score": each.score}
            for each in (Alternative(best.score or 0, best.box), *best.alternatives)
            if each.box and (box_px := clipped(each.box, (image.shape[1], image.shape[0])))
        ]

    def _loaded(self) -> LoadedModel | None:
        """Nobody asked for the ready model, so a review goes on without it."""
        if self.predictor is None and not self._failed:
            try:
                self.predictor = deixis.load()
            except InputError as error:
                self._failed = True
                warn(f"No boxes are proposed, as the ready model didn't load: {error}")
        return self.predictor

    def _warmed(self) -> Self:
        """A model that finds no boxes is refused now, and not at each frame."""
        assert self.predictor is not None
        if self.predictor.predictor.is_remote:
            raise InputError(
                f"{self.name} sends pictures to another computer. Review would give it frames that "
                "nobody has cleared, so use a model that runs on this one."
            )
        self.predictor.predict(np.zeros((64, 64, 3), np.uint8), "a cup")
        return self


def store_proposals(study: Study, proposer: Proposer) -> int:
    """Gives each canonical frame without a box the model's best one, and counts them."""
    # Saving to an interaction that annotators have labelled would settle their labels.
    named = [name for name in study.annotators if name != UNNAMED]
    taken = {each for name in named for each in study.as_annotator(name).labelled()}
    desk, stored = Desk(study), 0
    wanted = [e for e in study.interactions if e.status != "rejected" and e.id not in taken]
    with counter("Proposing boxes", len(wanted)) as advance:
        for interaction in wanted:
            try:
                stored += _store(study, proposer, desk.read(interaction.id))
            except InputError as error:
                warn(f"{interaction.id} gets no proposal: {error}")
            advance(1)
    return stored


def _store(study: Study, proposer: Proposer, subject: Subject) -> int:
    label, count = subject.label, 0
    boxed = {(box.view, box.index) for box in subject.interaction.boxes}
    for track in subject.timeline.of_kind("video"):
        for index in dict.fromkeys(subject.canonical_frames(track.name)):
            if index is not None and (track.name, index) not in boxed:
                for best in proposer.propose(subject, track.name, index)[:1]:
                    box = BoxLabel(track.moment(index), best["box_px"], "model", proposer.name)
                    label, count = label.with_box(box), count + 1
    if count:
        study.save(subject.interaction.id, label)
    return count
