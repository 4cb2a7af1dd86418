"""The page in Chromium, worked by keys and mouse."""

import json
import socket
from urllib.parse import urlsplit

import psutil
import pytest

from deixis_heads.box import BoxHead
from tests.fakes import counting_plugin
from tests.fakes.browser import drag_box, press, retype, reviewing, settle

SIZE_PX = (64, 48)
NO_PULSE = """const send = fetch;
window.fetch = (to, ...more) => (to === "api/pulse" ? new Promise(() => {}) : send(to, ...more));"""
FRAMES_SHOWN = """view => {
  const seen = [];
  new MutationObserver(() => seen.push(+view.dataset.frame)).observe(view, { attributes: true });
  return seen;
}"""


def shown(page, view="exo.color"):
    return int(page.locator(f"[data-view='{view}']").get_attribute("data-frame"))


def step(page, key, to):
    page.keyboard.press(key)
    page.locator(f"[data-view='exo.color'][data-frame='{to}']").wait_for()


def boxes(folder, interaction):
    return {box["frame"]["stream"]: box for box in folder.label(interaction)["boxes"]}


def test_the_next_run_trains_on_a_corrected_transcript_and_a_drawn_box(
    folder, ids, visit, cli, monkeypatch
):
    with reviewing(folder.spec, "--plugin", folder.plugin) as address:
        listening = {
            each.laddr.ip
            for child in psutil.Process().children()
            for each in child.net_connections()
            if each.type == socket.SOCK_STREAM and each.laddr.port == urlsplit(address).port
        }
        assert listening == {"127.0.0.1"}
        page = visit(address)
        for interaction in ids[1::2]:  # the flagged one of train, of val and of test
            settle(page, interaction)
            assert page.input_value("#transcript") == "that cop"
            retype(page, "that cup")
            drag_box(page, "exo.color", SIZE_PX, (10, 12, 30, 40))
            settle(page)
            if interaction == ids[1]:
                page.reload()
                settle(page, interaction)
                assert page.input_value("#transcript") == "that cup"
                assert page.locator("[data-view='exo.color'] rect.box").count() == 1
            press(page, "Enter")
        assert page.inner_text("#reviewed") == "3 of 6 reviewed"

    learnt, loss = [], BoxHead.loss

    def watched_loss(head, output, batch):
        learnt.extend(batch.samples if head.training else ())
        return loss(head, output, batch)

    monkeypatch.setattr(BoxHead, "loss", watched_loss)
    with folder.spec.open("a") as spec:
        spec.write("model: {backbone: apart}\ntrain: {epochs: 1}\n")
    plugins = ("--plugin", folder.plugin, "--plugin", counting_plugin.__file__)
    assert cli("run", folder.spec, "--out", folder.path / "run", *plugins).code == 0
    [sample] = learnt
    assert (sample.text, sample.box) == ("that cup", pytest.approx((10, 12, 30, 40), abs=0.3))

    [result] = json.loads((folder.path / "run" / "results.json").read_bytes())
    model = folder.path / "run" / result["model"]
    proposed = cli("review", folder.spec, *plugins, "--model", model, "--propose-all")
    assert proposed.out == "Stored 9 proposals.\n"


def test_a_whole_review_by_keyboard_with_undo(folder, ids, visit, proposer):
    page = visit(folder.app(proposer))
    canonical = shown(page)
    assert page.locator("[data-view='exo.color'] :is(.finger, .forearm)").count() == 1
    assert page.locator("[data-view='ego.scene'] circle.gaze").count() > 0
    step(page, "ArrowLeft", canonical - 1)
    press(page, "i")
    step(page, "m", canonical)
    step(page, "ArrowRight", canonical + 1)
    press(page, "c", "o", "2")
    page.locator("rect.offer").nth(1).wait_for()
    press(page, "y", "v", "n", "y", "v", "b", "ArrowRight", "Shift+ArrowDown", "Enter")
    press(page, "Enter")
    settle(page, ids[3])

    study = folder.prepared()
    kept = study[ids[1]]
    frames = study.timeline(kept.session)["exo.color"].between(kept.start_ns, kept.end_ns)
    assert list(frames) == [canonical - 1, canonical, canonical + 1]
    assert (kept.status, kept.perspective, kept.flags) == ("accepted", "robot", ("no_speech",))
    drawn = boxes(folder, ids[1])
    assert drawn["ego.scene"]["box_px"] == [40, 20, 64, 40]
    made = [(box.view, box.source, box.origin) for box in sorted(kept.boxes, key=lambda b: b.view)]
    assert made == [("ego.scene", "two-boxes", "confirmed"), ("exo.color", "two-boxes", "adjusted")]
    x1, y1, _, y2 = drawn["exo.color"]["box_px"]
    assert (x1 > 4, y1, y2 > 26) == (True, 6, True)

    press(page, "u")
    settle(page, ids[1])
    assert "status" not in folder.label(ids[1])
    press(page, "Control+z")
    assert boxes(folder, ids[1])["exo.color"]["box_px"] == [4, 6, 24, 26]
    press(page, "Shift+U", "Shift+U")
    assert boxes(folder, ids[1]) == drawn

    press(page, "j")
    for key, interaction in zip("rwrw", [ids[5], ids[0], ids[2], ids[4]], strict=True):
        page.keyboard.press(key)
        settle(page, interaction)
    page.keyboard.press("Enter")
    page.get_by_text("2 accepted, 2 rejected, 2 withheld. The next").wait_for()
    assert folder.label(ids[4])["boxes"] == []  # accepting confirms no proposal


def test_the_mouse_moves_box_bounds_and_moment_and_finds_an_interaction(folder, ids, visit):
    page, before = visit(folder.app()), folder.prepared()[ids[2]]
    page.keyboard.press("/")
    page.keyboard.insert_text(ids[2])
    settle(page, ids[2])
    for grip, by in (("end", -60), ("0", -70)):
        at = page.locator(f"[data-grip='{grip}']").bounding_box()
        page.mouse.move(at["x"] + 4, at["y"] + 10)
        page.mouse.down()
        page.mouse.move(at["x"] + by, at["y"] + 10, steps=2)
        page.mouse.up()
        settle(page)
    page.get_by_text("No box yet").nth(1).wait_for()
    for dragged in ((30, 40, 10, 12), (20, 20, 25, 22), (35, 42, 50, 44)):  # draw, move, resize
        drag_box(page, "ego.scene", SIZE_PX, dragged)
        settle(page)
    page.get_by_role("button", name="Speaker").click()
    settle(page)
    after = folder.prepared()[ids[2]]
    assert after.end_ns < before.end_ns - 2e8
    assert after.canonical_ns[0] < before.canonical_ns[0] - 2e8
    assert after.boxes[0].box_px == pytest.approx((15, 14, 50, 44), abs=0.5)
    assert after.perspective == "speaker"

    canonical = shown(page)
    played = page.locator("[data-view='exo.color']").evaluate_handle(FRAMES_SHOWN)
    page.keyboard.press("Space")
    page.locator("[data-command=play][aria-pressed=false]").wait_for()
    page.locator(f"[data-view='exo.color'][data-frame='{canonical}']").wait_for()
    assert min(played.json_value()) < canonical


def test_markup_stays_text_and_no_edit_is_lost_unnoticed(folder, ids, visit):
    markup = '<img src=x onerror="window.ran=1"></textarea><b>&amp; 杯'
    page = visit(folder.app())
    other = visit(page.url)
    for each in (page, other):  # neither learns of the other's edits
        each.add_init_script(NO_PULSE)
        each.reload()
        settle(each)
    retype(other, markup)
    settle(other)
    assert other.inner_text(".row[aria-selected=true] span") == markup

    retype(page, "that cup")
    assert markup in page.locator("#question[open] p").inner_text()
    assert page.inner_text("#saved") == "Not saved"
    for key in ("Enter", "Escape"):  # meant for the page, so they answer nothing
        page.keyboard.press(key)
    page.get_by_role("button", name="Keep theirs").click()
    settle(page)
    assert page.input_value("#transcript") == folder.label(ids[1])["transcript"]["value"] == markup
    assert [each.evaluate("window.ran") for each in (page, other)] == [None, None]

    page.route("**/api/**", lambda route: route.abort())
    retype(page, "that mug")
    page.get_by_text("still running?").wait_for()
    assert page.inner_text("#saved") == "Not saved"
    page.unroute("**/api/**")
    settle(page)
    assert page.inner_text("#problems") == ""
    assert folder.label(ids[1])["transcript"]["value"] == "that mug"

    other.keyboard.press("r")
    assert "Theirs: To review\nYours: Rejected" in other.locator("#question[open] p").inner_text()
    other.get_by_role("button", name="Save my verdict").click()
    settle(other, ids[3])
    kept = folder.prepared()[ids[1]]
    assert (kept.status, kept.transcript) == ("rejected", "that mug")
