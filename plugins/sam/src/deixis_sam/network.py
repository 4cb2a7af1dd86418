"""SAM's two towers. Once an engine has converted them, transformers isn't imported."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from deixis import InputError
from deixis.kit import locate
from deixis.learn import Backbone, image_tower, load_model, load_preprocessor, tower
from deixis_sam import SamOptions

POINT, TOP_LEFT, BOTTOM_RIGHT = 1, 2, 3
"""What each point of a prompt stands for."""
STRIDES_PX = (4, 8, 16)
"""Of the encoder's three feature maps."""
PIXEL_MEAN, PIXEL_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Sam(Backbone):
    tower_options: ClassVar = {"see": ("size_px",), "decode": ("size_px",)}

    def __init__(self, options: SamOptions) -> None:
        super().__init__()
        self.options = options
        self.mean = nn.Buffer(255 * torch.tensor(PIXEL_MEAN)[:, None, None])
        self.std = nn.Buffer(255 * torch.tensor(PIXEL_STD)[:, None, None])

    def load_deferred(self) -> None:
        if hasattr(self, "sam"):
            return
        from transformers import Sam2Config, Sam2Model

        checkpoint, size_px = self.options.model, self.options.size_px
        settings, _ = Sam2Config.get_config_dict(locate(checkpoint))
        if settings.get("model_type") not in ("sam2", "sam2_video"):
            raise InputError(f"{checkpoint} holds no SAM 2 model.")
        config = load_preprocessor(Sam2Config, checkpoint)
        config.prompt_encoder_config.image_size = size_px
        config.vision_config.backbone_config.image_size = [size_px, size_px]
        config.vision_config.backbone_feature_sizes = [[size_px // by] * 2 for by in STRIDES_PX]
        self.sam = load_model(Sam2Model, checkpoint, config=config).requires_grad_(False)

    @image_tower
    def see(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """Three feature maps (R, C, H, W), from the finest to the coarsest."""
        return tuple(self.sam.get_image_embeddings(pixels))

    @tower
    def decode(
        self, fine: Tensor, middle: Tensor, coarse: Tensor, points: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For one image's maps (C, H, W) and P prompts of N points, (P, N, 2) and (P, N): the
        logits of three masks each (P, 3, H, W), and their predicted IoU (P, 3)."""
        output = self.sam(
            image_embeddings=[fine[None], middle[None], coarse[None]],
            input_points=points[None],
            input_labels=labels[None],
        )
        return output.pred_masks[0], output.iou_scores[0]
