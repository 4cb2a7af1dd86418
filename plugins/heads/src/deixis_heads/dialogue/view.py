"""The distinct, real objects among the candidates, with the names and colours that are sure."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from deixis.predictions import Alternative
from deixis.samples import SAME_OBJECT_IOU, Box
from deixis_heads.matches import NAMES
from deixis_heads.select import colours
from deixis_heads.select.layout import iou_with
from deixis_heads.select.reading import Reading

LEAST_FIT = 0.25
"""An object that the words fit less than this isn't listed or offered."""
MOST_IN_VIEW = 16
NESTED = 0.6
"""A box with this share of it in another is taken for the same object, or for a part of it."""
NAMED_LOGIT, NAME_SHARE, UNIQUE_NAME_SHARE = -2.8, 0.25, 0.1
"""Assumed: a sure name has this match, and this share of all names. The smaller share is enough if
no other object matches the name better."""
SURE_COLOUR = 0.4
"""Assumed: the share of an object's pixels that has its colour."""


@dataclass(frozen=True)
class View:
    reading: Reading
    size_px: tuple[int, int]

    @cached_property
    def fits(self) -> Tensor:
        """(K,) the probability that each box holds one object of which the words are true."""
        said, scene = self.reading.said, self.reading.scene
        if not said.kind:
            return self.reading.whole * self.reading.met * scene.layout.real[0]
        kind = scene.of_that_kind()
        single = 1 - scene.layout.is_a_group(scene.match("noun")[None])[0] * (not said.is_plural)
        return kind / kind.max() * self.reading.met * single

    def objects(self) -> tuple[Alternative, ...]:
        """Each is scored by how well the words fit it, wherever it lies."""
        said, scene = self.reading.said, self.reading.scene
        clearness = scene.match("noun" if said.kind else "pointable")
        boxes = scene.layout.boxes[0].tolist()
        found: list[Box] = []
        for index in (clearness + self.fits.log()).argsort(descending=True).tolist():
            box = Box(*boxes[index]).scaled(*self.size_px)
            if self.fits[index] >= LEAST_FIT and not any(overlap(box, each) for each in found):
                found.append(box)
        return tuple(
            self.described(Alternative(self.fit(box), box)) for box in found[:MOST_IN_VIEW]
        )

    def fit(self, box: Box) -> float:
        return float((self.fits * self.boxes_of(box)).max())

    def boxes_of(self, box: Box) -> Tensor:
        """(K,) whether each candidate is of the object in this box."""
        layout = self.reading.scene.layout
        fractions = layout.boxes.new_tensor([box]) / layout.boxes.new_tensor(self.size_px * 2)
        return (iou_with(layout.boxes, fractions)[0] >= SAME_OBJECT_IOU) & layout.real[0]

    def described(self, found: Alternative) -> Alternative:
        assert found.box is not None
        its = self.boxes_of(found.box)
        if not its.any():
            return found
        clearness = self.reading.scene.match("anything").masked_fill(~its, -torch.inf)
        index = int(clearness.argmax())
        name, colour = self._name(its, found.box), self._colour(index)
        return Alternative(found.score, found.box, name=name, colour=colour)

    def _name(self, its: Tensor, box: Box) -> str | None:
        """The speaker's own word comes first, so that two cups aren't a cup and a mug."""
        said, scene, names = self.reading.said, self.reading.scene, self.reading.names
        if said.kind and self.fit(box) >= 0.5:
            return said.noun if scene.found("noun") >= 0.5 else None
        if names is None:
            return None
        logit, best = names[its].amax(dim=0).max(dim=0)
        share = names[its].softmax(dim=-1)[:, best].max()
        is_unique = logit >= names[scene.layout.real[0], best].max()
        is_sure = logit >= NAMED_LOGIT and share >= (UNIQUE_NAME_SHARE if is_unique else NAME_SHARE)
        return NAMES[int(best)] if is_sure else None

    def _colour(self, index: int) -> str | None:
        scene = self.reading.scene
        if scene.colour_shares is None or scene.is_colourless:
            return None
        shares, order = scene.colour_shares[index].sort(descending=True)
        name = colours.NAMES[int(order[0])]
        # Shade and background add dull colours to anything.
        least = 1.5 * SURE_COLOUR if name in colours.DULL else SURE_COLOUR
        return name if shares[0] >= least and shares[0] >= 1.5 * shares[1] else None


def overlap(box: Box, other: Box) -> bool:
    """Whether they are of one object, as a laptop's box and its keyboard's are."""
    shared = Box(*map(max, box[:2], other[:2]), *map(min, box[2:], other[2:])).area
    return box.iou(other) >= SAME_OBJECT_IOU or shared >= NESTED * min(box.area, other.area)
