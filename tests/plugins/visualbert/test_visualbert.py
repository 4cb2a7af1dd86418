import pytest
import torch
from torch.testing import assert_close
from transformers import AutoImageProcessor, ResNetModel, VisualBertModel

from deixis import InputError
from deixis.testing.backbone import check_backbone
from deixis_visualbert import VisualBertOptions
from deixis_visualbert.backbone import VisualBert
from tests.fakes.tiny_backbones import noise, tiny_visualbert
from tests.fakes.tiny_checkpoints import tiny_bert, tiny_tokenizer


@pytest.fixture(scope="module")
def entry(tmp_path_factory):
    return tiny_visualbert(tmp_path_factory.mktemp("visualbert"))


def load(entry, **changes):
    options = {key: value for key, value in {**entry, **changes}.items() if key != "use"}
    return VisualBert(VisualBertOptions(**options)).eval()


def test_it_keeps_the_contract(entry):
    check_backbone(load(entry))


@torch.no_grad()
def test_features_are_those_of_transformers(entry):
    image, text = noise(32, 32), "the red cup"
    processor = AutoImageProcessor.from_pretrained(entry["extractor"], crop_pct=1)
    resnet = ResNetModel.from_pretrained(entry["extractor"])
    grid = resnet(**processor(image, return_tensors="pt")).last_hidden_state
    (expected,) = VisualBertModel.from_pretrained(entry["model"])(
        **tiny_tokenizer()(text, return_tensors="pt"),
        visual_embeds=grid.permute(0, 2, 3, 1).reshape(1, 16, 12),
    ).last_hidden_state
    vision, language = load(entry).encode_pairs([image, image], [text, "a cup " * 5])
    assert_close(language.tokens[0][language.mask[0]], expected[:5])
    assert_close(language.pooled[0], expected[0])
    assert_close(vision.tokens[0], expected[5:])


def test_an_extractor_of_another_width_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"takes regions 20 wide.*gives 12"):
        load(tiny_visualbert(tmp_path, region_width=20))


def test_another_vocabulary_is_refused(entry, tmp_path):
    tokenizer = tiny_tokenizer()
    tokenizer.add_tokens(["saucer"])
    tokenizer.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="Give the `tokenizer`"):
        load(entry, tokenizer=tmp_path)


def test_another_models_weights_are_refused(entry, tmp_path):
    with pytest.raises(InputError, match="doesn't fit VisualBertModel"):
        load(entry, model=tiny_bert(tmp_path))


@pytest.mark.slow
def test_the_default_extractor_gives_regions_as_wide_as_the_default_model_takes(tmp_path):
    entry = tiny_visualbert(tmp_path, region_width=2048)
    backbone = load(entry, extractor=VisualBertOptions().extractor)
    check_backbone(backbone)
    assert backbone.encode_pairs([noise(90, 30)], ["a cup"])[0].tokens.shape[1] == 49
