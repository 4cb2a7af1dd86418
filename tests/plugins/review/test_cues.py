import json

import pytest

from deixis.contracts.dataset import Sources
from deixis.spec import load_spec


def pointing(rays):
    return [list(ray[:4]) for ray in rays if ray[4] != "head"]


def trained_on(folder):
    spec = load_spec(folder.spec, plugins=[folder.plugin])
    [sample] = spec.sections.data.build().samples(Sources(spec.cache, folder.prepared()))
    return sample.cues


def test_a_persons_ray_wins_on_the_page_in_training_and_in_an_export(folder, ids, tab, cli):
    one = tab(folder.app(), ids[0])
    frame, tracked = {"view": "exo.color", "index": one.still["index"]}, one.cues()
    one.draw([1, 1, 9, 9])
    one.set("ray", **frame, ray_px="none")
    assert pointing(one.cues()["rays"]) == pointing(trained_on(folder).rays) == []

    one.set("ray", **frame, ray_px=[30, 10, 5, 6])
    cues = trained_on(folder)
    assert pointing(one.cues()["rays"]) == pointing(cues.rays) == [[30, 10, 5, 6]]
    assert cues.ray_mm is None
    to = folder.path / "export"
    assert cli("export", folder.spec, "refer360", "--to", to, "--plugin", folder.plugin).code == 0
    row = json.loads((to / "samples-exo.jsonl").read_bytes())
    assert [row[f"ray_{each}"] for each in ("x0", "y0", "x1", "y1")] == [30, 10, 5, 6]

    one.set("ray", **frame, ray_px=None)
    assert (one.cues(), "cues" in folder.label(ids[0])) == (tracked, False)


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"ray_px": [3, 3, 3, 3]}, "Drag from"), ({"ray_px": "none", "index": 0}, "canonical frame")],
)
def test_a_ray_that_makes_no_sense_is_refused(folder, ids, tab, change, reason):
    one = tab(folder.app(), ids[0])
    frame = {"view": "exo.color", "index": one.still["index"]}
    assert reason in one.set("ray", **frame | change).json["error"]
