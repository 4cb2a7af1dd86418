import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from deixis import InputError
from deixis.contracts.dataset import Sources
from deixis.kit import Cache
from deixis.samples import Box, Cues, Ray
from deixis.testing.dataset import check_dataset
from deixis_datasets.options import TableOptions
from deixis_datasets.table import TableDataset

HEADER = "image,text,x1,y1,x2,y2"
BOX = Box(10.5, 20, 60, 45)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "p1").mkdir()
    Image.new("RGB", (200, 100), "red").save(tmp_path / "p1/a.png")
    Image.new("L", (200, 100), "grey").save(tmp_path / "p1/b.png")
    return tmp_path


@pytest.fixture
def read(folder):
    def read(content=None, name="table.csv", **options):
        if content is not None:
            (folder / name).write_bytes(content.encode())
        dataset = TableDataset(TableOptions(path=folder / name, **options))
        return dataset.samples(Sources(Cache(folder / "cache")))

    return read


def test_the_real_table_keeps_the_contract(shared, tmp_path):
    dataset = TableDataset(TableOptions(path=shared / "refcoco/expressions_with_rays.csv"))
    sources = Sources(Cache(tmp_path))
    check_dataset(dataset, sources)
    splits = [sample.split for sample in dataset.samples(sources)]
    assert [splits.count(split) for split in ("train", "val", "test")] == [1670, 208, 576]


@pytest.mark.parametrize(
    "content",
    [
        f"{HEADER},split\np1/a.png,the cup,10.5,20,60,45,val\n",
        "image;text;x1;y1;x2;y2;split\r\np1/a.png;the cup;10,5;20;60;45;val\r\n",
        "\ufeffImage, Text ,X1,Y1,X2,Y2,SPLIT\n\n,,,\np1/a.png, the cup ,10.5,20,60,45,Validation",
        f"My expressions\n{HEADER},split\np1\\a.png,the cup,10.5,20,60,45,val\n",
        f"{HEADER},split\nC:\\Users\\me\\p1\\a.png,the cup,10.5,20,60,45,dev\n",
        "split\th\tw\ty\tx\ttext\timage\nval\t25\t49.5\t20\t10.5\tthe cup\tp1/a.png\n",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, folder, content):
    (sample,) = read(content)
    assert (sample.image.path, sample.text) == (folder / "p1/a.png", "the cup")
    assert (sample.box, sample.split) == (BOX, "val")


def test_every_fault_is_reported_at_once_with_its_row(read, folder):
    (folder / "cut.png").write_bytes((folder / "p1/a.png").read_bytes()[:60])
    rows = {
        "gone.png,cup,60,1,10,9,train": ["no image at", "inverted"],
        "cut.png,cup,1,1,9,9,train": ["can't read the image"],
        "p1/a.png,,1,1,9,9,train": ["no text"],
        "p1/a.png,cup,1,one,9,9,train": ['y1 "one" is not a number'],
        "p1/a.png,cup,1,,9,9,train": ["y1 is empty"],
        "p1/a.png,cup,,,,,train": ["no box"],
        "p1/a.png,cup,1,1,9,9,tset": ['Did you mean "test"?'],
        "p1/a.png,cup,1,1,9,9,": ["no split"],
        "p1/a.png,cup,1,1,400,9,train": ["outside its 200x100 image"],
        "p1/a.png,cup,0.1,0.1,0.5,0.5,train": ["units: fraction"],
    }
    with pytest.raises(InputError) as error:
        read("\n".join([f"{HEADER},split", *rows]))
    expected = [(line, cause) for line, causes in enumerate(rows.values(), 2) for cause in causes]
    for problem, (line, cause) in zip(error.value.problems, expected, strict=True):
        assert f"table.csv:{line}: " in problem
        assert cause in problem


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (HEADER, {}, "no rows"),
        ("image,text,left,top\np1/a.png,cup,1,1", {}, "a box needs the columns"),
        ('image,text,box\np1/a.png,cup,"1 1 9 9"', {}, "`box_format`"),
        (f"{HEADER},gaze_x\np1/a.png,cup,1,1,9,9,4", {}, "no column named gaze_y"),
        (f"{HEADER}\np1/a.png,cup,1,1,9,9", {"columns": {"group": "who"}}, "no column named who"),
        (f"{HEADER}\np1/a.png,cup,1,1,9,9", {"group_pattern": "scene"}, "matches nothing"),
        (f"{HEADER}\np1/a.png,cup,1,1,9,9", {"text_file": "{stem}.txt"}, "a.txt"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(read, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **options)


@pytest.mark.parametrize(
    ("numbers", "box_format", "units"),
    [
        ([20, 10, 120, 60], "xyxy", "pixels"),
        ([20, 10, 100, 50], "xywh", "pixels"),
        ([0.35, 0.35, 0.5, 0.5], "cxcywh", "fraction"),
        ([10, 10, 50, 50], "xywh", "percent"),
    ],
)
def test_columns_and_box_conventions_are_mapped(read, numbers, box_format, units):
    (sample,) = read(
        json.dumps({"file": "p1/a.png", "Sentence": "cup", "bbox": numbers}),
        "table.jsonl",
        columns={"image": "file", "text": "Sentence", "box": "bbox"},
        box_format=box_format,
        units=units,
    )
    assert sample.box == pytest.approx((20, 10, 120, 60))


def test_cues_perspective_context_and_tags_are_read_where_given(read, folder):
    full, bare = read(
        f"{HEADER},ray_x0,ray_y0,ray_x1,ray_y1,gaze_x,gaze_y,facing_camera,perspective,ego,room\n"
        "p1/a.png,cup,1,1,9,9,-5,2,3,4,7,8,TRUE,Speaker,p1/b.png,lab\n"
        "p1/a.png,cup,1,1,9,9,,,,,,,,,,\n",
        context="ego",
        tags="room",
    )
    assert full.cues == Cues((Ray(-5, 2, 3, 4),), (7, 8), facing_camera=True)
    assert (full.perspective, full.tags) == ("speaker", {"room": "lab"})
    assert [view.path for view in full.context] == [folder / "p1/b.png"]
    assert (bare.cues, bare.perspective, bare.context, bare.tags) == (Cues(), None, (), {})


def test_text_comes_from_beside_the_image_and_the_group_from_its_path(read, folder):
    (folder / "p1/a.txt").write_text("\ufeffthe red\ncup\n", encoding="utf-8")
    (sample,) = read(
        "image,x1,y1,x2,y2\np1\\a.png,1,1,9,9", text_file="{stem}.txt", group_pattern=r"^(p\d+)/"
    )
    assert (sample.text, sample.group) == ("the red cup", "p1")


def test_boxes_are_those_of_the_upright_photo(read, folder):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (200, 100)).save(folder / "turned.jpg", exif=exif)
    (sample,) = read(f"{HEADER}\nturned.jpg,cup,10,110,90,190")
    assert (sample.image.width, sample.image.height) == (100, 200)


def test_ids_are_unique_even_if_the_tables_are_not(read):
    rows = [f"p1/a.png,cup,1,1,9,9,{name}" for name in ("x", "x", "")]
    assert [sample.id for sample in read("\n".join([f"{HEADER},id", *rows]))] == ["x", "x#2", "3"]


def test_a_folder_of_parquet_files_with_embedded_images(read, folder):
    (folder / "hub/data").mkdir(parents=True)
    for split, width in (("train", 80), ("validation", 90)):
        Image.new("RGB", (width, 50)).save(content := io.BytesIO(), "png")
        image = {"bytes": content.getvalue(), "path": "frame.png"}
        row = {"image": image, "text": "cup", **BOX._asdict(), "participant": split[0]}
        pq.write_table(pa.Table.from_pylist([row]), folder / f"hub/data/{split}-0-of-1.parquet")
    assert [(s.split, s.image.width, s.group, s.box) for s in read(name="hub")] == [
        ("train", 80, "t", BOX),
        ("val", 90, "v", BOX),
    ]
