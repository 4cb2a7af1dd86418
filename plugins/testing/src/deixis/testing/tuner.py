"""The tuner contract as a check."""

from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from deixis.learn import Tuner
from deixis.learn.tuning import apply_changes
from deixis.testing.tensors import close
from deixis.testing.tiny import TinyBackbone, pooled

__all__ = ["check_tuner"]

TEXTS = ("the red cup", "a box")


def check_tuner(tuner: Tuner) -> None:
    """Tunes a tiny transformer, and checks that the changes alone give the tuned one again."""
    backbone, fresh = TinyBackbone(), TinyBackbone()
    before = pooled(backbone, *TEXTS)
    with TemporaryDirectory() as scratch:
        tuner.attach(backbone, Path(scratch))
        assert close(pooled(backbone.eval(), *TEXTS), before), "attaching must change no output"
        trained = [each for each in backbone.parameters() if each.requires_grad]
        assert trained, "some parameters must require gradients"
        optimiser = torch.optim.Adam(trained, lr=0.01)
        for _ in range(2):
            pooled(backbone, *TEXTS).sum().backward()
            optimiser.step()
        after = pooled(backbone, *TEXTS)
        assert not any(Path(scratch).iterdir()), "files in `scratch` must have no name"
    assert not close(after, before), "training must change the output"
    apply_changes(fresh, tuner.changes(backbone))
    assert close(pooled(fresh, *TEXTS), after), "`changes` must hold all that training changed"
