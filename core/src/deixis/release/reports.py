"""What a reporter is given. The report is the file that people pass on, so it shows no more than
an export may."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from deixis.contracts.reporter import Report, Summary, kind_of_note
from deixis.kit.errors import InputError
from deixis.kit.progress import warn
from deixis.predictions import Prediction
from deixis.release.samples import released
from deixis.samples import Sample
from deixis.samples.splits import group_of
from deixis.spec.loader import Spec
from deixis.study.names import Names
from deixis.study.participants import Participants
from deixis.study.study import Study

PROPOSED = {
    "confirmed": "are a model's proposals that a person confirmed unchanged",
    "checked": "began as a model's proposals, which a person confirmed or adjusted",
}


def report_of(spec: Spec, study: Study | None, summaries: Sequence[Summary]) -> Report:
    """Every score stays. A sample that may not leave is blank, and so are the answers to it."""
    is_named = study and Names(Participants.of(spec.sections.study)).in_id(spec.name)
    return Report("study" if is_named else spec.name, [_shown(s, study) for s in summaries])


def _shown(summary: Summary, study: Study | None) -> Summary:
    groups = {
        name: f"group {n}" for n, name in enumerate(dict.fromkeys(map(group_of, summary.test)))
    }
    test = []
    for number, (sample, shown) in enumerate(zip(summary.test, _released(summary), strict=True)):
        if not shown.may_show:
            shown = replace(shown, id=f"not shown {number}")
        tags = {"cues": _cues_present(sample), **shown.tags}
        test.append(replace(shown, group=groups[group_of(sample)], tags=tags))

    variants = {
        each: replace(each, predictions=[_answers(seed, test) for seed in each.predictions])
        for each in summary.variants
    }
    for each in variants.values():
        each.reference = each.reference and variants[each.reference]
    remarks = [*summary.remarks, *_on_proposals(summary.test, study)]
    return replace(summary, test=test, variants=list(variants.values()), remarks=remarks)


def _released(summary: Summary) -> Iterator[Sample]:
    """If faces can't be found, the samples that need it are left out of the report."""
    can_blur = True
    for sample in summary.test:
        needs_blur = sample.may_show and not sample.may_release
        try:
            yield released(replace(sample, may_show=can_blur) if needs_blur else sample)
        except InputError as error:
            warn(f"The report leaves out the samples with faces to blur. {error.problems[0]}")
            can_blur = False
            yield released(replace(sample, may_show=False))


def _answers(predictions: Sequence[Prediction], test: Sequence[Sample]) -> list[Prediction]:
    return [
        each if sample.may_show else Prediction(notes=tuple(map(kind_of_note, each.notes)))
        for each, sample in zip(predictions, test, strict=True)
    ]


def _on_proposals(test: Sequence[Sample], study: Study | None) -> Iterator[str]:
    """A box that a model proposed favours that model, and those like it."""
    origins: Counter[str] = Counter()
    for sample in test:
        if study and sample.interaction and sample.interaction in study:
            boxes = study[sample.interaction].boxes
            origins.update({box.origin for box in boxes if box.box_px == sample.box})
    for origin, what in PROPOSED.items():
        if count := origins[origin]:
            yield f"{count} of {len(test)} test boxes {what}. They favour models like that one."


def _cues_present(sample: Sample) -> str:
    sources = {ray.source for ray in sample.cues.rays}
    present = {
        "pointing": sources - {"head"},
        "head": "head" in sources,
        "gaze": sample.cues.gaze_px,
    }
    return " + ".join(name for name, cue in present.items() if cue) or "none"
