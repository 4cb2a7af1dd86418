"""How far rays miss, and where their objects lie, by maximum likelihood on YouRefIt's train set."""

import json
import math

import numpy as np
import torch

from deixis.cues.fitted import FITTED
from deixis_heads.select.pointing import Aim, Reach, in_arms, log_odds, misses
from tests.conftest import SHARED

JOINTS = {
    "finger": ("eye", "fingertip"),
    "forearm": ("elbow", "wrist"),
    "hand": ("wrist", "fingertip"),  # YouRefIt has no knuckles
}


def gestures(source, split="train"):
    """(N, 4) rays and their (N, 1, 4) boxes, where every joint is known."""
    lines = (SHARED / "yourefit" / "labels.jsonl").read_text(encoding="utf-8").splitlines()
    start, end = JOINTS[source]
    rows = [row for row in map(json.loads, lines) if row["split"] == split]
    rows = [row for row in rows if row.get(start) and row.get(end)]
    if source == "hand":  # a tracker follows the finger only where the hand is large
        rows.sort(key=lambda row: math.dist(row[start], row[end]))
        rows = rows[len(rows) * 3 // 4 :]
    rays = torch.tensor([[*row[start], *row[end]] for row in rows], dtype=torch.float64)
    return rays, torch.tensor([[row["bbox_xyxy"]] for row in rows], dtype=torch.float64)


@torch.enable_grad()
def fit_aim(rays, boxes):
    logs = torch.tensor([0.05, 0.2, 2.0], dtype=torch.float64).log().requires_grad_()
    optimizer = torch.optim.LBFGS([logs], max_iter=200, line_search_fn="strong_wolfe")

    def loss():
        optimizer.zero_grad()
        value = -log_odds(*misses(rays, boxes), logs.exp()).mean()
        value.backward()
        return value

    optimizer.step(loss)
    return Aim(*logs.exp().tolist())


def median_length(rays):
    return float((rays[:, 2:] - rays[:, :2]).norm(dim=-1).median())


def fit_reach(rays, boxes):
    rays_per_arm = median_length(gestures("finger")[0]) / median_length(rays)
    _, past, side = (each[:, 0].numpy() for each in in_arms(rays, boxes, rays_per_arm))
    kept = (past > 0.02) & (side > 0.01) & (past < 20)  # the rest are what ODD_REACHES is for
    past, side = np.log(past[kept]), np.log(side[kept])
    slope, size = np.polyfit(past - past.mean(), side, 1)
    spread = (side - slope * past).std()
    return Reach(*map(float, (rays_per_arm, past.mean(), past.std(), size, slope, spread)))


def _rounded(fitted):
    return {name: round(value, 3) for name, value in fitted._asdict().items()}


def fit():
    for source in JOINTS:
        FITTED[f"{source}_aim"] = _rounded(fit_aim(*gestures(source)))
    for source in ("finger", "forearm"):
        FITTED[f"{source}_reach"] = _rounded(fit_reach(*gestures(source)))
    rays, boxes = gestures("finger")
    past = in_arms(rays, boxes, 1)[0] - 1
    FITTED["second_look"] = {
        "arms": round(float(past.quantile(0.95)), 2),
        "zoomed_arms": round(float(past.quantile(0.8)), 2),
        "miss_rad": round(float(misses(rays, boxes)[0].abs().quantile(0.9)), 2),
    }
