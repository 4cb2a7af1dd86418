"""Fine-tuning: the cost of a training step each way, and with a table, the results as well.

A step is timed on generated pictures, after an untimed one that fills the cache.
"""

import json
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import torch
import typer

import deixis
from deixis.learn import Model
from deixis.learn.tuning import Tuning
from deixis.spec import load_spec
from tests.fakes.pictures import write_pictures

TUNES = {"frozen": None, "last layers": {"use": "last-layers", "layers": 2}, "LoRA": "lora"}


def spec_of(table, tune):
    data = {"use": "table", "path": str(table)}
    return {"data": data, "train": {"tune": tune}, "executor": {"workers": 1}}


def step_s(table, samples, tune, scratch, steps):
    sections = load_spec(spec_of(table, tune)).sections
    section = sections.model.options
    tuning = Tuning(section, sections.features, sections.train.options.tune, scratch)
    with torch.no_grad():
        model = Model(section, tuning.collator(samples).widths)
    model.tuning, times_s = tuning, []
    optimiser = torch.optim.AdamW(model.parameter_groups(), fused=True)
    for _ in range(steps):
        started_s, batch = time.process_time(), tuning.collate(samples)
        optimiser.zero_grad()
        model.head.loss(model(batch), batch).backward()
        optimiser.step()
        times_s.append(time.process_time() - started_s)
    return median(times_s)


def main(table: Path | None = None, batch_size: int = 32, steps: int = 3, lora: bool = True):
    with TemporaryDirectory() as name:
        folder = Path(name)
        pictures = write_pictures(folder, 2 * batch_size, colours=("red",))
        (file := folder / "spec.yaml").write_text("data: {use: table, path: table.csv}")
        samples = deixis.run(file, until="samples").data[0].train
        whole_s = step_s(pictures, samples, TUNES["last layers"], None, steps)
        cached_s = step_s(pictures, samples, TUNES["last layers"], folder, steps)
        print(f"Last two layers, whole backbone: {whole_s:.2f} CPU s a step of {len(samples)}")
        print(
            f"From the cache: {cached_s:.2f} CPU s, {whole_s / cached_s:.2f}x as fast (target 3x)"
        )
        if lora:
            print(f"LoRA: {step_s(pictures, samples, 'lora', None, steps):.2f} CPU s")
        for label, tune in TUNES.items() if table else ():
            file.write_text(json.dumps(spec_of(table.resolve(), tune)))
            started_s, run = time.process_time(), deixis.run(file)
            print(f"{label}: {time.process_time() - started_s:.0f} CPU s\n{run.summary_df()}")


if __name__ == "__main__":
    typer.run(main)
