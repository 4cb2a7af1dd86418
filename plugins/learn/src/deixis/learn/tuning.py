"""The tuner contract, and how a backbone is run while a part of it is trained.

What was tuned is a set of changes to the backbone's parameters, so using the model needs no tuner.
`NAME` replaces a parameter, and the matrix product of `NAME:up` and `NAME:down` is added to it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from torch import Tensor, nn

from deixis.kit.errors import InputError
from deixis.learn.backbone import Backbone
from deixis.learn.collate import Collator
from deixis.learn.encoder import Encoder
from deixis.learn.requests import Record
from deixis.learn.tensors import Batch, Features, Modality
from deixis.learn.towers import Conversions
from deixis.plugins.part import Part
from deixis.samples import Sample
from deixis.spec.model import FeaturesSection, ModelSection
from deixis.spec.train import TunerOptions


class Tuner(ABC):
    """Built from its options, which extend `deixis.spec.TunerOptions`."""

    @abstractmethod
    def attach(self, backbone: Backbone, scratch: Path | None) -> None:
        """Makes some parameters of a frozen backbone require gradients, and changes no output.

        It may cache in `scratch`, in files that have no name and so can't outlast the process.
        """

    def changes(self, backbone: Backbone) -> dict[str, Tensor]:
        """What training changed, under the names that the parameters had before `attach`."""
        return {name: each for name, each in backbone.named_parameters() if each.requires_grad}


class Tuning(nn.Module):
    """Holds the backbone's trained parameters alone, so no checkpoint has the frozen ones."""

    def __init__(
        self, section: ModelSection, settings: FeaturesSection, tuner: Part, scratch: Path | None
    ) -> None:
        super().__init__()
        self.encoder = _DifferentiableEncoder(section.backbone, settings)
        apply_changes(self.encoder.backbone, {})
        self.collator = Collator(section, self.encoder.encode)
        self.lr = cast(TunerOptions, tuner.options).lr
        self._tuner: Tuner = tuner.build()
        backbone = self.encoder.backbone
        untrained = self.encoder.random_parameters()
        self._tuner.attach(backbone, scratch)
        for each in untrained.values():
            each.requires_grad_()
        self.tuned = nn.ParameterList(it for it in backbone.eval().parameters() if it.requires_grad)
        if not self.tuned:
            raise InputError(f"train.tune: {tuner.label} trains nothing of {self.encoder.name}.")

    @staticmethod
    def collate(samples: Sequence[Sample]) -> Batch:
        """An empty batch. A loader reads ahead, and would encode with the last step's weights."""
        return Batch(samples, {})

    def forward(self, batch: Batch) -> None:
        """Fills in a batch from `collate`."""
        self.encoder.device = device = self.tuned[0].device
        self.encoder.backbone.to(device)
        vars(batch).update(vars(self.collator(batch.samples).to(device)))

    def changes(self) -> dict[str, Tensor]:
        return self._tuner.changes(self.encoder.backbone)


def apply_changes(backbone: Backbone, changes: Mapping[str, Tensor]) -> None:
    """From here on the backbone runs in torch, as an engine's copy has the pretrained weights."""
    Conversions.detach(backbone)
    backbone.load_deferred()
    backbone.requires_grad_(False)
    for key in sorted(changes):  # a replacement comes before what is added to it
        name, _, factor = key.partition(":")
        weights = backbone.get_parameter(name)
        if not factor:
            weights.copy_(changes[key].detach())
        elif factor == "up":
            weights.add_((changes[key] @ changes[f"{name}:down"]).detach().to(weights))


class _DifferentiableEncoder(Encoder):
    """Keeps gradients, rounds nothing, and leaves the precision to the trainer."""

    def _rounded(self, features: Features) -> Features:
        return features

    def _keep(self, records: list[Record], modality: Modality, features: Features) -> None:
        rows = zip(records, features.tokens, features.mask, features.pooled, strict=True)
        for record, tokens, mask, pooled in rows:
            record |= {f"{modality}.tokens": tokens[mask.bool()], f"{modality}.pooled": pooled}

    @contextmanager
    def _running(self) -> Iterator[None]:
        yield
