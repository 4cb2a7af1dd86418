"""Which of several people in view is the one who speaks."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from deixis.cues.pointing import gesture_of, in_kinect_layout
from deixis.geometry import Joint, Layout
from deixis.geometry.joints import KINECT
from deixis.sessions.items import Body

Bodies = Sequence[Body]
"""All who are tracked in one frame."""

PRESENCE_NS = 30_000_000_000
PASSER_BY = 1 / 3
"""Someone who is in view for less than this share of another's time is only passing by."""
POINTER = 0.2
"""Someone points if they do so in this share of the frames. A tracker's slips are shorter."""


def speaker_track(
    during: Sequence[tuple[int, Bodies]], around: Iterable[Bodies], layout: Layout = KINECT
) -> list[tuple[int, Body]]:
    """The speaker's timed bodies, from the frames of a gesture and the `PRESENCE_NS` around it.

    Passers-by aside, the speaker is whoever points; of several, or if nobody does, the nearest.
    Only this stretch counts, because a tracker gives a new id to someone it lost for a moment.
    The bodies come in `layout`, and are given back in the Kinect's.
    """
    tracks: dict[int, list[tuple[int, Body]]] = {}
    for time_ns, bodies in during:
        for body in bodies:
            tracks.setdefault(body.id, []).append((time_ns, in_kinect_layout(body, layout)))
    if len(tracks) < 2:
        return next(iter(tracks.values()), [])
    presence = Counter(body.id for bodies in around for body in bodies if body.id in tracks)
    least = PASSER_BY * max(presence.values(), default=0)
    staying = [track for body_id, track in tracks.items() if presence[body_id] >= least]

    def points(track: list[tuple[int, Body]]) -> bool:
        return sum(gesture_of(body) is not None for _, body in track) >= POINTER * len(during)

    pointers = [track for track in staying if points(track)]
    return min(pointers or staying, key=lambda track: min(_distance_mm(body) for _, body in track))


def body_at(track: Iterable[tuple[int, Body]], time_ns: int) -> Body | None:
    """The one nearest in time."""
    _, body = min(track, key=lambda timed: abs(timed[0] - time_ns), default=(0, None))
    return body


def _distance_mm(body: Body) -> float:
    return float(np.nan_to_num(np.linalg.norm(body.joints_mm[Joint.SPINE_CHEST]), nan=np.inf))
