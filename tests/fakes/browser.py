"""`deixis review` in a process of its own, and a Chromium to look at it."""

import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
]


@contextmanager
def chromium(executable):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def reviewing(spec, *options):
    """Yields the page's address. The server is killed, so it has no chance to save on exit."""
    command = [sys.executable, "-m", "deixis", "review", spec, "--no-browser", "--port", "0"]
    command += [] if "--model" in options else ["--no-propose"]
    with subprocess.Popen([*map(str, [*command, *options])], stdout=subprocess.PIPE) as server:
        try:
            address = server.stdout.readline().decode().strip()
            assert address.startswith("http://127.0.0.1:"), "deixis review didn't start"
            yield address
        finally:
            server.kill()


def settle(page, interaction=None):
    """Waits until all is saved, and an interaction's pictures are on the screen."""
    page.locator("#saved[data-state=saved]").wait_for()
    if interaction:
        page.locator("#name").get_by_text(interaction, exact=True).wait_for()
    page.locator("#sheet[aria-busy=false] .view:not([data-frame=''])[data-frame]").last.wait_for(
        state="attached"
    )


def drag_box(page, view, size_px, box_px):
    """Drags from one corner to the other, in pixels of a picture that is `size_px` large."""
    stage = page.locator(f"[data-view='{view}'] .stage").bounding_box()
    scale = min(stage["width"] / size_px[0], stage["height"] / size_px[1])
    left = stage["x"] + (stage["width"] - size_px[0] * scale) / 2
    top = stage["y"] + (stage["height"] - size_px[1] * scale) / 2
    page.mouse.move(left + box_px[0] * scale, top + box_px[1] * scale)
    page.mouse.down()
    page.mouse.move(left + box_px[2] * scale, top + box_px[3] * scale, steps=3)
    page.mouse.up()


def press(page, *keys):
    """Each key waits for the one before it."""
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def retype(page, text):
    page.keyboard.press("t")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")
