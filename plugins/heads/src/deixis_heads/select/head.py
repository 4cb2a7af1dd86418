"""Chooses among a detector's candidates, and says how sure it is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from deixis.learn import Batch, Head, SecondLook, Widths
from deixis.predictions import Prediction
from deixis.samples import SAME_OBJECT_IOU, Sample
from deixis_heads import SelectOptions
from deixis_heads.matches import MATCHES, name_logits
from deixis_heads.select import appearance, conditions, positions
from deixis_heads.select.answers import answer
from deixis_heads.select.conditions import Scene
from deixis_heads.select.cues import CuePriors, is_bare, usable
from deixis_heads.select.layers import CorrectedRule
from deixis_heads.select.layout import BoxLayout, iou_with
from deixis_heads.select.mismatches import mismatches
from deixis_heads.select.perspective import as_camera_sees
from deixis_heads.select.pointing import where_to_look
from deixis_heads.select.presence import Presence
from deixis_heads.select.reading import Reading

PADDING = -1e4
LEARNT_COLUMNS = MATCHES.index("anything") + 1
"""The trained layers read the columns up to this one, and rules read the rest."""
THING_LOGIT, THING_SLOPE = -0.87, 2.65
"""Where a cue alone must choose, a box counts by its chance of being a thing. That levels off past
a typical target's logit, as people don't prefer what a detector knows best. From words_fit.py."""


@dataclass(frozen=True)
class Odds:
    words: Tensor
    """(B, K) logits from the words alone."""
    cues: Tensor
    """(B, K) what the cues add."""
    presence: Tensor
    """(B,) the log-odds that there is such an object, conditions aside."""
    layout: BoxLayout
    readings: list[Reading]


class SelectHead(Head):
    reads_tokens = ()

    def __init__(self, options: SelectOptions, widths: Widths) -> None:
        super().__init__()
        self.options = options
        self.looks = appearance.Appearance(options, widths)
        self.places = CorrectedRule(positions.RULE, positions.FEATURES, options)
        self.cues, self.presence = CuePriors(options.stray_cues), Presence(options)
        # The log of the words' sharpness and of the presence's, and a shift of the presence.
        self.calibration = nn.Buffer(torch.zeros(3))

    @classmethod
    def training_samples(
        cls, options: SelectOptions, samples: Sequence[Sample]
    ) -> Sequence[Sample]:
        return [*samples, *mismatches(samples, options.mismatches)]

    @classmethod
    def second_look(cls, options: SelectOptions, sample: Sample) -> SecondLook | None:
        if sample.image is None:
            return None
        cues, size_px = usable(sample), (sample.image.width, sample.image.height)
        look = where_to_look(cues.pointing, replace(sample.cues, gaze_px=cues.gaze_px), size_px)
        return look and look._replace(zoom=look.zoom and options.zoom)

    def forward(self, fused: Tensor, batch: Batch) -> Odds:
        found = batch.candidates
        assert found is not None
        said, assumed = zip(*map(as_camera_sees, batch.samples), strict=True)
        cues = [usable(sample) for sample in batch.samples]
        # Half precision can't tell neighbouring boxes or angles apart.
        with torch.autocast(fused.device.type, enabled=False):
            matches = _with_all_columns(found.scores)
            learnt = matches[..., :LEARNT_COLUMNS]
            layout = BoxLayout.of(found.boxes, found.features.mask)
            seen = appearance.evidence(learnt, layout, said)
            looks = self.looks.score.by_rule(seen)
            scenes = [Scene.of(found, layout, matches, looks, row) for row in range(len(said))]
            met = torch.stack([conditions.met(*pair) for pair in zip(said, scenes, strict=True)])
            notes = [[*each.notes, *more] for each, more in zip(cues, assumed, strict=True)]
            whole = logsigmoid(THING_SLOPE * (matches[..., MATCHES.index("pointable")] + 2)).exp()
            names = map(name_logits, found.scores)
            rows = zip(said, scenes, met, notes, whole, names, cues, strict=True)
            readings = [Reading(*row, float(bool(c.rays or c.gaze_px))) for *row, c in rows]
            met = met.log()
            # "The left red cup" is the leftmost of the red ones.
            placed = positions.evidence(looks + met, learnt, layout, said)
            words = self.looks(seen, found.features.tokens, layout.real, fused.float())
            words = words + self.places(placed)
            # What was learnt of words favours large things, which is no guide to "that one".
            cued = [
                is_bare(s) and bool(c.rays or c.gaze_px) for s, c in zip(said, cues, strict=True)
            ]
            thing = _is_a_thing(matches, layout) + self.places.by_rule(placed)
            words = torch.where(words.new_tensor(cued, dtype=torch.bool)[:, None], thing, words)
            return Odds(
                (words + met).masked_fill(~layout.real, PADDING),
                self.cues(layout, matches, batch.samples, cues, said),
                self.presence(learnt, layout, said),
                layout,
                readings,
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
        rows = zip(batch.samples, output.readings, logits, presence.sigmoid().tolist(), strict=True)
        return [answer(*row, self.options) for row in rows]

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


def _with_all_columns(scores: Tensor) -> Tensor:
    return scores[..., [min(column, scores.shape[-1] - 1) for column in range(len(MATCHES))]]


def _is_a_thing(matches: Tensor, layout: BoxLayout) -> Tensor:
    """(B, K) log-probabilities. An object counts once, though a large one has many boxes."""
    each = logsigmoid(THING_SLOPE * (matches[..., MATCHES.index("pointable")] - THING_LOGIT))
    together = ((layout.iou >= SAME_OBJECT_IOU) * each.exp()[:, None]).sum(dim=-1)
    return each - together.clamp(min=1).log()


def _calibrated(odds: Odds, calibration: Tensor) -> tuple[Tensor, Tensor]:
    words, presence, shift = calibration
    return odds.words * words.exp() + odds.cues, odds.presence * presence.exp() + shift


def _present(batch: Batch, like: Tensor) -> Tensor:
    return like.new_tensor([sample.box is not None for sample in batch.samples])


def _surprise(logits: Tensor, credit: Tensor) -> Tensor:
    """(B,) minus the log of the expected credit; zero where no candidate earns any."""
    earned = (logits.log_softmax(dim=-1) + credit.log().clamp(min=PADDING)).logsumexp(dim=-1)
    return -earned * credit.any(dim=-1)
