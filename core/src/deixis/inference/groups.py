"""Chooses among the objects in view for "all the cubes", "a glass" and "the thing next to it"."""

import math
from collections.abc import Sequence
from dataclasses import replace

from deixis.inference.decisions import is_absent, objects_of, pointing_to, threshold
from deixis.inference.referents import Referent, is_same
from deixis.predictions import Alternative, Prediction
from deixis.samples import Box

FITS, MAY_FIT = 0.5, 0.25
"""Between these chances that the words fit an object, it is unsure whether it is in the group."""
ALIKE = 0.5
"""If a model doesn't list what it sees, an object fits with this share of the best score."""
PLACED = 0.1
"""In "all the cups on the left", a cup counts with this share of the best one's score."""
DIRECTIONS = {
    "left": (-1, 0),
    "right": (1, 0),
    "above": (0, -1),
    "below": (0, 1),
    "behind": (0, -1),
    "front": (0, 1),
}
"""In the image. What lies lower is nearer."""


def fitting(prediction: Prediction, least: float = FITS) -> list[Alternative]:
    """The objects that the words fit, each with that chance."""
    if prediction.in_view:
        return [each for each in prediction.in_view if each.score >= least]
    found = objects_of(prediction)
    return [replace(each, score=1) for each in found if each.score >= ALIKE * found[0].score]


def any_one(referent: Referent) -> Referent:
    """The likeliest object is right if the words fit it at all."""
    found = referent.prediction
    fits = [each.score for each in fitting(found) if is_same(each.box, found.box)]
    if not fits or found.score is None or found.decision is not None:
        return referent
    presence = 1 if found.presence is None else found.presence
    return referent.with_prediction(score=max(found.score, presence * max(fits)))


def group(referent: Referent) -> Referent:
    """It is sure only if the words leave no choice. Otherwise the speaker is asked to confirm."""
    found, mention = referent.prediction, referent.mention
    if found.box is None or is_absent(found):
        return referent
    members = _likeliest_first(fitting(found), found) or objects_of(found)[:1]
    if mention.is_placed and mention.count is None:  # only the scores tell of the place
        least = PLACED * (found.score or 0)
        members = [each for each in members if _score(each, found) >= least] or members[:1]
    count = mention.count or len(members)
    if len(members) < count:
        doubt = f"only {len(members)} of {count} were found"
        question = f"I can see only {len(members)} of them. Which do you mean?"
        return referent.with_prediction(doubts=(*found.doubts, doubt), question=question)
    chosen = members[:count]
    is_complete = mention.any_will_do or len(fitting(found, MAY_FIT)) == count
    is_complete &= not mention.is_placed
    presence = 1 if found.presence is None else found.presence
    score = presence * min(each.score for each in chosen)
    answer = pointing_to(found, replace(chosen[0], score=score))
    is_sure = mention.is_named and is_complete and found.decision is None and found.score
    if not is_sure or score < threshold(found):
        answer = replace(answer, decision="ask", question=_confirming(chosen))
    return replace(referent, prediction=answer, members=tuple(chosen[1:]))


def beside(referent: Referent, anchor: Box, relation: str, chance: float) -> Referent:
    """`chance` is that `anchor` is the right object to start from."""
    found = referent.prediction
    others = [each for each in fitting(found) if each.box and not _overlap(each.box, anchor)]
    weights = [each.score * _lies(each.box, relation, anchor) for each in others if each.box]
    if is_absent(found) or not any(weights):
        return referent.asking("Which one do you mean?", "nothing was found in that place")
    scale = chance * (1 if found.presence is None else found.presence) / sum(weights)
    scored = [replace(it, score=scale * w) for it, w in zip(others, weights, strict=True) if w]
    scored.sort(key=lambda each: -each.score)
    return replace(referent, prediction=pointing_to(found, *scored[:5]))


def _likeliest_first(members: Sequence[Alternative], found: Prediction) -> list[Alternative]:
    """By the words and the gesture, and then by nearness to the likeliest."""

    def rank(member: Alternative) -> tuple[float, float]:
        assert member.box is not None
        assert found.box is not None
        return -round(_score(member, found), 1), math.dist(_centre(member.box), _centre(found.box))

    return sorted(members, key=rank)


def _score(member: Alternative, found: Prediction) -> float:
    return sum(each.score for each in objects_of(found) if is_same(each.box, member.box))


def _confirming(chosen: Sequence[Alternative]) -> str:
    names = [each.name for each in chosen]
    if all(names) and len(set(names)) == len(names) <= 3:
        return f"Do you mean {' and '.join(f'the {name}' for name in names)}?"
    return f"Do you mean these {len(chosen)}?" if chosen[1:] else "I can see only one. That one?"


def _lies(box: Box, relation: str, anchor: Box) -> float:
    """How well a box lies that way to the anchor, as a weight."""
    (x, y), (anchor_x, anchor_y) = _centre(box), _centre(anchor)
    distance_px = max(math.hypot(x - anchor_x, y - anchor_y), 1)
    if relation == "far":
        return distance_px**4
    along = 1.0
    if relation in DIRECTIONS:
        dx, dy = DIRECTIONS[relation]
        along = ((x - anchor_x) * dx + (y - anchor_y) * dy) / distance_px
    return along / distance_px**4 if along > 0.3 else 0


def _overlap(box: Box, other: Box) -> bool:
    """Whether one holds the other's centre, as a part and its whole do."""
    pairs = (box, _centre(other)), (other, _centre(box))
    return any(it.x1 <= x <= it.x2 and it.y1 <= y <= it.y2 for it, (x, y) in pairs)


def _centre(box: Box) -> tuple[float, float]:
    return (box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2
