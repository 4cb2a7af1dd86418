"""The head contract as a check."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from deixis.contracts.task import Task, without_answer
from deixis.learn import Batch, Candidates, Head, Widths
from deixis.predictions import Prediction
from deixis.samples import Box, Picture, Sample
from deixis.testing.task import stored
from deixis.testing.tensors import WIDTHS, close, random_features, random_streams

__all__ = ["check_head"]

PICTURE = Picture(Path(), "made up", 640, 480)
BOXES = (Box(10, 20, 200, 220), Box(300, 100, 500, 400), Box(50, 300, 150, 470))
CHOICES = (("a", "b", "c", "d"), ("a", "b"), ("a", "b", "c"))
STEPS = 40
SCORE_COLUMNS = 5


def check_head(
    build: Callable[[Widths], Head],
    needs: Collection[str] = ("boxes",),
    task: Task | None = None,
    streams: Mapping[str, Sequence[int]] | None = None,
) -> None:
    """Checks that the head learns, answers in pixels, and sees neither its batch nor the truth.

    `needs` is that of its component. For a `task` of your own, the samples have boxes.
    `streams` has the (steps, ...) shape of each array that it reads.
    """
    torch.manual_seed(0)
    head, batch = build(WIDTHS), _batch(needs)
    head.task = task
    fused = torch.cat([each.pooled for each in batch.features.values()], dim=-1)
    batch = replace(batch, streams=random_streams(len(fused), streams))
    head.start_from(batch.samples)
    optimiser = torch.optim.Adam(head.parameters(), lr=2e-3)
    losses = []
    for _ in range(STEPS):
        loss = head.loss(head(fused, batch), batch)
        assert loss.ndim == 0, "the loss must be one number"
        assert loss.isfinite(), "the loss must be finite"
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert min(losses[STEPS // 2 :]) < losses[0], "training must lower the loss"

    predictions = _predict(head, batch, slice(None))
    assert len(predictions) == len(batch.samples), "there must be one prediction for each sample"
    for prediction, sample in zip(predictions, batch.samples, strict=True):
        _check_prediction(stored(prediction), sample)
        scores = head.score(prediction, sample)
        assert scores, "a sample with an answer must be scored"
        assert all(0 <= value <= 1 for value in scores.values()), "metrics run from 0 to 1"
    unanswered = list(map(without_answer, batch.samples))
    blind = _predict(head, replace(batch, samples=unanswered), slice(None))
    assert blind == predictions, "a prediction depends on the sample's answer"
    first = slice(len(batch.samples[0].choices) or 1)
    [alone] = _predict(head, replace(batch, samples=batch.samples[:1]), first)
    assert close(_numbers(alone), _numbers(predictions[0])), "a prediction depends on its batch"
    if found := batch.candidates:
        head = build(WIDTHS)  # the trained one may have learnt to pass over this very padding
        # The last row has the most padding. Alone, it has none.
        real = (slice(-1, None), slice(int(found.features.mask[-1].sum())))
        tokens = replace(
            found.features[-1:], tokens=found.features.tokens[real], mask=found.features.mask[real]
        )
        bare = Batch(
            batch.samples[-1:],
            {modality: each[-1:] for modality, each in batch.features.items()},
            Candidates(tokens, found.boxes[real], found.scores[real]),
            {name: each[-1:] for name, each in batch.streams.items()},
        )
        unpadded, padded = (_predict(head, each, slice(None))[-1] for each in (bare, batch))
        assert close(_numbers(unpadded), _numbers(padded)), (
            "a prediction depends on the padding of its candidates"
        )


def _batch(needs: Collection[str]) -> Batch:
    if "choices" in needs:
        samples = [Sample(id="", image=PICTURE, text="which", choices=c, answer=1) for c in CHOICES]
        return Batch(samples, random_features(sum(map(len, CHOICES))))
    samples = [Sample(id="", image=PICTURE, text="the cup", box=box) for box in BOXES]
    features = random_features(len(BOXES))
    if "candidates" not in needs:
        return Batch(samples, features)
    mask = features["vision"].mask
    offered = [BOXES[k % len(BOXES)].scaled(1 / (640 + k), 1 / 480) for k in range(mask.shape[1])]
    boxes = torch.tensor(offered) * mask[..., None]
    scores = (torch.randn(*mask.shape, SCORE_COLUMNS) - 3) * mask[..., None]
    return Batch(samples, features, Candidates(features["vision"], boxes, scores))


@torch.no_grad()
def _predict(head: Head, batch: Batch, rows: slice) -> list[Prediction]:
    found = batch.candidates
    batch = Batch(
        batch.samples,
        {modality: each[rows] for modality, each in batch.features.items()},
        found and Candidates(found.features[rows], found.boxes[rows], found.scores[rows]),
        {name: each[rows] for name, each in batch.streams.items()},
    )
    fused = torch.cat([each.pooled for each in batch.features.values()], dim=-1)
    return head.predict(head.eval()(fused, batch), batch)


def _check_prediction(prediction: Prediction, sample: Sample) -> None:
    assert prediction.score is None or 0 <= prediction.score <= 1, "a score is a probability"
    if prediction.value is not None:
        return
    if sample.choices:
        assert prediction.choice in range(len(sample.choices)), (
            "the choice must be an option's index"
        )
        return
    assert prediction.box is not None, "a prediction needs a box"
    x1, y1, x2, y2 = prediction.box
    assert 0 <= x1 <= x2 <= PICTURE.width and 0 <= y1 <= y2 <= PICTURE.height, (  # noqa: PT018
        "a box must be x1, y1, x2, y2 inside the image"
    )
    assert max(prediction.box) > 1, "a predicted box is in pixels, not fractions"


def _numbers(prediction: Prediction) -> torch.Tensor:
    return torch.tensor([*(prediction.box or ()), prediction.choice or 0, prediction.score or 0.0])
