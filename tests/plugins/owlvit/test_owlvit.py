import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import deixis
from deixis import InputError
from deixis.plugins import Registry
from deixis.testing.backbone import check_backbone
from deixis_heads.matches import MATCHES
from deixis_owlvit.backbone import OwlVit
from tests.fakes.pictures import write_pictures
from tests.fakes.tiny_checkpoints import tiny_vit
from tests.fakes.tiny_detectors import CLASSES, PATCH_PX, SIZE_PX, tiny_detector

PATCHES = (SIZE_PX // PATCH_PX) ** 2


@pytest.fixture(scope="module", params=CLASSES)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def folder(kind, tmp_path_factory):
    return tiny_detector(tmp_path_factory.mktemp(kind), kind)["model"]


def build(folder, **options):
    part = Registry().part("backbone", "owlvit", {"model": str(folder), **options})
    return part.build().eval().requires_grad_(False)


def noise(width, height):
    return Image.fromarray(
        np.random.default_rng(0).integers(256, size=(height, width, 3), dtype="u1")
    )


def propose(backbone, image, text):
    seen = backbone.encode_images([image])
    return backbone.propose(seen, image.size, backbone.encode_texts([text]))


@pytest.mark.parametrize("size_px", [None, 32])
def test_the_contract_holds(folder, size_px):
    check_backbone(build(folder, size_px=size_px, candidates=8))


@pytest.mark.parametrize("size_px", [(64, 64), (90, 40), (40, 90)])
@torch.no_grad()
def test_tokens_scores_and_boxes_equal_the_librarys(kind, folder, size_px):
    image, phrases = noise(*size_px), ["red cup by box", "red cup", "cup", "box"]
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    detector = getattr(transformers, f"{CLASSES[kind]}ForObjectDetection").from_pretrained(folder)
    expected = detector(
        **tokenizer(phrases, padding="max_length", max_length=16, return_tensors="pt"),
        pixel_values=processor(image, return_tensors="pt")["pixel_values"],
    )
    [detected] = processor.post_process_object_detection(expected, -1, [size_px[::-1]])
    scale = torch.tensor(size_px * 2)
    boxes_px = detected["boxes"].clamp(min=0).minimum(scale)
    visible = (boxes_px[:, 2:] > boxes_px[:, :2]).all(dim=-1)

    found = propose(build(folder, candidates=PATCHES), image, "Red cup by box")

    tokens = expected.image_embeds.flatten(0, 2)
    patch = torch.cdist(found.features.tokens[0], tokens).argmin(dim=1)
    assert sorted(patch.tolist()) == visible.nonzero().flatten().tolist()
    near = {"atol": 1e-3, "rtol": 1e-3}
    torch.testing.assert_close(found.features.tokens[0], tokens[patch], **near)
    torch.testing.assert_close(found.scores[0, :, :4], expected.logits[0, patch], **near)
    torch.testing.assert_close(found.boxes[0] * scale, boxes_px[patch], **near)


def test_few_candidates_still_hold_the_best_box_of_each_match(folder):
    every, few = (
        propose(build(folder, candidates=count), noise(64, 64), "red cup by box")
        for count in (PATCHES, len(MATCHES))
    )
    assert few.features.tokens.shape[1] == len(MATCHES)
    assert torch.equal(few.scores.amax(dim=1)[:, :7], every.scores.amax(dim=1)[:, :7])


def test_a_text_that_names_nothing_is_matched_as_any_object(folder):
    scores = propose(build(folder), noise(64, 64), "").scores
    assert scores.isfinite().all()
    assert (scores[..., :7] == scores[..., [MATCHES.index("anything")]]).all()


def test_words_past_the_detectors_sixteen_tokens_count(folder):
    texts = [f"the very long description of a {noun}" for noun in ("cup", "box")]
    cup, box = build(folder).encode_texts(texts).pooled
    assert not torch.allclose(cup, box, atol=1e-4)


def test_a_sliver_of_an_image_gets_candidates(folder):
    assert propose(build(folder), noise(400, 1), "cup").features.mask.any()


def test_a_size_that_the_patches_dont_fill_is_refused(folder):
    with pytest.raises(InputError, match="size_px: 30 is no multiple of 8"):
        build(folder, size_px=30)


def test_another_kind_of_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="is a vit model, not OWL-ViT"):
        build(tiny_vit(tmp_path))


def test_a_new_text_about_a_known_image_doesnt_encode_the_image_again(
    folder, tmp_path, monkeypatch
):
    seen, pixels = [], OwlVit.pixels
    monkeypatch.setattr(OwlVit, "pixels", lambda *given: seen.extend(given[1]) or pixels(*given))
    table = write_pictures(tmp_path, 4)
    model = {"backbone": {"use": "owlvit", "model": str(folder)}, "head": "select"}
    spec = {"data": {"use": "table", "path": str(table)}, "model": model, "train": {"epochs": 0}}

    def answers(cache):
        monkeypatch.setenv("DEIXIS_CACHE", str(tmp_path / cache))
        seen.clear()
        [result] = deixis.run(spec, tmp_path / "out").results
        return result

    answers("kept")
    table.write_text(table.read_text().replace("square", "block"))
    again = answers("kept")
    assert not seen
    assert answers("fresh").answers == again.answers

    loaded = deixis.load(again.model)
    seen.clear()
    for text in ("the red block", "the blue block"):
        loaded.predict(tmp_path / "images/0.png", text, pointing=False)
    assert len(seen) == 1
