import csv

import numpy as np
import pytest
from PIL import Image

from deixis import InputError
from deixis.contracts.masker import masker_of
from deixis.samples import Box
from deixis.spec import load_spec
from deixis.testing.masker import check_masker


def spec(**features):
    return load_spec({"model": "ready", "features": features})


def test_a_model_that_uses_cues_has_the_masker_fetched_unless_it_is_turned_off():
    assert "sam" in [part.name for part in spec().parts]
    assert "sam" not in [part.name for part in load_spec({"model": {}}).parts]
    assert masker_of(spec(masker=None).sections.features) is None


def test_missing_weights_are_reported_at_the_first_mask_and_not_before(tmp_path):
    masker = masker_of(spec(masker={"model": str(tmp_path / "gone")}).sections.features)
    with pytest.raises(InputError, match="gone"):
        masker.warm_up()


@pytest.fixture(scope="module")
def masker():
    return masker_of(spec(engine="torch").sections.features)


@pytest.mark.slow
def test_real_weights_keep_the_contract(masker):
    check_masker(masker)


@pytest.mark.slow
def test_the_mask_of_a_real_cube_fills_most_of_its_box_and_little_else(masker, shared):
    with (shared / "pointing/named.csv").open() as file:
        row = next(csv.DictReader(file))
    x1, y1, x2, y2 = box = Box(*(int(row[key]) for key in ("x1", "y1", "x2", "y2")))
    mask = masker.mask(Image.open(shared / "pointing" / row["image"]), box)
    inside = np.count_nonzero(mask[y1:y2, x1:x2])
    assert inside > max(0.6 * box.area, 0.9 * mask.sum())
