"""Tiny random checkpoints against transformers' own post-processing, and DETR's real weights."""

import csv
from string import ascii_lowercase

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import deixis
from deixis import Component, InputError, hookimpl
from deixis.contracts.detector import Detections, Detector
from deixis.samples import Box
from deixis.testing.detector import check_detector
from deixis_detectors import TransformersOptions
from deixis_detectors.classes import classes_named
from deixis_detectors.pretrained import TransformersDetector
from tests.fakes.tiny_checkpoints import LAYERS, tiny_vit
from tests.fakes.tiny_detectors import tiny_detector

NOISE = Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 96, 3), dtype=np.uint8))
SIZES = [(64, 96)]
LEFT, RIGHT, BOWL = Box(5, 20, 25, 40), Box(70, 20, 90, 40), Box(35, 20, 60, 40)


def built(folder):
    return TransformersDetector(TransformersOptions(model=str(folder)))


@pytest.fixture(scope="module")
def dino(tmp_path_factory):
    """Its tokenizer takes a letter for a token, and has BERT's ids for the special ones."""
    folder = tmp_path_factory.mktemp("dino")
    tokens = [f"[unused{number}]" for number in range(1030)]
    special = {0: "[PAD]", 100: "[UNK]", 101: "[CLS]", 102: "[SEP]", 103: "[MASK]", 1012: "."}
    letters = dict(enumerate([*ascii_lowercase, *(f"##{each}" for each in ascii_lowercase)], 200))
    for number, token in (special | letters).items():
        tokens[number] = token
    tokenizer = transformers.BertTokenizer({token: number for number, token in enumerate(tokens)})
    images = transformers.GroundingDinoImageProcessor(size={"height": 64, "width": 96})
    transformers.GroundingDinoProcessor(images, tokenizer).save_pretrained(folder)
    swin = {"embed_dim": 8, "depths": [1, 1], "num_heads": [1, 1], "out_indices": [1, 2]}
    config = transformers.GroundingDinoConfig(
        backbone_config=transformers.SwinConfig(**swin),
        text_config={"model_type": "bert", "vocab_size": len(tokens), "hidden_size": 16, **LAYERS},
        d_model=32,
        num_feature_levels=2,
        num_queries=6,
        max_text_len=24,
        **{f"{part}_layers": 2 for part in ("encoder", "decoder")},
        **{f"{part}_ffn_dim": 16 for part in ("encoder", "decoder")},
    )
    torch.manual_seed(0)
    transformers.GroundingDinoForObjectDetection(config).save_pretrained(folder)
    return folder


@torch.no_grad()
def test_grounding_dino_gets_the_librarys_caption_and_a_phrase_the_best_of_its_tokens(dino):
    processor = transformers.AutoProcessor.from_pretrained(dino)
    inputs = processor(images=NOISE, text=["red cup", "box"], return_tensors="pt")
    outputs = transformers.GroundingDinoForObjectDetection.from_pretrained(dino)(**inputs)
    [expected] = processor.post_process_grounded_object_detection(
        outputs, threshold=-1, target_sizes=SIZES
    )
    # [CLS] r e d c u p . b o x . [SEP]
    by_token = outputs.logits[0].sigmoid()
    scores = torch.stack([by_token[:, 1:7].amax(dim=1), by_token[:, 8:11].amax(dim=1)], dim=1)

    found = built(dino).detect(NOISE, ["red cup", "box"])

    assert found.boxes_px == pytest.approx(expected["boxes"].numpy(), abs=1e-3)
    assert found.scores == pytest.approx(scores.numpy(), abs=1e-5)


def test_phrases_past_grounding_dinos_longest_caption_are_asked_in_another(dino):
    detector, phrases = built(dino), ["red cup", "blue bottle", "green bowl"]
    last_alone = detector.detect(NOISE, phrases[2:]).scores
    assert detector.detect(NOISE, phrases).scores[-6:, 2:] == pytest.approx(last_alone)
    check_detector(detector, NOISE, "cup")


@pytest.mark.parametrize("kind", ["owlvit", "owlv2"])
@torch.no_grad()
def test_owls_boxes_and_scores_equal_the_librarys(kind, tmp_path):
    tiny_detector(tmp_path, kind)
    processor = transformers.AutoProcessor.from_pretrained(tmp_path)
    model = transformers.AutoModelForZeroShotObjectDetection.from_pretrained(tmp_path)
    inputs = processor(images=NOISE, text=[["cup", "red box"]], max_length=16, return_tensors="pt")
    [expected] = processor.post_process_grounded_object_detection(
        model(**inputs), threshold=-1, target_sizes=SIZES
    )

    found = built(tmp_path).detect(NOISE, ["cup", "red box"])

    assert found.boxes_px == pytest.approx(expected["boxes"].numpy(), abs=1e-3)
    assert found.scores.max(axis=1) == pytest.approx(expected["scores"].numpy(), abs=1e-5)
    assert found.scores.argmax(axis=1).tolist() == expected["labels"].tolist()
    check_detector(built(tmp_path), NOISE, "cup")


def test_one_setting_puts_a_checkpoint_in_the_ready_model(tmp_path):
    tiny_detector(tmp_path, "owlv2")
    model = deixis.load(overrides={"model.detector": str(tmp_path)})
    answer = model.predict(NOISE, "the cup", ray=(0, 0, 10, 10))
    assert 0 <= answer.box.x1 < answer.box.x2 <= NOISE.width


def test_a_model_that_is_no_detector_is_refused(tmp_path):
    with pytest.raises(InputError, match="is a vit model, not a detector"):
        built(tiny_vit(tmp_path))


@pytest.mark.parametrize(
    ("phrase", "named"),
    [
        ("red cups", {"cup"}),
        ("hot dog", {"hot dog"}),
        ("dog", {"dog"}),
        ("wooden table", {"dining_table"}),
        ("woman", {"person"}),
        ("cupboard", set()),
        ("object", {"cup", "dog", "hot dog", "dining_table"}),
    ],
)
def test_a_phrase_names_fixed_classes(phrase, named):
    assert classes_named(phrase, ["person", "cup", "dog", "hot dog", "dining_table"]) == named


class Listing(Detector):
    things = ((LEFT, "cup"), (RIGHT, "cup"), (BOWL, "bowl"))
    score = 0.9

    def __init__(self, options):
        pass

    def detect(self, image, phrases):
        matches = [(box, p, self.score) for box, name in self.things for p in phrases if name in p]
        return Detections.from_matches(matches, phrases)


class Plugin:
    @hookimpl
    def deixis_detectors(self):
        return [Component("listing", Listing)]


@pytest.fixture(scope="module")
def listing():
    overrides = {"model.detector": "listing", "prepare.tracker": None}
    return deixis.load(overrides=overrides, plugins=[Plugin()])


@pytest.mark.parametrize(
    ("text", "ray", "box"),
    [("the left cup", None, LEFT), ("the bowl", None, BOWL), ("that one", (80, 0, 80, 12), RIGHT)],
)
def test_a_strangers_detector_gets_places_and_pointing(listing, text, ray, box):
    answer = listing.predict(NOISE, text, ray=ray)
    assert (answer.box, answer.decision) == (pytest.approx(box, abs=0.5), "act")


def test_what_a_detector_does_not_find_is_absent(listing, monkeypatch):
    assert listing.predict(NOISE, "the banana").decision == "absent"
    monkeypatch.setattr(Listing, "things", ())
    assert listing.predict(NOISE, "the cup").decision == "absent"
    assert listing.predict(NOISE, "that one", ray=(80, 0, 80, 12)).decision != "act"


def test_scores_that_are_no_probabilities_are_refused_and_fail_the_check(listing, monkeypatch):
    monkeypatch.setattr(Listing, "score", 7.0)
    with pytest.raises(InputError, match="scores from 0 to 1"):
        listing.predict(NOISE, "a cup")
    with pytest.raises(AssertionError, match="between 0 and 1"):
        check_detector(Listing(None), NOISE, "cup")


@pytest.mark.slow
def test_detr_with_its_real_weights_finds_a_bowl(shared):
    with (shared / "pointing/named.csv").open() as file:
        [row] = [row for row in csv.DictReader(file) if row["text"] == "that bowl"]
    truth = Box(*(float(row[key]) for key in ("x1", "y1", "x2", "y2")))
    overrides = {"model.detector": "facebook/detr-resnet-50", "prepare.tracker": None}
    answer = deixis.load(overrides=overrides).predict(
        shared / "pointing" / row["image"], "the bowl"
    )
    assert (answer.box.iou(truth) > 0.8, answer.decision) == (True, "act")
