"""The folders of the Refer360 paper's appendix C.2, and a table of samples for each view."""

import json
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from deixis.contracts.exporter import Excerpt, Exporter, Release, ReleasedSession, Still
from deixis.geometry import Joint
from deixis.kit import write_json, write_jsonl, write_text
from deixis.study import Phases
from deixis_exports import Refer360Options
from deixis_exports.clips import write_clip
from deixis_exports.readings import readings
from deixis_exports.samples import context_column, labelled, warn_of_unlabelled
from deixis_exports.sounds import find_ffmpeg, write_mp3s

VERSION = 1
FOLDERS = {"video": "RGB", "depth": "Depth", "infrared": "Infrared"}

Row = tuple[str, dict[str, Any]]
"""A view, and a sample's cells."""


class Refer360(Exporter):
    def __init__(self, options: Refer360Options) -> None:
        self._crf, self._ffmpeg = options.crf, find_ffmpeg()
        self.wants_masks = options.masks

    def export(self, release: Release, folder: Path) -> None:
        tables = defaultdict(list)
        for rows in release.map(partial(self._write_session, folder.resolve())):
            for view, cells in rows:
                tables[view].append(cells)
        for view, table in tables.items():
            write_jsonl(folder / f"samples-{view}.jsonl", table)
        write_json(folder / "joints.json", [joint.name for joint in Joint])
        sampled = {cells["interaction"] for table in tables.values() for cells in table}
        warn_of_unlabelled(release.count - len(sampled))

    def _write_session(self, root: Path, session: ReleasedSession) -> list[Row]:
        rows, sounds = [], {}
        for excerpt in session.excerpts():
            place = f"{session.id}/{excerpt.id}"
            self._write_media(excerpt, root / place)
            for number, sound in enumerate(excerpt.sounds):
                name = f"audio-{sound.name}" if number else "audio"
                sounds[f"{excerpt.id}/{name}.mp3"] = sound
            write_text(root / place / "transcription.txt", f"{excerpt.transcript}\n")
            write_json(root / place / "interaction.json", _described(session, excerpt))
            for name, views in readings(excerpt).items():
                write_text(root / place / name, json.dumps(views))
            for still, context, cells in labelled(session, excerpt):
                columns = {"image": still} | {context_column(s.cut.view): s for s in context}
                images = {name: f"{place}/{_path(s, excerpt)}" for name, s in columns.items()}
                rows.append((still.cut.view, cells | images))
        write_mp3s(sounds, root / session.id, self._ffmpeg)
        return rows

    def _write_media(self, excerpt: Excerpt, folder: Path) -> None:
        for cut in excerpt.frames:
            write_clip(cut, excerpt.start_ns, folder / _clip_path(cut.kind, cut.view), self._crf)
        for still in excerpt.stills:
            file = folder / _path(still, excerpt)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(still.file())


def _clip_path(kind: str, view: str) -> str:
    """MP4 can't hold 16-bit depth."""
    return f"Videos/{FOLDERS[kind]}/{view}{'.mp4' if kind == 'video' else '.mkv'}"


def _path(still: Still, excerpt: Excerpt) -> str:
    """`exo.jpg` at the first canonical moment, `exo~2.jpg` at the second."""
    cut, number = still.cut, excerpt.canonical_ns.index(still.canonical_ns) + 1
    return f"Frames/{FOLDERS[cut.kind]}/{cut.view}{f'~{number}' * (number > 1)}{cut.suffix}"


def _gesture(phases: Phases[int], start_ns: int) -> dict[str, Any]:
    names = ("onset_ns", "hold_start_ns", "hold_end_ns", "end_ns")
    times_ns = [None if ns is None else ns - start_ns for ns in phases.times]
    return {"hand": phases.hand, **dict(zip(names, times_ns, strict=True))}


def _described(session: ReleasedSession, excerpt: Excerpt) -> dict[str, Any]:
    """Times count from the interaction's start, as those of the clips do."""
    start_ns = excerpt.start_ns
    return {
        "version": VERSION,
        "id": excerpt.id,
        "session": session.id,
        **{k: getattr(session, k) for k in ("participant", "condition", "environment", "split")},
        **{k: getattr(excerpt, k) for k in ("transcript", "perspective", "accepted", "edited_by")},
        "duration_ns": excerpt.end_ns - start_ns,
        "canonical_ns": [ns - start_ns for ns in excerpt.canonical_ns],
        "words": [
            {"text": w.text, "start_ns": w.start_ns - start_ns, "end_ns": w.end_ns - start_ns}
            for w in excerpt.words
        ],
        "gestures": [_gesture(each, start_ns) for each in excerpt.gestures],
        "frames": {
            _path(still, excerpt): {
                "id": still.id,
                "time_ns": still.time_ns - start_ns,
                "box_px": still.box_px,
                "box_by": still.box_by,
                "box_origin": still.box_origin,
                "rays": [ray._asdict() for ray in still.cues().rays],
                "gaze_px": still.cues().gaze_px,
            }
            for still in excerpt.stills
        },
        "videos": {
            _clip_path(cut.kind, cut.view): {
                "camera": cut.camera and cut.camera.to_json(),
                "times_ns": [ns - start_ns for ns in cut.times_ns],
            }
            for cut in excerpt.frames
        },
    }
