"""Sets Lightning up from the spec, and resumes from the last finished epoch."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from lightning_fabric.utilities.exceptions import MisconfigurationException
from pytorch_lightning.loggers import CSVLogger, Logger, TensorBoardLogger
from pytorch_lightning.plugins.io import TorchCheckpointIO

from deixis import InputError
from deixis.kit import counter, whole
from deixis.learn import Curve, Model, Trainer, TrainingPlan, torch_device
from deixis_lightning import LightningOptions
from deixis_lightning.module import Module

# Lightning sets this as it is imported. torch then takes any card that the driver counts for
# usable, and if CUDA can't start on it, the optimizer fails even when it trains on the CPU.
os.environ.pop("PYTORCH_NVML_BASED_CUDA_CHECK", None)


class Lightning(Trainer):
    def __init__(self, options: LightningOptions) -> None:
        self.options = options

    def fit(self, model: Model, plan: TrainingPlan) -> Curve:
        last = plan.checkpoints / "last.ckpt"
        with _quiet():
            trainer = self._trainer(plan, _EachEpoch(last, plan.name))
            try:
                module = Module(model, plan, self.options)
                trainer.fit(module, ckpt_path=last if last.exists() else None, weights_only=True)
            except SystemExit:
                if trainer.interrupted:  # Lightning turns Ctrl-C into exit code 1
                    raise KeyboardInterrupt from None
                raise
        # Spawned processes trained copies of the module, and left their results in the file.
        if not module.curve:
            module.on_load_checkpoint(torch.load(last, "cpu", weights_only=True))
        model.load_state_dict(module.best_weights)
        return module.curve

    def _trainer(self, plan: TrainingPlan, callback: pl.Callback) -> pl.Trainer:
        options = self.options
        if options.num_nodes > 1 and not options.is_launched():
            raise InputError("train.num_nodes: start `deixis run` with `srun` or `torchrun`.")
        # Inside a job that is one process, SLURM's variables must not make Lightning wait for more.
        alone = [] if options.is_launched() else [LightningEnvironment()]
        accelerator, devices = self._hardware()
        try:
            return pl.Trainer(
                max_epochs=options.epochs,
                accelerator=accelerator,
                devices=devices,
                num_nodes=options.num_nodes,
                strategy=self._strategy(),
                precision=options.precision,
                logger=self._logger(plan.logs),
                callbacks=[callback],
                plugins=[_WholeCheckpoints(), *alone],
                default_root_dir=plan.checkpoints,
                use_distributed_sampler=False,
                num_sanity_val_steps=0,
                enable_checkpointing=False,
                enable_model_summary=False,
                enable_progress_bar=False,
            )
        except (MisconfigurationException, ValueError) as error:
            raise InputError(f"train: {error}") from None

    def _hardware(self) -> tuple[str, int | list[int] | str]:
        """Lightning would take any card that the driver counts, even one that torch can't use."""
        accelerator, devices = self.options.accelerator, self.options.devices
        if accelerator == "cpu":
            return accelerator, devices
        best = torch_device("auto")
        if best.type == "cuda" and devices == 1 and accelerator != "mps":
            return "cuda", [best.index]
        if best.type in ("cuda", "mps"):
            return accelerator, devices
        if accelerator != "auto":
            raise InputError(
                f'train.accelerator: torch can use no "{accelerator}" device here. Set it to auto.'
            )
        return "cpu", devices

    def _strategy(self) -> str:
        """Lightning's `ddp` reruns the whole command for each device, so spawn them instead."""
        strategy = self.options.strategy
        if self.options.is_launched() or (self.options.devices == 1 and strategy == "auto"):
            return strategy
        if strategy == "auto":
            return "ddp_spawn"
        return strategy if "spawn" in strategy else strategy.replace("ddp", "ddp_spawn", 1)

    def _logger(self, folder: Path) -> Logger | bool:
        if self.options.logger is None:
            return False
        logger = TensorBoardLogger if self.options.logger == "tensorboard" else CSVLogger
        return logger(folder.parent, name=folder.name)


class _EachEpoch(pl.Callback):
    """Shows progress, and saves a checkpoint after every epoch."""

    def __init__(self, last: Path, name: str) -> None:
        self.last, self.name = last, name
        self._shown = ExitStack()

    def on_train_start(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        if trainer.is_global_zero:
            steps = int(trainer.num_training_batches) * (trainer.max_epochs or 0)
            self._advance = self._shown.enter_context(counter(f"Training {self.name}", steps))
            self._advance(trainer.global_step)

    def on_train_batch_end(self, trainer: pl.Trainer, *_: Any) -> None:
        if trainer.is_global_zero:
            self._advance(1)

    def on_train_epoch_end(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        trainer.save_checkpoint(self.last, weights_only=False)

    def on_train_end(self, *_: Any) -> None:
        self._shown.close()

    def on_exception(self, *_: Any) -> None:
        self._shown.close()


class _WholeCheckpoints(TorchCheckpointIO):
    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        with whole(Path(path)) as draft:
            torch.save(checkpoint, draft)


@contextmanager
def _quiet() -> Iterator[None]:
    """Keeps Lightning's banners and advice, which a sweep would repeat, off the terminal."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        for logger in loggers:
            logger.setLevel(logging.WARNING)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
