"""An open page, while the study's files change under it."""

import numpy as np

from tests.fakes.browser import press, retype, settle


def test_whoever_withdraws_leaves_the_screen(folder, ids, visit, cli):
    page = visit(folder.app())
    retype(page, "their own words")
    settle(page, ids[1])
    assert cli("withdraw", folder.spec, "S01", "--yes").code == 0
    settle(page, ids[3])
    assert not [text for text in ("S01", "their own") if text in page.content() + page.url]
    press(page, "a", "Home", "u")
    assert (page.inner_text("#name"), page.inner_text("#position")) == (ids[3], "1 of 4")


def test_a_slip_holds_the_edits_and_new_consent_reaches_the_preview(folder, ids, visit):
    file, previews = folder.path / "participants.csv", []

    def preview(*_):
        previews.append("face_consent" in file.read_text())
        return np.zeros((48, 64, 3), np.uint8)

    page = visit(folder.app(preview=preview))
    press(page, "Shift+H")
    file.write_text("id,release_consent\nS01,yes\nS01,no\n")
    page.keyboard.press("2")
    assert "participants.csv:3" in page.locator("#problems li").inner_text()
    assert (page.inner_text("#saved"), folder.label(ids[1])) == ("Not saved", None)

    with page.expect_response(lambda answer: "blurred" in answer.url and previews[-1:] == [True]):
        file.write_text("id,release_consent,face_consent\nS01,no,yes\n")
    page.get_by_text("did not consent").wait_for()
    assert folder.label(ids[1])["perspective"]["value"] == "robot"


def test_another_tabs_rejection_is_listed_and_one_key_does_not_overturn_it(folder, ids, visit, tab):
    app = folder.app()
    page = visit(app)
    tab(app, ids[3]).set("status", value="rejected")
    page.locator(f".row.rejected[data-id='{ids[3]}']").wait_for()
    press(page, "j")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Keep it rejected").click()
    settle(page, ids[5])
    assert folder.label(ids[3])["status"]["value"] == "rejected"

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
