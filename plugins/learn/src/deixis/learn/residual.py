"""The residual contract."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping

from torch import Tensor, nn

from deixis.learn.tensors import MODALITIES, Features, Modality


class Residual(nn.Module, ABC):
    """Built as `Residual(options, widths)`."""

    reads_tokens: Collection[Modality] = MODALITIES
    """Narrow this, and training skips loading the other tokens."""
    reads_streams: Collection[str] = ()
    """Name any, and `forward` gets their arrays as a third argument, like `Batch.streams`."""

    @abstractmethod
    def forward(
        self, projected: Mapping[Modality, Tensor], original: Mapping[Modality, Features]
    ) -> Mapping[Modality, Tensor]:
        """Reinforces each modality's (R, D) projection. Padding must have no effect."""
