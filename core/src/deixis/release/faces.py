"""Whose faces must be blurred, and where they are in each frame."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deixis.contracts.tracker import Tracker
from deixis.kit.cache import Cache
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

    def faces(self, track: Track[FrameStream], indices: list[int]) -> list[list[Box]]:
        """In each of these frames."""

        def make(folder: Path) -> None:
            images = (_as_rgb(item.data) for item in track.stream.items(indices))
            found = self.warmed_up().faces(zip(times_ns, images, strict=True))
            boxes = [[[*map(float, box)] for box in each] for each in found]
            if len(boxes) != len(indices) or not all(np.isfinite(each).all() for each in boxes):
                raise RuntimeError("A tracker's `faces` must give finite boxes for every frame.")
            write_json(folder / "faces.json", boxes)

        times_ns = track.times_ns[indices].tolist()
        key = digest(track.stream.checksum, track.stream.details, self._fingerprint, indices)
        entry = self.cache.entry("faces", key, make, self.participant)
        return [[Box(*box) for box in each] for each in read_json(entry / "faces.json")]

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


def widened(box: Box) -> Box:
    x, y = MARGIN * (box.x2 - box.x1), MARGIN * (box.y2 - box.y1)
    return Box(box.x1 - x, box.y1 - y, box.x2 + x, box.y2 + y)


def bridged(found: Sequence[Sequence[Box]], times_ns: Sequence[int]) -> Iterator[list[Box]]:
    """Each frame's faces, and the places of those that nearby frames have and it lacks."""
    coming = [*_lost(found[::-1], times_ns[::-1])][::-1]
    for seen, earlier, later in zip(found, _lost(found, times_ns), coming, strict=True):
        ways = (
            Box(*map(min, one[:2], other[:2]), *map(max, one[2:], other[2:]))
            for one in earlier
            for other in later
            if math.dist(one[:2], other[:2]) < LONGEST_LEAP * (one.x2 - one.x1)
        )
        yield [*seen, *earlier, *later, *ways]


def _lost(found: Sequence[Sequence[Box]], times_ns: Sequence[int]) -> Iterator[list[Box]]:
    """For each frame, where its missing faces were last seen. Slow video gets at least a frame."""
    held: list[tuple[Box, int]] = []
    for seen, now_ns in zip(found, times_ns, strict=True):
        held = [(box, ns) for box, ns in held if not any(box.iou(each) > 0.4 for each in seen)]
        yield [box for box, _ in held]
        held = [(box, ns) for box, ns in held if abs(now_ns - ns) < HOLD_NS]
        held += ((box, now_ns) for box in seen)
