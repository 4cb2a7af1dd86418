"""What `deixis.run` gives back, and its views for a notebook."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deixis.contracts.reporter import Summary
from deixis.cues.timing import TimedGesture, timed_gestures
from deixis.kit.errors import InputError, suggest
from deixis.plugins.installing import how_to_install
from deixis.runner.data import Data
from deixis.runner.results import Result
from deixis.samples import SPLITS, Split
from deixis.study.gestures import Phases
from deixis.study.study import Study

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped]

    from deixis.learn.dataset import SampleDataset

TIME_COLUMNS = ("onset_ns", "hold_start_ns", "hold_end_ns", "gesture_end_ns", "deictic_word_ns")


@dataclass(repr=False)
class Run:
    """What a run made. All but `out` is empty for a stage that didn't run."""

    out: Path
    study: Study | None = None
    data: list[Data] = field(default_factory=list)
    """The samples of each dataset and fold."""
    results: list[Result] = field(default_factory=list)
    """One for each cell and fold."""
    final_models: list[Path] = field(default_factory=list)
    """With `data.final_model`, the folder of each cell's model that was trained on everyone."""
    summaries: list[Summary] = field(default_factory=list)
    reports: list[Path] = field(default_factory=list)
    deictic_words: Sequence[str] = ()
    """The spec's, for the lags in the dataframes."""

    def __repr__(self) -> str:
        return f"<Run in {self.out}: {len(self.results)} results>"

    def results_df(self) -> "DataFrame":
        """A row for each cell and fold: its swept values, `n`, its metrics and its model."""
        return _dataframe(
            _cell(each) | {"n": len(each.scores), **each.metrics, "model_folder": each.model}
            for each in self.results
        )

    def summary_df(self) -> "DataFrame":
        """A row for each variant and metric, as in `results.csv`: means, intervals and gains."""
        return _dataframe(row for summary in self.summaries for row in summary.records())

    def predictions_df(self) -> "DataFrame":
        """A row for each cell and test sample, with its text, the truth, the answer and scores."""
        return _dataframe(row for result in self.results for row in _predictions(result))

    def interactions_df(self) -> "DataFrame":
        """A row for each of the study's interactions, as in `interactions.jsonl`, with its
        `gesture_count` and the columns of `gestures_df` for its main gesture: the first that has a
        deictic word, or else the first."""
        rows = []
        for each in self._prepared.interactions:
            gestures = timed_gestures(self._prepared, each.id, self.deictic_words)
            ranked = sorted(gestures, key=lambda gesture: gesture.word is None)
            main = ranked[0] if ranked else TimedGesture(Phases(), None)
            rows.append(each.to_json() | {"gesture_count": len(gestures)} | _gesture(main))
        return _dataframe(rows)

    def gestures_df(self) -> "DataFrame":
        """A row for each pointing gesture: its `hand`, its phases in session time, its
        `deictic_word`, and `lag_s` from the start of that word to the start of the hold."""
        return _dataframe(
            {"interaction": each.id, "participant": each.participant, "status": each.status}
            | _gesture(gesture)
            for each in self._prepared.interactions
            for gesture in timed_gestures(self._prepared, each.id, self.deictic_words)
        )

    @property
    def _prepared(self) -> Study:
        if self.study is None:
            raise InputError("This run prepared no study, so it has no interactions.")
        return self.study

    def dataset(
        self, split: Split = "train", size_px: tuple[int, int] | None = None
    ) -> "SampleDataset":
        """A split of the first dataset and fold, for torch. `size_px` resizes images and boxes."""
        if split not in SPLITS:
            raise InputError(f'There is no split "{split}". {suggest(split, SPLITS)}')
        if not self.data:
            raise InputError("This run has no samples. Give it `data`, and run it until `samples`.")
        from deixis.learn.dataset import SampleDataset

        return SampleDataset(getattr(self.data[0], split), size_px)


def _gesture(gesture: TimedGesture) -> dict[str, Any]:
    word, lag_s = gesture.word, gesture.lag_s
    times_ns = *gesture.phases.times, word.start_ns if word else None
    return {
        "hand": gesture.phases.hand,
        **dict(zip(TIME_COLUMNS, times_ns, strict=True)),
        "deictic_word": word.text if word else None,
        "lag_s": math.nan if lag_s is None else lag_s,
    }


def _cell(result: Result) -> dict[str, Any]:
    """Numbers stay numbers, and a component with options goes by its label."""
    job = result.job
    swept = {k: job.labels[k] if isinstance(v, dict | list) else v for k, v in job.swept.items()}
    return swept | ({"fold": job.data.fold} if job.data.fold else {})


def _predictions(result: Result) -> Iterator[dict[str, Any]]:
    cell, task = _cell(result), result.scorer.task
    for sample, answer, scores in zip(
        result.job.data.test, result.answers, result.scores, strict=True
    ):
        yield cell | {
            "id": sample.id,
            "participant": sample.participant,
            "interaction": sample.interaction,
            "image": sample.image and sample.image.path,
            "text": sample.text,
            "truth": task.target(sample),
            "answer": task.answer(answer),
            "score": answer.score,
            **scores,
            "notes": answer.notes,
            **{f"tags.{name}": value for name, value in sample.tags.items()},
        }


def _dataframe(rows: Iterable[dict[str, Any]]) -> "DataFrame":
    try:
        import pandas
    except ImportError:
        raise InputError(f"Dataframes need pandas: {how_to_install('plugins/learn')}.") from None
    rows = list(rows)
    frame = pandas.DataFrame(rows)
    for name in frame.columns.intersection(TIME_COLUMNS):
        # A missing time would turn the column into floats, which can't hold Unix nanoseconds.
        frame[name] = pandas.array([row[name] for row in rows], "Int64")
    return frame
