"""Each package that `deixis new-plugin` writes: installed, listed, tested and run."""

import json
import re

import pytest

from deixis_scaffold.starters import STARTERS
from tests.installation.environment import Environment

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("author"), borrow=True)
    for kind in STARTERS:
        environment.run(f"python -m deixis new-plugin {kind} my-{kind}")
    # Without dependencies, since pip's settings might make it replace the borrowed torch.
    # The borrowed hatchling builds them all.
    environment.install("pip install --no-deps --no-build-isolation ./deixis-*")
    return environment


def run_as_its_readme_says(author, kind):
    folder = author.work / f"deixis-my-{kind}"
    for command in re.findall(r"(?m)^deixis .+", (folder / "README.md").read_text()):
        author.run(f"python -m {command}", folder)
    return folder


def interactions(folder):
    lines = (folder / "out/pipeline/interactions.jsonl").read_text().splitlines()
    assert len(lines) == 3
    return map(json.loads, lines)


def test_all_are_listed(author):
    assert {(kind, f"my-{kind}", f"deixis-my-{kind}") for kind in STARTERS} <= author.components()


def test_their_tests_pass_against_the_installed_code(author):
    printed = author.run("python -m pytest -o pythonpath= deixis-*/tests").stdout
    assert f"{2 * len(STARTERS)} passed" in printed


def test_the_sensor_records(author):
    folder = run_as_its_readme_says(author, "sensor")
    found = json.loads(author.run("python -m deixis inspect sessions/P01-01 --json", folder).stdout)
    assert {stream["name"] for stream in found["streams"] if stream["count"]} == {"computer.load"}


def test_the_synchronizer_fits_the_clocks(author):
    folder = run_as_its_readme_says(author, "synchronizer")
    assert '"arrivals"' in (folder / "out/pipeline/sync.json").read_text()
    assert all(each["canonical_ns"] for each in interactions(folder))


def test_the_segmenter_finds_the_interactions(author):
    for each in interactions(run_as_its_readme_says(author, "segmenter")):
        assert each["end_ns"] - each["canonical_ns"][-1] == 10**9


def test_the_transcriber_writes_its_tags(author):
    for each in interactions(run_as_its_readme_says(author, "transcriber")):
        assert set(each["transcript"].split()) == {"[sound]"}


@pytest.mark.parametrize(
    "kind", ["backbone", "residual", "head", "task", "predictor", "tuner", "engine"]
)
def test_a_model_with_it_is_trained_and_scored(author, kind):
    out = run_as_its_readme_says(author, kind) / "out/pipeline"
    [cell] = json.loads((out / "results.json").read_text())
    assert cell["n"] == 4
    assert f"use: my-{kind}" in (out / cell["model"] / "spec.yaml").read_text()


def test_the_importer_imports_its_example(author):
    folder = run_as_its_readme_says(author, "importer")
    found = json.loads(author.run("python -m deixis inspect sessions/P01-01 --json", folder).stdout)
    assert [(each["name"], each["count"]) for each in found["streams"]] == [("wrist.pulse", 3)]


def test_the_dataset_is_trained_on(author):
    out = run_as_its_readme_says(author, "dataset") / "out/pipeline"
    [cell] = json.loads((out / "results.json").read_text())
    assert cell["n"] > 0


def test_the_exporter_exports(author):
    assert len(list(run_as_its_readme_says(author, "exporter").glob("release/*.wav"))) == 3


def test_the_metric_scores_the_model_and_the_baseline(author):
    table = (run_as_its_readme_says(author, "metric") / "out/pipeline/results.csv").read_text()
    assert table.count(",my-metric,") == 2


def test_the_reporter_writes_its_table(author):
    table = (run_as_its_readme_says(author, "reporter") / "out/pipeline/results.md").read_text()
    assert "| mean box (baseline) |" in table
