"""The backbone contract as a check."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image, ImageOps

from deixis.learn import (
    MODALITIES,
    Backbone,
    Features,
    JointBackbone,
    ProposingBackbone,
    SeparableBackbone,
)
from deixis.testing.tensors import close

__all__ = ["check_backbone"]

TEXTS = ("the cup", "the red cup on the left of the blue box", "a box")
SIZES_PX = ((96, 48), (40, 80), (64, 64))


@torch.no_grad()
def check_backbone(backbone: Backbone) -> None:
    """Checks shapes and masks, that the batch has no effect, and that no edge is cropped."""
    backbone.eval()
    generator = np.random.default_rng(0)
    images = [
        Image.fromarray(generator.integers(256, size=(height, width, 3), dtype=np.uint8))
        for width, height in SIZES_PX
    ]
    together = _encode(backbone, images, TEXTS)
    for name, features in zip(MODALITIES, together, strict=True):
        _check_shapes(name, features, len(TEXTS))
    for row, (image, text) in enumerate(zip(images, TEXTS, strict=True)):
        alone = _encode(backbone, [image], [text])
        for name, one, many in zip(MODALITIES, alone, together, strict=True):
            assert close(one.pooled[0], many.pooled[row]) and close(  # noqa: PT018
                one.tokens[0][one.mask[0]], many.tokens[row][many.mask[row]]
            ), f"an input's {name} features depend on its batch or on padding"

    wide = ImageOps.expand(images[0], (48, 0), "black")
    marked = ImageOps.expand(ImageOps.crop(wide, (24, 0)), (24, 0), "white")
    plain, changed = (_encode(backbone, [image], TEXTS[:1])[0] for image in (wide, marked))
    assert not torch.equal(plain.tokens, changed.tokens), "the edges of a wide image are cropped"
    assert backbone.count_tokens(TEXTS[1]) > backbone.count_tokens(TEXTS[0]), (
        "count_tokens must grow with the text"
    )
    if isinstance(backbone, ProposingBackbone):
        _check_candidates(backbone, images[0])


def _check_candidates(backbone: ProposingBackbone, image: Image.Image) -> None:
    seen = backbone.encode_images([image])
    found = backbone.propose(seen, image.size, backbone.encode_texts(TEXTS))
    _check_shapes("candidate", found.features, len(TEXTS))
    mask = found.features.mask
    assert found.scores.shape[:-1] == mask.shape, "scores must be (R, K, columns)"
    assert found.scores[mask].isfinite().all(), "scores must be finite"
    assert found.boxes.shape == (*mask.shape, 4), "boxes must be (R, K, 4)"
    boxes = found.boxes[mask]
    assert ((boxes >= 0) & (boxes <= 1)).all(), "boxes must be fractions of the image"
    assert (boxes[:, :2] <= boxes[:, 2:]).all(), "a box must be x1, y1, x2, y2"
    for row, text in enumerate(TEXTS):
        alone = backbone.propose(seen, image.size, backbone.encode_texts([text]))
        assert close(alone.scores[alone.features.mask], found.scores[row][mask[row]]), (
            "a text's candidates depend on the other texts"
        )


def _encode(
    backbone: Backbone, images: Sequence[Image.Image], texts: Sequence[str]
) -> tuple[Features, Features]:
    if isinstance(backbone, JointBackbone):
        return backbone.encode_pairs(images, texts)
    assert isinstance(backbone, SeparableBackbone), "a backbone is separable or joint"
    return backbone.encode_images(images), backbone.encode_texts(texts)


def _check_shapes(name: str, features: Features, rows: int) -> None:
    assert features.tokens.ndim == 3, f"{name} tokens must be (R, N, D)"
    _, length, width = features.tokens.shape
    assert features.pooled.shape == (rows, width), f"the {name} pooled vector must be (R, D)"
    assert features.mask.shape == (rows, length), f"the {name} mask must be (R, N)"
    assert features.mask.dtype == torch.bool, f"the {name} mask must be bool"
    assert features.mask.any(dim=1).all(), f"every input needs a {name} token"
    for values in (features.tokens[features.mask], features.pooled):
        assert values.half().isfinite().all(), f"{name} features must be finite in float16"
