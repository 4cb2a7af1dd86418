import json
import shutil
from collections import Counter
from pathlib import Path

import deixis
from tests.fakes.pictures import write_pictures

PLUGIN = Path(__file__).parent / "counting_plugin.py"
GUESSING = Path(__file__).parent / "guessing_plugin.py"


class Bench:
    """A spec on 12 generated pictures, whose backbone tells what it was asked to encode."""

    def __init__(self, folder):
        self.folder = folder
        self.table = write_pictures(folder)
        self.plugin = Path(shutil.copy(PLUGIN, folder))
        self.spec = folder / "spec.yaml"
        self.spec.write_text(
            "data: {use: table, path: table.csv}\n"
            "model: {backbone: apart}\n"
            "train: {epochs: 2, batch_size: 4, lr: 0.01}\n"
        )

    def run(self, overrides=None, **arguments):
        return deixis.run(self.spec, overrides=overrides, plugins=[self.plugin], **arguments)

    def guess(self, model, **sections):
        """A run of the predictors that need no torch."""
        spec = {"data": {"use": "table", "path": "table.csv"}, "model": model}
        (file := self.folder / "guess.yaml").write_text(json.dumps(spec))
        overrides = {key.replace("__", "."): value for key, value in sections.items()}
        return deixis.run(file, overrides=overrides, plugins=[self.plugin, GUESSING])

    def lines(self):
        """What the backbone did since the last call."""
        log = self.folder / "log"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return lines

    def work(self):
        return Counter(line.split()[0] for line in self.lines())

    def name_participants(self, count):
        """Picture n becomes participant P(n mod count)'s."""
        header, *rows = self.table.read_text().splitlines()
        rows = [f"{row},P{number // 2 % count}" for number, row in enumerate(rows)]
        self.table.write_text("\n".join([f"{header},participant", *rows]))
