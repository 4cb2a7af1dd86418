"""With small backbones of its own. test_first_answer.py uses a real one."""

import json
from types import MappingProxyType

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import deixis
from deixis import Checkpoint, Component, InputError, hookimpl
from deixis.kit import weights_cache
from deixis.learn import Features, SeparableBackbone, image_tower, tower
from deixis.learn.encoder import Encoder
from deixis.spec.loader import load_spec
from deixis.testing.engine import check_engine
from deixis_onnx.engine import OnnxEngine
from tests.fakes.pictures import write_pictures

in_torch = []


class Small(SeparableBackbone):
    def __init__(self, _options):
        super().__init__()
        torch.manual_seed(0)
        self.patches, self.letters = nn.Linear(48, 32), nn.Embedding(256, 32)

    def encode_images(self, images):
        arrays = np.array([image.resize((16, 16)) for image in images], np.float32) / 255
        tokens, pooled = self.see(torch.from_numpy(arrays).permute(0, 3, 1, 2))
        return Features(tokens, torch.ones(tokens.shape[:2], dtype=torch.bool), pooled)

    def encode_texts(self, texts):
        ids = [torch.tensor(list(text.encode())) for text in texts]
        ids = nn.utils.rnn.pad_sequence(ids, batch_first=True)
        [tokens] = self.read(ids)
        return Features(tokens, ids > 0, tokens[:, 0])

    @image_tower
    def see(self, pixels):
        in_torch.append("see")
        tokens = self.patches(pixels.reshape(len(pixels), 16, 48))
        return tokens, tokens.mean(1)

    @tower
    def read(self, ids):
        in_torch.append("read")
        return (self.letters(ids),)


class Untraceable(Small):
    @image_tower
    def see(self, pixels):
        tokens = self.patches(pixels.reshape(len(pixels), 16, 48))
        return tokens * float(np.sign(pixels.numpy().max())), tokens.mean(1)


class Lopsided(Small):
    """One huge input, which the weights ignore, leaves int8 no steps for the others."""

    @image_tower
    def see(self, pixels):
        patches = pixels.reshape(len(pixels), 16, 48)
        weights = torch.cat([self.patches.weight.T, torch.zeros(1, 32)])
        tokens = torch.cat([patches, 1e4 + patches[..., :1]], -1) @ weights
        return tokens, tokens.mean(1)


class Tied(Small):
    """Uses one matrix in two products, as CLIP does its last projection."""

    def __init__(self, options):
        super().__init__(options)
        self.matrix = nn.Parameter(self.patches.weight.detach().T.contiguous())

    @image_tower
    def see(self, pixels):
        halves = pixels.reshape(len(pixels), 16, 48).chunk(2, dim=1)
        first, second = (half @ self.matrix + self.patches.bias for half in halves)
        return torch.cat([first, second], dim=1), first.mean(1)


class PublishedOptions(deixis.Options):
    model: Checkpoint = "lab/small"
    candidates: int = 48
    gain: int = 1


class Published(Small):
    tower_options = MappingProxyType({"see": ("gain",)})


class Plugin:
    @hookimpl
    def deixis_backbones(self):
        plain = [Component(each.__name__, each) for each in (Small, Untraceable, Lopsided, Tied)]
        return [*plain, Component("Published", Published, PublishedOptions)]


@pytest.fixture(autouse=True, scope="module")
def _convert_small_backbones_too(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("deixis_onnx.engine.FEWEST_WEIGHTS", 0)
        patch.setattr("huggingface_hub.cached_assets_path", lambda *_: folder)
        folder = tmp_path_factory.mktemp("weights")
        yield


def encoder(backbone="Small", **features):
    spec = {"model": {"backbone": backbone}, "features": {"device": "cpu", **features}}
    sections = load_spec(spec, plugins=[Plugin()], only=("model", "features")).sections
    return Encoder(sections.model.options.backbone, sections.features)


def tokens(backbone="Small", count=3, **features):
    pixels = np.random.default_rng(0).integers(256, size=(3, 16, 16, 3), dtype=np.uint8)
    seen = encoder(backbone, **features).see([Image.fromarray(each) for each in pixels[:count]])
    return torch.cat([each.features.tokens for each in seen])


def test_it_keeps_the_contract():
    check_engine(OnnxEngine(deixis.Options()), in_int8=True)


def test_int8_is_the_default_close_to_torch_and_the_same_in_any_batch():
    rough, exact = tokens(), tokens(engine="torch")
    assert 1e-3 < (rough - exact).abs().max() < 0.05
    assert torch.equal(tokens(count=1), rough[:1])


def test_weights_that_are_used_twice_are_in_int8_too():
    assert 1e-3 < (tokens("Tied") - tokens(engine="torch")).abs().max() < 0.05


def test_a_tower_is_converted_once_and_then_needs_no_torch():
    tokens()
    in_torch.clear()
    tokens()
    assert not in_torch


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2].ljust(len(data), b"\0"), lambda data: data[:100]],
    ids=["zeroed", "shortened"],
)
def test_a_damaged_conversion_is_made_again(damage, capsys):
    before = tokens()
    for file in weights_cache().root.rglob("tower.onnx.data"):
        file.write_bytes(damage(file.read_bytes()))
    assert torch.equal(tokens(), before)
    assert "damaged" in capsys.readouterr().err


@pytest.mark.slow
def test_models_with_the_same_weights_share_one_conversion(tmp_path, monkeypatch):
    def located(checkpoint):
        return tmp_path / (checkpoint.partition("@")[2] or "newest")

    def converts(**options):
        in_torch.clear()
        tokens({"use": "Published", **options})
        return bool(in_torch)

    monkeypatch.setattr("deixis.kit.checkpoints.locate", located)
    assert converts()
    assert not converts(model="lab/small@newest", candidates=8)
    assert converts(model="lab/small@older")
    assert converts(gain=2)


@torch.no_grad()
def test_a_tower_converted_on_one_letter_takes_texts_of_any_number_and_length():
    converted, plain = encoder().backbone, encoder(engine="torch").backbone
    converted.encode_texts(["a"])
    for texts in ["b"], ["the red cup", "that", "one"]:
        expected = plain.encode_texts(texts).tokens
        in_torch.clear()
        torch.testing.assert_close(converted.encode_texts(texts).tokens, expected)
        assert not in_torch


@pytest.mark.parametrize(
    ("backbone", "said"), [("Untraceable", "runs in torch"), ("Lopsided", "doesn't use int8")]
)
def test_a_tower_that_int8_doesnt_suit_keeps_its_exact_results(backbone, said, capsys, monkeypatch):
    monkeypatch.setattr("torch.cpu.get_capabilities", dict)
    near = {"atol": 2e-3, "rtol": 0}
    torch.testing.assert_close(tokens(backbone), tokens(backbone, engine="torch"), **near)
    assert said in capsys.readouterr().err


def test_where_the_processor_has_bfloat16_only_a_tower_that_int8_distorts_uses_it(monkeypatch):
    in_int8 = tokens()
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"avx512_bf16": True})
    assert tokens().equal(in_int8)
    in_bfloat16, exact = tokens("Lopsided"), tokens("Lopsided", engine="torch")
    assert in_bfloat16.equal(in_bfloat16.bfloat16().float())
    torch.testing.assert_close(in_bfloat16, exact, atol=0.02, rtol=0)


def test_each_engine_has_its_own_features_and_is_on_the_models_record(tmp_path, monkeypatch):
    monkeypatch.setenv("DEIXIS_CACHE", str(tmp_path / "cache"))
    spec = {
        "data": {"use": "table", "path": str(write_pictures(tmp_path, 4))},
        "model": {"backbone": "Small", "residual": "none"},
        "train": {"epochs": 0},
        "sweep": {"features.engine": ["onnx", "torch"]},
    }
    results = deixis.run(spec, tmp_path / "out", plugins=[Plugin()]).results
    assert [json.loads((each.model / "model.json").read_text())["engine"] for each in results] == [
        {"use": "onnx", "precision": "int8"},
        {"use": "torch", "precision": "float32"},
    ]
    assert len(list(tmp_path.glob("cache/**/shared/features/*"))) == 2


@pytest.mark.parametrize("features", [{"engine": "torch"}, {"device": "cuda"}])
def test_int8_is_refused_where_it_cant_run(features):
    with pytest.raises(InputError, match="int8"):
        encoder(precision="int8", **features)
