import pytest
import torch
from torch.testing import assert_close
from transformers import Blip2ForImageTextRetrieval, BlipImageProcessor

from deixis import InputError
from deixis.testing.backbone import check_backbone
from deixis_blip2 import Blip2Options
from deixis_blip2.backbone import Blip2
from tests.fakes.tiny_backbones import noise, tiny_blip2
from tests.fakes.tiny_checkpoints import tiny_bert, tiny_tokenizer


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_blip2(tmp_path_factory.mktemp("blip2"))["model"]


def load(folder):
    return Blip2(Blip2Options(model=folder)).eval()


def test_it_keeps_the_contract(folder):
    check_backbone(load(folder))


@torch.no_grad()
def test_features_are_those_of_transformers(folder):
    image, text = noise(60, 40), "the red cup"
    expected = Blip2ForImageTextRetrieval.from_pretrained(folder)(
        **BlipImageProcessor.from_pretrained(folder)(image, return_tensors="pt"),
        **tiny_tokenizer()(text, return_tensors="pt", return_token_type_ids=False),
    )
    backbone = load(folder)
    vision, language = backbone.encode_images([image]), backbone.encode_texts([text])
    assert_close(vision.tokens, expected.vision_model_output.last_hidden_state)
    assert_close(vision.pooled, expected.vision_model_output.pooler_output)
    assert_close(language.tokens, expected.text_model_output.last_hidden_state)
    assert_close(language.pooled, expected.text_model_output.pooler_output)


def test_a_checkpoint_that_cannot_encode_text_is_refused(tmp_path):
    captioner = tiny_blip2(tmp_path / "captioner", reads_text=False)["model"]
    for other in (captioner, tiny_bert(tmp_path / "bert")):
        with pytest.raises(InputError, match="image-text matching"):
            load(other)
