"""Takes one session's labelled frames and their cues into the cache, once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from deixis.cues import DepthFrame, MissingCue, SessionCues, video_of
from deixis.kit import Cache, digest, digest_file, read_json, write_json
from deixis.samples import Cues, Picture
from deixis.samples.pictures import open_image
from deixis.sessions import FrameStream, image_files
from deixis.study import FrameBox, Interaction, PreparedSession, Study, Timeline

FACTS = "frames.json"
CUES = TypeAdapter(Cues)


@dataclass(frozen=True)
class CanonicalPictures:
    raw_ns: int
    image: Picture
    context: tuple[Picture | None, ...]
    """None for a view that shows nothing of this moment."""
    cues: Cues
    lacks: tuple[MissingCue, ...]
    depth: DepthFrame | None


@dataclass(frozen=True)
class Stills:
    study: Study
    cache: Cache
    context: Sequence[str]
    code: str

    def of(
        self, session: PreparedSession, boxes: Sequence[tuple[Interaction, FrameBox]]
    ) -> list[CanonicalPictures]:
        """One for each box. The session isn't opened if they are in the cache."""
        frames = [(box.view, box.index, box.canonical_ns) for _, box in boxes]
        corrected = [each for each, _ in boxes if each.cues]

        def make(folder: Path) -> None:
            timeline = self.study.timeline(session.id)
            cues = SessionCues(timeline, corrected)
            write_json(folder / FACTS, self._extract(timeline, cues, frames, folder))

        key = digest(
            session.entry.name, frames, [repr(e.cues) for e in corrected], self.context, self.code
        )
        folder = self.cache.entry("frames", key, make, session.participant)
        return [_still(facts, folder, session.path) for facts in read_json(folder / FACTS)]

    def _extract(
        self,
        timeline: Timeline,
        cues: SessionCues,
        frames: Sequence[tuple[str, int, int]],
        folder: Path,
    ) -> list[dict[str, Any]]:
        videos = [stream.name for stream in timeline.session.of_kind("video")]
        others = [timeline[video_of(view, videos)] for view in self.context]
        found = []
        for view, index, moment_ns in frames:
            video, seen = timeline[view], cues.at(view, index, other_views=True)
            nearest = [(other, other.nearest(moment_ns)) for other in others]
            depth = cues.depth_at(view, index)
            found.append(
                {
                    "raw_ns": int(video.stream.times_ns[index]),
                    "pictures": [
                        None if at is None else _saved(track.stream, at, folder)
                        for track, at in [(video, index), *nearest]
                    ],
                    "cues": CUES.dump_python(seen.cues, mode="json"),
                    "lacks": [lack.name for lack in seen.lacks],
                    "depth": depth and (depth.view, depth.stream, depth.index),
                }
            )
        return found


def _saved(stream: FrameStream, index: int, folder: Path) -> tuple[str, str, int, int]:
    file = folder / f"{stream.name}-{index:06}.jpg"
    file.write_bytes(next(image_files(stream, [index])))
    return file.name, digest_file(file), *open_image(file).size


def _still(facts: dict[str, Any], folder: Path, session: Path) -> CanonicalPictures:
    def picture(name: str, *rest: Any) -> Picture:
        return Picture(folder / name, *rest)

    image, *context = facts["pictures"]
    return CanonicalPictures(
        facts["raw_ns"],
        picture(*image),
        tuple(each and picture(*each) for each in context),
        CUES.validate_python(facts["cues"]),
        tuple(MissingCue[name] for name in facts["lacks"]),
        facts["depth"] and DepthFrame(session, *facts["depth"]),
    )
