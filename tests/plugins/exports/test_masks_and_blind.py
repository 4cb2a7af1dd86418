"""What exports add for those who ask: masks, and a blind share for a second annotator."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from pycocotools.coco import COCO

from deixis import Component, hookimpl
from deixis.contracts.masker import Masker
from deixis.samples import Box
from deixis.samples.masks import from_rle
from deixis.study import in_share
from tests.fakes.reviewed import draw, edit, prepared
from tests.fakes.simulated import small_study

ANNOTATIONS = "annotations/instances_default.json"


class UpperHalf(Masker):
    def __init__(self, options, features):
        pass

    def mask(self, image, box_px):
        mask = np.zeros(image.size[::-1], bool)
        x1, y1, x2, y2 = map(int, box_px)
        mask[y1 : (y1 + y2) // 2, x1:x2] = True
        return mask


@hookimpl
def deixis_maskers():
    return [Component("half", UpperHalf)]


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    """A person drew the first interaction's box, and a model proposed the second's."""
    spec = small_study(tmp_path_factory.mktemp("masks") / "study", ["S01"], labels=False)
    study = prepared(spec)
    for each, by in zip(list(study.interactions), ("person", "model"), strict=True):
        edit(study, each, transcript="that cup")
        draw(study, each, Box(10, 4, 20, 12), by)
    return spec


@pytest.fixture
def export(spec, cli, tmp_path):
    def of(name, *settings):
        settings = ["features.masker=half", *(f"{name}.{each}" for each in settings)]
        flags = [part for each in settings for part in ("--set", each)]
        finished = cli("export", spec, name, "--to", tmp_path / name, "--plugin", __file__, *flags)
        assert finished.code == 0, finished.err
        return tmp_path / name

    return of


def test_a_confirmed_box_gets_a_mask_that_is_marked_as_a_models(export):
    coco = COCO(export("coco", "masks=true") / ANNOTATIONS)
    [annotation] = coco.anns.values()
    assert np.argwhere(coco.annToMask(annotation))[[0, -1]].tolist() == [[4, 10], [7, 19]]
    assert (annotation["area"], annotation["mask_by"]) == (40, "model")

    hub = export("huggingface", "masks=true")
    drawn, proposed = pq.read_table(hub / "exo").to_pylist()
    assert (from_rle(json.loads(drawn["mask"])).sum(), drawn["mask_by"]) == (40, "model")
    assert (proposed["box_origin"], proposed["mask"]) == ("model", None)
    assert "model-made" in (hub / "README.md").read_text()
    assert "a model (the `half` masker)" in (hub / "DATASHEET.md").read_text()


def test_without_a_masker_an_export_of_masks_stops(spec, cli, tmp_path):
    settings = "--set", "coco.masks=true", "--set", "features.masker=null"
    finished = cli("export", spec, "coco", "--to", tmp_path / "e", *settings)
    assert (finished.code, "need a masker" in finished.err) == (2, True)


def test_a_share_is_the_one_that_the_review_page_draws(export, spec):
    folder = export("coco", "share=0.5", "seed=3")
    document = json.loads((folder / ANNOTATIONS).read_text())
    [wanted] = in_share([each.id for each in prepared(spec).interactions], 0.5, 3)
    assert {each["file_name"][: len(wanted)] for each in document["images"]} == {wanted}


def test_a_blind_export_has_no_box(export):
    folder = export("coco", "blind=true")
    assert json.loads((folder / ANNOTATIONS).read_text())["annotations"] == []
    assert "annotations" not in (folder / "label-studio/tasks.json").read_text()
