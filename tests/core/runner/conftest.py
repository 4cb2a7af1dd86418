import shutil
from collections import Counter
from pathlib import Path

import pytest

import deixis
from tests.fakes.pictures import write_pictures

PLUGIN = Path(__file__).parents[2] / "fakes" / "counting_plugin.py"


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

    def lines(self):
        """What the backbone did since the last call."""
        log = self.folder / "log"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return lines

    def work(self):
        return Counter(line.split()[0] for line in self.lines())


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setenv("COUNTING_LOG", str(tmp_path / "log"))
    return Bench(tmp_path)
