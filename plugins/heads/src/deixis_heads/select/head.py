"""Chooses among a detector's candidates, and says how sure it is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from deixis.learn import Batch, Head, Widths
from deixis.predictions import Alternative, Prediction
from deixis.samples import Box, Sample
from deixis_heads import SelectOptions
from deixis_heads.select import looks, places
from deixis_heads.select.correction import Corrected
from deixis_heads.select.cues import CuePriors, usable
from deixis_heads.select.layout import Layout, iou_with
from deixis_heads.select.mismatches import mismatches
from deixis_heads.select.perspective import as_camera_sees
from deixis_heads.select.presence import Presence

SAME_OBJECT_IOU = 0.5
LEAST_ALTERNATIVE = 0.01
PADDING = -1e4


@dataclass(frozen=True)
class Odds:
    words: Tensor
    """(B, K) logits from the words alone."""
    cues: Tensor
    """(B, K) what the cues add."""
    presence: Tensor
    """(B,) the log-odds that there is such an object."""
    layout: Layout
    notes: list[list[str]]


class SelectHead(Head):
    reads_tokens = ()

    def __init__(self, options: SelectOptions, widths: Widths) -> None:
        super().__init__()
        self.alternatives = options.alternatives
        self.looks, self.places = (
            looks.Looks(options, widths),
            Corrected(places.RULE, places.FEATURES, options),
        )
        self.cues, self.presence = CuePriors(options.stray_cues), Presence(options)
        # The log of the words' sharpness and of the presence's, and a shift of the presence.
        self.calibration = nn.Buffer(torch.zeros(3))

    @classmethod
    def lessons(cls, options: SelectOptions, samples: Sequence[Sample]) -> Sequence[Sample]:
        return [*samples, *mismatches(samples, options.mismatches)]

    def forward(self, fused: Tensor, batch: Batch) -> Odds:
        found = batch.candidates
        assert found is not None
        said, assumed = zip(*map(as_camera_sees, batch.samples), strict=True)
        cues = [usable(sample) for sample in batch.samples]
        notes = [
            [*each.notes, *notes, *([] if words.description else ["there were no words to go by"])]
            for each, notes, words in zip(cues, assumed, said, strict=True)
        ]
        # Half precision can't tell neighbouring boxes or angles apart.
        with torch.autocast(fused.device.type, enabled=False):
            layout = Layout.of(found.boxes, found.features.mask)
            seen = looks.evidence(found.scores, layout, said)
            placed = places.evidence(self.looks.score.by_rule(seen), found.scores, layout, said)
            words = self.looks(seen, found.features.tokens, layout.real, fused.float())
            words = words + self.places(placed)
            return Odds(
                words.masked_fill(~layout.real, PADDING),
                self.cues(found.boxes, batch.samples, cues),
                self.presence(found.scores, layout, said),
                layout,
                notes,
            )

    def loss(self, output: Odds, batch: Batch) -> Tensor:
        """Each sample counts with its cues and without, so that neither way is neglected."""
        iou = iou_with(output.layout.boxes, batch.true_boxes()) * output.layout.real
        credit = ((iou - 0.4) / 0.4).clamp(0, 1)
        choice = _surprise(output.words, credit) + _surprise(output.words + output.cues, credit)
        absence = binary_cross_entropy_with_logits(output.presence, _present(batch, iou))
        return choice.mean() / 2 + absence

    def predict(self, output: Odds, batch: Batch) -> list[Prediction]:
        logits, presence = _calibrated(output, self.calibration)
        chances, same = logits.softmax(dim=-1), output.layout.iou >= SAME_OBJECT_IOU
        same |= torch.eye(same.shape[1], dtype=torch.bool, device=same.device)  # boxes of no area
        predictions = []
        for row, (sample, there) in enumerate(
            zip(batch.samples, presence.sigmoid().tolist(), strict=True)
        ):
            assert sample.image is not None
            boxes, size_px = output.layout.boxes[row], (sample.image.width, sample.image.height)
            best, *others = (
                Alternative(there * chance, box.scaled(*size_px))
                for box, chance in _objects(boxes, chances[row], same[row], 1 + self.alternatives)
            )
            absent = ["nothing in the image seems to match the words"] if there < 0.5 else []
            predictions.append(
                Prediction(
                    box=best.box,
                    score=best.score,
                    alternatives=tuple(others),
                    presence=there,
                    notes=(*output.notes[row], *absent),
                )
            )
        return predictions

    def calibrate(self, val: Iterable[tuple[Odds, Batch]]) -> None:
        """Fits three numbers, held near zero by a prior so that a small val set can do no harm."""
        seen = [
            (odds, iou, _present(batch, iou))
            for odds, batch in val
            for iou in [iou_with(odds.layout.boxes, batch.true_boxes()) * odds.layout.real]
        ]
        fitted = torch.zeros_like(self.calibration, requires_grad=True)
        optimizer = torch.optim.LBFGS([fitted], line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimizer.zero_grad()
            total = (fitted / 0.3).square().sum() / 2
            for odds, iou, present in seen:
                logits, presence = _calibrated(odds, fitted)
                total = total + _surprise(logits, (iou >= SAME_OBJECT_IOU).float()).sum()
                total = total - logsigmoid(presence * (2 * present - 1)).sum()
            total.backward()
            return total

        optimizer.step(loss)
        self.calibration.copy_(fitted.detach())


def _calibrated(odds: Odds, calibration: Tensor) -> tuple[Tensor, Tensor]:
    words, presence, shift = calibration
    return odds.words * words.exp() + odds.cues, odds.presence * presence.exp() + shift


def _present(batch: Batch, like: Tensor) -> Tensor:
    return like.new_tensor([sample.box is not None for sample in batch.samples])


def _surprise(logits: Tensor, credit: Tensor) -> Tensor:
    """(B,) minus the log of the expected credit; zero where no candidate earns any."""
    earned = (logits.log_softmax(dim=-1) + credit.log().clamp(min=PADDING)).logsumexp(dim=-1)
    return -earned * credit.any(dim=-1)


def _objects(boxes: Tensor, chances: Tensor, same: Tensor, most: int) -> list[tuple[Box, float]]:
    """The likeliest distinct objects: the mean of each one's boxes, and the chance of them all."""
    objects: list[tuple[Box, float]] = []
    while len(objects) < most:
        pooled = (same * chances).sum(dim=-1)
        index = int((pooled + chances / 2).argmax())
        if objects and pooled[index] < LEAST_ALTERNATIVE:
            break
        mean = ((chances * same[index] / pooled[index]) @ boxes).clamp(0, 1)
        objects.append((Box(*mean.tolist()), min(float(pooled[index]), 1.0)))
        chances = chances * ~same[index]
    return sorted(objects, key=lambda each: -each[1])
