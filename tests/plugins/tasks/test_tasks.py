from pathlib import Path

import pytest

from deixis.plugins import Registry
from deixis.predictions import Prediction
from deixis.samples import Box, Picture, Sample
from deixis.testing.metric import check_metric
from deixis.testing.task import check_task

CUP = Sample(id="1", image=Picture(Path(), "", 200, 100), text="cup", box=Box(20, 20, 60, 60))
QUESTION = Sample(id="2", image=None, text="which", choices=("a", "b", "c"), answer=1)


def built(kind, name):
    return Registry().part(kind, name).build()


def test_the_tasks_keep_the_contract():
    check_task(built("task", "boxes"), [CUP], [Prediction(box=CUP.box)])
    check_task(built("task", "choices"), [QUESTION], [Prediction(choice=1)])
    check_metric(built("metric", "accuracy"), QUESTION, Prediction(choice=1), Prediction(choice=0))


@pytest.mark.parametrize(
    ("name", "just_right", "just_wrong"),
    [
        ("iou25", Box(20, 20, 30, 60), Box(20, 20, 29, 60)),
        ("iou50", Box(20, 20, 40, 60), Box(20, 20, 39, 60)),
        ("iou75", Box(20, 20, 50, 60), Box(20, 20, 49, 60)),
        ("centre", Box(0, 0, 120, 100), Box(0, 0, 122, 100)),
    ],
)
def test_each_box_metric_turns_at_its_threshold(name, just_right, just_wrong):
    metric, answers = built("metric", name), [Prediction(box=b) for b in (just_right, just_wrong)]
    check_metric(metric, CUP, *answers)
    assert [metric.score(answer, CUP) for answer in answers] == [1, 0]
