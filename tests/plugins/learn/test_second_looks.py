from unittest.mock import Mock

import pytest
import torch
from PIL import Image

from deixis.learn import Candidates, Features
from deixis.learn.candidates import Crops, Proposer, candidates
from deixis.learn.tensors import SecondLook
from deixis.samples import Box

CUP, CUP_ZOOMED = (0.1, 0.1, 0.2, 0.2), (0.2, 0.2, 0.4, 0.4)
KEY_ZOOMED, SOFA = (0.6, 0.6, 0.7, 0.7), (0.5, 0.5, 1, 1)


def found(scores):
    mask = torch.ones(1, len(scores), dtype=torch.bool)
    features = Features(torch.zeros(*mask.shape, 1), mask, torch.zeros(1, 1))
    return Candidates(features, torch.tensor([[*scores]]), torch.tensor([[*scores.values()]]))


@pytest.mark.parametrize(
    ("whole", "expected"),
    [({CUP: [1.0, -9.0]}, [[1, -3], [0, -5]]), ({SOFA: [1.0, -9.0]}, [[-2, -3], [-3, -5]])],
)
def test_a_zoomed_look_regains_what_an_object_in_both_looks_lost(whole, expected):
    zoomed = {CUP_ZOOMED: [-2.0, -3.0], KEY_ZOOMED: [-3.0, -5.0]}
    propose = Proposer(lambda: found(whole), lambda crop: found(zoomed), lambda region: None)
    look = SecondLook(Box(0, 0, 0.5, 0.5), zoom=True)
    [(_, about)] = candidates(propose, Image.new("RGB", (100, 100)), [look])
    assert about["scores"].tolist() == expected


def test_a_crop_is_encoded_again_only_if_its_pixels_differ():
    backbone, crops = Mock(encode_images=Mock(side_effect=lambda images: [*images])), Crops()
    for colour in ("red", "red", "blue", "blue", "red"):
        crop = Image.new("RGB", (8, 8), colour)
        assert crops.encoded(backbone, crop) == [crop]
    assert backbone.encode_images.call_count == 3
