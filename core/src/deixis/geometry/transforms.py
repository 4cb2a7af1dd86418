"""Coordinate frames that move, and the transform between any two at a given time, as ROS's tf.

An item of a `transforms` stream holds `{"transforms": [link.to_json(), ...]}`.
"""

from bisect import bisect_left, insort
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from threading import Lock
from typing import Any

import numpy as np

from deixis.geometry.camera import Floats

HISTORY_NS = 60_000_000_000
MAX_GAP_NS = 2_000_000_000
"""Two poses further apart in time than this say too little about the moments between them."""
MAX_AGE_NS = 50_000_000
"""Before its first pose and after its last, a moving frame is known for only this long."""


class NoTransform(LookupError):
    """Says which link is missing or stale, and what was found."""


@dataclass(frozen=True)
class Transform:
    """The pose of `child` in `parent`: a point p of `child` is at rotation(p) + translation."""

    parent: str
    child: str
    translation_mm: tuple[float, ...] = (0, 0, 0)
    rotation_xyzw: tuple[float, ...] = (0, 0, 0, 1)
    stamp_ns: int | None = None
    """On the clock of the device's cameras. None for a link that never moves."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def matrix(self) -> Floats:
        """4×4, for points of `child`."""
        return _matrix(self, self, 0)

    @property
    def is_valid(self) -> bool:
        finite = np.isfinite([*self.translation_mm, *self.rotation_xyzw]).all()
        return bool(finite and any(self.rotation_xyzw) and self.parent != self.child)


class TransformTree:
    """The last minute of each link. One thread may add while another looks up."""

    def __init__(self) -> None:
        self._links: dict[str, list[Transform]] = {}
        self._lock = Lock()

    def update(self, data: Mapping[str, Any]) -> None:
        """Takes the data of one item of a `transforms` stream."""
        for link in data["transforms"]:
            self.add(Transform(**link))

    def add(self, link: Transform) -> None:
        if not link.is_valid:
            return
        with self._lock:
            poses = self._links.setdefault(link.child, [])
            if poses and not _continues(poses[-1], link):
                poses.clear()
            insort(poses, link, key=_stamp_ns)
            del poses[: bisect_left(poses, _stamp_ns(poses[-1]) - HISTORY_NS, key=_stamp_ns)]

    def lookup(self, target: str, source: str, stamp_ns: int | None = None) -> Floats:
        """The 4×4 matrix that takes points in `source` to `target`, by default at the newest poses.

        Raises `NoTransform` rather than guess.
        """
        with self._lock:
            up, down = self._ancestry(source), self._ancestry(target)
            if (shared := next((frame for frame in up if frame in down), None)) is None:
                parents = {poses[-1].parent for poses in self._links.values()}
                known = ", ".join(sorted({*self._links, *parents})) or "none"
                raise NoTransform(
                    f'no transform leads from "{source}" to "{target}" (known frames: {known})'
                )
            to_shared = []
            for chain in (up, down):
                matrix = np.eye(4)
                for frame in chain[: chain.index(shared)]:
                    matrix = _matrix_at(self._links[frame], stamp_ns) @ matrix
                to_shared.append(matrix)
        return np.asarray(np.linalg.solve(to_shared[1], to_shared[0]), float)

    def _ancestry(self, frame: str) -> list[str]:
        chain = [frame]
        while (poses := self._links.get(chain[-1])) and poses[-1].parent not in chain:
            chain.append(poses[-1].parent)
        return chain


def quaternion_xyzw(matrix: Floats) -> list[float]:
    """The rotation of a 3×3 or 4×4 matrix."""
    turn = matrix[:3, :3]
    axis = (turn - turn.T)[[2, 0, 1], [1, 2, 0]]
    # Four times the product of each pair of the quaternion's parts.
    products = np.block(
        [[turn + turn.T + (1 - turn.trace()) * np.eye(3), axis[:, None]], [axis, 1 + turn.trace()]]
    )
    best = products[products.diagonal().argmax()]
    return [float(part) for part in best / np.copysign(np.linalg.norm(best), best[3])]


def _stamp_ns(link: Transform) -> int:
    return link.stamp_ns or 0


def _continues(last: Transform, link: Transform) -> bool:
    """False for a fixed link, a new parent, or a clock that was set back."""
    if last.stamp_ns is None or link.stamp_ns is None or last.parent != link.parent:
        return False
    return link.stamp_ns > last.stamp_ns - MAX_GAP_NS


def _matrix_at(poses: list[Transform], stamp_ns: int | None) -> Floats:
    if stamp_ns is None or poses[-1].stamp_ns is None:
        return poses[-1].matrix
    index = bisect_left(poses, stamp_ns, key=_stamp_ns)
    before, after = poses[max(index - 1, 0)], poses[min(index, len(poses) - 1)]
    if 0 < (gap_ns := _stamp_ns(after) - _stamp_ns(before)) <= MAX_GAP_NS:
        return _matrix(before, after, (stamp_ns - _stamp_ns(before)) / gap_ns)
    nearest = min(before, after, key=lambda pose: abs(_stamp_ns(pose) - stamp_ns))
    if abs(age_ns := stamp_ns - _stamp_ns(nearest)) > MAX_AGE_NS:
        raise NoTransform(
            f'the transform from "{nearest.parent}" to "{nearest.child}" is stale: its nearest '
            f"pose is {abs(age_ns) / 1e9:.2f} s {'older' if age_ns > 0 else 'newer'} than the image"
        )
    return nearest.matrix


def _matrix(before: Transform, after: Transform, share: float) -> Floats:
    """The pose that share of the way from one to the other, turning at an even rate."""
    start, end = (
        np.divide(p.rotation_xyzw, np.hypot.reduce(p.rotation_xyzw)) for p in (before, after)
    )
    end = end if start @ end >= 0 else -end
    turns = np.arccos(min(float(start @ end), 1)) / np.pi
    mixed = sum(s * np.sinc(s * turns) * q for s, q in ((1 - share, start), (share, end)))
    x, y, z, w = mixed / np.linalg.norm(mixed)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * w * cross + 2 * cross @ cross
    matrix[:3, 3] = np.dot((1 - share, share), (before.translation_mm, after.translation_mm))
    return matrix
