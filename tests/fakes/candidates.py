"""Made-up scenes, as a flawless detector would offer them to the `select` head."""

from pathlib import Path

import torch

from deixis.expressions import parse
from deixis.learn import Batch, Candidates, Features
from deixis.samples import Box, Picture, Sample
from deixis.testing.tensors import WIDTHS

PICTURE = Picture(Path(), "made up", 640, 480)
MATCH, NO_MATCH, ANYTHING = -0.5, -8.0, 0.0


def box_at(x, y=300, side=70):
    return Box(x - side / 2, y - side / 2, x + side / 2, y + side / 2)


def scene(things, text, **fields):
    """A batch of one. `things` are (name, box) pairs, and a phrase matches a name that it holds."""
    said = parse(text)

    def match(name, phrase):
        return ANYTHING if not phrase else MATCH if name in phrase else NO_MATCH

    whole = said.description if said.subject or said.landmark else ""
    phrases = (whole, said.subject, said.noun, said.landmark, "")
    scores = torch.tensor([[[match(name, phrase) for phrase in phrases] for name, _ in things]])
    boxes = torch.tensor([[box.scaled(1 / 640, 1 / 480) for _, box in things]])
    mask = torch.ones(1, len(things), dtype=torch.bool)
    features = {
        modality: Features(torch.zeros(*mask.shape, width), mask, torch.zeros(1, width))
        for modality, width in WIDTHS.items()
    }
    sample = Sample(id="", image=PICTURE, text=text, **fields)
    return Batch([sample], features, Candidates(features["vision"], boxes, scores))


def fused(batch):
    return torch.cat([each.pooled for each in batch.features.values()], dim=-1)
