"""Adding, splitting and merging. Each interaction has "that" from 0.5 s and "cop" from 0.8 s."""

import shutil

import pytest

from deixis.study import select


def at(one, seconds):
    return one.sheet["start_ms"] + 1000 * seconds


def released_ns(folder):
    released = select(folder.prepared(), unreviewed=True).released.get("S01-01", [])
    return [(each.start_ns, each.end_ns) for each in released]


def test_a_split_divides_the_words_and_the_marks_and_survives_prepare(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    one.draw([1, 1, 9, 9])
    one.set("transcript", value="this cop, red")
    one.set("blur", view="exo.color", box_px=[2, 2, 8, 8])
    one.set("status", value="accepted")
    whole, cut_ms = one.sheet, at(one, 0.8)
    [second] = one.set("split", at_ms=cut_ms).json["added"]

    shutil.rmtree(folder.path / ".deixis")
    study = folder.prepared()
    parts = study[ids[0]], study[second]
    assert [each.transcript for each in parts] == ["this", "cop, red"]
    assert parts[0].end_ns == parts[1].start_ns == pytest.approx(cut_ms * 1e6, abs=2e6)
    assert [(len(each.boxes), len(each.blur), each.status) for each in parts] == [
        (0, 1, None),
        (1, 1, None),
    ]
    assert one.undo().json["sheet"] == whole
    study = folder.prepared()
    assert ([each.id for each in study.interactions], study.orphans) == (ids, [])


def test_a_merge_keeps_both_boxes_and_its_id_under_another_segmenter(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    one.draw([1, 1, 9, 9])
    one.open(ids[1]).draw([2, 2, 8, 8])
    one.set("transcript", value="that cup")
    before = one.sheet
    assert one.set("merge", neighbour="previous").json["removed"] == [ids[1]]
    shorter = {"use": "keystroke", "end": "canonical", "canonical": "none"}
    for study in (folder.prepared(), folder.prepared(**{"prepare.segmenter": shorter})):
        merged = study[ids[0]]
        assert (ids[1] in study, study.orphans) == (False, [])
        assert (merged.transcript, len(merged.boxes)) == ("that cop that cup", 2)
        assert merged.end_ns == pytest.approx(before["end_ms"] * 1e6, abs=1e3)
    assert "no next" in one.set("merge", neighbour="next").json["error"]
    assert one.undo().json["sheet"] == before


def test_an_added_interaction_keeps_its_words_and_stays_clear_of_the_others(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    freed_ms = at(one, 1.3), one.sheet["end_ms"]
    one.set("end", at_ms=freed_ms[0])
    [added] = one.set("add", at_ms=at(one, 0.2), end_ms=freed_ms[1]).json["added"]
    assert (one.sheet["id"], one.sheet["start_ms"]) == (added, pytest.approx(freed_ms[0], abs=3))
    assert folder.prepared()[added].transcript == one.sheet["transcript"]
    assert "no room" in one.set("add", at_ms=at(one, 0), end_ms=at(one, 0.5)).json["error"]
    assert one.undo().json["removed"] == [added]
    assert one.set("add", at_ms=at(one, 0.2), end_ms=freed_ms[1]).json["added"] == [added]


@pytest.mark.parametrize("withheld", [0, 1])
@pytest.mark.parametrize("repairs", ["s", "m", "ms", "sm", "smm", "msm"])
def test_no_repair_frees_withheld_time(folder, ids, tab, withheld, repairs):
    one = tab(folder.app(), ids[1 - withheld])
    one.set("status", value="accepted")
    one.open(ids[withheld]).set("status", value="withheld")
    start_ns, end_ns = one.sheet["start_ms"] * 1e6, one.sheet["end_ms"] * 1e6
    for repair in repairs:
        if repair == "s":
            assert one.set("split", at_ms=at(one, 1)).status_code == 200
        else:
            assert one.open(ids[0]).set("merge", neighbour="next").status_code == 200
    assert not [each for each in released_ns(folder) if each[0] < end_ns and start_ns < each[1]]


def test_the_words_follow_the_bounds_and_are_accepted_as_shown(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    end_ms = one.sheet["end_ms"]
    one.set("status", value="accepted")
    one.set("end", at_ms=at(one, 0.8))
    assert (one.sheet["transcript"], one.sheet["status"]) == ("that", "accepted")
    assert folder.prepared()[ids[0]].transcript == "that"
    one.set("transcript", value="this")
    one.set("end", at_ms=end_ms - 5)
    assert (one.sheet["transcript"], one.sheet["status"]) == ("this cop", None)
    assert one.sheet["edited_by"]["transcript"] == "person"


def test_a_study_takes_in_a_merge_that_was_made_elsewhere(folder, ids, tab):
    study = folder.prepared()
    tab(folder.app(), ids[0]).set("merge", neighbour="next")
    study.refresh_all()
    assert (ids[0] in study, ids[1] in study) == (True, False)


def test_a_corrected_word_comes_back_with_its_time(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    one.set("transcript", value="that cup")
    whole = one.sheet
    one.set("end", at_ms=at(one, 0.8))
    assert (one.sheet["transcript"], one.sheet["edited_by"]["transcript"]) == ("that", "model")
    one = tab(folder.app(), ids[0])
    one.set("end", at_ms=whole["end_ms"] - 1)
    assert (one.sheet["transcript"], one.sheet["words"]) == ("that cup", whole["words"])


@pytest.mark.parametrize("merges", [False, True])
def test_time_trimmed_off_a_withheld_interaction_stays_withheld(folder, ids, tab, merges):
    one = tab(folder.app(), ids[0])
    one.set("status", value="withheld")
    start_ms, end_ms = one.sheet["start_ms"], one.sheet["end_ms"]
    if merges:
        one.set("merge", neighbour="next")
    one.set("start", at_ms=end_ms + 50 if merges else end_ms - 500)
    one.set("status", value="accepted", frees=True)
    assert one.sheet["status"] == "accepted"
    one.set("add", at_ms=start_ms, end_ms=start_ms + 1000)
    assert folder.prepared()[one.id].status == one.sheet["status"] == "withheld"


@pytest.mark.parametrize("withheld", [0, 1])
def test_a_withheld_part_of_a_merge_is_freed_only_when_that_is_asked_for(
    folder, ids, tab, withheld
):
    one = tab(folder.app(), ids[withheld])
    one.set("status", value="withheld")
    one.open(ids[0]).set("merge", neighbour="next")
    assert one.set("status", value="accepted").json["sheet"]["status"] == "withheld"
    assert one.set("status", value=None, frees=True).json["sheet"]["status"] is None
    assert folder.prepared()[ids[0]].status is None
    assert one.undo().json["sheet"]["status"] == "withheld"


def test_a_transcript_is_checked_only_while_it_is_accepted(folder, ids, tab):
    one = tab(folder.app(), ids[1])
    one.set("status", value="accepted")
    assert (one.sheet["edited_by"]["transcript"], one.flags) == ("model", [])
    one.set("status", value=None)
    assert (one.sheet["edited_by"], one.flags) == ({}, ["doubtful_transcript"])


def test_reaching_into_a_neighbour_is_flagged_and_its_withholding_explained(folder, ids, tab):
    one = tab(folder.app(), ids[1])
    one.set("status", value="withheld")
    inside_ms = at(one, 1)
    one.open(ids[0]).set("end", at_ms=inside_ms)
    assert ("overlap" in one.flags, one.sheet["status"]) == (True, "withheld")
    one.set("status", value="accepted")
    assert "overlapping a withheld one" in one.sheet["excluded"]
    assert "overlap" in one.open(ids[1]).flags
    assert released_ns(folder) == []
