"""A-OKVQA (Schwenk et al. 2022), as multiple choice. Its rationales aren't read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from deixis.contracts.dataset import Dataset, Sources
from deixis.kit import track
from deixis.samples import Sample
from deixis_datasets.benchmark import check_choices, chosen_splits, existing_folder, read_json_as
from deixis_datasets.faults import Faults
from deixis_datasets.options import AokvqaOptions


@dataclass(frozen=True)
class QuestionRecord:
    question_id: str
    image_id: int
    question: str
    choices: tuple[str, ...]
    correct_choice_idx: int | None = None


class Aokvqa(Dataset):
    official_splits = True

    def __init__(self, options: AokvqaOptions) -> None:
        self.options = options

    def samples(self, sources: Sources) -> list[Sample]:
        coco = self.options.images or self.options.path / "coco"
        samples, faults = [], Faults()
        for name, use in chosen_splits(self.options, ("train", "val", "test")):
            file = self.options.path / f"aokvqa_v1p0_{name}.json"
            questions = read_json_as(list[QuestionRecord], file)
            images = existing_folder(coco / f"{name}2017")
            for each in track(questions, f"Checking A-OKVQA {name}"):
                with faults.at(f"{file}: question {each.question_id}"):
                    check_choices(each.choices, each.correct_choice_idx)
                    sample = Sample(
                        id=each.question_id,
                        image=sources.picture(images / f"{each.image_id:012}.jpg"),
                        text=each.question,
                        choices=each.choices,
                        answer=each.correct_choice_idx,
                        split=use,
                    )
                    samples.append(sample)
        faults.raise_any()
        return samples

    def submission(self, samples: Sequence[Sample], choices: Sequence[int]) -> Any:
        return {
            sample.id: {"multiple_choice": sample.choices[choice]}
            for sample, choice in zip(samples, choices, strict=True)
        }
