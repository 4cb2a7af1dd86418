import csv
from statistics import median

import pytest

import deixis

pytestmark = pytest.mark.slow

PHOTOS = 8


def test_untrained_it_finds_most_objects_and_pointing_helps(shared, tmp_path):
    with (shared / "refcoco" / "expressions_with_rays.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "val"]
    photos = list(dict.fromkeys(row["image"] for row in rows))[:PHOTOS]
    rows = [
        row | {"image": shared / "refcoco" / row["image"], "split": "test"}
        for row in rows
        if row["image"] in photos
    ]
    with (tmp_path / "table.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    (tmp_path / "spec.yaml").write_text(
        "{data: {use: table, path: table.csv}, model: {backbone: owlvit, head: select},"
        " train: {epochs: 0}, executor: {workers: 1}}"
    )

    [result] = deixis.run(tmp_path / "spec.yaml", tmp_path / "out").results

    model, samples = deixis.load(result.model, "cpu"), result.job.data.test
    sights = {picture: model.see(picture.path) for picture in {each.image for each in samples}}
    unaided = [model.predict(sights[each.image], each.text) for each in samples]
    right = [a.box.iou(s.box) >= 0.5 for a, s in zip(unaided, samples, strict=True)]
    assert result.metrics["iou50"] > 100 * sum(right) / len(right) > 40
    absent = [model.predict(sight, "the purple submarine") for sight in sights.values()]
    assert median(a.presence for a in absent) < median(a.presence for a in unaided) - 0.3
