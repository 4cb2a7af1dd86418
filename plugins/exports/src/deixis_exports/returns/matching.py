"""Finds the frame of each returned box. What doesn't fit exactly is reported, never guessed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from deixis.contracts.exporter import canonical_frames, undated_id
from deixis.kit import track
from deixis.samples import Box
from deixis.study import (
    UNNAMED,
    BoxLabel,
    FrameBox,
    Label,
    Moment,
    Names,
    Study,
    stream_aliases,
)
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
    new: list[tuple[_Frame, Box]] = field(default_factory=list)
    """In the study's order."""
    copied: int = 0
    """How many of them are exactly another person's box, which the annotator may have seen."""
    unchanged: int = 0
    empty: int = 0
    kept: list[str] = field(default_factory=list)
    """The images on which a person had put another box."""
    faults: list[str] = field(default_factory=list)


def match(
    returned: Iterable[Returned], study: Study, own: Study, secret: str, overwrite: bool
) -> Matches:
    """`study` has the frames that were exported, and `own` the annotator's labels."""
    frames, found = _frames(study, secret), Matches()
    earlier = _earlier_boxes(frames.values(), own)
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
        old = earlier.get((frame.interaction, frame.moment))
        if old and (_same(old.box_px, box) or _same(old.box_px, drawn[name][0].box_px)):
            found.unchanged += 1
        elif old and old.by == "person" and not overwrite:
            found.kept.append(name)
        else:
            found.new.append((frame, box))
            found.copied += _is_as_shown(frame, box, by="person")
    return found


def save(found: Matches, study: Study, own: Study, source: str) -> None:
    counting, stored = cache(study.labels), cache(own.labels)
    labels: dict[str, Label] = {}
    for frame, box in found.new:
        name, session = frame.interaction, study[frame.interaction].session
        if name not in labels:
            labels[name] = stored(session).get(name, Label())
            if own[name].canonical_ns != study[name].canonical_ns:
                labels[name] = _at_moments_of(counting(session)[name], labels[name])
        drawn = BoxLabel(frame.moment, box, "person", source, how="drawn")
        is_proposal = _is_as_shown(frame, box, by="model")
        labels[name] = labels[name].with_box(
            replace(drawn, how="confirmed") if is_proposal else drawn
        )
    own.save_many(labels)


def _earlier_boxes(
    frames: Iterable[_Frame], own: Study
) -> dict[tuple[str, Moment], FrameBox | BoxLabel]:
    """A named annotator's own. Boxes without a name are compared with those that count."""
    if own.annotator == UNNAMED:
        return {(f.interaction, f.moment): f.box for f in frames if f.box and f.box.confirmed}
    labels = (each for session in own.sessions for each in own.labels(session).items())
    return {(name, box.frame): box for name, label in labels for box in label.boxes}


def _is_as_shown(frame: _Frame, box: Box, by: str) -> bool:
    return frame.box is not None and frame.box.by == by and _same(frame.box.box_px, box)


def _at_moments_of(counting: Label, own: Label) -> Label:
    """The export had the frames that someone else chose. They are no choice of this annotator."""
    for part in ("bounds", "canonical"):
        chosen = getattr(counting, part)
        if chosen and not getattr(own, part):
            own = replace(own, **{part: replace(chosen, by="model")})
    return own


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
