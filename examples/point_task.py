"""A new task in one file: the answer is a point, scored by its distance in pixels.

deixis run demo/pipeline.yaml --plugin examples/point_task.py --set model.head=point
"""

import math
from statistics import fmean

import torch
from torch import nn

from deixis import Component, hookimpl
from deixis.contracts.metric import Metric
from deixis.contracts.task import Task
from deixis.learn import Head
from deixis.predictions import Prediction


def centre(box):
    return [(box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2]


def diagonal_px(sample):
    return math.hypot(sample.image.width, sample.image.height)


def distance_px(prediction, sample):
    """No answer is as far off as an answer can be."""
    if prediction.value is None:
        return diagonal_px(sample)
    return math.dist(prediction.value, centre(sample.box))


class Points(Task):
    metrics = ("distance",)
    takes_requests = True

    def target(self, sample):
        return sample.box and centre(sample.box)

    def score(self, prediction, sample):
        return {"closeness": max(0, 1 - distance_px(prediction, sample) / diagonal_px(sample))}

    def is_right(self, prediction, sample):
        return distance_px(prediction, sample) < diagonal_px(sample) / 20

    def baselines(self, train):
        if not train:
            return {}
        x = fmean(centre(each.box)[0] / each.image.width for each in train)
        y = fmean(centre(each.box)[1] / each.image.height for each in train)
        return {"mean point": lambda s: [Prediction(value=[x * s.image.width, y * s.image.height])]}

    def describe(self, answer, sample):
        return f"point {answer[0]:.0f}, {answer[1]:.0f}"

    def draw(self, answer):
        return [[answer]]


class Distance(Metric):
    title, unit, higher_is_better = "Distance", "px", False

    def score(self, prediction, sample):
        return distance_px(prediction, sample)


class PointHead(Head):
    reads_tokens = ()

    def __init__(self, options, widths):
        super().__init__()
        width = sum(widths.values())
        self.network = nn.Sequential(nn.Linear(width, 128), nn.GELU(), nn.Linear(128, 2))

    def forward(self, fused, batch):
        """(B, 2) as fractions of the image."""
        return self.network(fused).float().sigmoid()

    def loss(self, output, batch):
        corners = batch.true_boxes()
        return torch.norm(output - (corners[:, :2] + corners[:, 2:]) / 2, dim=-1).mean()

    def predict(self, output, batch):
        return [
            Prediction(value=[x * sample.image.width, y * sample.image.height])
            for (x, y), sample in zip(output.tolist(), batch.samples, strict=True)
        ]


@hookimpl
def deixis_tasks():
    return [Component("points", Points, needs=("boxes",))]


@hookimpl
def deixis_metrics():
    summary = "How far the point is from the centre of the true box."
    return [Component("distance", Distance, summary=summary, needs=("points",))]


@hookimpl
def deixis_heads():
    return [Component("point", PointHead, needs=("points",))]
