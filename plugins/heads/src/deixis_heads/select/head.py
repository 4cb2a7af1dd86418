"""Chooses among a detector's candidates, and says how sure it is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from deixis.contracts.masker import Masker
from deixis.cues.weights import weighted, weights
from deixis.learn import Batch, Candidates, Head, SecondLook, Widths
from deixis.predictions import Prediction
from deixis.samples import SAME_OBJECT_IOU, Sample
from deixis_heads import SelectOptions
from deixis_heads.expressions import Expression, parse
from deixis_heads.matches import MATCHES, name_logits
from deixis_heads.select import appearance, conditions, confidence, named, positions, wholeness
from deixis_heads.select.answers import answer
from deixis_heads.select.conditions import Scene
from deixis_heads.select.cues import CueOdds, CuePriors
from deixis_heads.select.exclusion import are_excluded, with_exclusion
from deixis_heads.select.gestures import Gestures
from deixis_heads.select.layers import CorrectedRule
from deixis_heads.select.layout import BoxLayout, iou_with
from deixis_heads.select.mismatches import mismatches
from deixis_heads.select.outlines import with_outlines
from deixis_heads.select.perspective import as_camera_sees
from deixis_heads.select.pointing import look_around, where_to_look
from deixis_heads.select.presence import Presence
from deixis_heads.select.reading import Reading
from deixis_heads.select.usable import expects_a_gesture, is_bare, usable, worth_a_look

PADDING = -1e4
LEARNT_COLUMNS = MATCHES.index("anything") + 1
"""The trained layers read the columns up to this one, and rules read the rest."""


@dataclass(frozen=True)
class Odds:
    words: Tensor
    """(B, K) logits from the words alone."""
    cues: CueOdds
    presence: Tensor
    """(B,) the log-odds that there is such an object, conditions aside."""
    layout: BoxLayout
    readings: list[Reading]
    gestures: Gestures | None
    """The signs behind `cues`, to which their weights are fitted."""

    @property
    def chances(self) -> Tensor:
        """(B, K) before calibration."""
        return (self.words + self.cues.total).softmax(dim=-1)


class SelectHead(Head):
    reads_tokens = ()

    def __init__(self, options: SelectOptions, widths: Widths) -> None:
        super().__init__()
        self.options = options
        self.looks = appearance.Appearance(options, widths)
        by_place = [weights(part)[name] for part, name in positions.RULE]
        self.places = CorrectedRule(by_place, positions.FEATURES, options)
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
        if cues.rays and worth_a_look(cues, parse(sample.text)):
            look = where_to_look(cues, size_px)
        elif cues.gaze_px:
            look = look_around(cues.gaze_px, size_px)
        else:
            return None
        return look._replace(zoom=look.zoom and options.zoom) if look.region.area else None

    def look_closer(self, sample: Sample, found: Candidates, masker: Masker | None) -> Sample:
        sample = with_exclusion(sample, self.options.exclude)
        if masker is None:
            return sample
        real = found.features.mask[0]
        return with_outlines(sample, found.boxes[0, real], found.scores[0, real], masker)

    def forward(self, fused: Tensor, batch: Batch) -> Odds:
        odds, masks = self._odds(fused, batch), [sample.excluded for sample in batch.samples]
        if self.training or all(mask is None for mask in masks):
            return odds
        # The speaker doesn't know what is excluded, and may mean just that.
        as_seen = replace(batch, samples=[replace(each, excluded=None) for each in batch.samples])
        excluded = torch.stack(list(map(are_excluded, odds.layout.boxes, masks)))
        shares = (self._odds(fused, as_seen).chances * excluded).sum(dim=-1).tolist()
        pairs = zip(odds.readings, shares, strict=True)
        return replace(odds, readings=[replace(it, means_excluded=share) for it, share in pairs])

    def _odds(self, fused: Tensor, batch: Batch) -> Odds:
        found, samples = batch.candidates, batch.samples
        assert found is not None
        said, assumed = zip(*map(as_camera_sees, samples), strict=True)
        cues = [usable(sample) for sample in samples]
        # Half precision can't tell neighbouring boxes or angles apart.
        with torch.autocast(fused.device.type, enabled=False):
            matches = with_all_columns(found.scores)
            learnt = matches[..., :LEARNT_COLUMNS]
            allowed, any_allowed = _allowed(found, samples)
            layout = BoxLayout.of(found.boxes, allowed)
            box_signs = wholeness.signs(found.scores, matches, layout)
            seen = appearance.evidence(learnt, layout, said)
            looks = self.looks.score.by_rule(seen)
            scenes = [Scene.of(found, layout, matches, looks, row) for row in range(len(said))]
            met = torch.stack([conditions.met(*pair) for pair in zip(said, scenes, strict=True)])

            # "The left red cup" is the leftmost of the red ones.
            placed = positions.evidence(looks + met.log(), learnt, layout, said)
            words = self.looks(seen, found.features.tokens, layout.real, fused.float())
            prior = self.looks.prior(named.signs(box_signs, matches, layout, said))
            words = words + prior + self.places(placed)
            # What was learnt of words favours large things, which is no guide to "that one".
            any_object = wholeness.log_chances(box_signs, matches, layout)
            any_object = any_object + self.places.by_rule(placed)
            is_open = words.new_tensor(list(map(leaves_it_open, said, samples))).bool()
            words = torch.where(is_open[:, None], any_object, words) + met.log()

            images = [sample.image for sample in samples if sample.image]
            size_px = words.new_tensor([(image.width, image.height) for image in images])
            boxes_px = layout.boxes * size_px.repeat(1, 2)[:, None]
            outlines = [sample.cues.outlines for sample in samples]
            gestures = Gestures.of(cues, said, outlines, size_px, layout, box_signs)

            notes = [[*each.notes, *more] for each, more in zip(cues, assumed, strict=True)]
            whole, names = wholeness.is_whole(box_signs), map(name_logits, found.scores)
            rows = zip(said, scenes, met, notes, whole, names, strict=True)
            return Odds(
                words.masked_fill(~layout.real, PADDING),
                self.cues(boxes_px, size_px, cues, said, gestures),
                self.presence(learnt, layout, said).masked_fill(~any_allowed, PADDING),
                layout,
                [Reading(*row) for row in rows],
                gestures,
            )

    def loss(self, output: Odds, batch: Batch) -> Tensor:
        """Each sample counts with its cues and without, so that neither way is neglected."""
        iou = iou_with(output.layout.boxes, batch.true_boxes()) * output.layout.real
        credit = ((iou - 0.4) / 0.4).clamp(0, 1)
        with_cues = output.words + output.cues.total
        choice = _surprise(output.words, credit) + _surprise(with_cues, credit)
        absence = binary_cross_entropy_with_logits(output.presence, _present(batch, iou))
        return choice.mean() / 2 + absence

    @torch.no_grad()
    def predict(self, output: Odds, batch: Batch) -> list[Prediction]:
        logits, presence = _calibrated(output, self.calibration)
        predictions = []
        for row, sample in enumerate(batch.samples):
            chances = logits[row].softmax(dim=-1)
            by_ray = output.cues.by_ray[row] @ chances
            reading = confidence.with_gesture(output.readings[row], usable(sample), by_ray)
            if_indicated = weighted("presence", confidence.presence_signs(reading, chances))
            is_there = float((presence[row] + if_indicated).sigmoid())
            predictions.append(answer(sample, reading, logits[row], is_there, self.options))
        return predictions

    def calibrate(self, val: Iterable[tuple[Odds, Batch]]) -> None:
        """Fits three numbers, held near zero by a prior so that a small val set can do no harm."""
        seen = []
        for odds, batch in val:
            iou = iou_with(odds.layout.boxes, batch.true_boxes()) * odds.layout.real
            seen.append((odds, iou, _present(batch, iou)))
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


def with_all_columns(scores: Tensor) -> Tensor:
    return scores[..., [min(column, scores.shape[-1] - 1) for column in range(len(MATCHES))]]


def _allowed(found: Candidates, samples: Sequence[Sample]) -> tuple[Tensor, Tensor]:
    """(B, K) the candidates that aren't excluded, and (B,) whether there are any. If there are
    none, all stay, since an answer always has a box."""
    real, excluded = found.features.mask, [sample.excluded for sample in samples]
    allowed = real & ~torch.stack(list(map(are_excluded, found.boxes, excluded)))
    any_allowed = allowed.any(dim=1)
    return torch.where(any_allowed[:, None], allowed, real), any_allowed


def leaves_it_open(said: Expression, sample: Sample) -> bool:
    """Whether any object may be meant, and it is for a gesture to say which."""
    is_cued = bool(sample.cues.rays or sample.cues.gaze_px)
    return is_bare(said) and (is_cued or expects_a_gesture(said))


def _calibrated(odds: Odds, calibration: Tensor) -> tuple[Tensor, Tensor]:
    words, presence, shift = calibration
    return odds.words * words.exp() + odds.cues.total, odds.presence * presence.exp() + shift


def _present(batch: Batch, like: Tensor) -> Tensor:
    return like.new_tensor([sample.box is not None for sample in batch.samples])


def _surprise(logits: Tensor, credit: Tensor) -> Tensor:
    """(B,) minus the log of the expected credit; zero where no candidate earns any."""
    earned = (logits.log_softmax(dim=-1) + credit.log().clamp(min=PADDING)).logsumexp(dim=-1)
    return -earned * credit.any(dim=-1)
