import pytest

from tests.fakes.clock_accuracy import VIEWS, measure


@pytest.mark.slow
def test_an_hour_with_drift_delay_and_a_step_meets_the_targets(tmp_path):
    measured = dict(measure(tmp_path))
    for view, (method, target_ms) in VIEWS.items():
        got = measured[view]
        assert got.method == method
        assert got.worst_ms <= min(target_ms, got.reported_ms)
        assert got.wrong == 0
