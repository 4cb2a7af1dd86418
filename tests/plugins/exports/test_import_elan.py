from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pympi import Eaf

from deixis.cues import gestures_of
from deixis.study import Edit, Phases
from deixis_exports.elan_gestures import gesture_annotations, gestures_in
from tests.fakes.reviewed import edit
from tests.fakes.spoken import PLUGIN, opened, spoken_study

MS = 1_000_000


class Desk:
    """An exported document, and what an annotator does to it."""

    def __init__(self, cli, folder):
        self.cli, self.spec = cli, spoken_study(folder / "study")
        self.folder, self.file = folder / "out", folder / "out" / "S01-01" / "S01-01.eaf"
        self.before = opened(self.spec)
        self.first, self.second, *_ = self.before.interactions

    def export(self):
        arguments = "elan", "--to", self.folder, "--set", "elan.video=false", "--plugin", PLUGIN
        assert self.cli("export", self.spec, *arguments).code == 0
        self.document = Eaf(self.file)

    def change(self, tier, number, start_ms=0, end_ms=0, text=None):
        """Shifts the ends of a tier's annotation, or gives it another text."""
        annotations = sorted(self.document.get_annotation_data_for_tier(tier))
        start, end, old = annotations[number]
        annotations[number] = start + start_ms, end + end_ms, old if text is None else text
        self.document.remove_all_annotations_from_tier(tier)
        for annotation in annotations:
            self.document.add_annotation(tier, *annotation)

    def take_back(self, *flags, spec=None):
        self.document.to_file(self.file)
        return self.cli("import-elan", spec or self.spec, self.folder, *flags, "--plugin", PLUGIN)


@pytest.fixture
def desk(cli, tmp_path):
    return Desk(cli, tmp_path)


def near(*times_ns):
    return pytest.approx(times_ns, abs=MS)


def test_bounds_words_and_phases_come_back_at_their_times_as_the_annotators_labels(desk):
    desk.export()
    old_that, cop = desk.before.words(desk.first.id)
    assert desk.take_back("--annotator", "Ann").out == "Interactions edited: 0.\n"
    desk.change("interaction", 0, start_ms=100, end_ms=-200)
    desk.change("words", 1, start_ms=50, end_ms=70, text="cup")
    desk.change("gesture", 1, start_ms=120, end_ms=-30)
    desk.change("canonical", 0, start_ms=300, end_ms=300)
    desk.change("transcript", 1, text="That café, <please>")
    desk.document.add_annotation("perspective", 5000, 6000, "Robot ")
    desk.document.add_tier("gaze")
    desk.document.add_annotation("gaze", 0, 10, "away")
    finished = desk.take_back("--annotator", "Ann")
    assert "Interactions edited: 2" in finished.out
    assert "These tiers aren't imported: gaze." in finished.err

    study, old, timeline = opened(desk.spec), desk.first, desk.before.timeline("S01-01")
    assert study.annotators == ["Ann"]
    assert study.as_annotator("Ann").labelled() == {desk.first.id, desk.second.id}
    first, second = study[desk.first.id], study[desk.second.id]
    assert (first.start_ns, first.end_ns) == near(old.start_ns + 100 * MS, old.end_ns - 200 * MS)
    assert first.canonical_ns == near(old.canonical_ns[0] + 300 * MS)
    that, cup = study.words(first.id)
    assert (first.transcript, that[1:3]) == ("that cup", near(*old_that[1:3]))
    assert cup[1:3] == near(cop.start_ns + 50 * MS, cop.end_ns + 70 * MS)
    [found], [corrected] = gestures_of(timeline, old), first.gestures
    held_ns = found.hold_start + 120 * MS, found.hold_end - 30 * MS
    assert (corrected.hand, corrected.times) == (found.hand, near(found.onset, *held_ns, found.end))
    assert (second.transcript, second.perspective) == ("That café, <please>", "robot")
    assert (second.gestures, second.start_ns) == (None, desk.second.start_ns)


def test_two_annotators_begin_from_the_exported_label_and_replace_it_for_nobody(desk):
    edit(desk.before, desk.first, transcript="that mug", status="accepted")
    desk.export()
    for name, shift_ms in (("Ann", -100), ("Bo", -100)):
        desk.change("interaction", 0, end_ms=shift_ms)
        assert "Another label counts until you settle it" in desk.take_back("--annotator", name).out
    study = opened(desk.spec)
    views = [study, study.as_annotator("Ann"), study.as_annotator("Bo")]
    assert [view[desk.first.id].transcript for view in views] == ["that mug"] * 3
    shortened_ns = [desk.first.end_ns - view[desk.first.id].end_ns for view in views]
    assert tuple(shortened_ns) == near(0, 100 * MS, 200 * MS)


def test_time_that_the_export_left_out_is_not_accepted_by_an_edit(desk):
    for each in (desk.first, desk.second):
        edit(desk.before, each, status="accepted")
    desk.export()
    desk.change("interaction", 0, end_ms=200)
    desk.change("interaction", 1, end_ms=-200)
    assert f"to be accepted with `deixis review`:\n  {desk.first.id}\n" in desk.take_back().out
    study = opened(desk.spec)
    assert (study[desk.first.id].accepted, study[desk.second.id].accepted) == (False, True)


def test_a_document_of_another_study_or_an_older_export_is_refused_by_name(desk, tmp_path):
    desk.export()
    desk.change("words", 1, text="cup")
    other = desk.take_back(spec=spoken_study(tmp_path / "other"))
    assert (other.code, f"{desk.file} was exported from another study" in other.err) == (2, True)

    label = desk.before.label(desk.second.id)
    desk.before.save(desk.second.id, replace(label, gestures=Edit(())))
    for flags in ((), ("--annotator", "Ann")):
        older = desk.take_back(*flags)
        assert f"{desk.file} is of an older export" in older.err
        assert f"{desk.second.id} has changed since" in older.err
    assert desk.take_back("--replace").code == 0
    study = opened(desk.spec)
    assert (study[desk.first.id].transcript, study[desk.second.id].gestures) == ("that cup", ())

    desk.document.properties = []
    assert f"{desk.file} is not from this version's `elan` export" in desk.take_back().err


def test_edits_with_no_one_meaning_are_named_and_nothing_is_imported(desk):
    desk.export()
    desk.change("words", 1, text="cup")
    desk.change("transcript", 0, text="that mug")
    desk.change("gesture", 3, text="wave")
    desk.document.add_annotation("perspective", 9000, 10000, "mine")
    desk.change("interaction", 5, end_ms=60_000)
    finished = desk.take_back()
    for fault in ("both edited, and now differ", '"wave" at', "no perspective", "ends after the"):
        assert fault in finished.err
    desk.change("interaction", 1, text="new")
    assert f"{desk.second.id} was deleted or renamed" in desk.take_back().err
    assert (finished.code, opened(desk.spec).annotators) == (2, [])


@given(
    st.sampled_from(["left", "right", None]),
    st.lists(st.integers(0, 3), min_size=4, max_size=4),
    st.lists(st.booleans(), min_size=4, max_size=4).filter(any),
)
def test_any_gesture_is_read_as_it_was_written(hand, steps, are_seen):
    times_ms = [100 * sum(steps[: at + 1]) if seen else None for at, seen in enumerate(are_seen)]
    gesture = Phases(hand, *times_ms)
    assert gestures_in(gesture_annotations(gesture)) == [gesture]
