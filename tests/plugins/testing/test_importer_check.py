from itertools import count

import pytest

from deixis.contracts.importer import Imported, Importer
from deixis.contracts.sensor import Device
from deixis.sessions import Item, Restart, StreamInfo
from deixis.testing.importer import check_importer


class Log(Importer):
    accepts = "a log of times"

    def recognises(self, path):
        return path.suffix == ".log"

    def read(self, path, session):
        return [Imported("a", Device([StreamInfo("b", "events", "own")]), self.contents(path))]

    def contents(self, path):
        return [Item("b", int(word), "tick") for word in path.read_text().split()]


@pytest.fixture
def check(tmp_path):
    (path := tmp_path / "a.log").write_text("1 2 3")
    return lambda steps=False, **changes: check_importer(type("C", (Log,), changes)(), path, steps)


def backwards(_, path):
    return [Item("b", 5, "tick"), Item("b", 4, "tick")]


def test_a_sound_importer_passes(check):
    check()


def test_time_may_go_back_only_at_a_restart_or_a_declared_step(check):
    with pytest.raises(AssertionError, match=r"time went backwards in a\.b, from 5 to 4"):
        check(contents=backwards)
    check(contents=backwards, steps=True)
    check(contents=lambda *_: [Item("b", 5, "tick"), Restart(), Item("b", 4, "tick")])


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"accepts": ""}, "must say what it reads"),
        ({"recognises": lambda *_: False}, "must recognise"),
        ({"recognises": lambda *_: True}, "must not recognise"),
        ({"contents": lambda *_: []}, "at least one item"),
        ({"contents": lambda *_: [Item("c", 1, "tick")]}, "must fit its streams"),
        ({"contents": lambda _, path: [Item("b", path.write_text(""), "a")]}, "change its source"),
        ({"contents": lambda *_, n=count(): [Item("b", next(n), "a")]}, "the same session"),  # noqa: B008
    ],
)
def test_a_broken_rule_is_named(check, changes, rule):
    with pytest.raises(AssertionError, match=rule):
        check(**changes)
