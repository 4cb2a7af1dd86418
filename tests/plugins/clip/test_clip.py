import json

import open_clip
import pytest
import torch
from PIL import Image
from torch.testing import assert_close

from deixis import InputError
from deixis.learn.encoder import Encoder
from deixis.spec import load_spec
from deixis.testing.backbone import check_backbone
from deixis_clip import ClipOptions
from deixis_clip.backbone import Clip
from tests.fakes.tiny_backbones import CLIP_TEXT, CLIP_VIT, noise, tiny_clip
from tests.fakes.tiny_checkpoints import tiny_bert

TEXTS = ["a cup", "wow! the red cup on the left"]


def timm(name, pool, proj, **sizes):
    tower = {"timm_model_name": name, "timm_pool": pool, "timm_proj": proj, "image_size": 64}
    return {**tower, "timm_model_kwargs": sizes}


SMALL_VIT = {"img_size": 64, "embed_dim": 16, "depth": 1, "num_heads": 2}
FAMILIES = {
    "vit": {},
    "resnet": {"vision": {"image_size": 64, "layers": [1] * 4, "width": 2, "head_width": 32}},
    "convnext": {"vision": timm("convnext_atto", "", "mlp", depths=[1] * 4, dims=[8] * 4)},
    "timm-vit": {"vision": timm("vit_tiny_patch16_224", "token", None, **SMALL_VIT)},
    "siglip": {
        "vision": timm("vit_base_patch16_siglip_224", "map", "none", **SMALL_VIT),
        "text": {**CLIP_TEXT, "no_causal_mask": True, "pool_type": "last", "proj_bias": True},
        "custom_text": True,
    },
    "clipa": {"vision": {**CLIP_VIT, "pool_type": "avg", "final_ln_after_pool": True}},
    "coca": {
        "vision": {**CLIP_VIT, "attentional_pool": True, "output_tokens": True},
        "text": {**CLIP_TEXT, "embed_cls": True, "output_tokens": True},
        "multimodal_cfg": {**CLIP_TEXT, "width": 16},
        "custom_text": True,
    },
}


def load(folder):
    return Clip(ClipOptions(model=folder)).eval()


@torch.no_grad()
def assert_as_in_open_clip(backbone, name, image):
    model, transform = open_clip.create_model_from_pretrained(name)
    pixels, ids = transform(image)[None], open_clip.get_tokenizer(name)(TEXTS)
    model.eval()
    assert_close(backbone.encode_images([image]).pooled, model.encode_image(pixels, False))
    assert_close(backbone.encode_texts(TEXTS).pooled, model.encode_text(ids, normalize=False))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_keeps_the_contract_and_gives_open_clips_embeddings(tmp_path, family):
    tiny_clip(tmp_path, **FAMILIES[family])
    backbone = load(tmp_path)
    check_backbone(backbone)
    assert_as_in_open_clip(backbone, f"local-dir:{tmp_path}", noise(80, 80))


def test_a_transformers_text_tower_works(tmp_path):
    bert = str(tiny_bert(tmp_path))
    text = {"hf_model_name": bert, "hf_tokenizer_name": bert, "hf_pooler_type": "mean_pooler"}
    tiny_clip(tmp_path, text={**text, "context_length": 20, "hf_proj_type": "mlp"})
    check_backbone(load(tmp_path))
    assert_as_in_open_clip(load(tmp_path), f"local-dir:{tmp_path}", noise(80, 80))


@torch.no_grad()
def test_tokens_lie_in_the_embeddings_space_and_end_with_the_text(tmp_path):
    tiny_clip(tmp_path, **FAMILIES["clipa"])
    features = load(tmp_path).encode_texts(TEXTS)
    assert features.mask.sum(dim=1).tolist() == [4, 10]  # "!" has the padding's id, and counts
    assert_close(features.tokens[[0, 1], [3, 9]], features.pooled)
    assert features.tokens.shape[1] == 10  # no time is spent on padding


@torch.no_grad()
def test_patch_tokens_are_projected_as_the_embedding_is(tmp_path):
    tiny_clip(tmp_path, vision={**CLIP_VIT, "pool_type": "avg"})
    features = load(tmp_path).encode_images([noise(50, 30)])
    assert features.tokens.shape == (1, 16, 16)
    assert_close(features.tokens.mean(dim=1), features.pooled)


def test_a_folder_without_weights_is_refused_and_not_run_at_random(tmp_path):
    tiny_clip(tmp_path)
    (tmp_path / "open_clip_model.safetensors").unlink()
    with pytest.raises(InputError, match=r"can't be loaded by OpenCLIP.*weights"):
        load(tmp_path)


def test_weights_that_do_not_fit_are_refused(tmp_path):
    tiny_clip(tmp_path)
    config = json.loads((tmp_path / "open_clip_config.json").read_text())
    config["model_cfg"]["vision_cfg"]["layers"] = 2
    (tmp_path / "open_clip_config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="Missing key"):
        load(tmp_path)


def test_a_transformers_checkpoint_is_sent_to_the_dual_encoder(tmp_path):
    with pytest.raises(InputError, match="dual-encoder"):
        load(tiny_bert(tmp_path))


@pytest.mark.slow
@torch.no_grad()
def test_the_real_weights_match_colours_to_their_names_in_the_default_engine():
    sections = load_spec({"model": {"backbone": "clip"}}, only=("model", "features")).sections
    backbone = Encoder(sections.model.options.backbone, sections.features).backbone
    colours = ["red", "green", "blue", "yellow"]
    images = backbone.encode_images([Image.new("RGB", (300, 100), each) for each in colours])
    texts = backbone.encode_texts([f"a plain {each} picture" for each in colours])
    likeness = torch.cosine_similarity(images.pooled[:, None], texts.pooled[None], dim=-1)
    assert likeness.argmax(dim=1).tolist() == [0, 1, 2, 3]
    assert images.tokens.shape == (4, 196, 512)
    check_backbone(backbone)
