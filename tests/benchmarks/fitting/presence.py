"""The weights that say whether a thing has a colour, and whether it is in the image at all."""

from statistics import median

import torch

from deixis.cues.fitted import FITTED
from deixis_heads import SelectOptions
from deixis_heads.expressions import parse
from deixis_heads.matches import MATCHES
from deixis_heads.select import colours, presence
from deixis_heads.select.layout import iou_with
from tests.benchmarks.fitting.scenes import MISMATCHES
from tests.benchmarks.fitting.scorer import batch_of
from tests.benchmarks.fitting.solving import EITHER, FOR, logistic

WIDE = 20
"""The spread of a prior that leaves the weights to the data. RefCOCO has enough."""


def _balanced(truths):
    truths = torch.tensor(truths)
    return torch.where(truths, 1, truths.sum() / (~truths).sum())


def fit_colours(scenes):
    """The share of the named colour in the true box, against that of every other colour."""
    cases = {"vivid_colour": [], "dull_colour": []}
    for scene in scenes:
        said, found = parse(scene.sample.text), scene.batch.candidates
        iou = iou_with(found.boxes, batch_of([scene]).true_boxes())[0]
        if len(said.colours) == 1 and said.kind and not said.names_a_person and iou.max() > 0.5:
            log_shares = colours.log_shares(found.thumbnails[0, iou.argmax()])
            for name, log_share in zip(colours.NAMES, log_shares, strict=True):
                part = "dull_colour" if name in colours.DULL else "vivid_colour"
                cases[part].append((log_share, name in said.colours))
    FITTED["usual_share"] = {}
    for part, pairs in cases.items():
        rows = [{"constant": 1, "log_share": log_share} for log_share, _ in pairs]
        truths = [is_named for _, is_named in pairs]
        signs = {"constant": EITHER, "log_share": FOR}
        logistic(part, signs, rows, truths, _balanced(truths), spread=WIDE)
        usual = median(float(log_share.exp()) for log_share, is_named in pairs if is_named)
        FITTED["usual_share"][part] = round(usual, 3)


def fit_seen(scenes):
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
    logistic("found", signs, rows, truths, _balanced(truths), spread=WIDE)
