"""The task whose answer is one of a question's options, and its metric."""

from collections import Counter
from collections.abc import Sequence

from deixis import InputError
from deixis.contracts.metric import Metric
from deixis.contracts.task import Baseline, Task
from deixis.predictions import Alternative, Prediction, Scores
from deixis.samples import Sample


class Choices(Task):
    metrics = ("accuracy",)

    def target(self, sample: Sample) -> int | None:
        return sample.answer

    def answer(self, prediction: Prediction | Alternative) -> int | None:
        return prediction.choice

    def score(self, prediction: Prediction, sample: Sample) -> Scores:
        return {"accuracy": float(prediction.choice == sample.answer)}

    def check_question(self, sample: Sample) -> None:
        if len(sample.choices) < 2:
            raise InputError("This model picks an option: give two or more choices.")

    def baselines(self, train: Sequence[Sample]) -> dict[str, Baseline]:
        right = Counter(s.choices[s.answer] for s in train if s.answer is not None)
        offered = Counter(option for sample in train for option in sample.choices)

        def chance(sample: Sample) -> list[Prediction]:
            return [Prediction(choice=option) for option in range(len(sample.choices))]

        def commonest(sample: Sample) -> list[Prediction]:
            # Laplace's rule, so that an option never seen beats one that was always wrong.
            shares = [(right[option] + 1) / (offered[option] + 2) for option in sample.choices]
            return [Prediction(choice=shares.index(max(shares)))]

        return {"chance": chance, "option most often right": commonest}

    def describe(self, answer: int, sample: Sample) -> str:
        return sample.choices[answer]

    def labels(self, answers: Sequence[int], sample: Sample) -> dict[int, str]:
        return {index: f'"{sample.choices[each]}"' for index, each in enumerate(answers)}


class Accuracy(Metric):
    title = "Accuracy"

    def score(self, prediction: Prediction, sample: Sample) -> float:
        return float(prediction.choice == sample.answer)
