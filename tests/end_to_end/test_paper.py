"""The specs in examples/paper, against the settings and the cells of the paper's Tables 3 and 4."""

import json
from collections import Counter
from pathlib import Path

import pytest

import deixis
from deixis.spec import load_spec
from deixis.spec.document import Document
from tests.fakes.benchmarks import write_aokvqa, write_scienceqa
from tests.fakes.pictures import write_pictures

PAPER = Path(__file__).parents[2] / "examples" / "paper"

# backbone: (learning rate, batch size, residual variants)
CAESAR = {"clip": (3e-6, 32, 5), "vilt": (3e-5, 32, 3), "dual-encoder": (3e-5, 32, 5)}
VQA = dict.fromkeys(("clip", "vilt", "visualbert", "dual-encoder"), (1e-5, 32, 5))
# spec: (backbones, epochs, seed, small data)
SPECS = {
    "refer360": ({**CAESAR, "blip2": (3e-6, 2, 5)}, 10, 33, write_pictures),
    "caesar-pro": (CAESAR, 25, 33, write_pictures),
    "scienceqa": (VQA, 20, 42, write_scienceqa),
    "aokvqa": (VQA, 20, 42, write_aokvqa),
}


def test_each_dataset_has_a_spec():
    assert {file.stem for file in PAPER.glob("*.yaml")} == {*SPECS}


@pytest.mark.parametrize("name", SPECS)
def test_a_spec_has_the_papers_cells_and_settings(cli, name):
    backbones, epochs, seed, _ = SPECS[name]
    assert cli("validate", PAPER / f"{name}.yaml").code == 0
    found = Counter()
    for cell in load_spec(PAPER / f"{name}.yaml").cells:
        train = cell.sections.train.options
        assert (train.epochs, train.seed, train.weight_decay, train.t_mult) == (
            epochs,
            seed,
            0.01,
            2,
        )
        found[cell.sections.model.options.backbone.name, train.lr, train.batch_size, train.t_0] += 1
    assert found == {
        (backbone, lr, batch_size, t_0): variants
        for backbone, (lr, batch_size, variants) in backbones.items()
        for t_0 in (2, 4, 6)
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", SPECS)
def test_a_spec_runs_on_tiny_checkpoints_and_small_data(tmp_path, name):
    from tests.fakes.tiny_backbones import TINY_BACKBONES

    backbones, _, _, write_data = SPECS[name]
    tiny = {each: TINY_BACKBONES[each](tmp_path / each) for each in backbones}
    spec = Document.parse((PAPER / f"{name}.yaml").read_text(), name).data
    axis = next(keys for keys in spec["sweep"] if keys.startswith("model.backbone"))
    spec["sweep"][axis] = [
        tiny[row] if isinstance(row, str) else [tiny[row[0]], *row[1:]]
        for row in spec["sweep"][axis]
    ]
    (tmp_path / "spec.yaml").write_text(json.dumps(spec))
    overrides = {"data.path": str(write_data(tmp_path)), "train.epochs": 1, "train.t_0": 2}
    out = deixis.run(tmp_path / "spec.yaml", overrides=overrides).out
    results = json.loads((out / "results.json").read_text())
    assert len(results) == sum(variants for _, _, variants in backbones.values())
    assert all(result["n"] and result["metrics"] for result in results)
    assert (out / "report.html").is_file()
