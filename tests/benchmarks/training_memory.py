"""Peak memory of `deixis run` at some samples and at ten times as many, mapped files aside.

The backbone is this file's own: it gives tokens of ViT-B/16's size and has no weights, which
would hide the growth.
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import torch
import typer

from deixis import Component, hookimpl
from deixis.learn import Features, SeparableBackbone
from tests.fakes.pictures import write_pictures

SPEC = """
data: {use: table, path: table.csv}
model: {backbone: noise, residual: mures}
train: {epochs: 2}
executor: {workers: 1}
"""


def noise(rows, count):
    tokens = torch.randn(rows, count, 768)
    return Features(tokens, torch.ones(rows, count, dtype=torch.bool), tokens[:, 0])


class Noise(SeparableBackbone):
    def __init__(self, options):
        super().__init__()

    def encode_images(self, images):
        return noise(len(images), 197)

    def encode_texts(self, texts):
        return noise(len(texts), 8)


@hookimpl
def deixis_backbones():
    return [Component("noise", Noise)]


def measure(samples):
    """The peak of anonymous memory and the size of the cached features, in MB."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_pictures(folder, samples, colours=("red",))
        (folder / "spec.yaml").write_text(SPEC)
        command = [sys.executable, "-m", "deixis", "run", folder / "spec.yaml"]
        run = psutil.Popen([*command, "--plugin", __file__], stdout=subprocess.DEVNULL)
        peak = 0
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess):
                memory = run.memory_info()
                peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.02)
        assert run.returncode == 0
        cached = sum(file.stat().st_size for file in folder.glob(".deixis/*/features/*/*"))
    return peak / 1e6, cached / 1e6


def main(samples: int = 240):
    rows = {count: measure(count) for count in (samples, 10 * samples)}
    print("| Samples | Features on disk | Peak memory | Ratio |\n|---|---|---|---|")
    for count, (peak_mb, cached_mb) in rows.items():
        ratio = peak_mb / rows[samples][0]
        print(f"| {count} | {cached_mb:.0f} MB | {peak_mb:.0f} MB | {ratio:.2f} |")


if __name__ == "__main__":
    typer.run(main)
