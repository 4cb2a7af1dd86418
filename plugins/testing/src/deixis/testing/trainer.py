"""The trainer contract as a check."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from deixis.learn import Batch, Model, Trainer, TrainingPlan
from deixis.predictions import mean_percent
from deixis.samples import Sample

__all__ = ["check_trainer"]


class _Interruption(Exception):
    pass


@dataclass
class _Counting:
    plan: TrainingPlan
    limit: int | None = None
    calls: int = 0

    def __call__(self, samples: Sequence[Sample]) -> Batch:
        self.calls += 1
        if self.calls == self.limit:
            raise _Interruption
        return self.plan.collate(samples)


def check_trainer(trainer: Trainer, model: Model, plan: TrainingPlan) -> None:
    """Checks that the best epoch is kept, and that an interrupted fit resumes to the same end.

    Give the trainer at least three epochs.
    """
    first_weights = {name: tensor.clone() for name, tensor in model.state_dict().items()}

    def fit(name: str, collate: _Counting) -> list[dict[str, float]]:
        model.load_state_dict(first_weights)
        folder = plan.checkpoints / name
        return trainer.fit(
            model.train(), TrainingPlan(name, plan.train, plan.val, collate, folder, plan.logs)
        )

    straight, resumed = _Counting(plan), _Counting(plan)
    curve = fit("straight", straight)
    weights = [tensor.clone() for tensor in model.parameters()]
    predictions = model.predict([plan.collate(plan.val)])
    metrics = mean_percent(list(map(model.head.score, predictions, plan.val))).values()
    best = max(epoch["val_score"] for epoch in curve)
    assert abs(sum(metrics) / len(metrics) - best) < 1e-6, "the best epoch by val must be kept"

    try:
        fit("resumed", _Counting(plan, limit=straight.calls - 1))
    except _Interruption:
        assert fit("resumed", resumed) == curve, "an interruption must not change the curve"
    assert 0 < resumed.calls < straight.calls, "a fit must resume from the last finished epoch"
    assert all(map(torch.equal, model.parameters(), weights)), (
        "resuming must not change the weights"
    )
