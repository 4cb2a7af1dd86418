"""The page in Chromium, while the server is slow, stalled or away."""

import json
import time
from threading import Event

import pytest

from tests.fakes.browser import drag_box, press, reviewing, settle

SIZE_PX = (64, 48)


def hindered(app, wait):
    """Each request to the API first calls `wait`."""

    def serve(environ, respond):
        if environ["PATH_INFO"].startswith("/api/"):
            wait()
        return app(environ, respond)

    return serve


def type_all(page, *strokes):
    """With no pause. A list is text to type, and anything else a key."""
    for stroke in strokes:
        if isinstance(stroke, list):
            page.keyboard.type(*stroke)
        else:
            page.keyboard.press(stroke)


def on_disk(folder, ids):
    study = folder.prepared()
    return [(study[name].status, study[name].transcript, study[name].perspective) for name in ids]


@pytest.mark.parametrize("server", [pytest.param("slow", marks=pytest.mark.slow), "stalled"])
def test_a_whole_review_typed_at_full_speed_is_on_disk_as_typed(
    folder, ids, visit, proposer, server
):
    running = Event()
    running.set()
    wait = running.wait if server == "stalled" else lambda: time.sleep(0.4)
    page = visit(hindered(folder.app(proposer), wait))
    running.clear()
    type_all(page, "Enter")
    type_all(page, "t", [" red, 1 2 wry"], "Enter", "2", "y", "Enter")
    type_all(page, "t", "ControlOrMeta+a", ["grüne Tassx"], "Backspace", ["e"], "Enter", "w")
    type_all(page, "j", "t", "Home", ["not "], "End", "Control+Backspace", ["jug"], "Enter", "r")
    type_all(page, "1", "3", "u", "t", [" no"], "Escape", "w")
    running.set()
    order = ids[1::2] + ids[::2]
    page.get_by_text(f"before it was shown: {order[1]}.").wait_for()
    settle(page, order[1])
    press(page, "Enter")
    type_all(page, "3", "w")
    page.get_by_text("Everything is reviewed").wait_for()
    assert on_disk(folder, order) == [
        ("accepted", "that cop", None),
        ("accepted", "that cop red, 1 2 wry", "robot"),
        ("withheld", "grüne Tasse", None),
        ("withheld", "that cop", "neutral"),  # skipped at first
        ("rejected", "not that jug", None),
        ("withheld", "that cop", "speaker"),
    ]
    assert [len(folder.label(name)["boxes"]) for name in order] == [0, 1, 0, 0, 0, 0]


def test_undo_and_cut_work_in_words_typed_ahead_and_escape_cancels(folder, ids, visit):
    running = Event()
    running.set()
    page = visit(hindered(folder.app(), running.wait))
    running.clear()
    type_all(page, "1", "t", [" wrong"], "ControlOrMeta+z", "Control+Shift+ArrowLeft")
    type_all(page, "ControlOrMeta+x", "Home", "ControlOrMeta+v", [" "], "Enter")
    running.set()
    settle(page)
    assert folder.label(ids[1])["transcript"]["value"] == "cop that"
    with page.expect_response(lambda answer: answer.request.method == "PATCH"):
        type_all(page, "t", [" mistake"])
    press(page, "Escape")
    assert (
        page.input_value("#transcript") == folder.label(ids[1])["transcript"]["value"] == "cop that"
    )


def test_clicks_count_for_what_was_shown_and_no_blind_key_lifts_a_withholding(
    folder, ids, visit, tab
):
    running, app = Event(), folder.app()
    running.set()
    tab(app, ids[5]).set("status", value="withheld")
    page = visit(hindered(app, running.wait))
    type_all(page, "a")
    settle(page, ids[1])
    page.locator("[data-command=accepted]").dblclick(delay=150)
    settle(page, ids[3])

    running.clear()
    page.locator("[data-command=rejected]").click()
    page.locator("[data-command=robot]").click()
    type_all(page, "r", "1")
    running.set()
    page.get_by_role("button", name="Keep it withheld").click()
    settle(page, ids[0])
    assert [(status, side) for status, _, side in on_disk(folder, [*ids[1::2], ids[0]])] == [
        ("accepted", None),
        ("rejected", "robot"),
        ("withheld", None),
        (None, "speaker"),
    ]


@pytest.mark.slow
def test_repairs_by_key_and_mouse_outlast_the_server_and_reach_an_export(folder, ids, visit, cli):
    with reviewing(folder.spec, "--plugin", folder.plugin) as address:
        page = visit(f"{address}#{ids[2]}")
        press(page, "g", "u", "Shift+U", "Enter")  # merges ids[3] into it
        page = visit(f"{address}#{ids[0]}")
        page.get_by_role("button", name="Split").click()
        for text in ("one", "two"):
            type_all(page, "t", "ControlOrMeta+a", [text], "Enter")
            settle(page)
            press(page, "Enter")
        page = visit(f"{address}#{ids[4]}")
        type_all(page, "o")
        settle(page)
        freed = page.locator("#session [aria-current=true]").bounding_box()
        page.mouse.move(freed["x"] + freed["width"] - 5, freed["y"] + 5)
        page.mouse.down()
        page.mouse.move(freed["x"] + freed["width"] + 60, freed["y"] + 5, steps=2)
        page.mouse.up()
        type_all(page, "t", "ControlOrMeta+a", ["three"], "Enter")
        settle(page)
        added = page.inner_text("#name")
    with reviewing(folder.spec, "--plugin", folder.plugin) as address:
        page = visit(f"{address}#{added}")
        type_all(page, "Enter")
        page.get_by_text("4 of 7 reviewed").wait_for()

    to, options = folder.path / "export", ("--accepted", "--plugin", folder.plugin)
    assert cli("export", folder.spec, "refer360", "--to", to, *options).code == 0
    exported = {
        file.parent.name: json.loads(file.read_bytes()) for file in to.rglob("interaction.json")
    }
    [second] = exported.keys() - {*ids, added}
    said = [exported.pop(name)["transcript"] for name in (ids[0], second, added, ids[2])]
    assert (said, exported) == (["one", "two", "three", "that cop that cop"], {})


def test_rays_regions_and_boxes_are_drawn_and_keep_their_source(folder, ids, visit, proposer):
    previewed = []

    def preview(interaction, view, index):
        previewed.append((view, len(interaction.blur)))
        return folder.prepared().timeline(interaction.session)[view].stream[index].data

    page = visit(folder.app(proposer, preview=preview))
    for key, dragged in (("p", (30, 10, 5, 6)), ("d", (2, 2, 20, 20)), ("d", (40, 2, 60, 20))):
        page.keyboard.press(key)
        drag_box(page, "exo.color", SIZE_PX, dragged)
    settle(page)
    page.keyboard.press("d")
    drag_box(page, "exo.color", SIZE_PX, (9, 9, 9, 9))  # a click removes that region
    type_all(page, "y", "b", "ArrowRight", "Enter")
    settle(page)
    label = folder.label(ids[1])
    assert label["cues"][0]["ray_px"] == pytest.approx([30, 10, 5, 6], abs=0.3)
    assert [each["box_px"] for each in label["blur"]] == [pytest.approx([40, 2, 60, 20], abs=0.3)]
    assert (label["boxes"][0]["box_px"][0] > 4, label["boxes"][0]["source"]) == (True, "two-boxes")

    type_all(page, "ArrowRight", "c")
    settle(page)
    page.get_by_text("Drawn on another frame").wait_for()
    drag_box(page, "exo.color", SIZE_PX, (4, 6, 22, 24))  # from the old box's corner
    settle(page)
    [box] = folder.label(ids[1])["boxes"]
    assert (box["box_px"], box["source"]) == (pytest.approx([4, 6, 22, 24], abs=0.3), "")
    with page.expect_response(lambda answer: "exo.color" in answer.url and "blurred" in answer.url):
        page.keyboard.press("Shift+H")
    assert ("exo.color", 1) in previewed


def test_a_reload_keeps_the_filter_and_a_refusal_is_not_called_saved(folder, ids, visit):
    page = visit(folder.app())
    type_all(page, "a", "/", ["s04"], "Enter", "Shift+C")
    page.locator("#problems").get_by_text("a canonical moment already").wait_for()
    assert (page.inner_text("#saved"), page.inner_text("#name")) == ("Not saved", ids[3])
    page.goto(page.url + "%")
    page.reload()
    settle(page, ids[3])
    assert (page.input_value("#search"), page.input_value("#show")) == ("s04", "all")
    type_all(page, "t", "ControlOrMeta+a", "Delete", "Enter", "x", "Enter")
    page.get_by_text(f"Accepted {ids[3]}. No transcript. No canonical moment. No box.").wait_for()
