"""Whose faces must be blurred, and where they are in each frame."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deixis.contracts.tracker import Tracker
from deixis.kit.cache import Cache, mark_used
from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.files import read_json, write_json
from deixis.plugins.code import module_digest
from deixis.plugins.part import Part
from deixis.samples import Box
from deixis.sessions.frames import FrameStream
from deixis.sessions.storage import FRAME_KINDS
from deixis.spec.loader import Spec
from deixis.study.selection import is_real
from deixis.study.study import Study
from deixis.study.timeline import Track

HOLD_NS = 400_000_000
"""A face stays covered for this long before it is first found, and after it is lost."""
MARGIN = 0.25
"""Added on each side of a face, as a share of its size, for the hair and ears."""
LONGEST_LEAP = 4
"""In widths of a face. One that is found again within this is covered all along the way."""
STAGE, FILE = "faces", "faces.json"
ADVICE = (
    "Faces must be blurred, and nothing leaves unblurred. Accepted interactions need no blurring "
    "with `face_consent` yes in the participants file, or with `release.faces: keep`."
)


def must_blur_faces(spec: Spec, study: Study, session: str, accepted: bool) -> bool:
    """Until a person has looked, anyone may be in the picture."""
    if accepted:
        return why_faces_stay(spec, study, session) is None
    return is_real(study.sessions[session], FRAME_KINDS)


def why_faces_stay(spec: Spec, study: Study, session: str) -> str | None:
    """Why a session's accepted interactions leave with their faces sharp. None if they don't."""
    participant = study.sessions[session].participant
    consent = study.participants.face_consent(participant)
    if not is_real(study.sessions[session], FRAME_KINDS):
        return "Faces stay sharp, because the cameras are simulated."
    if consent:
        return f"Faces stay sharp once this is accepted, because {participant} consented to that."
    if consent is None and spec.sections.release.faces == "keep":  # a refusal wins over the spec
        return (
            "Faces stay sharp once this is accepted, because the spec says `release.faces: keep`."
        )
    return None


@dataclass(frozen=True)
class FaceSearch:
    """The study's tracker, with what it finds kept in one participant's part of the cache."""

    tracker: Part | None
    cache: Cache
    participant: str

    @classmethod
    def of(cls, spec: Spec, participant: str) -> Self:
        section = spec.sections.prepare
        return cls(section.tracker if section else None, spec.cache, participant)

    def warmed_up(self) -> Tracker:
        """Raises `InputError` if the tracker can't run."""
        if self.tracker is None:
            how = "Install deixis-pose, and leave `prepare.tracker` unset or name a tracker there."
            raise InputError(f"There is no tracker to find faces with. {how}", ADVICE)
        try:
            tracker: Tracker = self.tracker.build()
            tracker.warm_up()
            tracker.face_method()
        except InputError as error:
            raise InputError(*error.problems, ADVICE) from None
        return tracker

    def faces(
        self, track: Track[FrameStream], indices: list[int], frames: Iterable[NDArray[Any]]
    ) -> Iterator[list[Box]]:
        """In each of these frames, as soon as it is known. If all are cached, none is read."""
        entry = self._entry(track, indices)
        if entry.exists():
            mark_used(entry)
            yield from ([Box(*box) for box in each] for each in read_json(entry / FILE))
            return
        timed = zip(track.times_ns[indices].tolist(), map(_as_rgb, frames), strict=True)
        found: list[list[Box]] = []
        for _, each in zip(indices, self.warmed_up().faces(timed), strict=True):
            found.append([Box(*map(float, box)) for box in each])
            if not np.isfinite(found[-1]).all():
                raise RuntimeError("A tracker's `faces` must give finite boxes for every frame.")
            yield found[-1]
        self.cache.entry(
            STAGE, entry.name, lambda draft: write_json(draft / FILE, found), self.participant
        )

    def has_searched(self, track: Track[FrameStream], indices: list[int]) -> bool:
        return self._entry(track, indices).exists()

    def _entry(self, track: Track[FrameStream], indices: list[int]) -> Path:
        key = digest(track.stream.checksum, track.stream.details, self._fingerprint, indices)
        return self.cache.owned_by(self.participant) / STAGE / key

    @cached_property
    def _fingerprint(self) -> str:
        method, code = self.warmed_up().face_method(), module_digest(__name__)
        return digest(self.tracker and self.tracker.fingerprint(self.cache), method, code)


def _as_rgb(pixels: NDArray[Any]) -> Image.Image:
    """Infrared falls off with the square of the distance, and has a few very bright spots."""
    if pixels.ndim == 2:
        darkest, brightest = np.percentile(pixels[::4, ::4], (1, 99)).astype(np.float32)
        level = (pixels - darkest) / max(brightest - darkest, 1)
        pixels = (255 * np.sqrt(level.clip(0, 1))).astype(np.uint8)
        return Image.fromarray(pixels).convert("RGB")
    return Image.fromarray(pixels)


def widened(box: Box) -> Box:
    x, y = MARGIN * (box.x2 - box.x1), MARGIN * (box.y2 - box.y1)
    return Box(box.x1 - x, box.y1 - y, box.x2 + x, box.y2 + y)


def bridged(found: Iterable[Sequence[Box]], times_ns: Sequence[int]) -> Iterator[list[Box]]:
    """Each frame's faces, and the places of those that nearby frames have and it lacks.

    It reads no further ahead in `found` than a face is held.
    """
    unread = iter(found)
    read: list[Sequence[Box]] = []
    lost = _Lost()
    for index, now_ns in enumerate(times_ns):
        end = min(bisect_left(times_ns, now_ns + HOLD_NS) + 2, len(times_ns))
        # The last frame's turn reads to the very end, so that a search can finish.
        read += islice(unread, max(end - len(read), 0)) if end < len(times_ns) else unread
        earlier, coming = lost.in_next(read[index], now_ns), _Lost()
        for ahead in reversed(range(index, end)):
            later = coming.in_next(read[ahead], times_ns[ahead])
        ways = (
            Box(*map(min, one[:2], other[:2]), *map(max, one[2:], other[2:]))
            for one in earlier
            for other in later
            if math.dist(one[:2], other[:2]) < LONGEST_LEAP * (one.x2 - one.x1)
        )
        yield [*read[index], *earlier, *later, *ways]


class _Lost:
    """Goes through frames in either direction. Slow video holds a face for at least a frame."""

    def __init__(self) -> None:
        self._held: list[tuple[Box, int]] = []

    def in_next(self, seen: Sequence[Box], now_ns: int) -> list[Box]:
        """Where the faces that this frame lacks were last seen."""
        lost = [(box, ns) for box, ns in self._held if not any(box.iou(b) > 0.4 for b in seen)]
        self._held = [(box, ns) for box, ns in lost if abs(now_ns - ns) < HOLD_NS]
        self._held += ((box, now_ns) for box in seen)
        return [box for box, _ in lost]
