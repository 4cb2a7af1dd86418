"""ScienceQA (Lu et al. 2022). Its lectures and solutions give the answer away, and aren't read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from deixis.contracts.dataset import Dataset, Sources
from deixis.kit import track
from deixis.samples import Sample, Split
from deixis_datasets.benchmark import check_choices, members, read_json_as
from deixis_datasets.faults import Faults
from deixis_datasets.options import ScienceqaOptions


@dataclass(frozen=True)
class Problem:
    question: str
    choices: tuple[str, ...]
    split: str
    answer: int | None = None
    hint: str = ""
    image: str | None = None
    subject: str = ""
    grade: str = ""

    def breakdowns(self) -> dict[str, str]:
        """Those of the official evaluation, where TXT and IMG overlap."""
        grade = self.grade.removeprefix("grade")
        tags = {
            "subject": self.subject,
            "grades": ("1-6" if int(grade) <= 6 else "7-12") if grade.isdecimal() else "",
            "hint": "TXT" if self.hint else "",
            "image": "IMG" if self.image else "",
            "context": "" if self.hint or self.image else "NO",
        }
        return {name: value for name, value in tags.items() if value}


class Scienceqa(Dataset):
    official_splits = True

    def __init__(self, options: ScienceqaOptions) -> None:
        self.options = options

    def samples(self, sources: Sources) -> list[Sample]:
        file = self.options.path / "problems.json"
        problems = read_json_as(dict[str, Problem], file)
        splits = read_json_as(dict[str, list[str]], self.options.path / "pid_splits.json")
        samples, faults = [], Faults()
        for pid, (_, use) in track(members(self.options, splits).items(), "Checking ScienceQA"):
            with faults.at(f"{file}: problem {pid}"):
                if pid not in problems:
                    raise ValueError("it is in pid_splits.json, but not here")
                samples.append(self._sample(pid, problems[pid], use, sources))
        faults.raise_any()
        return samples

    def submission(self, samples: Sequence[Sample], choices: Sequence[int]) -> Any:
        return {"results": {s.id: choice for s, choice in zip(samples, choices, strict=True)}}

    def _sample(self, pid: str, problem: Problem, use: Split, sources: Sources) -> Sample:
        check_choices(problem.choices, problem.answer)
        images = self.options.path / "images" / problem.split / pid
        picture = sources.picture(images / problem.image) if problem.image else None
        # The hint goes last, so that it is what a short text window cuts.
        text = f"{problem.question} {problem.hint if self.options.hint else ''}"
        return Sample(
            id=pid,
            image=picture,
            text=" ".join(text.split()),
            choices=problem.choices,
            answer=problem.answer,
            split=use,
            tags=problem.breakdowns(),
        )
