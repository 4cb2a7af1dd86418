"""The reporter contract as a check."""

from pathlib import Path

import numpy as np
from PIL import Image

from deixis.contracts.reporter import Estimate, MetricInfo, Report, Reporter, Summary, Variant
from deixis.contracts.task import Task
from deixis.plugins.options import Options
from deixis.predictions import Prediction, Scores
from deixis.samples import Picture, Sample

__all__ = ["check_reporter", "example_report"]

PEOPLE = {"Pxleaves": "wxleaves", "Pxstays": "wxstays"}
"""Each participant, and the one word that they said."""


class _Words(Task):
    def score(self, prediction: Prediction, sample: Sample) -> Scores:
        return {"exact": float(prediction.value == sample.target)}


def check_reporter(reporter: Reporter) -> None:
    """Checks that it takes any task and a blank sample, and can erase a participant."""
    files = {
        name: content.encode() if isinstance(content, str) else content
        for name, content in reporter.render(example_report()).items()
    }
    for name, content in files.items():
        assert Path(name).name == name, "a file's name has no folder"
        left = reporter.erase(name, content, "Pxleaves", None) or b""
        assert b"xleaves" not in left, "`erase` must remove the participant's id and words"
        if left and b"wxstays" in content:
            assert b"wxstays" in left, "`erase` must keep the others, or delete the file"
        withheld = reporter.erase(name, content, "Pxleaves", ["Pxleaves-01-1"]) or b""
        assert b"wxleaves" not in withheld, "`erase` must remove the words of an interaction"


def example_report() -> Report:
    """Two models and three test samples, of a task that no reporter knows. One is blank."""
    picture = Picture(Path(), "made up", 64, 48, Image.new("RGB", (64, 48)))
    test = [
        Sample(
            id=f"{who}-01-1-exo",
            image=picture,
            text=word,
            target="cup",
            participant=who,
            interaction=f"{who}-01-1",
            tags={"room": f"room of {who}"},
        )
        for who, word in PEOPLE.items()
    ]
    test.append(Sample(id="not shown", image=None, text="", may_show=False))

    def variant(answer: str, percent: float, interval: tuple[float, float]) -> Variant:
        return Variant(
            f"always {answer}",
            {"exact": np.full(len(test), percent)},
            {"exact": Estimate(percent, interval)},
            predictions=[[Prediction(value=answer if s.may_show else None) for s in test]],
        )

    variants = [variant("cup", 100.0, (13.0, 100.0)), variant("bowl", 0.0, (0.0, 87.0))]
    metrics = {"exact": MetricInfo("Exact match")}
    return Report("check", [Summary("words", _Words(Options()), test, metrics, variants, [])])
