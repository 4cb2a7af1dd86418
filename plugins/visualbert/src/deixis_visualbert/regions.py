"""Regions for VisualBERT: the cells of a vision model's last feature map."""

from collections.abc import Sequence
from pathlib import Path

from PIL.Image import Image
from torch import Tensor, nn
from transformers import AutoImageProcessor, AutoModel

from deixis.learn.pretrained import load_model, load_preprocessor


class GridRegions(nn.Module):
    def __init__(self, checkpoint: Path | str) -> None:
        super().__init__()
        self.processor = load_preprocessor(AutoImageProcessor, checkpoint)
        self.model = load_model(AutoModel, checkpoint, unused=("pooler.",))
        size = getattr(self.processor, "crop_size", None) or self.processor.size
        edge = size.get("shortest_edge")
        self.size_px = size.get("width") or edge, size.get("height") or edge

    def forward(self, images: Sequence[Image]) -> Tensor:
        """(R, N, D): 7 x 7 regions 2048 wide, from ResNet-50."""
        # Stretched to the extractor's size: its own centre crop could cut the target away.
        stretched = [image.resize(self.size_px, int(self.processor.resample)) for image in images]
        pixels = self.processor(
            stretched, do_resize=False, do_center_crop=False, return_tensors="pt"
        )["pixel_values"]
        states: Tensor = self.model(pixel_values=pixels.to(self.model.device)).last_hidden_state
        return states.flatten(2).transpose(1, 2) if states.ndim == 4 else states
