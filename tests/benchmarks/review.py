"""How fast the review page opens and moves on, with few interactions and with many.

    python -m tests.benchmarks.review [--few 100] [--many 14000] [--rounds 5]

Both studies are copies of one simulated session, each under its own id. Each has its own
`deixis review`, and one Chromium takes them in turn. Times are taken inside the page, until every
view's picture is drawn, and the medians are printed.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import deixis
from tests.fakes.browser import chromium, reviewing
from tests.fakes.simulated import SPEC, record_session

STREAMS = ["exo.color", "exo.skeleton", "ego.scene", "ego.gaze", "mic.audio", "marks"]
PER_SESSION = 50
MOVES = 3
TARGET = 2

STOPWATCH = """
let shown = "";
let began_ms = 0;
addEventListener("keydown", () => (began_ms = performance.now()), true);
new MutationObserver(() => {
  const name = document.querySelector("#name")?.textContent;
  const views = [...document.querySelectorAll(".view")];
  if (name === shown || !views.length || !views.every((view) => view.dataset.frame)) return;
  shown = name;
  console.log(performance.now() - began_ms);
}).observe(document, { subtree: true, attributeFilter: ["data-frame"] });
"""


def study_of(folder, session, count):
    for number in range(count):
        copy = folder / "sessions" / f"S{number // 6:02}-{number:03}"
        shutil.copytree(session, copy, copy_function=os.link)
        manifest = json.loads((copy / "session.json").read_bytes())
        manifest |= {"id": copy.name, "participant": copy.name.partition("-")[0]}
        (copy / "session.json").unlink()
        (copy / "session.json").write_text(json.dumps(manifest))
    (folder / "pipeline.yaml").write_text(SPEC)
    study = deixis.run(folder / "pipeline.yaml", until="transcribe").study
    return folder / "pipeline.yaml", len(study.interactions)


def one_round(browser, address, times_ms):
    page = browser.new_page(viewport={"width": 1366, "height": 680})
    page.add_init_script(STOPWATCH)

    def lap(name, act, *arguments):
        with page.expect_console_message(timeout=120_000) as logged:
            act(*arguments)
        times_ms.setdefault(name, []).append(float(logged.value.text))
        page.wait_for_timeout(300)  # the quickest reviewer's glance, in which the page reads ahead

    lap("Open the page", page.goto, address)
    for _ in range(MOVES):
        lap("Next", page.keyboard.press, "j")
        lap("Accept, save and next", page.keyboard.press, "Enter")
    lap("Jump to the last", page.keyboard.press, "End")
    page.close()


def main(few, many, rounds):
    per_session = min(PER_SESSION, few)
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as stack:
        folder = Path(temporary)
        options = {"light": True, "fps": 4, "streams": STREAMS, "interactions": per_session}
        session, _ = record_session(folder, **options)
        sizes = {"few": few, "many": many}
        studies = [study_of(folder / name, session, n // per_session) for name, n in sizes.items()]
        addresses, starts_s = [], []
        for spec, _ in studies:
            began_s = time.perf_counter()
            addresses.append(stack.enter_context(reviewing(spec)))
            starts_s.append(time.perf_counter() - began_s)
        browser = stack.enter_context(chromium(shutil.which("chromium")))
        times_ms = [{}, {}]
        for _ in range(rounds):
            for address, own_ms in zip(addresses, times_ms, strict=True):
                one_round(browser, address, own_ms)

    print(f"| Median ms | {studies[0][1]:,} interactions | {studies[1][1]:,} | Ratio |")
    print("|---|---|---|---|")
    ratios = []
    for name in times_ms[0]:
        small, large = (median(each[name]) for each in times_ms)
        ratios.append(large / small)
        print(f"| {name} | {small:.0f} | {large:.0f} | {ratios[-1]:.2f} |")
    print(f"\nThe command took {starts_s[0]:.1f} s and {starts_s[1]:.1f} s to start listening.")
    print(f"The target of at most {TARGET}× is {'met' if max(ratios) <= TARGET else 'MISSED'}.")
    return max(ratios) > TARGET


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--few", type=int, default=100)
    parser.add_argument("--many", type=int, default=14_000)
    parser.add_argument("--rounds", type=int, default=5)
    sys.exit(main(**vars(parser.parse_args())))
