"""An ELAN document for each session. Time counts from its first released interaction."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

from pympi import Eaf

from deixis.contracts.exporter import Excerpt, Exporter, Release, ReleasedSession
from deixis_exports import ElanOptions
from deixis_exports.reels import write_sound, write_video

TYPE = "aligned"
MIME_TYPES = {".mp4": "video/mp4", ".wav": "audio/x-wav"}
CANONICAL_NS = 40_000_000
"""An annotation must last, so a moment is given about a frame."""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Annotation = tuple[int, int, str]
"""Its start and end in session time, and its text."""


class Elan(Exporter):
    def __init__(self, options: ElanOptions) -> None:
        self._options = options

    def export(self, release: Release, folder: Path) -> None:
        release.map(partial(self._write_session, folder.resolve()))

    def _write_session(self, root: Path, session: ReleasedSession) -> None:
        excerpts, folder, media = list(session.excerpts()), root / session.id, []
        folder.mkdir(exist_ok=True)
        views = (cut.view for each in excerpts for cut in each.frames if cut.kind == "video")
        for view in dict.fromkeys(views) if self._options.video else ():
            media.append(folder / f"{view}.mp4")
            write_video(excerpts, view, media[-1])
        if any(each.sounds for each in excerpts):
            media.append(folder / "audio.wav")
            write_sound(excerpts, media[-1])
        _document(session, excerpts, media).to_file(folder / f"{session.id}.eaf")


def _tiers(excerpts: Sequence[Excerpt]) -> dict[str, list[Annotation]]:
    return {
        "interaction": [(each.start_ns, each.end_ns, each.id) for each in excerpts],
        "transcript": [(each.start_ns, each.end_ns, each.transcript) for each in excerpts],
        "words": [(w.start_ns, w.end_ns, w.text) for each in excerpts for w in each.words],
        "perspective": [(each.start_ns, each.end_ns, each.perspective or "") for each in excerpts],
        "canonical": [
            (ns, ns + CANONICAL_NS, "canonical") for each in excerpts for ns in each.canonical_ns
        ],
    }


def _document(session: ReleasedSession, excerpts: Sequence[Excerpt], media: list[Path]) -> Eaf:
    document = Eaf(author="")
    document.remove_tier("default")
    document.add_linguistic_type(TYPE)
    document.header |= {"MEDIA_FILE": "", "TIME_UNITS": "milliseconds"}
    for file in media:
        # ELAN tries the relative address when the absolute one fails.
        urls = f"file:///{quote(file.name)}", f"./{file.name}"
        document.add_linked_file(*urls, MIME_TYPES[file.suffix])
    for name, annotations in _tiers(excerpts).items():
        for number, lane in enumerate(_lanes(_in_ms(annotations, excerpts[0].start_ns)), 1):
            tier = f"{name}-{number}" if number > 1 else name
            document.add_tier(tier, TYPE, part=_text(session.participant))
            for start_ms, end_ms, text in lane:
                document.add_annotation(tier, start_ms, end_ms, _text(text))
    facts = {name: getattr(session, name) for name in ("split", "condition", "environment")}
    document.properties = [(name, _text(value)) for name, value in facts.items() if value]
    document.add_property("lastUsedAnnotationId", document.maxaid)
    return document


def _in_ms(annotations: Iterable[Annotation], origin_ns: int) -> Iterator[Annotation]:
    for start_ns, end_ns, text in annotations:
        start_ms, end_ms = (max(round((ns - origin_ns) / 1e6), 0) for ns in (start_ns, end_ns))
        if text.strip():
            yield start_ms, max(end_ms, start_ms + 1), text


def _lanes(annotations: Iterable[Annotation]) -> list[list[Annotation]]:
    """ELAN allows no overlap within a tier, so what overlaps goes to a further one."""
    lanes: list[list[Annotation]] = [[]]
    for each in sorted(annotations):
        if (lane := next((x for x in lanes if not x or x[-1][1] <= each[0]), None)) is None:
            lanes.append(lane := [])
        lane.append(each)
    return lanes


def _text(text: str) -> str:
    return _NOT_XML.sub(" ", text)
