import csv
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import deixis
from deixis import InputError
from deixis.kit import read_json
from deixis.samples import Sample
from deixis.samples.splits import folds_of

SCALED = Path(__file__).parents[3] / "examples" / "scaled_residual.py"


@given(st.lists(st.integers(1, 3), min_size=4, max_size=25), st.data())
def test_each_group_is_tested_once_and_each_fold_has_all_three_splits(sizes, data):
    samples = [
        Sample(id=f"{group}-{n}", image=None, text="", participant=f"P{group}", split="test")
        for group, size in enumerate(sizes)
        for n in range(size)
    ]
    folds = folds_of(samples, data.draw(st.integers(2, len(sizes)) | st.just("participants")))
    tested = [sample.id for fold in folds for sample in fold if sample.split == "test"]
    assert sorted(tested) == sorted(sample.id for sample in samples)
    for fold in folds:
        assert {sample.split for sample in fold} == {"train", "val", "test"}
        assert len({(sample.participant, sample.split) for sample in fold}) == len(sizes)


def test_a_participant_with_only_proposed_answers_is_only_trained_on():
    samples = [Sample(id=f"{n}", image=None, text="", participant=f"P{n}") for n in range(4)]
    folds = folds_of([replace(samples[0], confirmed=False), *samples[1:]], "participants")
    assert [fold[0].split for fold in folds] == ["train"] * 3


def test_one_spec_compares_two_residuals_leaving_one_participant_out_over_three_seeds(bench):
    bench.name_participants(3)
    overrides = {
        "data.folds": "participants",
        "sweep.model.residual": ["scaled", "mures"],
        "sweep.train.seed": [1, 2, 3],
        "compare_to": {"model.residual": "mures"},
        "train.epochs": 1,
    }
    run = deixis.run(bench.spec, overrides=overrides, plugins=[bench.plugin, SCALED])
    assert bench.work() == {"load": 1, "image": 12, "text": 2 * 3}
    entries = read_json(run.out / "results.json")
    assert [(entry["fold"], entry["n"]) for entry in entries] == [(1, 8), (2, 8), (3, 8)] * 6
    rows = csv.DictReader((run.out / "results.csv").read_text().splitlines())
    scaled, mures, baseline = (row for row in rows if row["metric"] == "iou25")
    assert [(row["n"], row["seeds"]) for row in (scaled, mures)] == [("24", "3")] * 2
    means = [sum(e["metrics"]["iou25"] for e in half) / 9 for half in (entries[:9], entries[9:])]
    assert float(scaled["mean"]) == pytest.approx(means[0], abs=0.01)
    assert float(scaled["gain"]) == pytest.approx(means[0] - means[1], abs=0.01)
    assert float(scaled["gain_low"]) < float(scaled["gain"]) < float(scaled["gain_high"])
    assert (scaled["compared_to"], mures["gain"], baseline["n"]) == ("MuRes(V+L)", "", "24")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"data.folds": 13}, "data.folds: 13 needs at least 13 groups .* the data has 12"),
        ({"data.folds": 1}, 'data.folds: expected a number from 2 up, or "participants", not 1'),
        ({"data.folds": "participants"}, 'the sample "1" has no participant'),
        ({"compare_to": "none"}, 'compare_to: no cell is "none". Sweep a key'),
        (
            {"compare_to": "non", "sweep.model.residual": ["none", "mures"]},
            'such as {"model.residual": "none"}',
        ),
    ],
)
def test_impossible_folds_and_comparisons_are_refused_before_any_work(bench, overrides, message):
    with pytest.raises(InputError, match=message):
        bench.run(overrides)
    assert not bench.work()


def test_an_empty_split_is_refused_with_the_ways_to_fill_it(bench):
    bench.table.write_text("\n".join(bench.table.read_text().splitlines()[:2]))
    with pytest.raises(InputError, match=r"has no \w+ samples.*`data.val`.*`split` column"):
        bench.run({})


def test_a_gain_is_measured_from_the_reference_that_shares_the_other_settings(bench):
    sweep = {"sweep.model.backbone": ["apart", "together"], "sweep.model.blind": [False, True]}
    run = bench.run(sweep | {"compare_to": {"model.blind": True}, "train.epochs": 0})
    assert [each.reference and each.reference.name for each in run.summaries[0].variants] == [
        "apart, blind=True",
        None,
        "together, blind=True",
        None,
    ]


def test_cells_that_differ_in_their_data_are_paired_if_they_test_the_same_samples(bench, capsys):
    text = bench.table.read_text()
    (bench.folder / "blue.csv").write_text(text.replace("the red", "the blue"))
    (bench.folder / "fewer.csv").write_text("\n".join(text.splitlines()[:-1]))
    sweep = {"data.path": ["table.csv", "blue.csv", "fewer.csv"]}
    paired, apart = bench.guess("colour", sweep=sweep, compare_to="table.csv").summaries
    assert paired.variants[1].gains["iou50"].mean == -50
    assert (paired.title, apart.title) == ("table", "path=fewer.csv")
    assert "path=fewer.csv has no gains" in capsys.readouterr().err
