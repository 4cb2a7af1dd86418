"""Whose faces must be blurred, and where they are in each frame."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import av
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
from deixis.release.face_paths import filled_in, spaced
from deixis.samples import Box
from deixis.sessions.display import as_rgb
from deixis.sessions.frames import FrameStream
from deixis.sessions.storage import FRAME_KINDS
from deixis.spec.loader import Spec
from deixis.study.selection import is_real
from deixis.study.study import Study
from deixis.study.timeline import Track

STAGE, FILE = "faces", "faces.json"
ADVICE = (
    "Faces must be blurred, and nothing leaves unblurred. Accepted interactions need no blurring "
    "with `face_consent` yes in the participants file, or with `release.faces: keep`."
)

Frame = av.VideoFrame | NDArray[Any]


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
        self, track: Track[FrameStream], indices: list[int], frames: Iterable[Frame]
    ) -> Iterator[list[Box]]:
        """In each of these frames, as soon as it is known. If all are cached, none is read."""
        entry = self._entry(track, indices)
        if entry.exists():
            mark_used(entry)
            yield from ([Box(*box) for box in each] for each in read_json(entry / FILE))
            return
        tracker, times_ns = self.warmed_up(), track.times_ns[indices].tolist()
        positions = spaced(times_ns, tracker.faces_apart_ns)
        chosen = set(positions)
        timed = (
            (times_ns[position], _as_image(frame))
            for position, frame in enumerate(frames)
            if position in chosen
        )
        found: list[list[Box]] = []
        for faces in filled_in(map(_checked, tracker.faces(timed)), positions):
            found.append(faces)
            yield faces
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


def _checked(faces: Iterable[Box]) -> list[Box]:
    boxes = [Box(*map(float, box)) for box in faces]
    if not np.isfinite(boxes).all():
        raise RuntimeError("A tracker's `faces` must give finite boxes for every frame.")
    return boxes


def _as_image(frame: Frame) -> Image.Image:
    """Infrared falls off with the square of the distance, and has a few very bright spots."""
    pixels = as_rgb(frame) if isinstance(frame, av.VideoFrame) else frame
    if pixels.ndim == 2:
        darkest, brightest = np.percentile(pixels[::4, ::4], (1, 99)).astype(np.float32)
        level = (pixels - darkest) / max(brightest - darkest, 1)
        pixels = (255 * np.sqrt(level.clip(0, 1))).astype(np.uint8)
        return Image.fromarray(pixels).convert("RGB")
    return Image.fromarray(pixels)
