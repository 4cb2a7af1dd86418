"""What colour each candidate has, from its pixels. A detector hardly tells red cups from blue."""

import torch
from torch import Tensor

from deixis.cues.weights import weighted, weights
from deixis_heads.expressions import COLOURS

NAMES = tuple(COLOURS)
HUES_DEG = {
    "red": (-20, 14),
    "orange": (12, 42),
    "yellow": (38, 68),
    "green": (62, 178),
    "blue": (172, 255),
    "purple": (250, 315),
    "pink": (300, 365),
    "brown": (8, 48),
}
"""The usual ranges of the colour wheel. They overlap, as people's words for them do."""
HUE_BLUR_DEG = 3.0
SHADES = ("black", "white", "grey")
DULL = ("brown", *SHADES)
"""Light and shade make these hard to tell, so they have weights of their own."""
MOST_GREY_CHROMA = 6
"""Of 255. Compression leaves a little in a picture that has no colour."""


def is_grey(thumbnails: Tensor) -> bool:
    return bool((thumbnails.amax(dim=-1) - thumbnails.amin(dim=-1)).max() <= MOST_GREY_CHROMA)


def shares(thumbnails: Tensor) -> Tensor:
    """(..., colours) from (..., S, S, 3) pixels. The middle counts most: corners are background."""
    red, green, blue = (rgb := thumbnails / 255).unbind(-1)
    value = rgb.amax(dim=-1)
    chroma = value - rgb.amin(dim=-1)
    saturation = chroma / value.clamp(min=1e-3)
    hue_deg = torch.atan2(3**0.5 * (green - blue), 2 * red - green - blue).rad2deg()

    def above(values: Tensor, edge: float, blur: float = 0.04) -> Tensor:
        return ((values - edge) / blur).sigmoid()

    coloured = above(saturation, 0.22) * above(chroma, 0.08, 0.02)
    neutral = 1 - above(saturation, 0.3) * above(chroma, 0.12, 0.02)
    strong = above(chroma, 0.4)
    shades = {
        "red": above(saturation, 0.42),
        "orange": strong,
        "yellow": above(chroma, 0.3),
        "pink": above(value, 0.45),
        "brown": 1 - strong * above(value, 0.75),
    }
    pixels = {
        "black": neutral * (1 - above(value, 0.3)),
        "white": neutral * above(value, 0.62),
        "grey": neutral * above(value, 0.25) * (1 - above(value, 0.8)),
    }
    for name, (low, high) in HUES_DEG.items():
        off_deg = ((hue_deg - (low + high) / 2 + 180) % 360 - 180).abs()
        in_range = 1 - above(off_deg, (high - low) / 2, HUE_BLUR_DEG)
        pixels[name] = coloured * in_range * shades.get(name, 1)
    window = torch.hann_window(value.shape[-1] + 2, periodic=False, device=rgb.device)[1:-1].sqrt()
    window = window[:, None] * window / window.sum() ** 2
    return torch.stack([(pixels[name] * window).sum(dim=(-2, -1)) for name in NAMES], dim=-1)


def log_shares(thumbnails: Tensor) -> Tensor:
    return (shares(thumbnails) + 0.005).log()


def chances(thumbnails: Tensor) -> Tensor:
    """(..., colours): how readily each object would be called by each colour, from 0 to 1."""
    found = []
    for name, log_share in zip(NAMES, log_shares(thumbnails).unbind(-1), strict=True):
        part = "dull_colour" if name in DULL else "vivid_colour"
        # An object with the median share of those that people call so has the colour in full.
        usual = log_share.new_tensor(weights("usual_share")[part]).log()
        found.append(_is_called(part, log_share) / _is_called(part, usual))
    return torch.stack(found, dim=-1).clamp(max=1)


def _is_called(part: str, log_share: Tensor) -> Tensor:
    logits: Tensor = weighted(part, {"constant": 1, "log_share": log_share})
    return logits.sigmoid()
