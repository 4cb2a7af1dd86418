"""Fits parts of `FITTED` in place, by running the product's own code on tensors."""

from collections import Counter

import torch
from scipy.optimize import minimize
from torch.nn.functional import binary_cross_entropy_with_logits

from deixis.cues.fitted import FITTED
from deixis.cues.weights import weighted

FOR, AGAINST, EITHER = 1, -1, 0
"""What a sign counts as. With so few people, the data decide only how much: this is the mean of
its weight's prior, and the weight can't cross zero."""
BOUNDS = {FOR: (0, None), AGAINST: (None, 0), EITHER: (None, None)}
WIDE = 20
"""The spread of a prior that leaves the weights to the data. RefCOCO has enough."""


def solve(parts, loss, spread):
    """Minimises `loss()` under a normal prior on each weight. `parts` has their means by name."""
    keys = [(part, name) for part, signs in parts.items() for name in signs]
    means = [parts[part][name] for part, name in keys]

    def put(values):
        for (part, name), value in zip(keys, values, strict=True):
            FITTED.setdefault(part, {})[name] = value

    def value_and_gradient(values):
        values = torch.tensor(values, dtype=torch.float32, requires_grad=True)
        put(values)
        total = loss() + ((values - torch.tensor(means)) / spread).square().sum() / 2
        total.backward()
        return total.item(), values.grad.double().numpy()

    for part in parts:
        FITTED[part] = {}
    bounds = [BOUNDS[mean] for mean in means]
    with torch.enable_grad():
        best = minimize(value_and_gradient, means, jac=True, bounds=bounds, tol=1e-6)
    put([round(value, 3) + 0.0 for value in best.x.tolist()])


def logistic(part, signs, rows, truths, weights, offsets=0, spread=2):
    values, truths = columns(rows), torch.tensor(truths).float()

    def loss():
        logits = weighted(part, values) + offsets
        return binary_cross_entropy_with_logits(logits, truths, weights, reduction="sum")

    solve({part: signs}, loss, spread)


def shares(groups, each=20):
    """(N,) weights with which a group counts as `each` cases at most, however many it has."""
    counts = Counter(groups)
    return torch.tensor([min(1.0, each / counts[group]) for group in groups])


def balanced(truths):
    """(N,) weights with which the false cases count as much as the true ones."""
    truths = torch.tensor(truths)
    return torch.where(truths, 1, truths.sum() / (~truths).sum())


def columns(rows):
    """From a dict of signs for each case to a tensor for each sign; one that is absent is 0."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: torch.tensor([float(row.get(name, 0)) for row in rows]) for name in names}
