"""The model as Lightning sees it: steps, the optimiser, and the best weights so far."""

from statistics import fmean
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.optim.lr_scheduler import CosineAnnealingWarmRestarts
from torch.utils.data import DataLoader, DistributedSampler

from deixis.kit import digest
from deixis.learn import Batch, Curve, Model, TrainingPlan
from deixis.predictions import Scores, mean_percent
from deixis_lightning import LightningOptions


class Module(pl.LightningModule):
    def __init__(self, model: Model, plan: TrainingPlan, options: LightningOptions) -> None:
        super().__init__()
        self.model, self.plan, self.options = model, plan, options
        self.curve: Curve = []
        self.best_weights: dict[str, Tensor] = {}
        self._train_losses: list[Tensor] = []
        self._val_losses: list[Tensor] = []
        self._val_scores: list[Scores] = []

    def train_dataloader(self) -> DataLoader[Any]:
        samples: Any = self.plan.train
        # This sampler's order depends on the seed and the epoch alone, so resuming changes nothing.
        sampler: DistributedSampler[Any] = DistributedSampler(
            samples, self.trainer.world_size, self.global_rank, seed=self._seed()
        )
        return self._loader(samples, sampler=sampler)

    def val_dataloader(self) -> DataLoader[Any]:
        """Every process scores all of val: they agree on the best epoch, and count none twice."""
        return self._loader(self.plan.val)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        options = self.options
        optimizer = torch.optim.AdamW(
            self.model.parameter_groups(), options.lr, weight_decay=options.weight_decay, fused=True
        )
        steps = len(self.train_dataloader())
        schedule = CosineAnnealingWarmRestarts(optimizer, options.t_0 * steps, options.t_mult)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_train_epoch_start(self) -> None:
        torch.manual_seed(self._seed(self.current_epoch, self.global_rank))

    def training_step(self, batch: Batch) -> Tensor:
        loss = self.model.head.loss(self.model(batch), batch)
        self._train_losses.append(loss.detach())
        return loss

    def validation_step(self, batch: Batch) -> None:
        head, output = self.model.head, self.model(batch)
        self._val_losses.append(head.loss(output, batch) * len(batch.samples))
        self._val_scores += map(head.score, head.predict(output, batch), batch.samples)

    def on_validation_epoch_end(self) -> None:
        epoch = {
            "train_loss": float(torch.stack(self._train_losses).mean()),
            "val_loss": float(torch.stack(self._val_losses).sum()) / len(self.plan.val),
            "val_score": fmean(mean_percent(self._val_scores).values() or [0]),
        }
        self._train_losses, self._val_losses, self._val_scores = [], [], []
        self.curve.append(epoch)
        if max(self.curve, key=lambda each: (each["val_score"], -each["val_loss"])) is epoch:
            weights = self.model.state_dict().items()
            self.best_weights = {name: tensor.to("cpu", copy=True) for name, tensor in weights}
        if self.logger:
            self.logger.log_metrics({**epoch, "epoch": self.current_epoch}, self.global_step)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(curve=self.curve, best_weights=self.best_weights)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.curve, self.best_weights = checkpoint["curve"], checkpoint["best_weights"]

    def _loader(self, samples: Any, **arguments: Any) -> DataLoader[Any]:
        # With a generator of its own, a loader draws nothing from the stream that dropout uses.
        return DataLoader(
            samples,
            self.options.batch_size,
            collate_fn=self.plan.collate,
            generator=torch.Generator(),
            **arguments,
        )

    def _seed(self, *salt: int) -> int:
        return int(digest(self.options.seed, salt)[:12], 16)
