"""The PyTorch Lightning trainer for Deixis."""

import os
from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from deixis import Component, hookimpl
from deixis.spec import TrainOptions

CONTRACT_VERSION = 1


class LightningOptions(TrainOptions):
    weight_decay: NonNegativeFloat = 0.01
    """AdamW's weight decay."""
    t_0: PositiveInt = 4
    """Epochs in the first cycle of cosine annealing with warm restarts."""
    t_mult: PositiveInt = 2
    """How many times longer each cycle is than the one before."""
    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"] = "auto"
    """Lightning's accelerator. `auto` takes a GPU only if torch can run on it."""
    devices: PositiveInt | list[NonNegativeInt] | Literal["auto"] = 1
    """How many devices on each node, or which ones."""
    num_nodes: PositiveInt = 1
    """How many machines. Start the same `deixis run` on each, with `srun` or `torchrun`."""
    strategy: str = "auto"
    """Lightning's strategy, such as `ddp`."""
    precision: Literal["32-true", "bf16-mixed", "16-mixed"] = "32-true"
    """Lightning's precision."""
    logger: Literal["tensorboard", "csv"] | None = None
    """Where to log as well, under `logs/` in the output folder."""

    def is_launched(self) -> bool:
        """Whether `srun` or `torchrun` has started a process for each device."""
        return (self.num_nodes > 1 or self.devices != 1) and self._rank() is not None

    def is_follower(self) -> bool:
        return self.is_launched() and self._rank() != 0

    @staticmethod
    def _rank() -> int | None:
        if "RANK" in os.environ and "TORCHELASTIC_RUN_ID" in os.environ:
            return int(os.environ["RANK"])
        several = int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1
        return int(os.environ["SLURM_PROCID"]) if several else None


@hookimpl
def deixis_trainers() -> list[Component]:
    return [
        Component(
            "lightning",
            "deixis_lightning.trainer:Lightning",
            LightningOptions,
            summary="AdamW and cosine warm restarts, on any of Lightning's accelerators.",
        )
    ]
