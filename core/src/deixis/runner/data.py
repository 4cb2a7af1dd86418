"""A dataset's samples, split and checked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from deixis.contracts.dataset import Dataset, Sources
from deixis.kit.digests import digest
from deixis.kit.errors import InputError
from deixis.kit.progress import say, warn
from deixis.plugins.part import Part
from deixis.samples import SPLITS, Sample
from deixis.samples.splits import leaks, with_splits


@dataclass(frozen=True)
class Data:
    train: list[Sample]
    val: list[Sample]
    test: list[Sample]
    remarks: list[str]
    """What a reader of the results should know."""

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


def content_digest(samples: Sequence[Sample]) -> str:
    """Of all that a model sees or is scored against, and of no id or path."""
    return digest(
        [
            (
                [picture and picture.digest for picture in (s.image, *s.context)],
                (s.text, s.box, s.choices, s.answer, repr(s.cues), s.perspective),
            )
            for s in samples
        ]
    )


def load_data(part: Part, sources: Sources) -> Data:
    dataset: Dataset = part.build()
    given = list(dataset.samples(sources))
    if repeated := [name for name, count in Counter(s.id for s in given).items() if count > 1]:
        raise InputError(*(f'{part.name}: two samples have the id "{name}".' for name in repeated))
    is_study = "sessions" in part.component.needs
    # In a study, lending would move someone when the only val participant withdraws.
    samples = with_splits(given, lend=not is_study)
    remarks = []
    if overlap := leaks(samples):
        if not dataset.official_splits:
            advice = "Keep each in one split, or leave the splits out and Deixis makes them."
            raise InputError(*(f"{part.name}: the same {each}." for each in overlap), advice)
        remarks += [f"The benchmark's own splits have the same {each}." for each in overlap]
    if any(s.split is None and not (s.group or s.participant) for s in given):
        remarks.append(
            "The data names no group, so it was split by image. Pictures of one person or scene "
            "may then be in both train and test, and the scores too high. Give a `group`."
        )
    if is_study and (study := sources.study):
        if study.simulated:
            remarks.append("The sessions are simulated: the scores say nothing about real people.")
        if study.failures:
            remarks.append(
                f"{len(study.failures)} sessions could not be prepared and are left out."
            )
    train, val, test = ([s for s in samples if s.split == split] for split in SPLITS)
    if unanswered := [s.id for s in (*train, *val) if s.box is None and s.answer is None]:
        raise InputError(
            f"{part.name}: {len(unanswered)} train or val samples have no answer, such as "
            f'"{unanswered[0]}". Only test samples may lack one.'
        )
    say(f"Samples: {len(train)} train, {len(val)} val, {len(test)} test")
    for remark in remarks:
        warn(remark)
    return Data(train, val, test, remarks)
