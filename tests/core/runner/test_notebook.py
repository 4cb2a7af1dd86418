import pytest
from torch.utils.data import DataLoader

import deixis
from deixis import InputError


def first_box(bench):
    return tuple(map(int, bench.table.read_text().splitlines()[1].split(",")[2:6]))


def test_results_and_predictions_are_dataframes_and_reprs_are_short(bench):
    run = bench.guess({}, sweep={"model": ["colour", "remembering"]}, data__folds=3)
    results, predictions = run.results_df(), run.predictions_df()
    assert results.groupby("model")["n"].sum().to_dict() == {"colour": 24, "remembering": 24}
    first = predictions.query("model == 'colour' and id == '1'").iloc[0]
    x1, y1, x2, y2 = box = first_box(bench)
    assert (first.text, first.truth) == ("the red square", box)
    assert first.answer == (x1, y1, x2 + 1, y2 + 1)  # the square is drawn with its far edges
    means = run.summary_df().query("metric == 'iou50'").set_index("variant")["mean"]
    by_model = 100 * predictions.groupby("model")["iou50"].mean()
    assert means[by_model.index].to_dict() == pytest.approx(by_model.to_dict())
    shown = [run, run.results[0], run.results[0].job, run.summaries, run.summaries[0].rows[0]]
    assert max(len(repr(each)) for each in (*shown, run.data)) < 200
    with pytest.raises(InputError, match="no study"):
        run.interactions_df()


def test_interactions_are_a_dataframe(tmp_path):
    rig = {"use": "simulated", "interactions": 3, "light": True}
    spec = {"record": {"sensors": {"rig": rig}}, "prepare": {"transcriber": None}}
    (file := tmp_path / "spec.yaml").write_text(repr(spec).replace("None", "null"))
    run = deixis.run(file)
    assert list(run.interactions_df()["id"]) == [each.id for each in run.study.interactions]
    assert len(run.study.interactions) == 3


def test_samples_are_a_torch_dataset_without_any_training(bench):
    run = bench.run(until="samples")
    assert not bench.work()
    batch = next(iter(DataLoader(run.dataset("train", size_px=(48, 16)), batch_size=12)))
    assert batch["image"].shape == (12, 3, 16, 48)
    x1, y1, x2, y2 = first_box(bench)
    assert batch["box"][0].tolist() == [x1 / 2, y1 / 4, x2 / 2, y2 / 4]
    assert batch["image"][0, :, (y1 + y2) // 8, (x1 + x2) // 4].tolist() == [255, 0, 0]
    assert batch["ray"].isnan().all()
