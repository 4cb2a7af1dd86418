from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis.samples import Sample
from deixis.samples.splits import with_splits


def splits(groups, split=None):
    samples = (Sample(id=name, image=None, text="", group=name, split=split) for name in groups)
    return {sample.group: sample.split for sample in with_splits(samples)}


@given(st.sets(st.text(min_size=1), min_size=1), st.sets(st.text(min_size=1)))
def test_adding_groups_moves_no_other(groups, more):
    assert splits(groups).items() <= splits(groups | more).items()


def test_the_shares_are_about_70_15_15():
    shares = Counter(splits(map(str, range(4000))).values())
    assert shares == pytest.approx({"train": 2800, "val": 600, "test": 600}, rel=0.1)


def test_train_lends_a_fifth_to_a_missing_val():
    shares = Counter(splits(map(str, range(4000)), "train").values())
    assert shares == pytest.approx({"train": 3200, "val": 800}, rel=0.1)


def test_ids_that_differ_only_in_case_are_one_participant_in_folds(bench):
    bench.name_participants(3)
    bench.table.write_text(bench.table.read_text().replace(",P0", ",p0", 1))
    assert ",p0" in bench.table.read_text()
    folds = bench.guess("colour", data__folds="participants").data
    tested = [sorted({sample.participant for sample in fold.test}) for fold in folds]
    assert sorted(tested) == [["P0"], ["P1"], ["P2"]]
