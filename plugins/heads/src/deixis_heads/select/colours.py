"""What colour each candidate has, from its pixels. A detector hardly tells red cups from blue."""

import torch
from torch import Tensor

from deixis.cues.weights import weighted, weights
from deixis_heads.expressions import COLOURS

NAMES = tuple(COLOURS)
SHADES = ("black", "white", "grey")
DULL = ("brown", *SHADES)
"""Light and shade make these hard to tell, so they have weights of their own."""
MOST_GREY_CHROMA = 6
"""Of 255. Compression leaves a little in a picture that has no colour."""
DARKEST = 0.1
"""Added to a pixel's value, since noise makes a dark one look saturated."""
LEAST_SHARE = 0.005


def is_grey(thumbnails: Tensor) -> bool:
    return bool((thumbnails.amax(dim=-1) - thumbnails.amin(dim=-1)).max() <= MOST_GREY_CHROMA)


def signs(pixels: Tensor) -> dict[str, Tensor | float]:
    """(...) each, from (..., 3) pixels."""
    red, green, blue = (rgb := pixels / 255).unbind(-1)
    value = rgb.amax(dim=-1)
    chroma = value - rgb.amin(dim=-1)
    channels = {"red": red, "green": green, "blue": blue}
    return {"constant": 1, **channels, "chroma": chroma, "saturation": chroma / (value + DARKEST)}


def shares(thumbnails: Tensor) -> Tensor:
    """(..., colours) from (..., S, S, 3) pixels. The middle counts most: corners are background."""
    pixels = signs(thumbnails)
    named = torch.stack([weighted(f"{name}_pixel", pixels) for name in NAMES], -1).softmax(dim=-1)
    side = thumbnails.shape[-2]
    window = torch.hann_window(side + 2, periodic=False, device=named.device)[1:-1].sqrt()
    window = window / window.sum()
    return torch.einsum("...yxc,y,x->...c", named, window, window)


def log_of(shares: Tensor) -> Tensor:
    return (shares + LEAST_SHARE).log()


def chances(shares: Tensor) -> Tensor:
    """(..., colours): how readily each object would be called by each colour, from 0 to 1."""
    found = []
    for name, log_share in zip(NAMES, log_of(shares).unbind(-1), strict=True):
        part = "dull_colour" if name in DULL else "vivid_colour"
        # An object with the median share of those that people call so has the colour in full.
        usual = log_share.new_tensor(weights("usual_share")[part]).log()
        found.append(_is_called(part, log_share) / _is_called(part, usual))
    return torch.stack(found, dim=-1).clamp(max=1)


def _is_called(part: str, log_share: Tensor) -> Tensor:
    logits: Tensor = weighted(part, {"constant": 1, "log_share": log_share})
    return logits.sigmoid()
