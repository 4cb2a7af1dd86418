"""Fits the `select` head's model of pointing errors to YouRefIt, and prints it for `cues.AIMS`.

    python -m tests.benchmarks.pointing_fit LABELS.jsonl

Each line of the file has `split`, `bbox_xyxy`, and perhaps `eye`, `fingertip`, `elbow` and `wrist`.
The fit is by maximum likelihood on the train split; test only checks it.
"""

import json
import sys
from pathlib import Path

import torch

from deixis_heads.select.pointing import Aim, log_odds, misses

JOINTS = {"finger": ("eye", "fingertip"), "forearm": ("elbow", "wrist")}


def errors(labels, source, split):
    start, end = JOINTS[source]
    rows = [json.loads(line) for line in labels.read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if row["split"] == split and row.get(start) and row.get(end)]
    rays = torch.tensor([[*row[start], *row[end]] for row in rows], dtype=torch.float64)
    return misses(rays, torch.tensor([[row["bbox_xyxy"]] for row in rows], dtype=torch.float64))


def fit(miss_rad, radius_rad):
    logs = torch.tensor([0.05, 0.2, 2.0], dtype=torch.float64).log().requires_grad_()
    optimizer = torch.optim.LBFGS([logs], max_iter=200, line_search_fn="strong_wolfe")

    def loss():
        optimizer.zero_grad()
        value = -log_odds(miss_rad, radius_rad, logs.exp()).mean()
        value.backward()
        return value

    optimizer.step(loss)
    return Aim(*logs.exp().tolist())


def main(labels):
    for source in JOINTS:
        aim, held_out = fit(*errors(labels, source, "train")), errors(labels, source, "test")
        gain = log_odds(*held_out, torch.tensor(aim)).mean()
        print(f"{source}: fitted {Aim(*(round(value, 3) for value in aim))}")
        print(f"  {gain:.2f} nats better than chance on {len(held_out[0])} test rays")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
