"""A third party's parts that read streams, and a study that only a stream can solve."""

import random

import torch
from torch import nn

from deixis import Component, hookimpl
from deixis.contracts.sensor import Device
from deixis.learn import Features, Head, JointBackbone, Residual, SeparableBackbone
from deixis.predictions import Prediction
from deixis.samples import Box
from deixis.sessions import HOST, Item, StreamInfo

SIDES = (Box(0, 0.25, 0.4, 0.75), Box(0.6, 0.25, 1, 0.75))


class SideHead(Head):
    """Chooses one of `SIDES`, from the features and from whatever streams there are."""

    reads_tokens = ()

    def __init__(self, options, widths):
        super().__init__()
        self.linear = nn.LazyLinear(2)

    def inputs(self, fused, batch):
        return [fused, *(each.values.flatten(1) for each in batch.streams.values())]

    def forward(self, fused, batch):
        return self.linear(torch.cat(self.inputs(fused, batch), dim=1))

    def loss(self, output, batch):
        return nn.functional.cross_entropy(output, (batch.true_boxes()[:, 0] > 0.5).long())

    def predict(self, output, batch):
        scores, sides = output.softmax(dim=1).max(dim=1)
        return [
            Prediction(box=SIDES[side].scaled(s.image.width, s.image.height), score=score)
            for score, side, s in zip(scores.tolist(), sides, batch.samples, strict=True)
        ]


class FeaturesOnlyHead(SideHead):
    def inputs(self, fused, batch):
        return [fused]


class Turning(Residual):
    reads_tokens, reads_streams = (), ("turn",)

    def __init__(self, options, widths):
        super().__init__()

    def forward(self, projected, original, streams):
        return {m: vector + streams["turn"].values for m, vector in projected.items()}


def _features(pooled):
    return Features(pooled[:, None], torch.ones(len(pooled), 1, dtype=torch.bool), pooled)


class Weightless:
    reads_streams = ("turn",)

    def __init__(self, options):
        super().__init__()


class TurnedApart(Weightless, SeparableBackbone):
    def encode_images(self, images, streams):
        return _features(streams["turn"].values.expand(-1, 4))

    def encode_texts(self, texts):
        return _features(torch.zeros(len(texts), 4))


class TurnedTogether(Weightless, JointBackbone):
    def encode_pairs(self, images, texts, streams):
        return (_features(streams["turn"].values.expand(-1, 4)),) * 2


def add_pose(session, device, canonical_ns, seed):
    """A robot that stands left or right, at random, for each interaction. Gives those sides."""
    sides = [number % 2 for number in range(len(canonical_ns))]
    random.Random(seed).shuffle(sides)
    writer = session.add_device(device, Device([StreamInfo("pose", "pose", HOST, 10)]))
    for time_ns in range(canonical_ns[0] - 2 * 10**9, canonical_ns[-1] + 2 * 10**9, 10**8):
        _, side = min(zip((abs(at - time_ns) for at in canonical_ns), sides, strict=True))
        pose = {"position_m": [4 * side - 2, 1, 0], "orientation_xyzw": [0, 0, side, 1 - side]}
        writer.write([Item("pose", time_ns, pose | {"frame": "map"})])
    return sides


@hookimpl
def deixis_heads():
    heads = {"side": SideHead, "features-only": FeaturesOnlyHead}
    return [Component(name, head, needs=("boxes",)) for name, head in heads.items()]


@hookimpl
def deixis_residuals():
    return [Component("turning", Turning)]


@hookimpl
def deixis_backbones():
    return [Component("turned-apart", TurnedApart), Component("turned-together", TurnedTogether)]
