import json
from dataclasses import replace

import pytest
from PIL import Image

import deixis
from deixis.study import Edit, Phases
from tests.fakes.spoken import PLUGIN, opened, spoken_study

MS = 1_000_000


@pytest.fixture
def spec(tmp_path):
    """The word "that" starts 500 ms into each interaction. The first has no gesture, the second has
    two, and in the others the hold starts 200 ms before it, or 100, 300 and 600 ms after."""
    study = opened(spec := spoken_study(tmp_path))
    holds_ms = [[], [100, 600], [300], [600], [800], [1100]]
    for each, own_ms in zip(list(study.interactions), holds_ms, strict=True):

        def at(ms, each=each):
            return study.timeline("S01-01").anchor(each.start_ns + ms * MS)

        gestures = tuple(Phases("left", at(ms - 100), at(ms), at(ms + 250)) for ms in own_ms)
        study.save(each.id, replace(study.label(each.id), gestures=Edit(gestures)))
    return spec


def test_stats_summarises_and_plots_the_lags(spec, cli, tmp_path):
    arguments = "stats", spec, "--plugin", PLUGIN
    found = json.loads(cli(*arguments, "--json", "--plot", tmp_path / "lag.png").out)["gestures"]
    assert (found["count"], found["hands"], found["retraction"]) == (6, {"left": 6}, None)
    assert (found["hold"]["n"], found["hold"]["median_s"]) == (6, pytest.approx(0.25))
    lag = found["lag"]
    assert (lag["n"], lag["interval_s"]) == (5, None)  # one participant gives no interval
    assert [lag["mean_s"], lag["median_s"]] == pytest.approx([0.9 / 5, 0.1], abs=1e-4)
    assert (8, 81, 156) in Image.open(tmp_path / "lag.png").convert("RGB").get_flattened_data()
    assert "█" in cli(*arguments).out

    german = cli(*arguments, "--set", "gestures.deictic_words=[das]", "--plot", tmp_path / "a.pdf")
    assert (german.code, "give its words in `gestures.deictic_words`" in german.err) == (2, True)


def test_the_dataframes_have_the_phases_and_the_lag(spec):
    run = deixis.run(spec, plugins=[PLUGIN])
    frame = run.interactions_df()
    assert list(frame["gesture_count"]) == [0, 2, 1, 1, 1, 1]
    assert frame.loc[0, ["hand", "hold_start_ns", "lag_s"]].isna().all()
    assert list(frame["lag_s"][1:]) == pytest.approx([0.1, -0.2, 0.1, 0.3, 0.6], abs=1e-4)
    held_ms = (frame["hold_start_ns"] - frame["start_ns"])[1:] / MS
    assert list(held_ms) == pytest.approx([600, 300, 600, 800, 1100], abs=0.1)
    assert list(run.gestures_df()["deictic_word"].fillna("")) == ["", *["that"] * 5]
