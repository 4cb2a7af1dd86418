"""The weights of the untrained `select` head: the right box is to be likely, and so is a gesture
just where there is one."""

import re
from dataclasses import replace

import torch
from torch.nn.utils.rnn import pad_sequence

from deixis.cues.weights import weighted, weights
from deixis.learn import Batch, Candidates, Features
from deixis_heads import SelectOptions
from deixis_heads.select import appearance, named, positions, wholeness
from deixis_heads.select.head import LEARNT_COLUMNS, SelectHead, leaves_it_open, with_all_columns
from deixis_heads.select.layout import iou_with
from tests.benchmarks.fitting.solving import AGAINST, EITHER, FOR, shares, solve

WORDS_EACH = 70
"""RefCOCO and `tabletop` each count as this many questions, which is what `tabletop` has."""
LIMB = re.compile("hand|gripper|arm")
FLAWS = dict.fromkeys(("body", "surroundings", "large", "group", "part", "cut_off"), AGAINST)
WORDS = {
    "looks": dict.fromkeys(appearance.RULE, EITHER),
    "named": dict.fromkeys(named.SIGNS, EITHER),
}
PLACES = {
    "towards": dict.fromkeys(positions.AXES, FOR),
    "miscount": dict.fromkeys(positions.AXES, AGAINST),
    "relation": dict.fromkeys(positions.RELATIONS, FOR),
}
GESTURES = {
    "object": {"thing": FOR, "nameable": FOR, "small": EITHER, **FLAWS},
    "ray": {"aim": FOR, "named": FOR},
    "place": {
        "usual_distance": FOR,
        "usual_size": FOR,
        "wearers_gap": AGAINST,
        "behind_the_hand": AGAINST,
        "own_finger": AGAINST,
        "behind_another": AGAINST,
    },
    "target": {
        "on_speaker": AGAINST,
        "group": AGAINST,
        "outlined": FOR,
        "wearers_unknown_thing": FOR,
    },
    "words": {"constant": EITHER, "deictic": FOR, "bare": FOR},
}


def batch_of(scenes):
    samples = [replace(scene.sample, cues=scene.cues()) for scene in scenes]
    found = [scene.batch.candidates for scene in scenes]

    def padded(field):
        return pad_sequence([field(each)[0] for each in found], batch_first=True)

    mask = padded(lambda each: each.features.mask)
    features = Features(torch.zeros(*mask.shape, 1), mask, torch.zeros(len(mask), 1))
    parts = (lambda it: it.boxes, lambda it: it.scores, lambda it: it.thumbnails)
    return Batch(samples, {"vision": features}, Candidates(features, *map(padded, parts)))


@torch.no_grad()
def odds_of(batch):
    """By the present weights: the head, and its output."""
    head = SelectHead(SelectOptions(), {"vision": 1, "language": 1}).eval()
    return head, head(torch.zeros(len(batch.samples), 2), batch)


class Questions:
    """The head's output, taken apart so that it can be put together with other weights."""

    def __init__(self, scenes):
        batch = batch_of(scenes)
        head, odds = odds_of(batch)
        said, layout = [each.said for each in odds.readings], odds.layout
        matches = with_all_columns(batch.candidates.scores)
        evidence = appearance.evidence(matches[..., :LEARNT_COLUMNS], layout, said)
        self.looks = dict(zip(appearance.RULE, evidence.unbind(-1), strict=False))
        looks = torch.stack([each.scene.looks + each.met.log() for each in odds.readings])
        placed = positions.evidence(looks, matches[..., :LEARNT_COLUMNS], layout, said)
        self.placed = dict(zip(positions.RULE, placed.unbind(-1), strict=False))
        self.box_signs = wholeness.signs(batch.candidates.scores, matches, layout)
        self.named_signs = named.signs(self.box_signs, matches, layout, said)
        self.is_open = torch.tensor(list(map(leaves_it_open, said, batch.samples)))
        self.unfitted = odds.words - self._fitted_part()

        self.gestures, self.strays = odds.gestures, head.cues.strays_for(said)
        size_px = torch.tensor([(each.image.width, each.image.height) for each in batch.samples])
        boxes_px, rows = layout.boxes * size_px.repeat(1, 2)[:, None], self.gestures.rows
        self.aimed = head.cues.aimed(self.gestures.rays, boxes_px[rows], size_px[rows].float())
        self.aimed = self.aimed.detach()

        iou = iou_with(layout.boxes, batch.true_boxes()) * layout.real
        self.credit = ((iou - 0.4) / 0.3).clamp(0, 1)
        self.points = torch.tensor([scene.points for scene in scenes])

    def _fitted_part(self):
        by_name = weighted("looks", self.looks) + weighted("named", self.named_signs)
        placed = sum(weights(part)[name] * sign for (part, name), sign in self.placed.items())
        any_object = weighted("object", self.box_signs)
        return torch.where(self.is_open[:, None], any_object, by_name) + placed

    def by_words(self):
        return (self.unfitted + self._fitted_part()).softmax(dim=-1)

    def surprise(self, chances):
        """(B,) zero where no candidate is right."""
        return -((chances * self.credit).sum(dim=-1) + 1e-3).log() * self.credit.any(dim=-1)


def fit_words(scenes):
    """RefCOCO's targets are large and a table's are small. The two count alike."""
    scenes = [scene for scene in scenes if scene.source in ("refcoco", "tabletop")]
    questions = Questions(scenes)
    is_tabletop = torch.tensor([scene.group != "refcoco" for scene in scenes])
    counts = WORDS_EACH / torch.where(is_tabletop, is_tabletop.sum(), (~is_tabletop).sum())
    solve(WORDS, lambda: counts @ questions.surprise(questions.by_words()), spread=1)
    # What "left" means doesn't depend on the kind of photo, so each question counts in full.
    questions = Questions(scenes)
    solve(PLACES, lambda: questions.surprise(questions.by_words()).sum(), spread=1)


def fit_gestures(scenes):
    with_name = [scene for scene in scenes if scene.points and scene.sample.text != "that one"]
    refcoco = [scene for scene in scenes if scene.group == "refcoco"]
    others = [scene for scene in scenes if scene.group != "refcoco"]
    # People point while they say "the cup", too.
    with_the = [it.saying("the " + it.sample.text.partition(" ")[2]) for it in with_name[::2]]
    # The things on a cluttered table are such as "that one" may mean.
    things = [it for it in others if it.source == "tabletop" and not LIMB.search(it.sample.text)]
    unnamed = [replace(it.saying("that one"), figures=[], arm=None) for it in things]
    scenes = [*others, *refcoco[::8], *with_the, *unnamed]
    questions = Questions(scenes)
    groups = [scene.source for scene in scenes]
    kinds = zip(groups, questions.points.tolist(), questions.is_open.tolist(), strict=True)
    counts = shares(list(kinds))

    def loss():
        by_words = questions.by_words()
        joint = by_words * questions.gestures.odds(questions.aimed, questions.strays)[1]
        surprise = questions.surprise(joint / joint.sum(dim=-1, keepdim=True))
        # Without its gesture, "that one" must still be some whole object.
        return counts @ (surprise + questions.surprise(by_words) * questions.is_open / 2)

    solve(GESTURES, loss, spread=1)
