import json
import socket
import subprocess
import sys

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import deixis
from deixis import InputError
from deixis.kit import read_json
from deixis.kit.files import read_jsonl
from deixis.learn import Batch, Model, TrainingPlan
from deixis.samples import Box, Sample
from deixis.spec import load_spec
from deixis.testing.head import PICTURE
from deixis.testing.tensors import WIDTHS, random_features
from deixis.testing.trainer import check_trainer
from tests.fakes.pictures import write_pictures


@pytest.fixture
def spec(tmp_path, tiny_backbone, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    data = {"use": "table", "path": str(write_pictures(tmp_path, colours=["red"]))}
    sections = {
        "data": data,
        "model": {"backbone": tiny_backbone},
        "train": {"epochs": 2, "batch_size": 2},
    }
    (tmp_path / "spec.yaml").write_text(json.dumps(sections))
    return tmp_path / "spec.yaml"


def test_the_contract_holds(tmp_path):
    train = {"epochs": 4, "batch_size": 3, "lr": 0.01, "t_0": 1}
    sections = load_spec({"model": {}, "train": train}).sections
    samples = [
        Sample(id=str(n), image=PICTURE, text="", box=Box(20 * n, 50, 20 * n + 200, 300))
        for n in range(8)
    ]
    features = random_features(len(samples))

    def collate(some):
        rows = [int(sample.id) for sample in some]
        return Batch(some, {modality: each[rows] for modality, each in features.items()})

    torch.manual_seed(0)
    plan = TrainingPlan("test", samples, samples[:4], collate, tmp_path, tmp_path / "logs")
    check_trainer(sections.train.build(), Model(sections.model.options, WIDTHS), plan)


def test_mixed_precision_trains_and_tensorboard_gets_the_curve(spec):
    run = deixis.run(
        spec, overrides={"train.logger": "tensorboard", "train.precision": "bf16-mixed"}
    )
    [events] = (run.out / "logs").rglob("events.*")
    logged = [event.value for event in EventAccumulator(str(events)).Reload().Scalars("val_loss")]
    assert logged == pytest.approx([epoch["val_loss"] for epoch in run.results[0].curve])


def test_a_card_that_the_driver_counts_and_torch_cant_start_is_passed_over(spec, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr("deixis_lightning.trainer.torch_device", lambda _: torch.device("cpu"))
    with pytest.raises(InputError, match=r'train\.accelerator: torch can use no "gpu"'):
        deixis.run(spec, overrides={"train.accelerator": "gpu"})
    assert len(deixis.run(spec).results[0].curve) == 2


def test_an_unknown_strategy_is_the_users_fault(spec):
    with pytest.raises(InputError, match=r"train: .*zero-redundancy"):
        deixis.run(spec, overrides={"train.strategy": "zero-redundancy"})


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["spawned", "torchrun"])
def test_two_process_ddp_counts_each_test_sample_once(spec, launcher):
    command = [sys.executable, "-m", "deixis"]
    if launcher == "torchrun":
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        torchrun = ["torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
        command = [sys.executable, "-m", *torchrun, f"--master-port={port}", "-m", "deixis"]
    settings = [
        "--set",
        "train={epochs: 2, batch_size: 2, accelerator: cpu, devices: 2, strategy: ddp}",
    ]
    subprocess.run([*command, "run", spec, *settings], check=True, timeout=400)
    out = spec.parent / "out" / "spec"
    [entry] = read_json(out / "results.json")
    ids = [row["id"] for row in read_jsonl(out / entry["predictions"])]
    assert entry["n"] == len(ids) == len(set(ids)) == 3
    assert len(read_json(out / entry["model"] / "model.json")["curve"]) == 2
