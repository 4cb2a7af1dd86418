import shutil

import pytest

from deixis.samples import Box
from deixis_review.routes import create_app

SHORTER = {"prepare.segmenter": {"use": "keystroke", "end": "canonical", "canonical": "none"}}


def test_every_edit_is_on_disk_as_a_persons_and_survives_prepare(folder, ids, tab):
    one = tab(folder.app(), ids[1])
    assert one.flags == ["doubtful_transcript"]
    start_ms, moment_ms, end_ms = one.frame_ms(-2), one.frame_ms(1), one.frame_ms(3)
    index = one.still["index"] + 1
    one.set("perspective", value="robot")
    one.set("start", at_ms=start_ms, view="exo.color")
    one.set("end", at_ms=end_ms, view="exo.color")
    one.set("moment", number=0, at_ms=moment_ms, view="exo.color")
    one.set("transcript", value="  that\ncup ")
    one.draw([10, 12, 30, 99])
    progress = one.set("status", value="accepted").json["progress"]

    study = folder.prepared()
    kept = study[ids[1]]
    assert (kept.transcript, kept.perspective, kept.status) == ("that cup", "robot", "accepted")
    assert not kept.flags
    video = study.timeline(kept.session)["exo.color"]
    assert list(video.between(kept.start_ns, kept.end_ns)) == list(range(index - 3, index + 3))
    assert [(b.index, b.box_px, b.by) for b in kept.boxes] == [
        (index, Box(10, 12, 30, 48), "person")
    ]
    names = ("status", "transcript", "bounds", "canonical", "perspective")
    assert kept.edited_by == dict.fromkeys(names, "person")
    assert progress == {"open": 5, "accepted": 1}


@pytest.mark.parametrize("same_server", [True, False])
def test_two_tabs_never_overwrite_each_other(folder, ids, tab, same_server):
    app = folder.app()
    one, other = tab(app, ids[0]), tab(app if same_server else folder.app(), ids[0])
    one.set("transcript", value="first")
    assert other.set("transcript", value="second").status_code == 409
    assert folder.label(ids[0])["transcript"]["value"] == "first"
    other.sheet = other.client.get(other.address).json
    assert other.sheet["transcript"] == "first"
    assert other.set("transcript", value="second").status_code == 200
    assert one.undo().status_code == 409


def test_two_tabs_on_one_session_keep_both_their_interactions(folder, ids, tab):
    one, other = tab(folder.app(), ids[0]), tab(folder.app(), ids[1])
    one.set("status", value="rejected")
    other.set("status", value="withheld")
    assert [each.status for each in folder.prepared().interactions[:2]] == ["rejected", "withheld"]


def test_undo_goes_back_through_each_version(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    sheets = [one.sheet, one.draw([1, 1, 9, 9]).json["sheet"]]
    one.set("status", value="accepted")
    for earlier in reversed(sheets):
        assert one.undo().json["sheet"] == earlier


def test_a_box_never_follows_the_moment_unless_a_person_confirms_it(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    one.draw([1, 1, 9, 9])
    one.set("status", value="accepted")
    one.set("moment", number=0, at_ms=one.frame_ms(1), view="exo.color")
    assert one.still["box"] is None
    assert one.flags == ["box_moved"]
    assert ids[0] in one.client.get("/api/worklist").json["ids"]
    one.draw(one.still["offers"][0]["box_px"])
    assert one.flags == []
    assert len(folder.label(ids[0])["boxes"]) == 1
    one.draw(None)
    assert not folder.prepared()[ids[0]].boxes


def test_a_moved_interaction_is_reviewed_again_and_undo_flags_it_again(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    one.set("moment", number=0, at_ms=one.frame_ms(3), view="exo.color")
    one.set("status", value="accepted")
    moved = tab(create_app(folder.prepared(**SHORTER), "study"), ids[0])
    flagged = moved.sheet
    assert (flagged["status"], "label_moved" in moved.flags) == (None, True)
    assert one.sheet["version"] != flagged["version"]
    moved.set("status", value="accepted")
    assert (moved.sheet["status"], "label_moved" in moved.flags) == ("accepted", False)
    assert moved.undo().json["sheet"] == flagged


def test_moments_are_added_removed_and_dropped_by_a_bound(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    first, before_ms = one.still["index"], one.frame_ms(1)
    one.set("moment", at_ms=one.frame_ms(2), view="exo.color")
    one.set("moment", at_ms=one.frame_ms(3), view="exo.color")
    one.set("moment", number=1)
    assert [still["index"] for still in one.exo["stills"]] == [first, first + 3]
    one.set("end", at_ms=before_ms, view="exo.color")
    assert [still["index"] for still in one.exo["stills"]] == [first]
    assert one.flags == []


def test_edits_that_make_no_sense_are_refused_with_the_reason(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    index = one.still["index"]
    refused = {
        "before the end": one.set("start", at_ms=one.sheet["end_ms"] + 100),
        "outside the interaction": one.set("moment", at_ms=one.sheet["end_ms"] + 100),
        "already": one.set("moment", at_ms=one.sheet["moments_ms"][0]),
        "empty": one.draw([70, 1, 90, 9]),
        "canonical frame": one.set("box", view="exo.color", index=index + 1, box_px=[1, 1, 9, 9]),
        "not a video": one.set("box", view="mic.audio", index=index, box_px=[1, 1, 9, 9]),
        "finite": one.draw([1, 1, 9, float("nan")]),
        "20000": one.set("transcript", value="a" * 20_001),
        "'accepted'": one.set("status", value="liked"),
        "JSON": one.client.post("/api/undo", json={"reversal": "{"}),
    }
    for reason, answer in refused.items():
        assert answer.status_code in (400, 422)
        assert reason in answer.json["error"]
    assert folder.label(ids[0]) is None


def test_nothing_is_written_of_a_session_that_was_withdrawn_meanwhile(folder, ids, tab):
    one = tab(folder.app(), ids[0])
    shutil.rmtree(folder.path / "sessions" / "S01-01")
    assert "is gone" in one.set("transcript", value="that cup").json["error"]
    assert folder.label(ids[0]) is None
