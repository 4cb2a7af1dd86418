import csv

import numpy as np
import pytest

SWEEP = {
    "sweep.model.backbone, train.lr": [["apart", 0.01], ["together", 0.02]],
    "sweep.model.residual": ["none", "mures"],
    "sweep.train.seed": [1, 2],
    "sweep.exclude": [{"model.backbone": "together", "model.residual": "mures"}],
    "train.epochs": 1,
}


def test_seeds_are_averaged_and_each_residual_is_paired_with_none(bench):
    run = bench.run(SWEEP)
    with (run.out / "results.csv").open() as file:
        rows = {row["variant"]: row for row in csv.DictReader(file) if row["metric"] == "iou25"}
    assert list(rows) == [
        "apart, none",
        "apart, MuRes(V+L)",
        "together, none",
        "mean box (baseline)",
    ]
    none, mures = (np.mean([r.metrics["iou25"] for r in run.results[n : n + 2]]) for n in (0, 2))
    assert float(rows["apart, MuRes(V+L)"]["mean"]) == pytest.approx(mures, abs=0.01)
    assert float(rows["apart, MuRes(V+L)"]["gain"]) == pytest.approx(mures - none, abs=0.01)
    assert rows["together, none"]["gain"] == ""
    [line] = [
        x for x in (run.out / "results.tex").read_text().splitlines() if x.startswith("together")
    ]
    assert line.endswith(r"& -- & -- & -- \\")


def test_the_page_is_self_contained_and_keeps_text_as_text(bench):
    bench.table.write_text(bench.table.read_text().replace("the red", "<script>the red"))
    page = (bench.run().out / "report.html").read_text()
    assert page.count("data:image/jpeg") == 6
    assert page.count("<polyline") == 3
    assert "&lt;script&gt;the red" in page
    assert "<script>the red" not in page
    assert "://" not in page
