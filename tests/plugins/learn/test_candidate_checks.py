"""The backbone and head checks must catch the mistakes of plugins that deal in candidates."""

from dataclasses import replace

import pytest

from deixis.plugins import Registry
from deixis.testing.backbone import check_backbone
from deixis.testing.head import check_head
from deixis_heads import SelectOptions
from deixis_heads.select.head import SelectHead
from tests.fakes.tiny_detectors import tiny_detector


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    options = {"model": tiny_detector(tmp_path_factory.mktemp("detector"))["model"]}
    return Registry().part("backbone", "owlvit", options).build()


@pytest.mark.parametrize(
    ("field", "spoil", "rule"),
    [
        ("boxes", lambda boxes: boxes * 64, "fractions"),
        ("boxes", lambda boxes: boxes[..., [0, 2, 1, 3]].flip(-1), "x1, y1, x2, y2"),
        ("scores", lambda scores: scores[..., 0], "R, K, columns"),
        ("scores", lambda scores: scores.log(), "finite"),
        ("scores", lambda scores: scores.log_softmax(dim=0), "other texts"),
    ],
)
def test_faulty_candidates_are_caught(detector, monkeypatch, field, spoil, rule):
    sound = detector.propose

    def propose(*arguments):
        found = sound(*arguments)
        return replace(found, **{field: spoil(getattr(found, field))})

    monkeypatch.setattr(detector, "propose", propose)
    with pytest.raises(AssertionError, match=rule):
        check_backbone(detector)


def test_a_head_that_chooses_among_padding_is_caught():
    class IgnoresMask(SelectHead):
        def forward(self, fused, batch):
            found = batch.candidates
            features = replace(found.features, mask=found.features.mask | True)
            batch = replace(batch, candidates=replace(found, features=features))
            return super().forward(fused, batch)

    with pytest.raises(AssertionError, match="padding of its candidates"):
        check_head(lambda widths: IgnoresMask(SelectOptions(), widths), ("boxes", "candidates"))
