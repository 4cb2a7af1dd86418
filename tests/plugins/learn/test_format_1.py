"""A model's folder as format 1 wrote it. Every later release must open this, unchanged."""

import json
from pathlib import Path

import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

import deixis

PLUGIN = Path(__file__).parents[2] / "fakes" / "counting_plugin.py"

SPEC = """
data: {use: table, path: /gone/table.csv}
features: {batch_size: 16, cache: true, device: "cuda:3", precision: float32}
model:
  backbone: {use: apart, max_words: null}
  blind: false
  head: {use: box, hidden: 4, dropout: 0.1}
  residual: {use: mures, heads: 8, keys: tokens, modalities: [vision]}
train: {use: lightning, epochs: 10}
"""
SHAPES = {
    "projections.vision.weight": (16, 16),
    "projections.vision.bias": (16,),
    "projections.language.weight": (16, 16),
    "projections.language.bias": (16,),
    "residual.attention.vision.query.weight": (16, 16),
    "residual.attention.vision.query.bias": (16,),
    "residual.attention.vision.key.weight": (16, 16),
    "residual.attention.vision.value.weight": (16, 16),
    "residual.attention.vision.value.bias": (16,),
    "residual.attention.vision.output.weight": (16, 16),
    "residual.attention.vision.output.bias": (16,),
    "head.network.0.weight": (4, 32),
    "head.network.0.bias": (4,),
    "head.network.3.weight": (4, 4),
    "head.network.3.bias": (4,),
}


def test_a_model_of_format_1_opens_and_answers(tmp_path):
    facts = {"widths": {"vision": 16, "language": 16}, "revisions": [], "versions": {}, "curve": []}
    (tmp_path / "model.json").write_text(json.dumps({"format": 1, **facts}))
    (tmp_path / "spec.yaml").write_text(SPEC)
    (tmp_path / "trained-on.txt").write_text("")
    centre_and_size = torch.tensor([0.5, 0.25, 0.2, 0.1])
    weights = {name: torch.zeros(shape) for name, shape in SHAPES.items()}
    save_file(weights | {"head.start": centre_and_size.logit()}, tmp_path / "weights.safetensors")

    model = deixis.load(tmp_path, plugins=[PLUGIN])
    assert model.predict(Image.new("RGB", (100, 200)), "it").box == pytest.approx((40, 40, 60, 60))
