"""Follows people through a clip, which is far quicker than searching each frame.

A body is read again where it last was, and its hands at its wrists, but only if the picture has
changed there. The whole frame is searched when someone is lost, or when something moves where
nobody is known.
"""

import math
from collections.abc import Callable

from PIL.Image import Image

from deixis.samples import Box
from deixis_pose.changes import Cells
from deixis_pose.crops import Pyramid
from deixis_pose.landmarks import NOSE, BodyLandmarks, HandLandmarks, Landmarks
from deixis_pose.networks import Networks
from deixis_pose.search import SIDES, SURE, Figure, hand_of, read_hand

NEWCOMER = 0.005
"""A change in this share of the frame may be someone new. A smaller one is mostly a shadow."""
CHANGE_WAITS_NS, SMALL_CHANGE_WAITS_NS = 300_000_000, 2_000_000_000
"""How long after a search a large and a small change may start another. Without a wait, every
frame of a moving camera would be searched."""
AROUND_A_BODY, AROUND_A_HAND = 0.12, 0.02
"""How far their pixels reach beyond the landmarks, as shares of the person's height."""


class Follower:
    def __init__(self, networks: Networks, search: Callable[[Image], list[Figure]]) -> None:
        self._networks, self._search = networks, search
        self._figures: list[Figure] = []
        self._read_in: dict[Landmarks, Cells] = {}
        """The frame in which each body and hand was last read."""
        self._searched: tuple[int, Cells] | None = None
        self._visited: list[Box] = []
        """Where people have been since that search."""

    def figures_in(self, frame: Image, time_ns: int) -> list[Figure]:
        cells, image = Cells(frame), Pyramid(frame)
        followed = [self._followed(figure, image, cells) for figure in self._figures]
        self._figures = [figure for figure in followed if figure]
        self._visited += map(_extent, self._parts())
        if not all(followed) or self._may_show_someone_new(cells, time_ns, frame.size):
            self._figures = self._search(frame)
            self._searched, self._visited = (time_ns, cells), [*map(_extent, self._parts())]
        self._read_in = {part: self._read_in.get(part, cells) for part in self._parts()}
        return self._figures

    def _parts(self) -> list[Landmarks]:
        bodies = [figure.body for figure in self._figures if figure.body]
        return [*bodies, *(hand for figure in self._figures for hand in figure.hands.values())]

    def _may_show_someone_new(self, cells: Cells, time_ns: int, size_px: tuple[int, int]) -> bool:
        if self._searched is None:
            return True
        searched_ns, searched = self._searched
        if time_ns - searched_ns < CHANGE_WAITS_NS:
            return False
        changes = cells.changes_since(searched)
        for box in self._visited:
            changes = changes.outside(box)
        if not self._parts() or time_ns - searched_ns >= SMALL_CHANGE_WAITS_NS:
            return bool(changes)
        return changes.area_px > NEWCOMER * math.prod(size_px)

    def _followed(self, figure: Figure, image: Pyramid, cells: Cells) -> Figure | None:
        """None if they are lost."""
        if figure.body:
            is_still = self._is_still(figure.body, cells)
            return figure if is_still else self._moved_body(figure, image, cells)
        hand = figure.hands.get(None)
        if hand is None or self._is_still(hand, cells):
            return figure
        moved = read_hand(self._networks.hand, image, hand.crop)
        return Figure(hands={None: moved}) if moved else None

    def _is_still(self, part: Landmarks, cells: Cells) -> bool:
        return not cells.changes_since(self._read_in[part]).inside(_extent(part))

    def _moved_body(self, figure: Figure, image: Pyramid, cells: Cells) -> Figure | None:
        before = figure.body
        assert before is not None
        body = BodyLandmarks.read(self._networks.body, image, before.crop)
        if body.score >= SURE and not before.crop.is_like(body.crop):
            body = BodyLandmarks.read(self._networks.body, image, body.crop)
        if body.score < SURE:
            return None
        face = figure.face
        if face:
            face = face._replace(centre=face.centre + body.px[NOSE] - before.px[NOSE])
        hands: dict[int | None, HandLandmarks] = {}
        for side in SIDES:
            hand = figure.hands.get(side)
            # From the wrist, and not from the hand's last crop, in which a misreading would last.
            if hand is None or not self._is_still(hand, cells):
                hand = hand_of(body, side, self._networks.hand, image)
            if hand:
                hands[side] = hand
        return Figure(body, hands, face)


def _extent(part: Landmarks) -> Box:
    share = AROUND_A_HAND if isinstance(part, HandLandmarks) else AROUND_A_BODY
    margin_px = share * part.height_px
    return Box(*(part.px.min(axis=0) - margin_px), *(part.px.max(axis=0) + margin_px))
