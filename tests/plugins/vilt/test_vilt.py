import pytest
import torch
from torch.testing import assert_close
from transformers import ViltModel, ViltProcessor

from deixis import InputError
from deixis.testing.backbone import check_backbone
from deixis_vilt import ViltOptions
from deixis_vilt.backbone import Vilt
from tests.fakes.tiny_backbones import noise, tiny_vilt
from tests.fakes.tiny_checkpoints import tiny_bert


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_vilt(tmp_path_factory.mktemp("vilt"))["model"]


def load(folder):
    return Vilt(ViltOptions(model=folder)).eval()


def test_it_keeps_the_contract(folder):
    check_backbone(load(folder))


@torch.no_grad()
def test_features_are_those_of_transformers_whose_patches_come_shuffled(folder):
    image, text = noise(60, 40), "the red cup"
    inputs = ViltProcessor.from_pretrained(folder)(image, text, return_tensors="pt")
    (expected,) = ViltModel.from_pretrained(folder)(**inputs).last_hidden_state
    vision, language = load(folder).encode_pairs([image, noise(40, 64)], [text, "a cup " * 5])
    assert_close(language.tokens[0][language.mask[0]], expected[:5])
    assert_close(language.pooled[0], expected[0])
    assert_close(vision.pooled[0], expected[5])
    patches = vision.tokens[0][vision.mask[0]]
    assert_close(patches[patches[:, 0].argsort()], expected[5:][expected[5:, 0].argsort()])


@torch.no_grad()
def test_no_patch_is_dropped_and_no_random_number_drawn(tmp_path):
    backbone = load(tiny_vilt(tmp_path, max_image_length=3)["model"])
    before = torch.get_rng_state()
    vision, _ = backbone.encode_pairs([noise(32, 32)], ["a cup"])
    assert vision.mask.sum() == 1 + 4 * 4
    assert torch.equal(torch.get_rng_state(), before)


@torch.no_grad()
@pytest.mark.parametrize("size_px", [(900, 3), (2, 500), (1, 1)])
def test_an_image_of_any_shape_gives_patches(folder, size_px):
    vision, _ = load(folder).encode_pairs([noise(*size_px)], ["a cup"])
    assert vision.mask.sum() > 1


def test_another_models_weights_are_refused(tmp_path):
    with pytest.raises(InputError, match="ViltModel"):
        load(tiny_bert(tmp_path))


def test_a_checkpoint_without_its_vocabulary_is_refused(tmp_path):
    tiny_vilt(tmp_path)
    for file in tmp_path.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match=r"(?i)tokenizer"):
        load(tmp_path)
