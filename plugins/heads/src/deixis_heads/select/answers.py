"""From each candidate's odds to an answer: distinct objects, their scores, and any doubts."""

from dataclasses import replace

from torch import Tensor

from deixis.predictions import Alternative, Prediction
from deixis.samples import Sample
from deixis_heads import SelectOptions
from deixis_heads.dialogue.view import LEAST_FIT, View, overlap
from deixis_heads.select import conditions
from deixis_heads.select.objects import LOCATED, distinct_objects, with_depth
from deixis_heads.select.positions import AXES, along_axes
from deixis_heads.select.reading import Reading

NOT_UNDERSTOOD = 0.5
"""The share of each score that is kept if some words had to be ignored."""
LANDMARK_FOUND = 0.2
"""A landmark that is less likely to be in the image counts as not found."""
SEEN_LOGIT = -3.5
"""Assumed: the least match of a thing that is there, less the lead of any name that fits better."""
MISNAMED = 3.0
"""Assumed: a name that is this many logits behind another is not what a speaker would call it."""


def answer(
    sample: Sample, reading: Reading, logits: Tensor, presence: float, options: SelectOptions
) -> Prediction:
    """The decision is left to the policy, but for an `ask` that the scores alone wouldn't give."""
    assert sample.image is not None
    said, scene = reading.said, reading.scene
    view = View(reading, (sample.image.width, sample.image.height))
    of_that_kind = scene.of_that_kind() if said.kind else scene.layout.real[0].float()
    presence *= float((reading.met * of_that_kind).max() / of_that_kind.max()) * said.refers
    doubts = []
    if said.is_part:
        parts = conditions.is_a_part(scene) * of_that_kind
        if parts.max() >= 0.5:
            logits = logits + parts.clamp(min=conditions.LEAST).log()
        else:
            doubts.append(f'the part "{said.noun}" could not be told from the whole')

    chances = logits.softmax(dim=-1)
    found = distinct_objects(scene, chances, max(LOCATED, 1 + options.alternatives))
    objects = with_depth([Alternative(c, box.scaled(*view.size_px)) for box, c in found], sample)
    assert objects[0].box is not None
    its = chances * view.boxes_of(objects[0].box)
    unsure = [
        *_unsure_words(reading),
        *_unsure_place(reading, its),
        *_unsure_gesture(reading, its, of_that_kind, options),
    ]
    if said.kind:
        is_likely = presence * objects[0].score >= options.act_above and not unsure
        unseen = f'nothing clearly looks like "{said.kind}"'
        if said.deictic and reading.gesture_chance >= 0.5:  # the gesture shows that it is there
            unsure += [unseen] if _beaten_by(reading) > MISNAMED else []
        elif not _is_seen(reading, is_likely):
            doubts.append(unseen)
    if presence >= 0.5 and _may_mean_the_excluded(reading, options):
        unsure.append("the speaker may mean something that is excluded")
    doubts = doubts if presence >= 0.5 else []
    scale = presence * (NOT_UNDERSTOOD if doubts or unsure else 1)
    if said.refers and not (said.subject or said.is_placed or said.excluded):
        scale *= max(reading.gesture_chance, NOT_UNDERSTOOD)
        if reading.gesture_chance < 0.5:
            unsure.append("it isn't clear that anyone points")
    offered = _worth_offering(objects, view)[: 1 + options.alternatives]
    best, *others = (view.described(replace(each, score=each.score * scale)) for each in offered)
    return Prediction(
        box=best.box,
        score=best.score,
        name=best.name,
        colour=best.colour,
        decision="ask" if unsure else None,
        alternatives=tuple(others),
        presence=presence,
        rays=reading.rays,
        notes=(*reading.notes, *unsure, *doubts, *_why_absent(reading, presence)),
        doubts=tuple(doubts),
        act_above=options.act_above,
        in_view=view.objects(),
    )


def _beaten_by(reading: Reading) -> float:
    """By how many logits another name fits the noun's best box better."""
    noun, index = reading.scene.match("noun").max(dim=0)
    if reading.names is None or reading.said.names_a_person:
        return 0
    return max(float(reading.names[index].max() - noun), 0)


def _is_seen(reading: Reading, is_likely: bool) -> bool:
    """Whether the image has what is named. A weak answer needs more, as a reply may take it."""
    said, scene, behind = reading.said, reading.scene, _beaten_by(reading)
    best = scene.match("noun").max().maximum(scene.match("subject").max())
    is_whole = said.is_part or reading.whole[scene.match("noun").argmax()] >= LEAST_FIT
    if conditions.is_found(best) < 0.5:
        return False
    # What only looks like a part of something else, as keys do a keyboard, is not there.
    return is_likely or (float(best) - behind >= SEEN_LOGIT and bool(is_whole or behind == 0))


def _worth_offering(objects: list[Alternative], view: View) -> list[Alternative]:
    """The likeliest, and those others that are real objects of their own."""
    kept = objects[:1]
    for each in objects[1:]:
        assert each.box is not None
        is_new = not any(other.box and overlap(each.box, other.box) for other in kept)
        if is_new and view.fit(each.box) >= LEAST_FIT:
            kept.append(each)
    return kept


def _unsure_words(reading: Reading) -> list[str]:
    """Why the words may mean another object than the likeliest. A reply can settle that."""
    said, scene, reasons = reading.said, reading.scene, []
    if said.unclear:
        reasons.append("not understood: " + ", ".join(f'"{each}"' for each in said.unclear))
    if any(map(scene.hides, (said, *said.excluded))):
        reasons.append("the picture has no colour")
    return reasons


def _unsure_place(reading: Reading, its: Tensor) -> list[str]:
    """A landmark only ranks the candidates, so the only cup wins wherever it lies."""
    said, scene = reading.said, reading.scene
    if said.relation is None:
        return []
    if scene.found("landmark") < LANDMARK_FOUND:
        # A detector often misses what a thing lies on or wears, such as a floor or a hat.
        return [] if said.relation == "with" else [f'the landmark "{said.landmark}" was not found']
    if its @ conditions.lies_elsewhere(said.relation, scene).float() > its.sum() / 2:
        return [f'its place does not fit the landmark "{said.landmark}"']
    return []


def _unsure_gesture(
    reading: Reading, its: Tensor, of_that_kind: Tensor, options: SelectOptions
) -> list[str]:
    """`its` has the chances of the likeliest object's boxes."""
    said, reasons = reading.said, []
    if reading.gesture_chance < 0.5 or said.names_a_person:
        return []
    if its @ of_that_kind < 0.3 * its.sum():
        reasons.append(f'what the speaker indicates does not look like "{said.kind}"')
    # People point at what they don't want, too, and a gesture can outweigh any condition.
    if said.excluded and its @ _surely_allowed(reading) < options.act_above * its.sum():
        reasons.append("the speaker may be indicating what the words rule out")
    return reasons


def _may_mean_the_excluded(reading: Reading, options: SelectOptions) -> bool:
    """A gesture means one thing. Words such as "a cup" may be content with the one that is left."""
    most = 1 - options.act_above if reading.gesture_chance >= 0.5 else options.act_above
    return reading.means_excluded > most


def _surely_allowed(reading: Reading) -> Tensor:
    """(K,) as `met`, but zero on a side that is ruled out, whatever seems to lie further out."""
    allowed, along = reading.met, along_axes(reading.scene.layout)[0]
    for axis, sign in (side for each in reading.said.excluded for side in each.sides.items()):
        allowed = allowed * (sign * along[:, AXES.index(axis)] <= 0)
    return allowed


def _why_absent(reading: Reading, presence: float) -> list[str]:
    if not reading.said.refers:
        return ["the words refer to no object"]
    return ["nothing in the image seems to match the words"] if presence < 0.5 else []
