import csv

import pytest
from PIL import Image

from deixis import InputError
from deixis.contracts.dataset import Sources
from deixis.kit import Cache
from deixis.testing.dataset import check_dataset
from deixis_datasets.caesar import Caesar
from deixis_datasets.options import CaesarOptions

CORNERS = ("start_point_x", "start_point_y", "end_point_x", "end_point_y")
BOXES = {"ego": (10, 20, 30, 40), "exo": (100, 300, 160, 380), "top": (5, 6, 50, 60)}


def write(root, name="all", boxes=BOXES, flags=((0, False), (1, False), (0, True), (0, 1))):
    for number, split in enumerate(("train", "valid", "test")):
        row = {"verbal_instruction": "the red mug", "setting_name": "only_gaze"}
        for shade, (view, box) in enumerate(boxes.items()):
            path = row[f"{view}_view_image"] = f"scene_{number}/only_gaze/{view}_view/0.png"
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (720, 480), (number, shade, 0)).save(root / path)
            row |= {f"{view}_view_image_object_{k}": v for k, v in zip(CORNERS, box, strict=True)}
        rows = [row | {"is_contrastive": a, "is_instruction_ambiguous": b} for a, b in flags]
        with (root / f"{split}_{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(each.values() for each in rows)])


@pytest.fixture
def read(tmp_path):
    def read(**options):
        dataset, sources = Caesar(CaesarOptions(path=tmp_path, **options)), Sources(Cache(tmp_path))
        check_dataset(dataset, sources)
        return dataset.samples(sources)

    return read


def test_it_reads_one_view_and_leaves_out_contrastive_and_ambiguous_rows(read, tmp_path):
    write(tmp_path)
    assert [(s.split, s.group, s.box) for s in read()] == [
        (split, f"scene_{number}", BOXES["exo"])
        for number, split in enumerate(("train", "val", "test"))
    ]
    first = read(view="ego", context="top")[0]
    assert (first.box, first.text) == (BOXES["ego"], "the red mug")
    assert [each.path.parent.name for each in first.context] == ["top_view"]
    assert first.tags == {"setting": "only_gaze"}


def test_a_table_whose_y_runs_upward_gives_the_same_box(read, tmp_path):
    write(tmp_path, boxes={"exo": (100, 180, 160, 100)})
    assert read()[0].box == BOXES["exo"]


def test_missing_tables_several_sets_and_bad_rows_are_named(read, tmp_path):
    with pytest.raises(InputError, match="no table such as"):
        read()
    write(tmp_path)
    write(tmp_path, "bad", {"exo": (100, 300, 900, 380)})
    with pytest.raises(InputError, match='one of "all", "bad"'):
        read()
    with pytest.raises(InputError, match=r"train_bad\.csv:2: .* outside"):
        read(name="bad")
    assert len(read(name="all")) == 3
