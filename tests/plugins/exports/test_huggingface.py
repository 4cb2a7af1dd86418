import json
import os
import subprocess
import sys

import pytest

from deixis.testing.exporter import check_exporter
from deixis_exports import HuggingFaceOptions, huggingface
from tests.fakes.reviewed import gist, reviewed_study, samples_of
from tests.fakes.simulated import small_study

# In a process of its own, because `datasets` reads its settings when it is imported.
LOAD = """
import datasets, json, sys
rows = [
    [split, row["id"], row["text"], row["x1"], row["image"].size, row["image_ego"].size]
    for split, rows in datasets.load_dataset(sys.argv[1], "exo").items()
    for row in rows
]
print(json.dumps([rows, datasets.get_dataset_config_names(sys.argv[1])]))
"""
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "USE_TORCH": "0"}


@pytest.fixture
def exported(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(huggingface, "GROUP_ROWS", 1)
    monkeypatch.setattr(huggingface, "SHARD_BYTES", 1)
    spec = reviewed_study(tmp_path / "study")
    options = ["--set", "huggingface.license=cc-by-4.0", "--set", "huggingface.title='<b>: #1'"]
    assert cli("export", spec, "huggingface", "--to", tmp_path / "out", *options).code == 0
    return spec, tmp_path / "out"


def test_it_keeps_the_contract():
    check_exporter(huggingface.HuggingFace(HuggingFaceOptions()))


@pytest.mark.slow
def test_datasets_loads_it(exported, tmp_path):
    spec, out = exported
    environment = os.environ | OFFLINE | {"HF_HOME": str(tmp_path / "hub")}
    loaded = subprocess.run(
        [sys.executable, "-c", LOAD, out], env=environment, stdout=subprocess.PIPE, check=True
    )
    rows, views = json.loads(loaded.stdout)
    assert views == ["exo", "ego"]
    assert rows == [
        [s.split.replace("val", "validation"), s.id, s.text, s.box.x1, [64, 48], [64, 48]]
        for s in samples_of(spec)
    ]


def test_table_reads_back_what_training_is_given(exported):
    spec, out = exported
    assert len(list(out.glob("exo/*.parquet"))) == 6
    read = samples_of(spec, {"use": "table", "path": str(out / "exo"), "context": "image_ego"})
    trained = samples_of(spec, {"use": "sessions", "context": ["ego"]})
    assert sorted(map(gist, read)) == sorted(map(gist, trained))


def test_the_card_is_honest_and_keeps_text_as_text(exported):
    card = (exported[1] / "README.md").read_text()
    for part in ("license: cc-by-4.0", "is simulated", "12 boxes are the simulator's truth"):
        assert part in card
    assert "| `exo` | validation | 1 | 2 |" in card
    assert r"# \<b\>: \#1" in card


def test_a_study_without_labels_is_refused(tmp_path, cli):
    spec = small_study(tmp_path, ["S01"], interactions=1)
    finished = cli("export", spec, "huggingface", "--to", tmp_path / "hub")
    assert (finished.code, "deixis review" in finished.err) == (2, True)
