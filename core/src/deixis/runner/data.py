"""A dataset's samples, split and checked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from deixis.contracts.dataset import Dataset, Sources
from deixis.contracts.predictor import Splits
from deixis.contracts.task import Task
from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.progress import say, warn
from deixis.plugins.part import Part
from deixis.release.guard import exporters_of, usable
from deixis.release.sending import marked_for_release
from deixis.samples import SPLITS, Sample
from deixis.samples.splits import folds_of, group_of, leaks, with_splits
from deixis.samples.streams import Series, blank, describe
from deixis.spec.loader import Spec
from deixis.spec.study import StudySection
from deixis.study.participants import Participants

VAL_EVERY = 7
"""A final model's val has one image in so many."""


@dataclass(frozen=True, repr=False)
class Data(Splits):
    """The samples in their splits: the dataset's own, or those of one fold."""

    remarks: Sequence[str] = ()
    """What a reader of the results should know."""
    fold: int | None = None
    """Counted from 1."""
    is_final: bool = False
    """Whether it is for the model that is trained on everyone, and has no test of its own."""

    @cached_property
    def streams(self) -> dict[str, dict[str, Any]]:
        return describe(sample.streams for sample in (*self.train, *self.val, *self.test))

    @cached_property
    def training_digest(self) -> str:
        return digest(content_digest(self.train), content_digest(self.val))

    @cached_property
    def test_by_participant(self) -> dict[str | None, tuple[str, list[Sample]]]:
        """Each participant's test samples, and their digest."""
        piles: dict[str | None, list[Sample]] = {}
        for sample in self.test:
            piles.setdefault(sample.participant, []).append(sample)
        return {who: (content_digest(pile), pile) for who, pile in piles.items()}

    def __repr__(self) -> str:
        return f"<Data {len(self.train)} train, {len(self.val)} val, {len(self.test)} test>"


def content_digest(samples: Sequence[Sample]) -> str:
    """Of all that a model sees or is scored against, and of no id or path."""
    cues = cache(repr)  # most samples have the same: none
    return digest(
        [
            (
                [picture and picture.digest for picture in (s.image, *s.context)],
                (s.text, s.box, s.choices, s.answer, s.target, cues(s.cues), s.perspective),
                {name: series.digest for name, series in s.streams.items()},
            )
            for s in samples
        ]
    )


def load_data(part: Part, task: Task, sources: Sources, spec: Spec) -> list[Data]:
    """One for each of `data.folds`, or else the dataset's own splits alone."""
    dataset: Dataset = part.build()
    given = usable(spec, dataset.samples(sources), _paths_of(part))
    if repeated := [name for name, count in Counter(s.id for s in given).items() if count > 1]:
        raise InputError(*(f'{part.name}: two samples have the id "{name}".' for name in repeated))
    if part.common.get("only_consenting"):
        given = _consenting(given, studies_of(part, spec))
    given = _with_every_stream(given)
    is_study = "sessions" in part.component.needs
    given = marked_for_release(given, spec, sources.study if is_study else None)
    remarks = _remarks(given, sources if is_study else None, folds := part.common.get("folds"))
    if folds:
        divisions = [_answered(each, task) for each in folds_of(given, folds)]
    else:
        # In a study, lending would move someone when the only val participant withdraws.
        divisions = [with_splits(given, lend=not is_study)]
    if overlap := next(filter(None, map(leaks, divisions)), None):
        if folds or not dataset.official_splits:
            advice = "Keep each in one split, or leave the splits out and Deixis makes them."
            advice = "Folds need each image to be in one group." if folds else advice
            raise InputError(*(f"{part.name}: the same {each}." for each in overlap), advice)
        remarks += [f"The benchmark's own splits have the same {each}." for each in overlap]
    loaded = []
    for fold, samples in enumerate(divisions, 1):
        kept = [s for s in samples if s.confirmed or s.split == "train"]
        train, val, test = ([s for s in kept if s.split == split] for split in SPLITS)
        if unanswered := [s.id for s in (*train, *val) if task.target(s) is None]:
            raise InputError(
                f"{part.name}: {len(unanswered)} train or val samples have no answer, such as "
                f'"{unanswered[0]}". Only test samples may lack one.'
            )
        loaded.append(Data(train, val, test, remarks, fold if folds else None))
    say(f"Samples: {describe_split(loaded)}")
    for remark in remarks:
        warn(remark)
    return loaded


def everyone_in(folds: Sequence[Data]) -> Data:
    """All that the folds train on. Val takes images from all groups, and so holds nobody out."""
    by_id = {sample.id: sample for fold in folds for sample in (*fold.train, *fold.val)}

    def image_of(sample: Sample) -> str:
        return sample.image.digest if sample.image else sample.id

    confirmed = sorted((group_of(s), image_of(s)) for s in by_id.values() if s.confirmed)
    images = list(dict.fromkeys(image for _, image in confirmed))
    val_images = set(images[1::VAL_EVERY])
    train, val = [], []
    for sample in by_id.values():
        if image_of(sample) not in val_images:
            train.append(replace(sample, split="train"))
        elif sample.confirmed:
            val.append(replace(sample, split="val"))
    # A predictor is prepared on a test sample, which here only shows it what the inputs are.
    return Data(train, val, val[:1], is_final=True)


def describe_split(folds: Sequence[Data]) -> str:
    if (first := folds[0]).fold is None:
        return f"{len(first.train)} train, {len(first.val)} val, {len(first.test)} test"
    return f"{sum(len(each.test) for each in folds)}, each tested in one of {len(folds)} folds"


def studies_of(part: Part, spec: Spec) -> list[StudySection]:
    """Those whose consent a dataset obeys: the spec's own, and any whose export it reads."""
    exporters = [locations for path in _paths_of(part) for locations in exporters_of(path)]
    return [each.study for each in (spec.locations, *exporters)]


def _paths_of(part: Part) -> list[Path]:
    return [value for _, value in part.options if isinstance(value, Path)]


def _consenting(samples: list[Sample], studies: Sequence[StudySection]) -> list[Sample]:
    records = [each for each in map(Participants.of, studies) if each.listed]
    people = {sample.participant for sample in samples if sample.participant}
    left_out = set() if records else people
    for record in records:
        record.check_consent_columns()
        left_out |= {who for who in people if not record.may_release(who)}
    kept = [sample for sample in samples if sample.participant not in left_out]
    if left_out and not kept:
        file = records[0].file if records else studies[0].participants
        raise InputError(f"data.only_consenting: nobody has `release_consent` yes in {file}.")
    if left_out:
        say(f"Left out: the samples of {', '.join(sorted(left_out))}, who gave no release consent.")
    return kept


def _with_every_stream(samples: list[Sample]) -> list[Sample]:
    """An array that only some samples have is all masked in the others."""
    blanks = {}
    for name, facts in describe(sample.streams for sample in samples).items():
        blanks[name] = replace(Series.of(blank(facts["shape"])), window=facts["window"])
        if lacking := sum(name not in sample.streams for sample in samples):
            warn(f"{lacking} of {len(samples)} samples have no reading of {name}, so it is masked.")
    return [replace(s, streams={**blanks, **s.streams}) for s in samples] if blanks else samples


def _answered(samples: list[Sample], task: Task) -> list[Sample]:
    """A fold's samples, less those that it would train on and that have no answer."""
    return [s for s in samples if s.split == "test" or task.target(s) is not None]


def _remarks(given: list[Sample], sources: Sources | None, folds: object) -> list[str]:
    remarks = []
    if any((folds or s.split is None) and not (s.group or s.participant) for s in given):
        remarks.append(
            "The data names no group, so it was split by image. Pictures of one person or scene "
            "may then be in both train and test, and the scores too high. Give a `group`."
        )
    if sources and (study := sources.study):
        if study.simulated:
            remarks.append("The sessions are simulated: the scores say nothing about real people.")
        if study.failures:
            remarks.append(
                f"{len(study.failures)} sessions could not be prepared and are left out."
            )
    return remarks
