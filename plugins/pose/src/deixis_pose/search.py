"""Finds the bodies, hands and faces in one image: in the whole of it, then in its parts.

The detectors see about 200 pixels across, so they miss what is small. Closer looks cost time, and
are taken only for as long as nobody is found to point.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from deixis.cues.weights import LIKELY
from deixis_pose.crops import Crop, Points, Pyramid
from deixis_pose.gestures import Arm, arm_of, lone_hand, possible_rays
from deixis_pose.landmarks import (
    NOSE,
    SHOULDERS,
    WRIST,
    WRISTS,
    BodyLandmarks,
    HandLandmarks,
    body_crop,
    palm_crop,
)
from deixis_pose.networks import Detection, Network, Networks

FAINT, MAYBE, SURE, CLEAR = 0.25, 0.35, 0.5, 0.65
"""Detectors' scores. What is less than `SURE` counts once a second network confirms it."""
FACELESS = 0.8
"""The score that a head needs if no face is found in it. An arm or a pair of legs gets less."""
ANY_HAND, HAND_SCORE = 0.1, 0.8
"""The hand network's scores: for a second reading at a body's wrist, and for a hand."""
TILE, SMALL_TILE = 0.6, 0.36
"""As shares of the image's longer side."""
FACES_TO_A_BODY = 9
MOST_PALMS = 4
SIDES = (0, 1)


@dataclass(eq=False)
class Figure:
    """What is seen of one person."""

    body: BodyLandmarks | None = None
    hands: dict[int | None, HandLandmarks] = field(default_factory=dict)
    """By side; None for a hand alone."""
    face: Detection | None = None

    @property
    def arms(self) -> list[Arm]:
        if self.body is None:
            return [lone_hand(hand) for hand in self.hands.values()]
        return [arm_of(self.body, side, self.hands.get(side)) for side in SIDES]

    @property
    def points(self) -> bool:
        return sum(each.chance for each in possible_rays(self.arms)) >= LIKELY


class Search:
    def __init__(self, networks: Networks, image: Pyramid, most_bodies: int) -> None:
        self._networks, self._image, self._most_bodies = networks, image, most_bodies
        self._figures: list[Figure] = []
        self._faces: list[Detection] = []
        self._heads: list[Detection] = []
        self._tried: list[Points] = []

    def figures(self) -> list[Figure]:
        networks, image = self._networks, self._image
        whole, tiles = [*image.tiles(1)], [*image.tiles(TILE)]
        self._faces = networks.faces(image, whole + tiles, MAYBE)
        self._add_hands(whole)  # first, as a large hand passes for a head
        sure_faces = [face for face in self._faces if face.score >= SURE]
        if not self._is_close_up() or any(face.score >= CLEAR for face in sure_faces):
            self._heads = networks.heads(image, whole, MAYBE)
            self._add_bodies(sure_faces)
            self._add_bodies([*self._heads, *self._faces])
        if self._is_unexplained():
            self._add_hands(tiles)
        if not self._points() and not self._bodies():
            self._add_bodies(networks.heads(image, tiles, SURE))
        if self._is_unexplained():
            self._add_hands(self._lower_edge(), FAINT)
        for face in self._faces:
            known = any(figure.face is face for figure in self._figures)
            if face.score >= SURE and not known and not self._in_a_hand(face.centre):
                self._figures.append(Figure(face=face))
        return self._figures

    def _is_close_up(self) -> bool:
        """A hand points from so near that no head of its owner can be in the image."""
        hands = (figure.hands[None] for figure in self._figures if figure.points)
        return any(hand.height_px > 2.5 * max(self._image.size) for hand in hands)

    def _is_unexplained(self) -> bool:
        """Nobody points so far, and nobody is near enough to be who the picture is of."""
        least_px = 0.5 * min(self._image.size)
        near = (f.face and f.body and f.body.height_px > least_px for f in self._figures)
        return not self._points() and not any(near)

    def _bodies(self) -> list[BodyLandmarks]:
        return [figure.body for figure in self._figures if figure.body]

    def _points(self) -> bool:
        """With a hand that was found, as an arm without one may be a mistake."""
        return any(figure.points and figure.hands for figure in self._figures)

    def _lower_edge(self) -> list[Crop]:
        """Where a wearer's own hand comes in. A palm that the edge cuts needs room beyond it."""
        tiles = [*self._image.tiles(SMALL_TILE)]
        lowest = (tile for tile in tiles if tile.y_px == tiles[-1].y_px)
        return [tile._replace(y_px=tile.y_px + 0.2 * tile.side_px) for tile in lowest]

    def _add_bodies(self, heads: Iterable[Detection]) -> None:
        for head in sorted(heads, key=lambda each: -each.side_px * each.score):
            known = [*(body.px[NOSE] for body in self._bodies()), *self._tried]
            is_new = not any(map(head.is_at, known)) and not self._in_a_hand(head.centre)
            if is_new and len(self._tried) < self._most_bodies:
                self._tried.append(head.centre)
                if figure := self._read_body(head):
                    self._add_body(figure)

    def _read_body(self, head: Detection) -> Figure | None:
        networks, image = self._networks, self._image
        if (found := self._head_from_close_by(head)) is None:
            return None
        body = BodyLandmarks.read(networks.body, image, crop := body_crop(*found.keypoints[:2]))
        if body.score >= SURE and not _is_settled(crop, body.crop, networks.body):
            body = BodyLandmarks.read(networks.body, image, body.crop)
        nose = body.px[NOSE]
        faces = (f for f in self._faces if f.is_at(nose) and f.side_px < body.height_px / 5)
        face = next(faces, None)
        is_real = min(body.score, body.seen[SHOULDERS].max()) >= SURE
        is_real &= face is not None or (found.score >= FACELESS and found.is_at(nose))
        apart_px = (np.linalg.norm(nose - other.px[NOSE]) for other in self._bodies())
        is_new = min(apart_px, default=np.inf) > body.height_px / 20
        return Figure(body, face=face) if is_real and is_new else None

    def _head_from_close_by(self, head: Detection) -> Detection | None:
        """Only then does the detector place the hips well enough to crop the body."""
        longer_px = max(self._image.size)
        side_px = min(FACES_TO_A_BODY * head.side_px, 1.5 * longer_px)
        found = [h for h in self._heads if h.score >= FACELESS and h.is_at(head.centre)]
        if not found or side_px < longer_px / 2:
            close = Crop(head.centre[0], head.centre[1] + side_px / 4, side_px)
            found = self._networks.heads(self._image, [close], SURE)
        return next((each for each in found if each.is_at(head.centre)), None)

    def _add_body(self, figure: Figure) -> None:
        body = figure.body
        assert body is not None
        alone = {other: other.hands[None] for other in self._figures if None in other.hands}
        if any(_is_arm_of(hand, figure) for hand in alone.values()):
            return
        for side in SIDES:
            for other, lone in alone.items():
                if _belongs(lone, body, side):
                    figure.hands[side] = lone
                    self._figures = [each for each in self._figures if each is not other]
            hand = figure.hands.get(side) or hand_of(body, side, self._networks.hand, self._image)
            if hand:
                figure.hands[side] = hand
        self._figures.append(figure)

    def _add_hands(self, crops: Iterable[Crop], least: float = MAYBE) -> None:
        for palm in self._networks.palms(self._image, crops, least)[:MOST_PALMS]:
            if self._in_a_hand(palm.centre):
                continue
            if hand := read_hand(self._networks.hand, self._image, palm_crop(palm)):
                self._add_hand(hand)

    def _add_hand(self, hand: HandLandmarks) -> None:
        self._figures = [figure for figure in self._figures if not _is_arm_of(hand, figure)]
        for figure in self._figures:
            for side in SIDES:
                if (body := figure.body) and _belongs(hand, body, side):
                    figure.hands[side] = hand
                    return
        self._figures.append(Figure(hands={None: hand}))

    def _in_a_hand(self, point: Points) -> bool:
        hands = (hand.px for figure in self._figures for hand in figure.hands.values())
        return any(((px.min(0) <= point) & (point <= px.max(0))).all() for px in hands)


def hand_of(
    body: BodyLandmarks, side: int, network: Network, image: Pyramid
) -> HandLandmarks | None:
    """The hand at one of a body's wrists."""
    if body.seen[WRISTS[side]] <= FAINT:
        return None
    hand = read_hand(network, image, body.hand_crop(side), ANY_HAND)
    return hand if hand and _belongs(hand, body, side) else None


def read_hand(
    network: Network, image: Pyramid, crop: Crop, least: float = SURE
) -> HandLandmarks | None:
    """Fingers are read well only in a crop that fits the hand, which may take a second go."""
    hand = HandLandmarks.read(network, image, crop)
    is_good = hand.score >= HAND_SCORE and _is_settled(crop, hand.crop, network)
    if hand.score >= least and not is_good:
        hand = HandLandmarks.read(network, image, hand.crop)
    return hand if hand.score >= HAND_SCORE else None


def _is_settled(crop: Crop, better: Crop, network: Network) -> bool:
    """Whether a second reading would tell no more. Of a blurred crop, it often does."""
    return crop.is_like(better) and crop.side_px > 0.75 * network.side


def _belongs(hand: HandLandmarks, body: BodyLandmarks, side: int) -> bool:
    apart_px = np.linalg.norm(hand.px[WRIST] - body.px[WRISTS[side]])
    return bool(apart_px < 0.08 * body.height_px and hand.height_px < 4 * body.height_px)


def _is_arm_of(hand: HandLandmarks, figure: Figure) -> bool:
    """Whether what passed for a small body, without a face, is this large hand's arm."""
    if not (body := figure.body) or figure.face or hand.height_px < 2 * body.height_px:
        return False
    return bool(np.linalg.norm(body.px - hand.px[WRIST], axis=1).min() < hand.crop.side_px / 2)
