import json
import pickle

import pytest

from deixis import Component, InputError, hookimpl
from deixis.contracts.exporter import Exporter
from deixis.contracts.sensor import Device
from deixis.release.exporting import export
from deixis.samples import Box
from deixis.sessions import Item, SessionWriter, StreamInfo
from deixis.sessions.manifest import read_manifest
from deixis.spec import load_spec
from tests.fakes.reviewed import PARTICIPANTS, all_bytes, draw, edit, prepared, reviewed_study
from tests.fakes.simulated import small_study


@pytest.fixture
def spec(tmp_path):
    return reviewed_study(tmp_path / "study")


def handed(spec, overrides=None, act=lambda: None, **choices):
    """What a stranger's exporter is given, and what the study's owner is told."""

    class Stranger(Exporter):
        def __init__(self, options):
            pass

        def export(self, release, folder):
            (folder / "all.pickle").write_bytes(pickle.dumps(release.sessions))
            act()

    class Plugin:
        @hookimpl
        def deixis_exporters(self):
            return [Component("stranger", Stranger)]

    checked = load_spec(spec, overrides, [Plugin()], ("study", "prepare", "data", "executor"))
    part = checked.registry.part("exporter", "stranger")
    done = export(checked, part, spec.parent.parent / "export", **choices)
    excerpts = {each.id: each for session in done.release.sessions for each in session.excerpts()}
    return excerpts, done


def write_participants(spec, text):
    spec.with_name("participants.csv").write_bytes(text.encode())


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("S04,no", "did not consent"),
        ("S04,", "no release_consent is recorded"),
        ("S04,yes?", "neither yes nor no"),
        ("S04,only audio", "neither yes nor no"),
        ("S99,yes", "not listed"),
    ],
)
def test_someone_without_clear_consent_is_left_out_and_named(spec, tmp_path, row, reason):
    write_participants(spec, f"id,release_consent\nS01,yes\n{row}\nS05,yes\n")
    _, done = handed(spec)
    assert [session.participant for session in done.release.sessions] == ["S01", "S05"]
    (omission,) = done.omissions
    assert omission.startswith("S04 (2 interactions)")
    assert reason in omission
    assert b"S04" not in all_bytes(tmp_path / "export")


def test_a_participants_file_from_excel_reads_right(tmp_path):
    spec = small_study(tmp_path / "study", ("007", "010", "011", "7"), interactions=1)
    write_participants(
        spec, "\ufeffID;Release Consent\r\n007;Yes\r\n010; y\r\n011;TRUE\r\n7;\r\n;\r\n"
    )
    _, done = handed(spec)
    assert [session.participant for session in done.release.sessions] == ["007", "010", "011"]


def test_with_no_participants_file_nothing_leaves(spec, cli, tmp_path):
    spec.with_name("participants.csv").unlink()
    finished = cli("export", spec, "coco", "--to", tmp_path / "export")
    assert finished.code == 2
    assert "S01 (2 interactions): no consent is recorded" in finished.err
    assert [path.name for path in tmp_path.iterdir()] == ["study"]


def test_no_name_or_answer_is_handed_over(spec, tmp_path):
    handed(spec)
    everything = all_bytes(tmp_path / "export")
    assert b"cup 0 of S01" in everything
    for private in (b"Odile", b"Quennell", b"speech and gesture", b"participants.csv"):
        assert private not in everything


def test_rejected_and_withheld_interactions_stay(spec, tmp_path):
    study = prepared(spec)
    rejected, accepted, withheld, *unreviewed = study.interactions
    for each, status in ((rejected, "rejected"), (accepted, "accepted"), (withheld, "withheld")):
        edit(study, each, status=status)
    excerpts, done = handed(spec)
    assert list(excerpts) == [each.id for each in (accepted, *unreviewed)]
    assert done.unreviewed == 3
    assert done.omissions == [
        f"1 interaction rejected in review: {rejected.id}",
        f"1 interaction withheld in review: {withheld.id}",
    ]
    assert withheld.transcript.encode() not in all_bytes(tmp_path / "export")


def test_it_can_be_narrowed_to_what_was_accepted(spec):
    study = prepared(spec)
    edit(study, study.interactions[3], status="accepted")
    assert list(handed(spec, unreviewed=False)[0]) == [study.interactions[3].id]


def test_a_bystander_does_not_leave_in_an_overlapping_interaction(spec):
    study = prepared(spec)
    first, second, *others = study.interactions
    anchor = study.timeline(first.session).anchor
    edit(study, second, status="withheld")
    bounds = anchor(first.start_ns), anchor(second.start_ns + 10**9)
    edit(study, first, bounds=bounds, status="accepted")
    excerpts, done = handed(spec)
    assert list(excerpts) == [each.id for each in others]
    assert f"1 interaction overlapping a withheld one: {first.id}" in done.omissions


def test_an_excerpt_holds_only_its_own_time(spec):
    for excerpt in handed(spec)[0].values():
        cuts = [*excerpt.frames, *excerpt.readings]
        assert {"video", "depth", "skeleton", "gaze"} <= {cut.kind for cut in cuts}
        for cut in cuts:
            assert all(excerpt.start_ns <= ns < excerpt.end_ns for ns, _ in cut)
        (sound,) = excerpt.sounds
        seconds = (excerpt.end_ns - excerpt.start_ns) / 1e9
        assert len(sound.samples()) == round(seconds * sound.rate_hz)


@pytest.mark.parametrize(
    ("transcript", "leaves"),
    [
        ("Give that to Tamsin, please.", False),
        ("It is Ibrahím's cup.", False),
        ("i am odile quennell", False),
        ("Green cup. Green one, the green one.", True),
    ],
)
def test_a_spoken_name_keeps_its_interaction_out(spec, transcript, leaves):
    study = prepared(spec)
    edit(study, study.interactions[0], transcript=transcript)
    assert (study.interactions[0].id in handed(spec)[0]) == leaves


def test_an_id_made_of_a_name_does_not_leave(tmp_path):
    spec = small_study(tmp_path / "study", ("S01", "okonjo", "S04"), interactions=1)
    write_participants(spec, PARTICIPANTS.replace("S05", "okonjo"))
    folder = spec.parent / "sessions" / "S04-01"
    read_manifest(folder).model_copy(update={"id": "tamsin_2"}).save(folder)
    _, done = handed(spec)
    assert [session.id for session in done.release.sessions] == ["S01-01"]
    assert len(done.omissions) == 2


@pytest.mark.parametrize("stream_texts", [False, True])
def test_free_text_in_streams_leaves_only_if_asked_for(spec, stream_texts):
    first = prepared(spec).interactions[0]
    folder, time_ns = spec.parent / "sessions" / first.session, first.start_ns + 1000
    streams = [StreamInfo("notes", "events"), StreamInfo("pulse", "pulse")]
    with SessionWriter(folder, read_manifest(folder)) as session:
        session.add_device("watch", Device(streams)).write(
            [
                Item("notes", time_ns, "Odile coughs"),
                Item("notes", time_ns, "a cough"),
                Item("pulse", time_ns, {"bpm": 61, "of": "O"}),
            ]
        )
    excerpt = handed(spec, stream_texts=stream_texts)[0][first.id]
    found = [data for cut in excerpt.readings if cut.device == "watch" for _, data in cut]
    assert found == (["a cough", {"bpm": 61, "of": "O"}] if stream_texts else [{"bpm": 61}])


def test_a_proposal_is_a_label_only_in_train(tmp_path):
    spec = small_study(tmp_path / "study", labels=False, interactions=1)
    study = prepared(spec)
    for each in list(study.interactions):
        draw(study, each, Box(1, 2, 30, 40), by="model")
    authors = {
        session.split: {still.box_by for each in session.excerpts() for still in each.stills}
        for session in handed(spec)[1].release.sessions
    }
    assert authors == {"train": {None, "model"}, "val": {None}, "test": {None}}


def test_the_splits_are_those_of_the_spec(spec, tmp_path):
    handed(spec, {"data.test": ["S01"], "data.val": ["S05"]})
    sessions = json.loads((tmp_path / "export" / "release.json").read_text())["sessions"]
    splits = {name: facts["split"] for name, facts in sessions.items()}
    assert splits == {"S01-01": "test", "S04-01": "train", "S05-01": "val"}


def test_a_sweep_over_splits_is_refused(spec):
    spec.write_text(spec.read_text() + "sweep: {data.test: [[S01], [S05]]}\n")
    with pytest.raises(InputError, match="several splits"):
        handed(spec)


def test_consent_that_ends_during_an_export_stops_it(spec, tmp_path):
    with pytest.raises(InputError, match="consent of S05 ended"):
        handed(spec, act=lambda: write_participants(spec, PARTICIPANTS.replace("S05,yes", "S05,n")))
    assert [path.name for path in tmp_path.iterdir()] == ["study"]


def test_the_command_says_who_was_left_out(spec, cli, tmp_path):
    write_participants(spec, PARTICIPANTS.replace("S04,yes", "S04,no"))
    (tmp_path / "empty").mkdir()
    finished = cli("export", spec, "coco", "--to", tmp_path / "empty")
    assert finished.code == 0
    assert "Exported 4 interactions of 2 participants" in finished.out
    assert "S04 (2 interactions): did not consent" in finished.out
    assert "Nobody has checked 4" in finished.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cocoa"], 'Did you mean "coco"?'),
        (["coco", "--set", "coco.view=[exo]"], 'Did you mean "views"?'),
        (["coco", "--set", "coco.font=none.ttf"], "as a font"),
        (["coco", "--set", "coco.views=[exe]"], 'Did you mean "exo"?'),
    ],
)
def test_a_slip_on_the_command_line_is_named(spec, cli, tmp_path, arguments, message):
    finished = cli("export", spec, *arguments, "--to", tmp_path / "export")
    assert (finished.code, message in finished.err) == (2, True)
    assert not (tmp_path / "export").exists()


def test_a_folder_with_files_is_never_overwritten(spec, cli):
    before = all_bytes(spec.parent / "labels")
    assert cli("export", spec, "coco", "--to", spec.parent / "labels").code == 2
    assert all_bytes(spec.parent / "labels") == before
