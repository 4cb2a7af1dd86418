import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from deixis import InputError
from deixis.contracts.dataset import Sources
from deixis.kit import Cache
from deixis.samples import Box, Ray
from deixis.testing.dataset import check_dataset
from deixis_datasets.aokvqa import Aokvqa
from deixis_datasets.options import AokvqaOptions, RefcocoOptions, ScienceqaOptions, YourefitOptions
from deixis_datasets.refcoco import Refcoco
from deixis_datasets.scienceqa import Scienceqa
from deixis_datasets.yourefit import Yourefit
from tests.fakes.benchmarks import write_aokvqa, write_refcoco, write_scienceqa, write_yourefit

LABEL = {"name": "cs_p_1_0_0_5", "split": "train", "sentence": "cup", "bbox_xyxy": [1, 2, 30, 40]}


@pytest.fixture
def read(tmp_path):
    def read(dataset):
        sources = Sources(Cache(tmp_path / "cache"))
        check_dataset(dataset, sources)
        return dataset.samples(sources)

    return read


def test_real_scienceqa_with_its_splits_put_to_other_uses(read, shared):
    options = ScienceqaOptions(
        path=shared / "scienceqa", train="val", val=None, test=["train", "test"]
    )
    samples = read(Scienceqa(options))
    test = [sample for sample in samples if sample.split == "test"]
    assert (len(samples), len(test), sum(bool(s.image) for s in samples)) == (1073, 433, 974)
    assert sum(1 / len(s.choices) for s in test) / len(test) == pytest.approx(0.367, abs=0.001)


def test_scienceqa_gives_the_question_then_the_hint_and_never_the_solution(read, tmp_path):
    dataset = Scienceqa(ScienceqaOptions(path=write_scienceqa(tmp_path)))
    by_id = {sample.id: sample for sample in read(dataset)}
    assert (by_id["0"].text, by_id["1"].text) == ("which is it on the left", "which is it")
    assert {pid: {*by_id[pid].tags.values()} - {"natural science"} for pid in "0238"} == {
        "0": {"1-6", "TXT"},
        "2": {"1-6", "TXT", "IMG"},
        "3": {"1-6", "NO"},
        "8": {"7-12", "TXT", "IMG"},
    }
    assert dataset.submission([by_id["3"]], [1]) == {"results": {"3": 1}}
    without = read(Scienceqa(ScienceqaOptions(path=tmp_path, hint=False)))
    assert {sample.text for sample in without} == {"which is it"}


def test_every_faulty_problem_is_named(read, tmp_path):
    file = write_scienceqa(tmp_path) / "problems.json"
    problems = json.loads(file.read_text())
    problems["0"]["answer"] = 2
    problems["1"]["image"] = "gone.png"
    del problems["4"]
    file.write_text(json.dumps(problems))
    causes = r"(?s)problem 0: .*2 is out of range.*problem 1: no image.*problem 4: .*not here"
    with pytest.raises(InputError, match=causes):
        read(Scienceqa(ScienceqaOptions(path=tmp_path)))


def test_splits_must_exist_and_have_one_use(read, tmp_path):
    root = write_scienceqa(tmp_path)
    with pytest.raises(ValidationError, match='"val" is used twice'):
        ScienceqaOptions(path=root, train="val")
    with pytest.raises(InputError, match='Did you mean "test"'):
        read(Scienceqa(ScienceqaOptions(path=root, test="tests")))
    with pytest.raises(InputError, match=r'"trainval" \(train\) and "val" \(val\) share'):
        read(Scienceqa(ScienceqaOptions(path=root, train="trainval")))


def test_real_aokvqa(read, shared):
    samples = read(Aokvqa(AokvqaOptions(path=shared / "aokvqa", train=None, val=None, test="val")))
    rows = json.loads((shared / "aokvqa/aokvqa_v1p0_val.json").read_text())
    assert len(samples) == 55
    assert [s.answer for s in samples] == [row["correct_choice_idx"] for row in rows]
    with pytest.raises(InputError, match="test2017: no such folder"):
        read(Aokvqa(AokvqaOptions(path=shared / "aokvqa", train=None)))


def test_aokvqas_unanswered_test_set_is_submitted_as_strings(read, tmp_path):
    dataset = Aokvqa(AokvqaOptions(path=write_aokvqa(tmp_path)))
    test = [sample for sample in read(dataset) if sample.split == "test"]
    assert [sample.answer for sample in test] == [None, None]
    assert dataset.submission(test, [2, 0]) == {
        "q18": {"multiple_choice": "blue"},
        "q19": {"multiple_choice": "red"},
    }


@pytest.mark.parametrize(("variant", "split_by"), [("refcoco+", "unc"), ("refcocog", "umd")])
def test_refcoco_has_a_sample_for_each_sentence(read, tmp_path, variant, split_by):
    root = write_refcoco(tmp_path, variant, split_by)
    samples = read(Refcoco(RefcocoOptions(path=root, variant=variant)))
    assert {(sample.text, sample.box) for sample in samples} == {("left cup", Box(10, 20, 40, 45))}
    tested = [sample.tags["split"] for sample in samples if sample.split == "test"]
    assert (len(samples), tested) == (8, ["testA", "testA", "testB", "testB"])


def test_refcocos_boxes_follow_a_resized_image(read, tmp_path):
    root = write_refcoco(tmp_path)
    Image.new("RGB", (50, 50)).save(root / "images/mscoco/images/train2014/0.jpg")
    assert read(Refcoco(RefcocoOptions(path=root)))[0].box == Box(5, 20, 20, 45)


def test_yourefit_with_real_labels(read, shared, tmp_path):
    lines = (shared / "yourefit/labels.jsonl").read_text().splitlines()[::400]
    labels = [json.loads(line) for line in lines]
    samples = read(Yourefit(YourefitOptions(path=write_yourefit(tmp_path, labels, (64, 64)))))
    by_name = {sample.id: sample for sample in samples}
    assert len(samples) == len(labels)
    for row in labels:
        sample = by_name[row["name"]]
        assert (sample.text, list(sample.box)) == (row["sentence"], row["bbox_xyxy"])
        assert (sample.split == "train") == (row["split"] == "train")
        fingers = [Ray(*row["eye"], *row["fingertip"])] if row.get("eye") else []
        assert sample.cues.rays == (*fingers, Ray(*row["elbow"], *row["wrist"], "forearm"))


def test_yourefits_size_classes_and_groups(read, tmp_path):
    labels = [
        {**LABEL, "name": f"lab_p_7_{height}_0_1", "bbox_xyxy": [0, 0, 100, height]}
        for height in (47, 48, 174, 175)
    ]
    samples = read(Yourefit(YourefitOptions(path=write_yourefit(tmp_path, labels))))
    assert [sample.tags["size"] for sample in samples] == ["small", "medium", "medium", "large"]
    assert {sample.group for sample in samples} == {"lab_p_7"}


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize(
    "box", [np.array([1, 2, 30, 40], ">i4"), list(np.array([1, 2, 30, 40], "f4"))]
)
def test_a_pickle_may_hold_numpy_numbers(read, tmp_path, box, protocol):
    root = write_yourefit(tmp_path, [LABEL])
    content = pickle.dumps({"bbox": box, "anno_sentence": "cup"}, protocol)
    (root / "pickle/cs_p_1_0_0_5.p").write_bytes(content)
    assert read(Yourefit(YourefitOptions(path=root)))[0].box == (1, 2, 30, 40)


def test_a_pickle_that_would_run_code_is_refused_unrun(read, tmp_path):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    root = write_refcoco(tmp_path)
    (root / "refcoco/refs(unc).p").write_bytes(pickle.dumps([Toucher()]))
    with pytest.raises(InputError, match="asks to run"):
        read(Refcoco(RefcocoOptions(path=root)))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("refs(unc).p", b"\x80\x04\x95", "not a pickle"),
        ("refs(unc).p", pickle.dumps([{"ann_id": 1}]), "0.image_id: this key is required"),
        ("instances.json", b'{"images": [', "cut short"),
    ],
)
def test_a_damaged_file_is_named(read, tmp_path, name, content, cause):
    (write_refcoco(tmp_path) / "refcoco" / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read(Refcoco(RefcocoOptions(path=tmp_path)))
