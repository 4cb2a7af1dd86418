"""The paper's five variants on cached features, against running the backbone at every step.

Every sample has an image and a text of its own, so only epochs and variants share anything. The
cached way is a whole run. Of the slow way only the backbone counts, timed on two steps and scaled.
"""

import csv
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

import deixis
from deixis.contracts.dataset import Sources
from deixis.learn.feature_source import FeatureSource
from deixis.runner.data import load_data
from deixis.spec import load_spec
from tests.fakes.pictures import write_pictures

SPEC = Path(__file__).parents[2] / "examples" / "grounding.yaml"


def write_table(folder, count):
    table = write_pictures(folder, count, colours=("red",))
    header, *rows = csv.reader(table.read_text().splitlines())
    for number, row in enumerate(rows):
        row[1] = f"the red square in picture {number}"
        row[-1] = {0: "val", 1: "test"}.get(number % 20, "train")
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return table


def every_step_s(spec):
    sections, cache = spec.sections, spec.cache
    [data] = load_data(sections.data, sections.task.build(), Sources(cache), spec)
    collate = FeatureSource.of(sections.model.options, sections.features, cache).collator()
    collate(data.train[:2])  # loads the backbone
    timed = data.train[:64]
    started_s = time.perf_counter()
    for _ in collate.batches(timed):
        pass
    each_s = (time.perf_counter() - started_s) / len(timed)
    passes = sections.train.options.epochs * (len(data.train) + len(data.val)) + len(data.test)
    return each_s * passes * len(spec.cells)


def main(samples: int = 360):
    import deixis_lightning.trainer  # noqa: F401 - neither way pays for imports

    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "spec.yaml").write_text(SPEC.read_text())
        data = {"data.path": str(write_table(folder, samples))}
        slow_s = every_step_s(load_spec(folder / "spec.yaml", data | {"features.cache": False}))
        started_s = time.perf_counter()
        deixis.run(folder / "spec.yaml", overrides=data)
        cached_s = time.perf_counter() - started_s
    print("| Samples | Backbone at every step | Cached | Ratio (target ≥ 35) |\n|---|---|---|---|")
    print(f"| {samples} | {slow_s:.0f} s | {cached_s:.0f} s | {slow_s / cached_s:.1f}× |")


if __name__ == "__main__":
    typer.run(main)
