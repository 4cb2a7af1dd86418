"""What the words demand outright: a colour, a place between two things, or not being something.

Sides and landmarks only rank the candidates. A condition can also fail for all of them, and then
there is no such object.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from deixis.cues.weights import weighted
from deixis.learn import Candidates
from deixis_heads.expressions import Expression, Relation
from deixis_heads.matches import MATCHES
from deixis_heads.select import colours, positions
from deixis_heads.select.layout import BoxLayout

LEAST = 0.002
"""No condition rules a box out altogether."""
LEAST_PLACED = 0.05
"""Assumed: a box that fits a relation less than this plainly lies elsewhere."""
LANDMARKS = 10
"""How many of a landmark's best boxes are tried as an end of "between"."""


@dataclass(frozen=True)
class Scene:
    """One sample's K candidates."""

    layout: BoxLayout
    """With a batch of one."""
    matches: Tensor
    """(K, MATCHES), and very low for padding."""
    looks: Tensor
    """(K,) logits of looking like the subject."""
    thumbnails: Tensor | None

    @classmethod
    def of(
        cls, found: Candidates, layout: BoxLayout, matches: Tensor, looks: Tensor, row: int
    ) -> Self:
        thumbnails = None if found.thumbnails is None else found.thumbnails[row]
        own = layout[row : row + 1]
        return cls(own, own.without_padding(matches[row : row + 1])[0], looks[row], thumbnails)

    @cached_property
    def is_colourless(self) -> bool:
        """As a monochrome or infrared camera's picture is."""
        return self.thumbnails is not None and colours.is_grey(self.thumbnails)

    @cached_property
    def colour_shares(self) -> Tensor | None:
        """(K, colours)"""
        return None if self.thumbnails is None else colours.shares(self.thumbnails)

    def hides(self, said: Expression) -> bool:
        """Whether the words name a colour that this picture can't show."""
        return not set(said.colours) <= set(colours.SHADES) and self.is_colourless

    def match(self, name: str) -> Tensor:
        return self.matches[:, MATCHES.index(name)]

    def found(self, name: str) -> Tensor:
        """The probability that the image holds what a column names."""
        return is_found(self.match(name).max())

    def likely(self, name: str) -> Tensor:
        """(K,) near 1 for each box that matches a column almost as well as the best one does."""
        return (3 * (self.match(name) - self.match(name).max() + 1.5)).sigmoid()

    def of_that_kind(self) -> Tensor:
        """(K,) near 1 for a box that matches the noun well, and no other name much better."""
        noun = self.match("noun")
        lead = noun - self.match("anything")
        best = noun.argmax()
        return (3 * (noun - noun[best] + 2)).sigmoid() * (5 * (lead - lead[best] + 0.8)).sigmoid()


def is_found(best: Tensor) -> Tensor:
    """The probability that a name is in the image, by the logit of its best match."""
    logit: Tensor = weighted("found", {"constant": 1, "match": best})
    return logit.sigmoid()


def met(said: Expression, scene: Scene) -> Tensor:
    """(K,) the probability that each box meets them all."""
    chance = torch.ones_like(scene.looks)
    # "The blue shirt" can mean its wearer, who is not blue.
    is_checked = said.colours and not said.names_a_person and not scene.hides(said)
    if is_checked and scene.colour_shares is not None:
        chance = chance * _coloured(said, scene.colour_shares)
    if said.second_landmark:
        chance = chance * _between(scene)
    for each in said.excluded:
        if not scene.hides(each):
            chance = chance * (1 - _described_by(each, said, scene))
    return chance.clamp(min=LEAST)


def is_a_part(scene: Scene) -> Tensor:
    """(K,) near 1 for a box that lies in the landmark's best one, and is much smaller."""
    layout = scene.layout
    # The whole may also be the best match for its part, so the largest likely box is taken.
    area = layout.size[0].prod(dim=-1)
    whole = (area * (scene.likely("landmark") > 0.9)).argmax()
    return (layout.holds[0, whole] > 0.7) * (area < 0.7 * area[whole]).float()


def lies_elsewhere(relation: Relation, scene: Scene) -> Tensor:
    """(K,) true for a box that doesn't lie that way to any likely box of the landmark."""
    layout = scene.layout
    fits = dict(zip(positions.RELATIONS, positions.relations(layout, layout.apart)[0], strict=True))
    # A small thing beside a large one may lie within the large one's box.
    fit = fits["near"].maximum(fits["with"]) if relation == "near" else fits[relation]
    # A bowl matches "mug" fairly well, and would pass for its own landmark.
    match = scene.match("landmark")
    is_landmark = (scene.likely("landmark") > 0.5) & (match >= scene.match("noun"))
    is_landmark[match.argmax()] = True
    best_fit: Tensor = fit[:, is_landmark].amax(dim=1)
    return best_fit < LEAST_PLACED


def _coloured(said: Expression, shares: Tensor) -> Tensor:
    return colours.chances(shares)[:, _colour_columns(said)].amax(dim=-1)


def _colour_columns(said: Expression) -> list[int]:
    return [colours.NAMES.index(name) for name in said.colours]


def _between(scene: Scene) -> Tensor:
    """A box is between two others if it has them on opposite sides, and best if they are close."""
    centres, apart, ends = scene.layout.centre[0], scene.layout.apart[0], []
    for name in ("landmark", "second_landmark"):
        likely, best = scene.likely(name).topk(min(LANDMARKS, len(centres)))
        ends.append((centres[best] - centres[:, None], likely * apart[:, best]))
    (first, first_weight), (second, second_weight) = ends
    first, second = first[:, :, None], second[:, None]
    opposite = (5 * (-torch.cosine_similarity(first, second, dim=-1) - 0.2)).sigmoid()
    return (opposite * first_weight[:, :, None] * second_weight[:, None]).amax(dim=(1, 2))


def _described_by(other: Expression, said: Expression, scene: Scene) -> Tensor:
    """(K,) the probability that each box is what `other` describes, among those that are wanted."""
    layout, chance = scene.layout, torch.ones_like(scene.looks)
    rival = positions.rivals(scene.looks[None], layout)[0, :, 0]
    is_rival = rival > 0.3 * rival.max()
    if other.colours and scene.colour_shares is not None:
        shares = colours.log_of(scene.colour_shares)[:, _colour_columns(other)].amax(dim=-1)
        behind = shares - shares.masked_fill(~is_rival, -torch.inf).max()
        chance = chance * _coloured(other, scene.colour_shares) * (8 * (behind + 0.7)).sigmoid()
    if other.subject:
        # Where nothing is named, the noun's column holds the sum over all names, which is higher.
        lead = scene.match("excluded") - scene.match("noun") + 2 * (not said.kind)
        chance = chance * (3 * lead).sigmoid()
    for axis, sign in other.sides.items():
        along = sign * positions.along_axes(layout)[0, :, positions.AXES.index(axis)]
        others = layout.apart[0] * rival
        ahead = (others * (30 * (along - along[:, None])).sigmoid()).sum(dim=1)
        is_that_one = (6 * (0.8 - (ahead - other.ordinal + 1).abs() * 1.6)).sigmoid()
        # With no look-alike to compare it with, a box is on the left if it is in the left half.
        alone = 1 - others.sum(dim=1).clamp(max=1)
        chance = chance * is_that_one * (1 - alone * (-6 * along).sigmoid())
    if other.relation:
        fits = positions.relations(layout, layout.apart)[
            0, positions.RELATIONS.index(other.relation)
        ]
        fit = (fits * scene.likely("excluded")).amax(dim=1)
        best = (fit * is_rival).max().clamp(min=0.2)
        chance = chance * (12 * (fit / best - 0.65)).sigmoid() * scene.found("excluded")
    return chance
