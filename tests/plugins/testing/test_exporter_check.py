from uuid import uuid4

import pytest

from deixis.contracts.exporter import Exporter
from deixis.testing.exporter import check_exporter


class Listing(Exporter):
    def __init__(self, line=lambda excerpt, folder: excerpt.id, name=lambda: "ids.txt"):
        self.line, self.name = line, name

    def export(self, release, folder):
        lines = [self.line(each, folder) for s in release.sessions for each in s.excerpts()]
        if name := self.name():
            (folder / name).write_text("\n".join(lines))


def test_a_sound_exporter_passes_and_its_files_stay(tmp_path):
    check_exporter(Listing(), tmp_path)
    assert (tmp_path / "ids.txt").read_text().split() == ["P01-01-a", "P01-01-b", "P02-01-a"]


@pytest.mark.parametrize(
    ("exporter", "rule"),
    [
        (Listing(name=lambda: None), "must write something"),
        (Listing(name=lambda: uuid4().hex), "same names"),
        (Listing(lambda _, folder: str(folder)), "absolute path"),
        (Listing(lambda _, folder: str((folder.parent / "x").touch())), "only within its folder"),
    ],
)
def test_a_broken_rule_is_named(exporter, rule):
    with pytest.raises(AssertionError, match=rule):
        check_exporter(exporter)


def test_an_exporter_that_counts_on_a_canonical_frame_fails():
    with pytest.raises(IndexError):
        check_exporter(Listing(lambda excerpt, _: excerpt.stills[0].id))
