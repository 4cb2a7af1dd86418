import json
from functools import partial

import pytest

import deixis
from deixis.contracts.dataset import Sources
from deixis.spec import load_spec
from deixis_review.blurring import blur_notes
from deixis_review.routes import create_app
from tests.fakes.simulated import small_study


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


@pytest.mark.parametrize("ray_px", [[30, 10, 5, 6], "none"])
def test_a_ray_left_on_another_frame_is_flagged_until_it_is_confirmed(folder, ids, tab, ray_px):
    one = tab(folder.app(), ids[0])
    one.set("ray", view="exo.color", index=one.still["index"], ray_px=ray_px)
    one.set("moment", number=0, at_ms=one.frame_ms(1), view="exo.color")
    one.set("status", value="accepted")
    assert (one.flags, one.still["ray"]) == (["ray_moved"], ray_px)
    assert "cues" not in one.sheet["edited_by"]
    assert ids[0] in one.client.get("/api/worklist").json["ids"]
    one.set("ray", view="exo.color", index=one.still["index"], ray_px=one.still["ray"])
    assert (one.flags, one.cues()["drawn"], one.sheet["edited_by"]["cues"]) == (
        [],
        ray_px,
        "person",
    )
    assert len(folder.label(ids[0])["cues"]) == 1


def test_a_blur_over_the_target_is_flagged(folder, ids, tab):
    study, spec = folder.prepared(), load_spec(folder.spec, plugins=[folder.plugin])
    one = tab(create_app(study, "study", blur_notes=partial(blur_notes, spec, study)), ids[0])
    one.draw([1, 1, 9, 9])
    notes = one.client.get(f"{one.address}/blurring").json
    assert (notes["flags"], "simulated" in notes["sharp"]) == ([], True)
    one.set("blur", view="exo.color", box_px=[0, 0, 8, 8])
    [flag] = one.client.get(f"{one.address}/blurring").json["flags"]
    assert flag["title"] == "A blur covers the target in exo.color"


def test_corrected_phases_follow_a_split_and_can_be_taken_back(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    found, start_ms = one.sheet["gestures"], one.sheet["start_ms"]
    gestures = [
        {"hand": hand, "times_ms": [None, start_ms + ms, start_ms + ms + 100, None]}
        for hand, ms in (("left", 200), ("right", 1500))
    ]
    backward = {"hand": None, "times_ms": gestures[0]["times_ms"][::-1]}
    assert "in that order" in one.set("gestures", value=[backward]).json["error"]
    one.set("gestures", value=gestures)
    [second] = one.set("split", at_ms=start_ms + 1000).json["added"]
    study = folder.prepared()
    assert [[e.hand for e in study[n].gestures] for n in (ids[0], second)] == [["left"], ["right"]]
    one.undo()
    assert one.set("gestures", value=None).json["sheet"]["gestures"] == found != []


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"ray_px": [3, 3, 3, 3]}, "Drag from"), ({"ray_px": "none", "index": 0}, "canonical frame")],
)
def test_a_ray_that_makes_no_sense_is_refused(folder, ids, tab, change, reason):
    one = tab(folder.app(), ids[0])
    frame = {"view": "exo.color", "index": one.still["index"]}
    assert reason in one.set("ray", **frame | change).json["error"]


def test_the_picked_speaker_gives_the_cues_throughout_the_interaction(tmp_path, tab):
    spec = small_study(tmp_path, ["S01"], bystanders=1, pointing=1, drops=0)
    study = deixis.run(spec, until="transcribe").study
    one = tab(create_app(study, "study"), study.interactions[0].id)
    index, before = one.still["index"], one.cues()
    [other] = (each["box_px"] for each in before["people"] if not each["speaks"])
    one.set("speaker", view="exo.color", index=index)
    assert [each["box_px"] for each in one.cues()["people"] if each["speaks"]] == [other]
    beside = one.client.get(f"{one.address}/frames/exo.color/{index + 1}").headers["X-Cues"]
    for cues in (one.cues(), json.loads(beside)):
        assert other[0] < cues["rays"][-1][0] < other[2]

    [x1, y1, x2, y2] = before["speaker_px"]
    one.set("speaker", view="exo.color", index=index, point_px=[(x1 + x2) / 2, (y1 + y2) / 2])
    assert one.cues()["rays"] == before["rays"]
