"""An ELAN document for each session. Its times are those of the first camera's recording."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

from pympi import Eaf

from deixis.contracts.exporter import Exporter, Release, ReleasedSession
from deixis_exports import ElanOptions
from deixis_exports.elan_gestures import Annotation
from deixis_exports.elan_media import write_sound, write_video
from deixis_exports.elan_tiers import (
    EXPORTED,
    PROPERTY,
    Exported,
    Tiers,
    as_xml_text,
    fingerprints,
    tiers_of,
)

TYPE = "aligned"
MIME_TYPES = {".mp4": "video/mp4", ".wav": "audio/x-wav"}


class Elan(Exporter):
    def __init__(self, options: ElanOptions) -> None:
        self._options = options

    def export(self, release: Release, folder: Path) -> None:
        release.map(partial(self._write_session, folder.resolve(), release.study_mark))

    def _write_session(self, root: Path, study_mark: str, session: ReleasedSession) -> None:
        excerpts, folder = list(session.excerpts()), root / session.id
        folder.mkdir(exist_ok=True)
        starts_ns = excerpts[0].starts_ns
        zero = _zero(list(starts_ns.values()), excerpts[0].start_ns)
        origin_ns = list(starts_ns.values())[zero]
        starts_ms = {device: round((ns - origin_ns) / 1e6) for device, ns in starts_ns.items()}

        def file(name: str, suffix: str) -> Path:
            """Never named like an original whose times are others."""
            return folder / f"{name}{'-synced' if starts_ms.get(name) else ''}{suffix}"

        media = []
        views = (cut.view for each in excerpts for cut in each.frames if cut.kind == "video")
        for view in dict.fromkeys(views) if self._options.video else ():
            media.append(file(view, ".mp4"))
            write_video(excerpts, view, origin_ns, media[-1])
        if any(each.sounds for each in excerpts):
            media.append(file("audio", ".wav"))
            write_sound(excerpts, origin_ns, media[-1])
        tiers = tiers_of(excerpts, origin_ns)
        document = _document(session, tiers, media)
        for device, start_ms in starts_ms.items():
            document.add_property(f"starts_ms.{device}", start_ms)
        exported = Exported(study_mark, session.id, zero, fingerprints(tiers))
        document.add_property(PROPERTY, EXPORTED.dump_json(exported).decode())
        document.to_file(folder / f"{session.id}.eaf")


def _zero(starts_ns: Sequence[int], first_interaction_ns: int) -> int:
    """The first device that was already recording at the first interaction, else the earliest."""
    for number, start_ns in enumerate(starts_ns):
        if start_ns <= first_interaction_ns:
            return number
    return starts_ns.index(min(starts_ns))


def _document(session: ReleasedSession, tiers: Tiers, media: list[Path]) -> Eaf:
    document = Eaf(author="")
    document.remove_tier("default")
    document.add_linguistic_type(TYPE)
    document.header |= {"MEDIA_FILE": "", "TIME_UNITS": "milliseconds"}
    for file in media:
        # ELAN tries the relative address when the absolute one fails.
        urls = f"file:///{quote(file.name)}", f"./{file.name}"
        document.add_linked_file(*urls, MIME_TYPES[file.suffix])
    for name, annotations in tiers.items():
        for number, lane in enumerate(_lanes(annotations), 1):
            tier = f"{name}-{number}" if number > 1 else name
            document.add_tier(tier, TYPE, part=as_xml_text(session.participant))
            for annotation in lane:
                document.add_annotation(tier, *annotation)
    facts = {name: getattr(session, name) for name in ("split", "condition", "environment")}
    document.properties = [(name, as_xml_text(value)) for name, value in facts.items() if value]
    document.add_property("lastUsedAnnotationId", document.maxaid)
    return document


def _lanes(annotations: Iterable[Annotation]) -> list[list[Annotation]]:
    """ELAN allows no overlap within a tier, so what overlaps goes to a further one."""
    lanes: list[list[Annotation]] = [[]]
    for each in annotations:
        free = [lane for lane in lanes if not lane or lane[-1].end_ms <= each.start_ms]
        if free:
            free[0].append(each)
        else:
            lanes.append([each])
    return lanes
