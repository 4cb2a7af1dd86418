import pytest

from deixis import InputError
from deixis.spec import load_spec


def cells(sweep, overrides=None):
    return load_spec({"data": {"use": "table", "path": "t.csv"}, "sweep": sweep}, overrides).cells


def test_a_sweep_is_the_product_of_its_lists():
    swept = [
        cell.swept for cell in cells({"model.residual": ["none", "mures"], "train.seed": [1, 2]})
    ]
    assert [tuple(each.values()) for each in swept] == [
        ("none", 1),
        ("none", 2),
        ("mures", 1),
        ("mures", 2),
    ]


def test_keys_can_vary_together_and_cells_be_left_out():
    sweep = {
        "train.lr, train.epochs": [[0.1, 1], [0.2, 2]],
        "model.residual": ["none", {"use": "mures", "heads": 4}],
        "exclude": [{"train.epochs": 2, "model.residual": "mures"}],
    }
    found = [
        (c.sections.train.options.lr, c.sections.model.options.residual.name) for c in cells(sweep)
    ]
    assert found == [(0.1, "none"), (0.1, "mures"), (0.2, "none")]


def test_setting_a_swept_key_fixes_it():
    [cell] = cells({"train.seed": [1, 2, 3]}, {"train.seed": 7})
    assert (cell.swept, cell.sections.train.options.seed) == ({}, 7)


def test_a_setting_inside_a_swept_component_holds_in_every_cell():
    found = cells({"model.residual": ["mures", "vanilla"]}, {"model.residual.modalities": "vision"})
    assert [cell.sections.model.options.residual.options.modalities for cell in found] == [
        ("vision",)
    ] * 2


def test_a_sweep_can_be_added_as_a_setting():
    assert len(cells({}, {"sweep.train.seed": [1, 2]})) == 2


def test_a_fault_in_a_swept_value_is_reported_once_at_its_own_line(tmp_path):
    path = tmp_path / "s.yaml"
    path.write_text(
        "data: {use: table, path: t.csv}\nsweep:\n  train.seed: [1, 2]\n"
        "  model.residual:\n    - none\n    - vanila\n"
    )
    with pytest.raises(InputError) as error:
        load_spec(path)
    assert error.value.problems == (
        f'{path}:6: model.residual: no residual "vanila". Did you mean "vanilla"?',
    )


@pytest.mark.parametrize(
    ("sweep", "cause"),
    [
        ({"train.seed": 1}, "a list"),
        ({"train.seed": []}, "a list"),
        ({"trian.seed": [1]}, 'Did you mean "train"'),
        ({"train.sed": [1]}, 'Did you mean "seed"'),
        ({"train.lr, train.seed": [[0.1]]}, "2 values"),
        ({"train.seed": [1], "train.lr, train.seed": [[0.1, 2]]}, "swept twice"),
        ({"train.seed": [1], "exclude": [{"train.seed": 2}]}, "no cell matches"),
        ({"train.seed": [1], "exclude": [{"train.seed": 1}]}, "leaves no cell"),
        ({"train.seed": list(range(101)), "train.epochs": list(range(100))}, "10,000 cells"),
    ],
)
def test_a_faulty_sweep_is_refused(sweep, cause):
    with pytest.raises(InputError, match=cause):
        cells(sweep)
