"""The decision and question that a predictor's answer gets, if it gives none itself."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from deixis.inference.model import answer
from deixis.plugins import Registry
from deixis.predictions import Alternative, Prediction
from deixis.samples import Box, Picture, Sample

PICTURE = Picture(Path(), "made up", 600, 400)
LEFT, MIDDLE, RIGHT = (Box(x, 300, x + 60, 360) for x in (20, 270, 520))


def decided(prediction, task="boxes", **fields):
    setup = SimpleNamespace(task=Registry().part("task", task).build())
    predictor = SimpleNamespace(setup=setup, predict=lambda _: [prediction])
    return answer(predictor, [Sample(id="", image=PICTURE, text="it", **fields)])[0]


@pytest.mark.parametrize(
    ("fields", "decision"),
    [
        ({"score": 0.9}, "act"),
        ({"score": 0.4}, "ask"),
        ({}, "ask"),
        ({"score": 0.1, "presence": 0.2}, "absent"),
        ({"score": 0.9, "decision": "ask"}, "ask"),
    ],
)
def test_only_ask_has_a_question(fields, decision):
    found = decided(Prediction(box=LEFT, **fields))
    assert (found.decision, bool(found.question)) == (decision, decision == "ask")
    assert Prediction.from_json(found.to_json()) == found


@pytest.mark.parametrize(
    ("boxes", "question", "label"),
    [
        ([RIGHT], "Do you mean the one on the right?", "the one on the right"),
        ([RIGHT, LEFT], "The left one or the right one?", "the right one"),
        ([MIDDLE, RIGHT, LEFT], "The left one, the middle one or the right one?", "the middle one"),
        ([LEFT, Box(22, 220, 80, 280)], "The back one or the front one?", "the front one"),
        ([Box(9, 9, 60, 60), Box(9, 90, 60, 150)], "The top one or the bottom one?", "the top one"),
        ([LEFT, Box(0, 280, 100, 380)], "The smaller one or the bigger one?", "the smaller one"),
    ],
)
def test_the_question_tells_the_boxes_apart(boxes, question, label):
    others = (*(Alternative(0.3, box) for box in boxes[1:]), Alternative(0.01, MIDDLE))
    found = decided(Prediction(box=boxes[0], score=0.35, alternatives=others))
    assert (found.question, found.label) == (question, label)
    assert [bool(each.label) for each in found.alternatives] == [*[True] * len(boxes[1:]), False]


def test_a_question_about_options_quotes_them():
    torn = Prediction(choice=1, score=0.5, alternatives=(Alternative(0.45, choice=0),))
    assert decided(torn, "choices", choices=("oak", "elm")).question == '"elm" or "oak"?'
