"""The page in Chromium, whose fake camera films three squares and whose fake microphone speaks."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.fakes.browser import QUIET
from tests.fakes.media import jpeg, write_media
from tests.fakes.serving import png
from tests.fakes.talks import LEFT, MIDDLE, RIGHT, ROW_PX, SENTENCE, XS_PX, table

PHONE = {"width": 360, "height": 640}
PATIENCE_MS = 120_000
IS_GREEN = """([x, y]) => {
  const canvas = document.querySelector("#picture");
  const row = canvas.getContext("2d").getImageData(
    (x - 0.04) * canvas.width, y * canvas.height, 0.08 * canvas.width, 1).data;
  const green = row.filter((level, at) => at % 4 === 1 && level > 60 && level > 2 * row[at - 1]);
  return green.length > row.length / 12;
}"""


@pytest.fixture(scope="module")
def browser(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("devices")
    filmed = Image.fromarray(table()).resize((320, 240), Image.Resampling.NEAREST)
    (folder / "camera.mjpeg").write_bytes(jpeg(np.asarray(filmed)))
    sound = np.pad(SENTENCE, (0, 32_000)).reshape(-1, 1)
    write_media(folder / "microphone.wav", sound=sound, audio="pcm_s16le")
    devices = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={folder / 'camera.mjpeg'}",
        f"--use-file-for-fake-audio-capture={folder / 'microphone.wav'}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET + devices)


@pytest.fixture
def page(browser, server):
    """Any script error, or request to another server, fails the test."""
    page, faults = browser.new_page(viewport=PHONE), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(server.origin) or faults.append(sent.url))
    yield page
    page.close()
    assert not faults


def say(page, text):
    page.fill("#text", text)
    page.press("#text", "Enter")


def choose(page, image):
    page.set_input_files("#file", {"name": "a.png", "mimeType": "image/png", "buffer": png(image)})
    page.locator("#picture").wait_for()


def tinted(page):
    """The squares that have the colour of `act`."""
    page.locator("[data-tone=act]").wait_for()
    return [x for x in XS_PX if page.evaluate(IS_GREEN, [x / 160, ROW_PX / 120])]


def test_it_asks_about_the_cameras_frame_takes_the_reply_and_shows_that_object(page, server):
    page.goto(server.page)
    page.get_by_role("button", name="Use the camera").click()
    page.locator("#video").wait_for()
    say(page, "the square")
    assert page.locator("[data-tone=ask] .words").inner_text().endswith("the right one?")
    page.get_by_role("button", name="the middle one").click()
    assert tinted(page) == [MIDDLE]
    assert server.token not in page.url
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_spoken_request_about_a_photo(page, server):
    page.goto(server.page)
    choose(page, table(pointed_px=LEFT))
    page.get_by_role("button", name="Speak").click()
    assert tinted(page) == [LEFT]
    assert page.locator(".said").inner_text() == "give me that square"


def test_it_asks_for_a_missing_token_and_text_stays_text(page, server):
    page.goto(server.origin)
    choose(page, table(pointed_px=RIGHT))
    say(page, text := "that <img src=x onerror=alert(1)> square")
    page.fill("#token", server.token)
    page.press("#token", "Enter")
    page.locator(".answer[data-tone]:not([data-tone=error])").wait_for()
    assert page.locator(".said").inner_text() == text
    expect(page.locator("#log img")).to_have_count(0)
