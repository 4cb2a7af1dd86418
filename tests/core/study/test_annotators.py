from dataclasses import replace

import pytest

from deixis import InputError
from deixis.study import UNNAMED, BlurRegion, BoxLabel, Conflict, Edit, Phases, in_share
from tests.fakes.clocks import host_ns

FIRST, SECOND = "A-001001000", "A-001007000"


def edit(study, name=FIRST, **values):
    edits = {key: None if value is None else Edit(value) for key, value in values.items()}
    return study.save(name, replace(study.label(name), **edits))


def draw(study, box_px, by="person"):
    frame = study.timeline("A")["exo.color"].moment(15)
    study.save(FIRST, study.label(FIRST).with_box(BoxLabel(frame, box_px, by)))


@pytest.fixture
def study(site):
    site.record()
    return site.prepare()


def test_an_annotator_sees_nobody_elses_labels_and_no_proposal(study):
    draw(study, (1, 1, 5, 5), by="model")
    edit(study, SECOND, status="withheld", transcript="the lamp", perspective="robot")
    ana = study.as_annotator("Ana")
    assert [(e.status, e.perspective, e.boxes) for e in ana.interactions] == [(None, None, ())] * 2
    assert (ana[SECOND].transcript, ana.labelled()) == ("sound 6", set())
    edit(ana, status="accepted")
    assert (study.annotators, study.as_annotator(" ANA ").labelled()) == ([UNNAMED, "Ana"], {FIRST})


def test_the_first_verdict_counts_until_it_is_settled(site, study):
    ana, ben = study.as_annotator("Ana"), study.as_annotator("Ben")
    draw(ana, (1, 1, 5, 5))
    edit(ana, transcript="Ana's")
    edit(ben, transcript="Ben's", status="accepted")
    counting = site.prepare()
    assert (counting[FIRST].transcript, counting[FIRST].boxes[0].box_px) == ("Ben's", (1, 1, 5, 5))

    before = counting.label(FIRST)
    settled = edit(counting, transcript="neither")
    again = site.prepare()
    assert (again[FIRST].transcript, again.label(FIRST).settled) == ("neither", True)
    assert [again.as_annotator(n)[FIRST].transcript for n in ("Ana", "Ben")] == ["Ana's", "Ben's"]
    assert again.annotators == ["Ana", "Ben"]
    again.save(FIRST, replace(before, revision=settled.revision), verbatim=True)
    assert (again[FIRST].transcript, again.label(FIRST).settled) == ("Ben's", False)


def test_anyones_withholding_and_blurring_hold_for_all(site, study):
    edit(study, status="accepted")
    ben, region = study.as_annotator("Ben"), BlurRegion("exo.color", (1, 1, 5, 5))
    ben.save(FIRST, replace(ben.label(FIRST), blur=(region,)))
    edit(study, perspective="robot")  # which settles it
    edit(ben, status="withheld", bounds=tuple(map(ben.timeline("A").anchor, host_ns([1, 9]))))
    assert [each.status for each in site.prepare().interactions] == ["withheld", "withheld"]
    assert site.prepare()[FIRST].blur == (region,)
    edit(ben, status=None)
    assert [each.status for each in site.prepare().interactions] == ["accepted", None]


def test_annotators_conflict_only_with_themselves(study):
    ana, ben = study.as_annotator("Ana"), study.as_annotator("Ben")
    stale = ana.label(FIRST)
    edit(ben, status="accepted")
    ana.save(FIRST, replace(stale, status=Edit("rejected")))
    with pytest.raises(Conflict):
        ana.save(FIRST, replace(stale, status=Edit("accepted")))


def test_corrected_phases_survive_preparing(site, study):
    onset, hold = map(study.timeline("A").anchor, host_ns([2, 3]))
    edit(study, gestures=(Phases("left", onset, hold, None, None),))
    edit(study, SECOND, gestures=())
    first, second = site.prepare().interactions
    assert (first.gestures, second.gestures) == (
        (Phases("left", *host_ns([2, 3]), None, None),),
        (),
    )
    with pytest.raises(ValueError, match="in that order"):
        edit(study, gestures=(Phases("left", hold, onset, None, None),))


@pytest.mark.parametrize("name", ["", " ", "a\0b", "x" * 65])
def test_a_name_that_cannot_be_shown_is_refused(study, name):
    with pytest.raises(InputError, match="annotator's name"):
        study.as_annotator(name)


def test_a_share_depends_on_its_seed_and_not_on_the_order():
    ids = [f"S-{number}" for number in range(30)]
    tenth, half = in_share(ids, 0.1), in_share(ids[::-1], 0.5)
    assert (len(tenth), len(half), tenth < half) == (3, 15, True)
    assert in_share(ids, 0.5, seed=1) != half
