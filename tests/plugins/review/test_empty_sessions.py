"""Sessions in which the segmenter finds no interaction."""

import json
import shutil

import pytest

from tests.fakes.browser import reviewing, settle

SESSIONS = ["S01-01", "S04-01", "S05-01"]
OTHER_MARKS = "segmenter: {use: keystroke, start: a, end: b, canonical: c}"


def miss_everything(folder, transcriber="mishearing"):
    folder.spec.write_text(
        folder.spec.read_text().replace("mishearing", f"{transcriber}, {OTHER_MARKS}")
    )


def listed(one, show):
    return one.client.get(f"/api/worklist?show={show}").json["ids"]


@pytest.mark.parametrize(("transcriber", "words"), [("mishearing", "that cop"), ("null", "")])
def test_a_session_is_listed_until_it_has_an_interaction(folder, tab, transcriber, words):
    miss_everything(folder, transcriber)
    one = tab(folder.app(), SESSIONS[2])
    assert (listed(one, "open"), listed(one, "unboxed")) == (SESSIONS, [])
    [last] = one.set("add", at_ms=one.sheet["opening_ms"]).json["added"]
    assert one.sheet["transcript"] == words
    [first] = one.open(SESSIONS[0]).set("add", at_ms=one.sheet["opening_ms"]).json["added"]
    assert (listed(one, "open"), listed(one, "sessions")) == ([first, last, SESSIONS[1]], SESSIONS)
    one.undo()
    assert (one.id, one.flags) == (SESSIONS[0], ["no_interaction"])
    assert listed(one, "open") == [last, *SESSIONS[:2]]


def test_a_whole_session_takes_no_other_edit(folder, tab):
    one = tab(folder.app(), SESSIONS[0])
    for what, change in [
        ("status", {"value": "accepted"}),
        ("split", {"at_ms": one.sheet["opening_ms"]}),
        ("merge", {"neighbour": "next"}),
    ]:
        assert "whole session" in one.set(what, **change).json["error"]
    assert not list(folder.path.glob("labels/*.json"))


@pytest.mark.slow
def test_missed_interactions_are_added_by_key_and_mouse_and_reach_an_export(folder, visit, cli):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        settle(page)
        return page.inner_text("#name")

    def rows(*texts):
        for at, text in enumerate(texts):
            page.locator(f"#row-{at}").get_by_text(text, exact=True).wait_for()

    miss_everything(folder)
    with reviewing(folder.spec, "--plugin", folder.plugin) as address:
        page = visit(address)
        rows("No interaction", "No interaction", "No interaction")
        page.keyboard.type("tred\n")  # letters of a transcript, which must not act as keys
        page.locator("#problems").get_by_text("This is a whole session").wait_for()
        assert press("Escape") == SESSIONS[0]
        by_key = press("e")
        rows(SESSIONS[0], "that cop", "No interaction")
        assert press("u") == SESSIONS[0]
        rows("No interaction", "No interaction", "No interaction")
        assert press("Shift+U") == by_key
        assert press("Enter") == SESSIONS[1]

        page.locator("#session .stray").first.click()
        by_click = press()
        page.get_by_role("option").get_by_text("No interaction").click()
        settle(page, SESSIONS[2])
        strip = page.locator("#session").bounding_box()
        page.mouse.move(strip["x"] + 0.2 * strip["width"], strip["y"] + 2)
        page.mouse.down()
        page.mouse.move(strip["x"] + 0.5 * strip["width"], strip["y"] + 2, steps=2)
        page.mouse.up()
        by_drag = press()

    shutil.rmtree(folder.path / ".deixis")
    with reviewing(folder.spec, "--plugin", folder.plugin) as address:
        page = visit(address)
        assert page.inner_text("#reviewed") == "1 of 3 reviewed"
        press()  # only what is on the screen can be accepted
        press("Enter")
        page.keyboard.press("Enter")
        page.get_by_text("Everything is reviewed").wait_for()

    to, options = folder.path / "export", ("--accepted", "--plugin", folder.plugin)
    assert cli("export", folder.spec, "refer360", "--to", to, *options).code == 0
    said = {
        file.parent.name: json.loads(file.read_bytes())["transcript"]
        for file in to.rglob("interaction.json")
    }
    assert said == dict.fromkeys([by_key, by_click, by_drag], "that cop")
