import json
import math
import runpy
from pathlib import Path

import pytest

import deixis
from deixis.predictions import Prediction
from deixis.samples import Box, Picture, Sample
from deixis.testing.head import check_head
from deixis.testing.metric import check_metric
from deixis.testing.task import check_task

EXAMPLE = Path(__file__).parents[2] / "examples" / "point_task.py"


def test_its_parts_keep_their_contracts():
    parts, options = runpy.run_path(str(EXAMPLE)), deixis.Options()
    sample = Sample(id="1", image=Picture(Path(), "", 200, 100), text="it", box=Box(10, 20, 30, 40))
    task, right = parts["Points"](options), Prediction(value=[20, 30])
    check_task(task, [sample], [right])
    check_metric(parts["Distance"](options), sample, right, Prediction(value=[150, 90]))
    check_head(lambda widths: parts["PointHead"](options, widths), ("points",), task)


def test_it_trains_reports_and_predicts(bench, cli):
    overrides = {"sweep.model.head": ["point", "box"], "train.epochs": 8}
    run = deixis.run(bench.spec, overrides=overrides, plugins=[bench.plugin, EXAMPLE])
    points, boxes = run.summaries
    assert (list(points.metrics), boxes.main_metric) == (["distance"], "iou50")
    learnt, mean_point = (row.estimates["distance"].mean for row in points.rows)
    assert learnt < mean_point / 2

    result = run.results[0]
    truths = [((s.box.x1 + s.box.x2) / 2, (s.box.y1 + s.box.y2) / 2) for s in points.test]
    distances = [math.dist(a.value, truth) for a, truth in zip(result.answers, truths, strict=True)]
    assert result.metrics == {"distance": pytest.approx(sum(distances) / 6)}
    page = (run.out / "report.html").read_text()
    assert "Distance (px)" in page
    assert page.count('class="truth dot"') == 6

    plugins = ("--plugin", bench.plugin, "--plugin", EXAMPLE)
    question = ("--image", points.test[0].image.path, "--text", points.test[0].text)
    answer = json.loads(cli("predict", result.model, *question, "--json", *plugins).out)
    assert answer["value"] == pytest.approx(result.answers[0].value, abs=1e-3)
    assert cli("predict", result.model, *question, *plugins).out.startswith("point ")
    assert f"distance: {learnt:.1f} px" in cli("evaluate", result.model, bench.spec, *plugins).out
