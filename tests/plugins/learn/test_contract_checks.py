"""Each check must catch the mistakes that it is there for."""

from dataclasses import replace

import pytest
from PIL import ImageOps

from deixis import Options
from deixis.learn import Engine, Residual, Tuner
from deixis.testing.backbone import check_backbone
from deixis.testing.engine import check_engine
from deixis.testing.head import check_head
from deixis.testing.residual import check_residual
from deixis.testing.tuner import check_tuner
from deixis_heads import MlpOptions
from deixis_heads.box import BoxHead
from tests.fakes.counting_plugin import Apart, CountingOptions, Together


class PoolsPadding(Apart):
    def encode_texts(self, texts):
        features = super().encode_texts(texts)
        return replace(features, pooled=features.tokens.mean(dim=1))


class NormalisesByBatch(Apart):
    def encode_images(self, images):
        features = super().encode_images(images)
        return replace(features, tokens=features.tokens - features.tokens.mean(dim=0))


class Crops(Apart):
    def encode_images(self, images):
        return super().encode_images([ImageOps.fit(image, (32, 32)) for image in images])


@pytest.mark.parametrize(
    ("backbone", "rule"),
    [(PoolsPadding, "padding"), (NormalisesByBatch, "depend on its batch"), (Crops, "cropped")],
)
def test_a_faulty_backbone_is_caught(backbone, rule):
    with pytest.raises(AssertionError, match=rule):
        check_backbone(backbone(CountingOptions()))


@pytest.mark.parametrize("backbone", [Apart, Together])
def test_a_sound_backbone_passes(backbone):
    check_backbone(backbone(CountingOptions()))


@pytest.mark.parametrize(
    ("reinforce", "reads", "rule"),
    [
        (lambda p, f: p + f.tokens.sum(dim=1), ("vision", "language"), "mask is ignored"),
        (lambda p, f: p + f.pooled.mean(dim=0), (), "depends on its batch"),
        (lambda p, f: p + (f.tokens * f.mask[..., None]).sum(dim=1), (), "reads_tokens"),
        (lambda p, f: f.pooled, (), "no gradient"),
    ],
)
def test_a_faulty_residual_is_caught(reinforce, reads, rule):
    class Faulty(Residual):
        reads_tokens = reads

        def forward(self, projected, original):
            return {
                modality: reinforce(projected[modality], original[modality])
                for modality in projected
            }

    with pytest.raises(AssertionError, match=rule):
        check_residual(lambda widths: Faulty())


class Peeks(BoxHead):
    def forward(self, fused, batch):
        return (super().forward(fused, batch) + batch.true_boxes()) / 2


class AnswersInFractions(BoxHead):
    def predict(self, output, batch):
        return [
            replace(p, box=p.box.scaled(1 / 640, 1 / 480)) for p in super().predict(output, batch)
        ]


class MixesRows(BoxHead):
    def forward(self, fused, batch):
        return super().forward(fused - fused.mean(dim=0), batch)


@pytest.mark.parametrize(
    ("head", "rule"),
    [(Peeks, "sample's answer"), (AnswersInFractions, "pixels"), (MixesRows, "its batch")],
)
def test_a_faulty_head_is_caught(head, rule):
    with pytest.raises(AssertionError, match=rule):
        check_head(lambda widths: head(MlpOptions(), widths))


class TrainsNothing(Tuner):
    def attach(self, backbone, scratch):
        pass


class StartsElsewhere(Tuner):
    def attach(self, backbone, scratch):
        next(backbone.parameters()).zero_().requires_grad_()


class ForgetsAChange(Tuner):
    def attach(self, backbone, scratch):
        backbone.requires_grad_()

    def changes(self, backbone):
        return dict(list(super().changes(backbone).items())[1:])


@pytest.mark.parametrize(
    ("tuner", "rule"),
    [
        (TrainsNothing, "require gradients"),
        (StartsElsewhere, "change no output"),
        (ForgetsAChange, "all that training changed"),
    ],
)
def test_a_faulty_tuner_is_caught(tuner, rule):
    with pytest.raises(AssertionError, match=rule):
        check_tuner(tuner())


class RepeatsItsFirstAnswer(Engine):
    def convert(self, tower, inputs):
        outputs = tower.in_torch(*inputs)
        return lambda *_: outputs


def test_a_faulty_engine_is_caught():
    with pytest.raises(AssertionError, match="for any input"):
        check_engine(RepeatsItsFirstAnswer(Options()))
