"""The weights that say whether what the words name is in the image at all."""

import torch

from deixis_heads import SelectOptions
from deixis_heads.expressions import parse
from deixis_heads.matches import MATCHES
from deixis_heads.select import presence
from tests.benchmarks.fitting.scenes import MISMATCHES
from tests.benchmarks.fitting.solving import EITHER, FOR, WIDE, balanced, logistic


def fit(scenes):
    """On each image's own expressions, and on those of other images."""
    scenes = [scene for scene in scenes if parse(scene.sample.text).kind]
    best = torch.stack([scene.batch.candidates.scores[0].amax(dim=0) for scene in scenes])
    truths = [not scene.is_absent for scene in scenes]

    features = presence.rule_features(best[:, : len(presence.RULE) - 1])
    rows = [dict(zip(presence.RULE, row, strict=True)) for row in features]
    as_trained = torch.where(torch.tensor(truths), 1, SelectOptions().mismatches / MISMATCHES)
    signs = dict.fromkeys(presence.RULE, EITHER)
    logistic("seen", signs, rows, truths, as_trained, spread=WIDE)

    rows = [{"constant": 1, "match": match} for match in best[:, MATCHES.index("subject")]]
    signs = {"constant": EITHER, "match": FOR}
    logistic("found", signs, rows, truths, balanced(truths), spread=WIDE)
