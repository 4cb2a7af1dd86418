"""Fine-tuning: the cost of a training step each way, or with a table, the results.

A step is timed on generated pictures, after an untimed one that fills the cache. A table is
trained on with small encoders, as LoRA on the default ones takes a CPU an hour for each epoch.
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
SMALL = {
    "use": "dual-encoder",
    "vision": "facebook/dinov2-small",
    "text": "sentence-transformers/all-MiniLM-L6-v2",
}


def spec_of(table, tune):
    data = {"use": "table", "path": str(table)}
    return {"data": data, "train": {"tune": tune}, "executor": {"workers": 1}}


def step_s(table, samples, tune, scratch, steps=3):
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


def compare_steps(folder, batch_size):
    pictures = write_pictures(folder, 2 * batch_size, colours=("red",))
    (file := folder / "spec.yaml").write_text("data: {use: table, path: table.csv}")
    samples = deixis.run(file, until="samples").data[0].train
    whole_s = step_s(pictures, samples, TUNES["last layers"], None)
    cached_s = step_s(pictures, samples, TUNES["last layers"], folder)
    print(f"Last two layers, whole backbone: {whole_s:.2f} CPU s a step of {len(samples)}")
    print(f"From the cache: {cached_s:.2f} CPU s, {whole_s / cached_s:.2f}x as fast (target 3x)")


def compare_results(folder, table, epochs):
    file, overrides = folder / "spec.yaml", {"model.backbone": SMALL, "train.epochs": epochs}
    for label, tune in TUNES.items():
        file.write_text(json.dumps(spec_of(table, tune)))
        started_s, run = time.process_time(), deixis.run(file, overrides=overrides)
        print(f"{label}: {time.process_time() - started_s:.0f} CPU s")
        print(run.summary_df().to_string(), flush=True)


def main(table: Path | None = None, batch_size: int = 32, epochs: int = 2):
    with TemporaryDirectory() as folder:
        if table:
            compare_results(Path(folder), table.resolve(), epochs)
        else:
            compare_steps(Path(folder), batch_size)


if __name__ == "__main__":
    typer.run(main)
