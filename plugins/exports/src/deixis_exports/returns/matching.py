"""Finds the frame of each returned box. What doesn't fit exactly is reported, never guessed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from deixis.contracts.exporter import canonical_frames, undated_id
from deixis.kit import track
from deixis.samples import Box
from deixis.study import BoxLabel, FrameBox, Label, Moment, Names, Study, stream_aliases
from deixis_exports.returns.documents import Drawn, Returned

SAME_PX = 0.05
"""Tools round coordinates, so a box that moved by less than this is untouched."""
OVERHANG = 0.05
"""The share of a side by which a box may overshoot the image, and is then trimmed."""
_UPLOAD_PREFIX = re.compile(r"[0-9a-f]{8}(-|__)")
"""Label Studio puts one before a file's name when it takes it in, and when it gives it out."""
_ROBOFLOW_SUFFIX = re.compile(r"(_(jpe?g|png))+\.rf\.\w+$")


class _Frame(NamedTuple):
    interaction: str
    moment: Moment
    size_px: tuple[int, int]
    box: FrameBox | None
    position: int


@dataclass
class Matches:
    new: list[tuple[str, Moment, Box]] = field(default_factory=list)
    """With the interaction's id, in the study's order."""
    unchanged: int = 0
    empty: int = 0
    kept: list[str] = field(default_factory=list)
    """The images on which a person had put another box."""
    faults: list[str] = field(default_factory=list)


def match(returned: Iterable[Returned], study: Study, secret: str, replace: bool) -> Matches:
    frames, found = _frames(study, secret), Matches()
    drawn: dict[str, list[Drawn]] = defaultdict(list)
    hyphenated = defaultdict(list)
    for name in frames:
        hyphenated[_hyphenated(name)].append(name)
    for image in returned:
        file_name = re.split(r"[/\\=]", unquote(image.name))[-1]
        name = _safe(file_name.rpartition(".")[0])
        while name not in frames and (prefix := _UPLOAD_PREFIX.match(name)):
            name = name[prefix.end() :]
        if name not in frames and len(alike := hyphenated[_hyphenated(name)]) == 1:
            name = alike[0]
        if name in frames and image.other_shape and not image.boxes:
            found.faults.append(f"{name}: it has a {image.other_shape}. Draw a box or a polygon.")
        elif name in frames:
            drawn[name] += image.boxes
        else:
            found.faults.append(
                f"{file_name}: no canonical frame has this id. The file was renamed, or its "
                "interaction or canonical moment has changed or gone since the export."
            )
    for name, frame in ((name, frame) for name, frame in frames.items() if name in drawn):
        if not drawn[name]:
            found.empty += 1
            continue
        try:
            box = _placed(drawn[name], frame, study)
        except ValueError as fault:
            found.faults.append(f"{name}: {fault}.")
            continue
        old = frame.box if frame.box and frame.box.confirmed else None
        if old and (_same(old.box_px, box) or _same(old.box_px, drawn[name][0].box_px)):
            found.unchanged += 1
        elif old and old.by == "person" and not replace:
            found.kept.append(name)
        else:
            found.new.append((frame.interaction, frame.moment, box))
    return found


def save(found: Matches, study: Study, source: str) -> None:
    stored, labels = cache(study.labels), dict[str, Label]()
    for interaction, moment, box in found.new:
        old = labels.get(interaction) or stored(study[interaction].session).get(
            interaction, Label()
        )
        labels[interaction] = old.with_box(BoxLabel(moment, box, "person", source))
    study.save_many(labels)


def _frames(study: Study, secret: str) -> dict[str, _Frame]:
    """By the ids under which they leave, and under which they left with a name or a date."""
    names = Names(study.participants)
    aliases = cache(lambda session: stream_aliases(study.timeline(session).session, names))
    return {
        _safe(exported): _Frame(
            each.id, view.moment(index), view.stream.size_px, each.box(view.name, moment_ns), index
        )
        for each in track(study.interactions, "Finding frames")
        for renamed in ([{}, aliases(each.session)] if aliases(each.session) else [{}])
        for name, moment_ns, view, index in canonical_frames(
            each, study.timeline(each.session), aliases=renamed
        )
        for exported in dict.fromkeys([name, undated_id(name, secret)])
    }


def _safe(name: str) -> str:
    """As Label Studio stores an upload."""
    return re.sub(r"[^\w.-]", "", name.replace(" ", "_"))


def _hyphenated(name: str) -> str:
    """Roboflow adds a suffix, and makes hyphens of dots and spaces."""
    return re.sub(r"[\W_]+", "-", _ROBOFLOW_SUFFIX.sub("", name))


def _placed(drawn: Sequence[Drawn], frame: _Frame, study: Study) -> Box:
    """In a video whose size changes, a box may have been drawn on the frame at its own size."""
    if drawn[0].size_px == frame.size_px:
        return _checked(drawn, frame.size_px)
    stream = study.timeline(study[frame.interaction].session)[frame.moment.stream].stream
    box = _checked(drawn, own_px := stream.own_size_px(frame.position))
    shown_px = stream[frame.position].data.shape[1::-1]
    zoom = min(shown / own for shown, own in zip(shown_px, own_px, strict=True))
    bars_px = [(shown - own * zoom) / 2 for shown, own in zip(shown_px, own_px, strict=True)]
    return Box(*(round(px * zoom + bar, 2) for px, bar in zip(box, bars_px * 2, strict=True)))


def _checked(drawn: Sequence[Drawn], size_px: tuple[int, int]) -> Box:
    """Raises `ValueError` unless they are one upright box in an image of this size."""
    (width, height), box = size_px, drawn[0].box_px
    for each in drawn:
        if None in each.size_px:
            raise ValueError("the image's size isn't given, so it may have been resized")
        if each.size_px != size_px:
            seen = "x".join(f"{side:g}" for side in each.size_px)
            raise ValueError(f"the image was resized from {width}x{height} to {seen}")
        if each.turned:
            raise ValueError("the box or the image is rotated")
        if not _same(each.box_px, box):
            raise ValueError(f"it has {len(drawn)} boxes, and one object was meant")
    shares = box.scaled(1 / width, 1 / height)
    if min(shares) < -OVERHANG or max(shares) > 1 + OVERHANG:
        raise ValueError(f"the box lies outside the {width}x{height} image")
    box = Box(max(box.x1, 0), max(box.y1, 0), min(box.x2, width), min(box.y2, height))
    if min(box.x2 - box.x1, box.y2 - box.y1) < 1:
        raise ValueError("the box is less than a pixel wide or high")
    return Box(*(round(px, 2) for px in box))


def _same(one: Box, other: Box) -> bool:
    return all(abs(a - b) < SAME_PX for a, b in zip(one, other, strict=True))
