import shutil
from dataclasses import replace

import pytest

from deixis.samples import Box
from deixis.study import BoxLabel, Conflict, CueLabel, Edit, Label
from deixis.study.editing import Editor
from tests.fakes.clocks import host_ns

FIRST, SECOND = "A-001001000", "A-001007000"
BOX = Box(1, 2, 9, 12)
MARKS = [
    *[(1, "start"), (1.5, "begin"), (3.02, "canonical"), (5, "end")],
    *[(7, "start"), (7, "begin"), (9.02, "canonical"), (10, "stop"), (10.5, "begin")],
    *[(12, "canonical"), (13, "end"), (13, "stop")],
]


def camera_late(ms):
    """A synchronizer that puts every frame this much earlier."""
    return {"synchronizer": {"latency_ms": {"exo.device": ms}}}


def edit(study, name=FIRST, **values):
    edits = {key: Edit(value) for key, value in values.items()}
    return study.save(name, replace(study.label(name), **edits))


def draw(study, frame=15, box=BOX, by="person"):
    moment = study.timeline("A")["exo.color"].moment(frame)
    return study.save(FIRST, study.label(FIRST).with_box(BoxLabel(moment, box, by)))


@pytest.fixture
def study(site):
    site.record(marks=MARKS)
    return site.prepare()


def test_every_edit_survives_preparing_again_from_nothing(site, study):
    timeline = study.timeline("A")
    bounds = timeline.anchor(host_ns(2)), timeline.anchor(host_ns(4.5))
    canonical = (timeline["exo.color"].moment(20),)
    edit(study, transcript="that cup", perspective="robot", bounds=bounds, canonical=canonical)
    draw(study, frame=20)
    saved = edit(study, status="accepted")
    shutil.rmtree(site.folder / ".deixis")
    again = site.prepare(transcriber={"use": "length", "prefix": "other"})[FIRST]
    assert again == saved
    assert [again.start_ns, *again.canonical_ns, again.end_ns] == host_ns([2, 4, 4.5])
    assert (again.transcript, again.status, again.flags) == ("that cup", "accepted", ())
    assert again.box("exo.color", host_ns(4)).box_px == BOX
    assert set(again.edited_by.values()) == {"person"}


def test_words_that_were_read_stay_under_another_transcriber(site, study):
    anchor = study.timeline("A").anchor
    edit(study, bounds=(anchor(host_ns(1)), anchor(host_ns(4))))
    other = {"transcriber": {"use": "length", "prefix": "other"}}
    assert [each.transcript for each in site.prepare(**other).interactions] == [
        "sound 4",
        "other 6",
    ]
    edit(study, SECOND, status="accepted")
    again = site.prepare(**other)
    assert (again[SECOND].transcript, again.words(SECOND)) == ("sound 6", study.words(SECOND))


def test_corrected_words_have_the_time_of_what_they_replace(study):
    [heard] = study.words(FIRST)
    edit(study, transcript="that cup")
    that, cup = study.words(FIRST)
    assert (that.text, that.start_ns, cup.end_ns) == ("that", heard.start_ns, heard.end_ns)


def test_accepting_confirms_a_transcript_and_makes_nobody_its_author(study):
    assert study[FIRST].origin("transcript") == "model"
    assert edit(study, status="accepted").origin("transcript") == "confirmed"
    assert edit(study, transcript="that cup").origin("transcript") == "person"
    assert edit(study, transcript="sound 4").origin("transcript") == "confirmed"


def test_a_proposal_is_used_only_with_the_words_that_it_was_made_for(site, study):
    draw(study, by="model")
    assert edit(study, transcript="Sound 4.").boxes
    assert edit(study, transcript="the lamp").boxes == site.prepare()[FIRST].boxes == ()


def test_a_drawn_ray_settles_that_no_gesture_was_found(study):
    timeline, derived = study.timeline("A"), replace(study[FIRST], flags=("no_gesture",))
    drawn = Label(cues=(CueLabel(timeline["exo.color"].moment(15), (8, 1, 4, 6)),))
    editors = (Editor(timeline, {FIRST: label}, [derived]) for label in (Label(), drawn))
    assert [each.edited(derived).flags for each in editors] == [("no_gesture",), ()]


class TestSynchronisingAgain:
    def test_a_small_change_moves_nothing(self, site, study):
        draw(study)
        saved = edit(study, status="accepted")
        assert site.prepare(**camera_late(20))[FIRST] == saved

    def test_a_box_whose_frame_is_no_longer_canonical_is_flagged_and_unused(self, site, study):
        draw(study)
        shifted = site.prepare(**camera_late(90))  # frame 16 is now the nearest
        assert (shifted[FIRST].boxes, shifted[FIRST].flags) == ((), ("box_moved",))
        assert draw(shifted, frame=16).flags == ()
        assert [box.index for box in site.prepare()[FIRST].boxes] == [15]

    def test_a_chosen_frame_keeps_its_box(self, site, study):
        edit(study, canonical=(study.timeline("A")["exo.color"].moment(15),))
        draw(study)
        assert [box.index for box in site.prepare(**camera_late(90))[FIRST].boxes] == [15]


class TestMoved:
    @pytest.fixture
    def moved(self, site, study):
        edit(study, transcript="that cup", status="accepted")
        return site.prepare(**camera_late(500))

    def test_it_is_flagged_and_no_longer_accepted(self, moved):
        assert (moved[FIRST].flags, moved[FIRST].status) == (("label_moved",), None)
        assert moved[SECOND].flags == ()

    def test_accepting_it_again_settles_it(self, moved):
        settled = edit(moved, status="accepted")
        assert (settled.flags, settled.status) == ((), "accepted")

    def test_another_edit_does_not_accept_it(self, moved):
        assert "label_moved" in draw(moved, frame=18).flags
        assert edit(moved, perspective="speaker").status is None

    def test_undoing_brings_the_flag_back(self, moved):
        before = moved.label(FIRST)
        revision = edit(moved, status="accepted").revision
        undone = moved.save(FIRST, replace(before, revision=revision), verbatim=True)
        assert (undone.flags, undone.status) == (("label_moved",), None)


class TestSegmentingOtherwise:
    def test_a_label_whose_interaction_is_gone_is_kept_but_not_used(self, site, study, capsys):
        edit(study, transcript="that cup", status="accepted")
        other = site.prepare(segmenter={"start": "begin"})
        heir = other["A-001001500"]
        assert (heir.flags, heir.status, heir.edited_by) == (("label_orphaned",), None, {})
        assert other.orphans == [FIRST]
        assert "no longer found" in capsys.readouterr().err
        edit(other, heir.id, status="rejected")
        assert site.prepare()[FIRST].transcript == "that cup"

    def test_withheld_time_stays_withheld_under_another_id(self, site, study):
        edit(study, status="withheld")
        other = site.prepare(segmenter={"start": "begin"})
        assert [each.status for each in other.interactions] == ["withheld", None, None]

    def test_both_halves_of_a_withheld_interaction_are_withheld(self, site, study):
        edit(study, SECOND, status="withheld")
        halved = site.prepare(segmenter={"start": "begin", "end": "stop"})
        assert [each.status for each in halved.interactions] == [None, "withheld", "withheld"]


def test_bounds_that_reach_into_withheld_time_are_withheld_at_once(study):
    anchor = study.timeline("A").anchor
    edit(study, bounds=(anchor(host_ns(1)), anchor(host_ns(9))))
    edit(study, SECOND, status="withheld")
    assert study[FIRST].status == "withheld"
    edit(study, SECOND, status="accepted")
    assert study[FIRST].status is None


def test_a_proposal_is_unconfirmed_and_never_replaces_a_persons_box(study):
    [proposed] = draw(study, by="model").boxes
    assert (proposed.by, proposed.confirmed) == ("model", False)
    draw(study)
    [kept] = draw(study, box=Box(0, 0, 3, 3), by="model").boxes
    assert (kept.box_px, kept.by, kept.confirmed) == (BOX, "person", True)


def test_two_editors_do_not_overwrite_each_other_unnoticed(site, study):
    other, stale = site.prepare(), study.label(FIRST)
    edit(other, transcript="theirs")
    edit(study, SECOND, transcript="elsewhere")
    with pytest.raises(Conflict) as conflict:
        study.save(FIRST, replace(stale, transcript=Edit("mine")))
    assert conflict.value.current.transcript.value == "theirs"
    assert study.refresh(FIRST).transcript == "theirs"
    assert [each.transcript for each in site.prepare().interactions] == ["theirs", "elsewhere"]


def test_only_what_is_consented_to_and_not_held_back_may_be_released(site, study):
    assert "no consent" in study.why_withheld(study[FIRST])
    study.save(SECOND, Label(status=Edit("withheld")))
    (site.folder / "participants.csv").write_text("id,release_consent\nPA,yes\n")
    consented = site.prepare()
    assert [*map(consented.why_withheld, consented.interactions)] == [None, "withheld"]
