"""Fine-tuning, on tiny random checkpoints of the real model classes."""

import json

import pytest
import torch
from safetensors.torch import load_file

import deixis
from deixis.learn import JointBackbone
from deixis.learn.encoder import Encoder
from deixis.learn.tuning import apply_changes
from deixis.spec import load_spec
from deixis.testing.tuner import check_tuner
from deixis_tuning import LastLayersOptions, LoraOptions
from deixis_tuning.last_layers import LastLayers
from deixis_tuning.lora import Lora
from deixis_tuning.stacks import stacks_of
from tests.fakes import tiny_backbones, tiny_checkpoints
from tests.fakes.pictures import write_pictures
from tests.fakes.tiny_backbones import TINY_BACKBONES, noise

IMAGES, TEXTS = [noise(40, 30), noise(32, 32)], ["the red cup", "a box"]
ADAPTED = """
import torch
from deixis import Component, hookimpl
from tests.fakes.counting_plugin import WIDTH, Apart, CountingOptions, features, text_tokens

class Adapted(Apart):
    def __init__(self, options):
        super().__init__(options)
        {first}
        self.adapter = torch.nn.Linear(WIDTH, WIDTH)
        {last}

    def encode_texts(self, texts):
        device = self.adapter.weight.device
        return features([self.adapter(text_tokens(text).to(device)).cpu() for text in texts])

@hookimpl
def deixis_backbones():
    return [Component("adapted", Adapted, CountingOptions)]
"""


@pytest.fixture(scope="module")
def backbones(tmp_path_factory):
    """Each with three layers in every encoder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(tiny_checkpoints.LAYERS, "num_hidden_layers", 3)
        patch.setitem(tiny_backbones.CLIP_VIT, "layers", 3)
        patch.setitem(tiny_backbones.CLIP_TEXT, "layers", 3)
        return {name: make(tmp_path_factory.mktemp(name)) for name, make in TINY_BACKBONES.items()}


@pytest.mark.parametrize("tuner", [LastLayers(LastLayersOptions()), Lora(LoraOptions())])
def test_it_keeps_the_contract(tuner):
    check_tuner(tuner)


def encoder_of(backbone):
    spec = {"model": {"backbone": backbone}, "features": {"engine": "torch", "device": "cpu"}}
    sections = load_spec(spec).sections
    return Encoder(sections.model.options.backbone, sections.features)


def pooled(backbone, order=(0, 1)):
    images, texts = [IMAGES[n] for n in order], [TEXTS[n] for n in order]
    if isinstance(backbone, JointBackbone):
        both = backbone.encode_pairs(images, texts)
    else:
        both = backbone.encode_images(images), backbone.encode_texts(texts)
    return torch.cat([each.pooled for each in both], dim=1)


@pytest.mark.parametrize("name", TINY_BACKBONES)
@pytest.mark.parametrize("tuner", [LastLayers(LastLayersOptions(layers=1)), Lora(LoraOptions())])
def test_the_changes_turn_a_fresh_backbone_into_the_tuned_one(backbones, name, tuner, tmp_path):
    backbone, fresh = encoder_of(backbones[name]).backbone, encoder_of(backbones[name])
    before = pooled(backbone)
    tuner.attach(backbone, tmp_path)
    assert torch.allclose(pooled(backbone), before, atol=1e-4)
    optimiser = torch.optim.Adam([p for p in backbone.parameters() if p.requires_grad], lr=0.01)
    for _ in range(2):
        pooled(backbone)[:, ::2].sum().backward()
        optimiser.step()
        with torch.inference_mode():  # as a trainer validates
            after = pooled(backbone, order=(1, 0))
    assert (after.flip(0) - before).abs()[:, [0, -1]].min() > 1e-4, "both modalities change"
    apply_changes(fresh.backbone, tuner.changes(backbone))
    assert torch.allclose(pooled(fresh.backbone, order=(1, 0)), after, atol=1e-3)


@pytest.mark.parametrize("name", TINY_BACKBONES)
def test_the_frozen_layers_run_once_for_each_input_and_leave_no_file(backbones, name, tmp_path):
    backbone, calls = encoder_of(backbones[name]).backbone, []
    LastLayers(LastLayersOptions(layers=1)).attach(backbone, tmp_path)
    for layer in (layer for stack in stacks_of(backbone) for layer in stack[:-1]):
        assert not any(each.requires_grad for each in layer.parameters())
        for inner in layer.children():
            inner.register_forward_hook(lambda *_: calls.append(1))
    first = pooled(backbone)
    assert calls
    calls.clear()
    assert torch.allclose(pooled(backbone, order=(1, 0)), first.flip(0), atol=1e-5)
    assert (calls, list(tmp_path.iterdir())) == ([], [])


def results_of(run):
    return json.loads((run.out / "results.json").read_text())


def test_a_run_saves_what_it_tuned_and_the_model_answers_as_the_run_did(backbones, tmp_path, cli):
    write_pictures(tmp_path, 8)
    tunes = [{"use": "last-layers", "layers": 1, "lr": 0.01}, {"use": "lora", "lr": 0.01}]
    spec = {
        "data": {"use": "table", "path": "table.csv"},
        "model": {"backbone": backbones["dual-encoder"]},
        "train": {"epochs": 2, "batch_size": 4, "lr": 1e-7},
        "sweep": {"train.tune": [None, *tunes]},
        "executor": {"workers": 1},
    }
    (file := tmp_path / "spec.yaml").write_text(json.dumps(spec))
    run, boxes, saved = deixis.run(file), [], []
    sample = run.data[0].test[0]
    for result in results_of(run):
        folder = run.out / result["model"]
        row = json.loads((run.out / result["predictions"]).read_text().splitlines()[0])
        boxes.append(deixis.load(folder).predict(sample.image.path, sample.text).box)
        assert boxes[-1] == pytest.approx(row["box"], abs=0.02)
        saved.append([n for n in load_file(folder / "weights.safetensors") if "backbone/" in n])
    assert all(box != pytest.approx(boxes[0], abs=0.05) for box in boxes[1:]), "at their own rate"
    assert not saved[0]
    assert {".2." in name for name in saved[1]} == {True}
    assert {name.partition(":")[2] for name in saved[2]} == {"up", "down"}
    del spec["sweep"]
    file.write_text(json.dumps(spec))
    assert json.loads(cli("evaluate", folder, file, "--json").out)["metrics"] == result["metrics"]
    with pytest.raises(deixis.InputError, match="the deepest encoder has only 3"):
        deixis.run(file, overrides={"train.tune": {"use": "last-layers", "layers": 4}})


def adapted(bench, first="", last="", tune=None):
    (plugin := bench.folder / "adapted.py").write_text(ADAPTED.format(first=first, last=last))
    overrides = {"model.backbone": "adapted", "train.tune": tune, "reporters": []}
    return deixis.run(bench.spec, overrides=overrides, plugins=[plugin])


def test_random_parameters_of_a_backbone_are_refused_unless_they_are_trained(bench):
    with pytest.raises(deixis.InputError, match=r"nothing trains: adapter\.weight, adapter\.bias"):
        adapted(bench)
    run = adapted(bench, tune={"use": "last-layers", "layers": 0})
    weights = load_file(run.out / results_of(run)[0]["model"] / "weights.safetensors")
    assert {"backbone/adapter.weight", "backbone/adapter.bias"} < weights.keys()


@pytest.mark.parametrize(
    "lines",
    [
        {"first": "torch.manual_seed(0)"},
        {"last": "self.adapter.load_state_dict(dict(weight=torch.eye(16), bias=torch.ones(16)))"},
    ],
)
def test_seeded_or_loaded_parameters_are_frozen_without_complaint(bench, lines):
    assert results_of(adapted(bench, **lines))[0]["n"] == 6
