"""Which of several people in view is the one being recorded."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from deixis.cues.pointing import gesture_of
from deixis.geometry import Joint
from deixis.sessions.items import Body

POINTING_COUNTS = 3
"""A frame in which someone points counts as this many more in which they are merely there."""
AS_PRESENT = 0.9


class Speaker:
    """The speaker is whoever is in view and points the most; of two alike, the nearer.

    A body's place in the list says nothing, and a tracker gives a new id to someone who returns.
    """

    def __init__(self) -> None:
        self._presence: Counter[int] = Counter()

    def notice(self, bodies: Sequence[Body]) -> None:
        """Counts one frame."""
        for body in bodies:
            self._presence[body.id] += 1 + POINTING_COUNTS * bool(gesture_of(body))

    def among(self, bodies: Sequence[Body]) -> Body | None:
        most = max((self._presence[body.id] for body in bodies), default=0)
        likely = [body for body in bodies if self._presence[body.id] >= AS_PRESENT * most]
        return min(likely, key=_distance_mm, default=None)


def _distance_mm(body: Body) -> float:
    return float(np.nan_to_num(np.linalg.norm(body.joints_mm[Joint.SPINE_CHEST]), nan=np.inf))
