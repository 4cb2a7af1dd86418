"""An export's datasheet. It counts who and what was left out, and names none of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from deixis.contracts.exporter import Release
from deixis.kit.digests import files_under
from deixis.kit.errors import InputError
from deixis.kit.files import write_text
from deixis.release.sources import Handling
from deixis.samples import SPLITS
from deixis.spec.loader import Spec
from deixis.study.interactions import Interaction
from deixis.study.label_types import Origin
from deixis.study.selection import Selection, counted
from deixis.study.study import Study

DATASHEET = "DATASHEET.md"
BOX_ORIGINS: dict[Origin, str] = {
    "person": "drawn by a person",
    "adjusted": "a model, adjusted by a person",
    "confirmed": "a model, confirmed unchanged by a person",
    "checked": "a model, confirmed or adjusted by a person",
    "model": "a model, unconfirmed",
    "simulator": "the simulator",
}
TEXT = """\
# Datasheet

Embodied referring expressions: a person names an object while pointing or looking at it. This is
{origin}, exported as `{format}` by Deixis {version}.

## What it holds

| Split | Participants | Sessions | Interactions | Minutes |
|---|---:|---:|---:|---:|
{sizes}

Files: {files}.

## What was blurred or left out

| Rule | Applied to |
|---|---|
{rules}

No export has the time between interactions, the participants file, or devices' serial numbers.

## Who or what made the labels

| Label | Made by |
|---|---|
{labels}

## What may still identify someone

- Faces are found by a model, which can miss one. Bodies, clothes and rooms aren't blurred.
  Nor is depth, unless a face can be seen in it.
- Voices that leave aren't changed. Names are found only if the participants file has them.
- The ids of sessions and participants are those that the study chose. Deixis adds no date or time
  of day to an export, but a picture or a word may show them.
"""


def added_sections(spec: Spec, study: Study, selection: Selection) -> list[str]:
    """What the components of the kind `datasheet_section` say of the released interactions."""
    released = [each for some in selection.released.values() for each in some]
    writers = [each.component.load() for each in spec.registry.of_kind("datasheet_section")]
    texts = [write(study, released) for write in writers]
    return [text for text in texts if text]


def write_datasheet(
    spec: Spec,
    study: Study,
    selection: Selection,
    release: Release,
    format_name: str,
    handling: Handling,
    covered: Mapping[str, Sequence[str]],
    folder: Path,
) -> None:
    """`covered` has the interactions in which a blur covers the target, or the pointing hand."""
    blurred = handling.blurred
    released = [each for some in selection.released.values() for each in some]
    sizes = []
    for split in SPLITS:
        if sessions := {each.id: each for each in release.sessions if each.split == split}:
            own = [each for each in released if each.session in sessions]
            minutes = sum(each.end_ns - each.start_ns for each in own) / 60e9
            people = len({each.participant for each in own})
            sizes.append((split, people, len(sessions), len(own), f"{minutes:.1f}"))
    has_voice = study.participants.may_release_voice
    counts = {
        "Faces blurred in video and infrared, and array streams left out": blurred,
        "Faces kept: simulated, or by `face_consent` or `release.faces`": len(released) - blurred,
        "Regions blurred, as a reviewer marked them": sum(bool(each.blur) for each in released),
        **{f"A blur covers the {what}": len(ids) for what, ids in covered.items()},
        "Sound left out, by `voice_consent`": sum(not has_voice(e.participant) for e in released),
        "Free text in streams left out": 0 if handling.stream_texts else len(released),
        **{
            f"Left out: interactions {why}": len(ids) for why, ids in selection.interactions.items()
        },
    }
    rules = {rule: counted(count, "interaction") for rule, count in counts.items() if count}
    if people := len(selection.people.keys() | study.participants.withdrawn):
        rule = "Left out: no consent to release, a withdrawal, or a name in their id"
        rules[rule] = counted(people, "participant")
    if study.failures:
        rules["Left out: could not be prepared"] = counted(len(study.failures), "session")

    transcribed = [each for each in released if each.transcript]
    train = {each.id for each in release.sessions if each.split == "train"}
    boxes = (b for each in released for b in each.boxes if b.confirmed or each.session in train)
    labels = {
        "Accepted in review": _tally("a person" if e.accepted else "nobody" for e in released),
        "Start and end": _makers(released, "bounds", partial(_segmenter, spec, study)),
        "Transcript": _makers(transcribed, "transcript", lambda _: _transcriber(spec)) or "nobody",
        "Box of the object": _tally(BOX_ORIGINS[box.origin] for box in boxes) or "nobody",
        "Rays and joints": _rays(spec, sum("cues" in each.edited_by for each in released)),
    }
    if handling.masks and (masker := spec.sections.features.masker):
        labels["Mask of the object"] = f"a model (the `{masker.name}` masker); nobody checked them"
    tracker = spec.sections.prepare and spec.sections.prepare.tracker
    if tracker and blurred:
        with suppress(InputError):  # it needn't run for a study that has no video
            method = tracker.build().face_method()
            labels["Faces to blur"] = f"any skeleton, and the `{tracker.name}` tracker: {method}"
    text = TEXT.format(
        origin="**simulated** data" if release.simulated else "a recording of real people",
        format=format_name,
        version=version("deixis-core"),
        sizes=_rows(sizes),
        files=_tally(f"`{file.suffix or 'other'}`" for file in files_under(folder)),
        rules=_rows(rules),
        labels=_rows(labels),
    )
    write_text(folder / DATASHEET, "\n".join([text, *release.sections]))


def _makers(released: Iterable[Interaction], part: str, model_of: Callable[[str], str]) -> str:
    """Who made one part of each interaction. `model_of` names the model, given a session."""
    model_of, makers = cache(model_of), []
    for each in released:
        origin = each.origin(part)
        if origin == "person":
            makers.append("a person")
        elif origin == "simulator":
            makers.append("the simulator")
        elif origin == "confirmed":
            makers.append(f"{model_of(each.session)}, confirmed unchanged by a person")
        else:
            makers.append(model_of(each.session))
    return _tally(makers)


def _segmenter(spec: Spec, study: Study, session: str) -> str:
    if (section := spec.sections.prepare) is None:
        return "a model"
    delegate = section.segmenter.build().delegate(study.timeline(session))
    return f"the `{delegate or section.segmenter.name}` segmenter"


def _transcriber(spec: Spec) -> str:
    part = spec.sections.prepare and spec.sections.prepare.transcriber
    return f"the `{part.name}` transcriber" if part else "a model"


def _rays(spec: Spec, corrected: int) -> str:
    tracker = spec.sections.prepare and spec.sections.prepare.tracker
    found = "a device's skeleton" + (f", or else the `{tracker.name}` tracker" if tracker else "")
    return found + f"; a person corrected {counted(corrected, 'interaction')}" * bool(corrected)


def _tally(values: Iterable[str]) -> str:
    return "; ".join(f"{value} ({count:,})" for value, count in Counter(values).most_common())


def _rows(rows: Iterable[Iterable[object]] | Mapping[str, str]) -> str:
    cells = rows.items() if isinstance(rows, Mapping) else rows
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in cells)
