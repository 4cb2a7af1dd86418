"""Regions for VisualBERT: the cells of a vision model's last feature map."""

from collections.abc import Sequence
from pathlib import Path

from PIL.Image import Image
from torch import Tensor, nn
from transformers import AutoImageProcessor, AutoModel

from deixis.learn import load_model, load_preprocessor, whole_images


class GridRegions(nn.Module):
    def __init__(self, checkpoint: Path | str) -> None:
        super().__init__()
        self.processor = load_preprocessor(AutoImageProcessor, checkpoint)
        self.model = load_model(AutoModel, checkpoint, unused=("pooler.",))

    def forward(self, images: Sequence[Image]) -> Tensor:
        """(R, N, D): 7 x 7 regions 2048 wide, from ResNet-50."""
        pixels = whole_images(self.processor, images).to(self.model.device)
        states: Tensor = self.model(pixel_values=pixels).last_hidden_state
        return states.flatten(2).transpose(1, 2) if states.ndim == 4 else states
