import json
import shutil

import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file

from deixis import InputError
from deixis.plugins import Registry
from deixis.testing.backbone import check_backbone
from tests.fakes.tiny_checkpoints import LAYERS, MAX_TOKENS


@pytest.fixture
def build(tiny_backbone):
    given = {key: tiny_backbone[key] for key in ("vision", "text")}
    return lambda **options: (
        Registry().part("backbone", "dual-encoder", given | options).build().eval()
    )


def test_the_contract_holds(build):
    check_backbone(backbone := build())
    assert backbone.max_text_tokens == MAX_TOKENS


def test_features_equal_the_librarys_own(build, tiny_backbone):
    vision, text = tiny_backbone["vision"], tiny_backbone["text"]
    image = Image.effect_noise((32, 32), 60).convert("RGB")
    pixels = transformers.AutoImageProcessor.from_pretrained(vision)(image, return_tensors="pt")
    words = transformers.AutoTokenizer.from_pretrained(text)("the red cup", return_tensors="pt")
    backbone = build()
    for features, folder, inputs in (
        (backbone.encode_images([image]), vision, pixels),
        (backbone.encode_texts(["the red cup"]), text, words),
    ):
        expected = transformers.AutoModel.from_pretrained(folder)(**inputs).last_hidden_state
        torch.testing.assert_close(features.tokens, expected, atol=0.01, rtol=0)
        assert torch.equal(features.pooled, features.tokens[:, 0])


def test_a_question_and_its_option_are_a_sentence_pair(build, tiny_backbone):
    folder, backbone = tiny_backbone["text"], build()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    pair = tokenizer("which is red", "the cup", return_tensors="pt")
    expected = transformers.AutoModel.from_pretrained(folder)(**pair).last_hidden_state
    features = backbone.encode_texts([backbone.with_option("which is red", "the cup")])
    torch.testing.assert_close(features.tokens, expected)


@pytest.mark.parametrize(
    ("model", "processor"),
    [
        (
            lambda: transformers.Dinov2Model(
                transformers.Dinov2Config(
                    hidden_size=16, image_size=28, num_hidden_layers=1, num_attention_heads=2
                )
            ),
            lambda: transformers.BitImageProcessor(size={"shortest_edge": 32}, crop_size=28),
        ),
        (
            lambda: transformers.ResNetModel(
                transformers.ResNetConfig(hidden_sizes=[8], depths=[1])
            ),
            lambda: transformers.ConvNextImageProcessor(size={"shortest_edge": 32}),
        ),
        (
            lambda: transformers.CLIPModel(
                transformers.CLIPConfig(
                    text_config={"hidden_size": 16, **LAYERS},
                    vision_config={"hidden_size": 16, "image_size": 32, "patch_size": 8, **LAYERS},
                )
            ),
            lambda: transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32),
        ),
    ],
    ids=["dinov2", "resnet", "clip"],
)
def test_encoders_whose_preprocessing_crops_see_the_whole_image(build, tmp_path, model, processor):
    model().save_pretrained(tmp_path)
    processor().save_pretrained(tmp_path)
    check_backbone(build(vision=tmp_path))


def test_missing_weights_are_refused_not_made_up(build, tiny_backbone, tmp_path):
    folder = shutil.copytree(tiny_backbone["vision"], tmp_path / "vit")
    weights = load_file(folder / "model.safetensors")
    del weights["embeddings.cls_token"]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match="lacks 1 weights"):
        build(vision=folder)


def test_swapped_encoders_are_named(build, tiny_backbone):
    with pytest.raises(InputError, match="swapped"):
        build(vision=tiny_backbone["text"], text=tiny_backbone["vision"])


def test_code_that_comes_with_a_checkpoint_is_not_run(build, tmp_path):
    code = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "custom", "auto_map": code}))
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="can't be loaded"):
        build(vision=tmp_path)
    assert not (tmp_path / "ran").exists()
