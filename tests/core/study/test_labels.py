import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from deixis import InputError
from deixis.study import Edit, Label
from deixis.study.labels import LabelFile
from deixis.study.recording import Recording
from tests.fakes.clocks import host_ns

VERSION_1 = Path(__file__).with_name("labels-v1.json").read_text(encoding="utf-8")
VERSION_2 = Path(__file__).with_name("labels-v2.json").read_text(encoding="utf-8")


def test_labels_stored_in_version_1_still_apply(site):
    site.record()
    (site.folder / "labels").mkdir()
    (site.folder / "labels/A.json").write_text(VERSION_1, encoding="utf-8")
    first, second = site.prepare().interactions
    assert [first.start_ns, *first.canonical_ns, first.end_ns] == host_ns([1.4, 2, 4.6])
    assert (first.transcript, first.perspective) == ("die grüne Tasse", "speaker")
    assert (first.status, second.status, first.flags) == ("accepted", "withheld", ())
    [box] = first.boxes
    assert (box.index, box.box_px, box.by) == (10, (1.5, 2, 9, 12), "model")


def test_a_transcript_that_version_1_stored_on_accepting_is_no_persons(site):
    site.record()
    (site.folder / "labels").mkdir()
    accepted = VERSION_1.replace("die grüne Tasse", "sound 3")
    (site.folder / "labels/A.json").write_text(accepted, encoding="utf-8")
    assert site.prepare().interactions[0].origin("transcript") == "confirmed"


def test_labels_stored_in_version_2_still_apply(site):
    """Deixis 0.1.1 wrote them in a review with a merge and a split, and showed these values."""
    marks = [(1, 2.02, 4), (5, 6.02, 7), (8, 9.02, 10), (11, 12.02, 14)]
    names = ("start", "canonical", "end")
    site.record(marks=[mark for times in marks for mark in zip(times, names, strict=True)])
    stored = json.loads(VERSION_2)
    checksums = Recording(site.prepare().timeline("A").session).checksums
    for label in stored["interactions"].values():
        label["recording"] = checksums  # they depend on the encoder's version
    (site.folder / "labels").mkdir()
    (site.folder / "labels/A.json").write_text(json.dumps(stored))

    study = site.prepare()
    assert [(e.status, [e.start_ns, e.end_ns], e.transcript) for e in study.interactions] == [
        ("accepted", host_ns([1, 4]), "sound 3"),
        ("withheld", host_ns([5, 10]), "sound 5"),
        (None, host_ns([11, 12.999]), "die grüne Tasse"),
        (None, host_ns([12.999, 14]), ""),
    ]
    first = study.interactions[0]
    assert (first.boxes[0].box_px, first.boxes[0].origin) == ((1, 2, 9, 12), "checked")
    assert (first.cues[0].ray_px, first.blur[0].box_px) == ((8, 1, 4, 6), (0, 0, 4, 4))
    assert (study.annotators, study.orphans) == (["unnamed"], [])


@pytest.mark.parametrize("text", [VERSION_1, VERSION_2], ids=["1", "2"])
def test_saving_migrates_a_file_and_leaves_other_labels_as_they_are(tmp_path, text):
    file = LabelFile(tmp_path / "A.json", "PA")
    file.path.write_text(text, encoding="utf-8-sig", newline="\r\n")  # as Notepad saves it
    file.save({"A-001007000": Label()})
    written, stored = json.loads(file.path.read_bytes()), json.loads(text)
    for each in (written, stored):
        each["interactions"].pop("A-001007000", None)
    assert written == stored | {"version": 3}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 4', "newer Deixis"),
        ('"PA"', '"PB"', 'are of "PB"'),
        ('"withheld"}}', '"withheld"}},', "not JSON .* line"),
        ('"withheld"', '"withhold"', r"A-001007000\.status\.value: .*'withheld'"),
        ('{"status"', '{"staus"', r"A-001007000\.staus"),
        ('"by": "model"', '"bye": "model"', r"boxes\.0\.bye"),
        ('"A-001001000"', '"A-001007000"', '"A-001007000" is given twice'),
        ("9.0, 12.0", "1.0, 12.0", "is empty"),
        ("9.0, 12.0", "Infinity, 12.0", "finite"),
        ("51400000000", "5" * 30, "time_ns"),
        ('"die grüne Tasse"', "[" * 100_000, "not JSON"),
    ],
    ids=lambda text: text[:20],
)
def test_a_file_edited_into_nonsense_is_refused_and_not_overwritten(tmp_path, old, new, message):
    file, text = LabelFile(tmp_path / "A.json", "PA"), VERSION_1.replace(old, new)
    file.path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        file.save({"other": Label()})
    assert file.path.read_text(encoding="utf-8") == text


def test_saves_at_the_same_time_lose_nothing(tmp_path):
    def save(name):
        LabelFile(tmp_path / "A.json", "PA").save({name: Label(transcript=Edit(name))})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, "abcdefgh"))
    assert list(LabelFile(tmp_path / "A.json", "PA").read()) == list("abcdefgh")
