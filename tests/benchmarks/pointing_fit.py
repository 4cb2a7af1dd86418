"""Fits the `select` head's model of pointing to YouRefIt, and prints the constants.

    python -m tests.benchmarks.pointing_fit

They belong in `deixis_heads.select.pointing` and `deixis_owlvit.things`. Every fit is by maximum
likelihood on the train split; test only checks it.
"""

import json
import math
from collections import Counter

import numpy as np
import torch

from deixis_heads.expressions import parse
from deixis_heads.select.pointing import (
    LEEWAY,
    Aim,
    Reach,
    fits_the_hand,
    in_arms,
    log_odds,
    misses,
)
from tests.conftest import SHARED

JOINTS = {
    "finger": ("eye", "fingertip"),
    "forearm": ("elbow", "wrist"),
    "hand": ("wrist", "fingertip"),
}


def labels(split):
    lines = (SHARED / "yourefit" / "labels.jsonl").read_text(encoding="utf-8").splitlines()
    return [row for row in map(json.loads, lines) if row["split"] == split]


def gestures(source, split):
    """(N, 4) rays and their (N, 1, 4) boxes, where every joint is known."""
    start, end = JOINTS[source]
    rows = [row for row in labels(split) if row.get(start) and row.get(end)]
    if source == "hand":  # a tracker follows the finger only where the hand is large
        rows.sort(key=lambda row: math.dist(row[start], row[end]))
        rows = rows[len(rows) * 3 // 4 :]
    rays = torch.tensor([[*row[start], *row[end]] for row in rows], dtype=torch.float64)
    return rays, torch.tensor([[row["bbox_xyxy"]] for row in rows], dtype=torch.float64)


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
    rays_per_arm = median_length(gestures("finger", "train")[0]) / median_length(rays)
    _, past, side = (each[:, 0].numpy() for each in in_arms(rays, boxes, rays_per_arm))
    kept = (past > 0.02) & (side > 0.01) & (past < 20)  # the rest are what ODD_REACHES is for
    past, side = np.log(past[kept]), np.log(side[kept])
    slope, size = np.polyfit(past - past.mean(), side, 1)
    spread = (side - slope * past).std()
    return Reach(*map(float, (rays_per_arm, past.mean(), past.std(), size, slope, spread)))


def rounded(fitted):
    return type(fitted)(*(round(value, 3) for value in fitted))


def main():
    for source in JOINTS:
        aim, held_out = fit_aim(*gestures(source, "train")), misses(*gestures(source, "test"))
        gain = log_odds(*held_out, torch.tensor(aim)).mean()
        print(f"{source}: {rounded(aim)}")
        print(f"  {gain:.2f} nats better than chance on {len(held_out[0])} test rays")
    for source in ("finger", "forearm"):
        print(f"{source}: {rounded(fit_reach(*gestures(source, 'train')))}")

    rays, boxes = gestures("finger", "train")
    past = in_arms(rays, boxes, 1)[1] - LEEWAY
    print(f"SEARCHED_ARMS {past.quantile(0.95):.1f}, ZOOMED_ARMS {past.quantile(0.8):.1f}")
    print(f"LEEWAY: {(past > -LEEWAY + 0.02).double().mean():.1%} of the boxes are within it")
    print(f"SEARCHED_RAD {misses(rays, boxes)[0].abs().quantile(0.9):.2f}")
    print(f"TOUCHED {fits_the_hand(rays, boxes, 1).double().mean():.2f}")
    nouns = Counter(parse(row["sentence"]).noun for row in labels("train"))
    print("HOUSEHOLD is from:", *(noun for noun, count in nouns.most_common() if count >= 7))


if __name__ == "__main__":
    main()
