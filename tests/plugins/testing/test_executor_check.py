from dataclasses import replace

import pytest

from deixis.contracts.executor import Executor, Outcome
from deixis.testing.executor import check_executor


def in_turn(tasks):
    for index, task in enumerate(tasks):
        try:
            yield Outcome(index, task())
        except Exception as error:
            yield Outcome(index, error=error)


def lets_errors_out(tasks):
    return [Outcome(index, task()) for index, task in enumerate(tasks)]


def drops_failures(tasks):
    return [outcome for outcome in in_turn(tasks) if outcome.error is None]


def numbers_by_arrival(tasks):
    return in_turn(tasks[::-1])


def wraps_errors(tasks):
    return [replace(each, error=each.error and RuntimeError(each.error)) for each in in_turn(tasks)]


def runs_twice(tasks):
    list(in_turn(tasks))
    return in_turn(tasks)


def gives_up_on_a_death(tasks):
    lost = {"value": None, "error": ChildProcessError()}
    return [replace(each, **lost) if each.value == "fatal" else each for each in in_turn(tasks)]


class Made(Executor):
    def __init__(self, run):
        self._run = run

    def run(self, tasks):
        return iter(self._run(tasks))


def test_a_plain_executor_passes(tmp_path):
    check_executor(Made(in_turn), tmp_path)


@pytest.mark.parametrize(
    ("mistake", "rule"),
    [
        (lets_errors_out, "errors in outcomes"),
        (drops_failures, "exactly one outcome"),
        (numbers_by_arrival, "at its index"),
        (wraps_errors, "keep its type"),
        (runs_twice, "only once"),
        (gives_up_on_a_death, "tried again"),
    ],
)
def test_mistakes_are_caught(mistake, rule, tmp_path):
    with pytest.raises(AssertionError, match=rule):
        check_executor(Made(mistake), tmp_path)
