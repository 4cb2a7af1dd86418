"""Made-up scenes, as a flawless detector would offer them to the `select` head."""

from pathlib import Path

import torch

from deixis.inference.decisions import decided
from deixis.inference.sentences import sentence_of
from deixis.learn import Batch, Candidates, Features
from deixis.plugins import Registry
from deixis.samples import Box, Picture, Sample
from deixis.testing.tensors import WIDTHS
from deixis_heads.expressions import parse
from deixis_heads.matches import MATCHES, PHRASES, phrases_of

PICTURE = Picture(Path(), "made up", 640, 480)
MATCH, NO_MATCH, ANYTHING = -0.5, -8.0, 0.0
BODY = ("person", "hand", "shoe")
PAINTS = {"red": (190, 30, 40), "green": (40, 150, 60), "blue": (40, 80, 200), "black": (9, 9, 9)}
BOXES = Registry().part("task", "boxes").build()
UNTRAINED = Registry().part("head", "select").build(WIDTHS).eval()


def box_at(x, y=300, side=70):
    return Box(x - side / 2, y - side / 2, x + side / 2, y + side / 2)


def scene(things, text, **fields):
    """A batch of one. `things` are (name, box) pairs, and a name may start with a colour."""
    said = parse(text)
    phrases = dict(zip(PHRASES, phrases_of(said), strict=True))
    if not (said.subject or said.landmark):
        phrases["text"] = ""

    def match(name, column):
        """Like a real detector, it ignores colours."""
        kind = name.split()[-1]
        if column in ("body", "pointable"):
            return ANYTHING if (kind in BODY) == (column == "body") else NO_MATCH
        phrase = phrases.get(column, "")
        return ANYTHING if phrase in ("", *PAINTS) else MATCH if kind in phrase else NO_MATCH

    scores = torch.tensor([[[match(name, column) for column in MATCHES] for name, _ in things]])
    paints = torch.tensor([PAINTS.get(name.split()[0], (128, 128, 128)) for name, _ in things])
    thumbnails = paints[None, :, None, None].expand(1, -1, 8, 8, 3).float()
    boxes = torch.tensor([[box.scaled(1 / 640, 1 / 480) for _, box in things]])
    mask = torch.ones(1, len(things), dtype=torch.bool)
    features = {
        modality: Features(torch.zeros(*mask.shape, width), mask, torch.zeros(1, width))
        for modality, width in WIDTHS.items()
    }
    sample = Sample(id="", image=PICTURE, text=text, **fields)
    return Batch([sample], features, Candidates(features["vision"], boxes, scores, thumbnails))


def fused(batch):
    return torch.cat([each.pooled for each in batch.features.values()], dim=-1)


@torch.no_grad()
def ask(text, things, head=UNTRAINED, **fields):
    batch = scene(things, text, **fields)
    [found], [sample] = head.predict(head(fused(batch), batch), batch), batch.samples
    return decided(found, sample, BOXES, sentence_of(text))
