"""Annotators who work blind, and the settling of their disagreements."""

import json

import pytest

from tests.fakes.browser import drag_box, press, retype, reviewing, settle

SIZE_PX = (64, 48)


def disagreements(one):
    return one.client.get("/api/worklist?show=disagreements").json["ids"]


@pytest.mark.slow
def test_two_annotators_work_blind_and_the_settled_label_is_exported(folder, ids, visit, cli):
    options, seen = ("--plugin", folder.plugin), {}
    assert cli("review", folder.spec, *options, "--annotator", "Ana", "--zero-shot").code == 2
    for annotator in ("Anastasia", "Benedikt"):
        with reviewing(folder.spec, *options, "--annotator", annotator, "--share", 0.8) as address:
            page = visit(address)
            assert page.inner_text("#reviewed") == "0 of 5 reviewed"
            for number in range(5):
                seen.setdefault(annotator, []).append(page.inner_text("#name"))
                assert page.locator("rect.box, #decisions [aria-pressed=true]").count() == 0
                assert page.input_value("#transcript") == "that cop"
                differs = (annotator, number) == ("Benedikt", 2)
                retype(page, "that mug" if differs else "that cup")
                drag_box(page, "exo.color", SIZE_PX, (40, 5, 60, 25) if differs else (5, 5, 25, 25))
                press(page, "1")
                page.keyboard.press("Enter")
                page.get_by_text(f"{number + 1} of 5 reviewed").wait_for()
                page.locator("#saved[data-state=saved]").wait_for()
                if number < 4:
                    settle(page)
            page.get_by_text("Everything is reviewed").wait_for()
    assert seen["Anastasia"] == seen["Benedikt"]

    disputed, page = seen["Benedikt"][2], visit(folder.app())
    page.select_option("#show", "disagreements")
    settle(page, disputed)
    assert (page.inner_text("#position"), page.input_value("#transcript")) == ("1 of 1", "that cup")
    assert page.locator("[data-part=words] td").all_inner_texts() == ["that cup", "that mug"]
    assert page.locator(".stage text").all_text_contents() == ["Anastasia", "Benedikt"]
    page.get_by_role("button", name="Use all of Benedikt").click()
    page.locator("#disagreement").get_by_text("Settled").wait_for()
    settle(page)
    page.keyboard.press("Enter")
    page.get_by_text("No disagreement is left").wait_for()

    to = folder.path / "export"
    assert cli("export", folder.spec, "refer360", "--to", to, "--accepted", *options).code == 0
    rows = [*map(json.loads, (to / "samples-exo.jsonl").read_text().splitlines())]
    [row] = (each for each in rows if each["id"].startswith(disputed))
    assert (len(rows), row["text"], row["x1"]) == (5, "that mug", pytest.approx(40, abs=0.5))
    exported = b"".join(file.read_bytes() for file in to.rglob("*") if file.is_file())
    assert not [name for name in seen if name.encode() in exported]


def test_settling_takes_single_parts_and_can_be_undone(folder, ids, tab):
    for annotator, text, side in (("Ana", "that cup", "robot"), ("Ben", "that mug", "speaker")):
        one = tab(folder.app(annotator=annotator), ids[0])
        one.set("transcript", value=text)
        one.set("perspective", value=side)
    assert (one.sheet["disagreement"], disagreements(one)) == (None, [])
    assert "Someone else" in one.set("merge", neighbour="next").json["error"]

    one = tab(folder.app(), ids[0])
    assert (disagreements(one), one.sheet["unsettled"]) == ([ids[0]], ["perspective", "words"])
    one.set("settle", annotator="Ben", parts=["words"])
    assert (one.sheet["transcript"], one.sheet["perspective"]) == ("that mug", "robot")
    assert disagreements(one) == []
    one.undo()
    assert (one.sheet["transcript"], disagreements(one)) == ("that cup", [ids[0]])

    one.set("status", value="accepted")
    assert disagreements(one) == []
    tab(folder.app(annotator="Cai"), ids[0]).set("perspective", value="neutral")
    assert disagreements(one) == [ids[0]]


def test_settling_lifts_no_withholding_and_a_withdrawal_deletes_all_labels(folder, ids, tab, cli):
    for annotator, status in (("Ana", "accepted"), ("Ben", "withheld")):
        tab(folder.app(annotator=annotator), ids[0]).set("status", value=status)
    one = tab(folder.app(), ids[0])
    assert "Ben withheld" in one.set("settle", annotator="Ana", parts=["verdict"]).json["error"]
    assert "Ben withheld" in one.set("status", value="accepted", frees=True).json["error"]
    assert (
        one.set("settle", annotator="Ben", parts=["verdict"]).json["sheet"]["status"] == "withheld"
    )

    assert cli("withdraw", folder.spec, "S01", "--yes").code == 0
    assert [*(folder.path / "labels").rglob("*.json")] == []


def test_one_annotators_split_is_everyones_but_its_labels_are_not(folder, ids, tab):
    ana = tab(folder.app(annotator="Ana"), ids[0])
    ana.set("transcript", value="this cup")
    [second] = ana.set("split", at_ms=ana.sheet["start_ms"] + 800).json["added"]
    ben = tab(folder.app(annotator="Ben"), second)
    assert (ben.sheet["transcript"], ben.sheet["start_ms"]) == ("cop", ana.sheet["end_ms"])
    ben.set("status", value="rejected")
    assert [folder.prepared()[name].status for name in (ids[0], second)] == [None, "rejected"]


def test_phases_are_corrected_by_key_and_by_mouse(folder, ids, visit):
    page = visit(folder.app(annotator="Ana"))
    hand = page.inner_text("#gestures .hold")
    press(page, "8", "5")
    grip = page.locator("#gestures [data-phase='0']").bounding_box()
    page.mouse.move(grip["x"] + 7, grip["y"] + 5)
    page.mouse.down()
    page.mouse.move(page.locator("#span").bounding_box()["x"] - 60, grip["y"] + 5, steps=2)
    page.mouse.up()
    settle(page)
    corrected = folder.prepared()[ids[1]]
    [gesture] = corrected.gestures
    assert gesture.hand not in hand
    assert gesture.onset < corrected.start_ns
    assert gesture.hold_start == pytest.approx(corrected.canonical_ns[0], abs=0.13e9)
