import json
import re

import numpy as np
import pytest
from pympi import Eaf

import deixis
from deixis import InputError, Session
from deixis.recorder.importing import import_paths
from deixis.sessions import Item, StreamInfo
from tests.fakes.clocks import Clock, host_ns, pressed, write_session
from tests.fakes.media import write_media

CLEAN = "time,name\n0.5,start\n1.25,canonical\n2,end\n"
EXPECTED = [(0.5, "start"), (1.25, "canonical"), (2, "end")]


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    return [write_media(folder / f"{name}.mp4", range(n)) for name, n in (("a", 75), ("b", 76))]


@pytest.fixture
def add(tmp_path):
    def add(text, *media, **options):
        (tmp_path / "marks.csv").write_bytes(text.encode())
        paths = [tmp_path / "marks.csv", *media]
        return import_paths(paths, tmp_path / "sessions" / "s", "P01", options={"marks": options})

    return add


def marks(report, device="a"):
    stream = Session(report.session).streams[f"{device}.marks"]
    assert stream.clock == f"{device}.file"
    return [(item.time_ns / 1e9, item.data) for item in stream]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffTime;Name\r\n0,5;Start\r\n1,25;CANONICAL\r\n;\r\n2;End \r\n",
        "Kitchen, take 2\n\nname\ttime (s)\tnote\nend\t2\t\nstart\t.5\tlate\ncanonical\t1.25\n",
        "time,name\n0.5,(start)\n1.25,canonical!\n2,End.\n",
        "time,event\n0:00.5,start\n00:00:01.250,canonical\n0:02,end\n",
    ],
)
def test_marks_as_people_save_them(add, films, text):
    report = add(text, films[0])
    assert (marks(report), report.lacks) == (EXPECTED, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,name\n1,start\nsoon,end\n", 'marks.csv:3: time "soon" is not a number'),
        ("time,name\n-1,start\n", "not a time in seconds"),
        ("time,name\n1,\n", "has no name"),
        ("time,name\n,start\n", "has no time"),
        ("time;name\n1,250;start\n", "could mean 1250 or 1.250"),
        ("time,name\n500,start\n2000,end\n", "Give times in seconds"),
        ("time,name\n", "no marks"),
        ("Time,Behavior,Status\n1,refer,START\n", 'marks.csv:2: "refer" lacks its START or STOP'),
        ("Observation id,Time,Behavior\na,1,start\nb,2,end\n", "2 observations"),
        ("0.5\t2.0\tone\n1.5\t2.5\ttwo\n", "marks.csv:2: this interaction overlaps"),
        ("0.5,start\n2,end\n", "with the header `time,name`"),
        ("when,what\n1,start\n", "no column named time, name"),
    ],
)
def test_a_table_that_is_unclear_is_refused(add, films, text, message):
    with pytest.raises(InputError, match=message):
        add(text, films[0])


@pytest.mark.parametrize(
    "text",
    [
        "0.500000\t0.500000\tstart\n1.250000\t1.250000\tCanonical\n2.000000\t2.000000\tend\n",
        "0,500000\t2,000000\tthat cup\r\n\\\t80,0\t900,0\r\n1,250000\t1,250000\tcanonical\r\n",
        "Observation id\t1\n\nPlayer #1\ta.mp4\nTime\tSubject\tBehavior\tStatus\n"
        "0.500\tP01\trefer\tSTART\n1.250\tP01\tcanonical\tPOINT\n2.000\tP01\trefer\tSTOP\n",
        "Observation id,Behavior,Behavior type,Time\n"
        "1,refer,START,0.500\n1,canonical,POINT,1.250\n1,refer,STOP,2.000\n",
        "Behavior,Behavior type,Start (s),Stop (s)\nrefer,STATE,0.5,2\ncanonical,POINT,1.25,1.25\n",
        "default\t\t00:00:00.500\t0.5\t00:00:02.000\t2.0\t00:00:01.500\t1.5\tthat cup\n"
        "canonical\t\t00:00:01.250\t1.25\t00:00:01.290\t1.29\t00:00:00.040\t0.04\t\n",
    ],
    ids=["Audacity", "regions", "BORIS 7", "BORIS 8", "aggregated", "ELAN's text"],
)
def test_marks_from_other_tools(add, films, text):
    report = add(text, films[0])
    assert (marks(report), report.lacks) == (EXPECTED, [])


def test_elans_tier_of_interactions_is_chosen_or_asked_for(films, tmp_path):
    document = Eaf()
    document.add_linked_file("file:///a.mp4", time_origin=250)
    spans = {"refer": [(250, 750), (750, 1750)], "gesture": [(0, 9)], "canonical": [(900, 1100)]}
    for tier, annotations in spans.items():
        document.add_tier(tier)
        for span_ms in annotations:
            document.add_annotation(tier, *span_ms)
    document.to_file(tmp_path / "a.eaf")
    paths = [tmp_path / "a.eaf", films[0]]
    with pytest.raises(InputError, match="which of gesture, refer are the interactions"):
        import_paths(paths, tmp_path / "s", "P01")
    report = import_paths(paths, tmp_path / "s", "P01", options={"marks": {"tier": "refer"}})
    assert marks(report) == [EXPECTED[0], (1, "end"), (1, "start"), *EXPECTED[1:]]


def test_an_exported_document_counts_from_the_start_of_the_device_it_is_given_to(films, tmp_path):
    document = Eaf()
    document.add_property("starts_ms.a", "4000")
    document.add_annotation("default", 4500, 6000)
    document.to_file(tmp_path / "a.eaf")
    report = import_paths([films[0], tmp_path / "a.eaf"], tmp_path / "s", "P01")
    assert marks(report) == [(0.5, "start"), (2, "end")]


TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = 3
tiers? <exists>
size = 2
item []:
    item [1]:
        class = "IntervalTier"
        name = "speech"
        xmin = 0
        xmax = 3
        intervals: size = 3
        intervals [1]:
            xmin = 0
            xmax = 0.5
            text = ""
        intervals [2]:
            xmin = 0.5
            xmax = 2
            text = "die ""grüne"" Tasse"
        intervals [3]:
            xmin = 2
            xmax = 3
            text = " "
    item [2]:
        class = "TextTier"
        name = "canonical"
        xmin = 0
        xmax = 3
        points: size = 1
        points [1]:
            number = 1.25
            mark = "x"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("short", [False, True])
def test_praats_labelled_intervals_are_the_interactions(films, tmp_path, encoding, short):
    lines = TEXTGRID.splitlines()
    if short:
        lines[3:] = [re.sub(r".*(= |\? )", "", line) for line in lines[3:] if line[-1] != ":"]
    (tmp_path / "a.TextGrid").write_text("\n".join([*lines, ""]), encoding, newline="\r\n")
    report = import_paths([films[0], tmp_path / "a.TextGrid"], tmp_path / "s", "P01")
    assert (marks(report), report.lacks) == (EXPECTED, [])


def test_a_textgrid_that_is_cut_off_is_refused(films, tmp_path):
    (tmp_path / "a.TextGrid").write_text(TEXTGRID[:400], "utf-8")
    with pytest.raises(InputError, match="not a TextGrid"):
        import_paths([films[0], tmp_path / "a.TextGrid"], tmp_path / "s", "P01")


def test_spans_are_never_taken_for_the_pauses_of_a_missed_press(add, films, tmp_path):
    spans_s = [(0.1, 0.2), (0.3, 0.4), (0.5, 0.6), (0.7, 2), (2.1, 2.2), (2.3, 2.4), (2.5, 2.6)]
    add("".join(f"{start:.1f}\t{end:.1f}\tcup\n" for start, end in spans_s), films[0])
    found = prepared(tmp_path).interactions
    assert [(each.start_ns / 1e9, each.end_ns / 1e9) for each in found] == spans_s
    assert {each.flags for each in found} == {("no_canonical",)}


@pytest.mark.parametrize("name", ["discrad", "Discarded", "discard this one", "cannonical", "send"])
def test_a_name_that_is_nearly_a_marks_is_refused_unless_it_is_meant(add, films, name):
    with pytest.raises(InputError, match=rf'marks.csv:5: "{name}" is no mark. Did you mean'):
        add(f"{CLEAN}2.5,{name}\n", films[0])
    report = add(f"{CLEAN}2.5,{name}\n", films[0], other=[name])
    assert (marks(report)[-1], report.lacks) == ((2.5, name), [])


def test_an_unknown_or_late_mark_is_kept_and_reported(add, films):
    report = add("time,name\n0,start\n1,cough\n9,end\n", films[0])
    assert len(marks(report)) == 3
    assert "marks.csv:4 on, marks come after the end" in report.lacks[0]
    assert "'cough' is ignored" in report.lacks[1]


def test_marks_need_one_recording_to_count_from(add, films):
    with pytest.raises(InputError, match="Import both in one command"):
        add(CLEAN)
    with pytest.raises(InputError, match=r"start of a or b\? .* marks\.of=a"):
        add(CLEAN, *films)
    assert marks(add(CLEAN, *films, of="b"), "b") == EXPECTED
    assert marks(add(CLEAN, of="a"), "a") == EXPECTED


def test_marks_belong_to_the_media_imported_with_them(add, films):
    add(CLEAN, films[0])
    assert marks(add(CLEAN, films[1]), "b") == EXPECTED


def test_a_corrected_table_takes_the_place_of_the_last(add, films):
    add(CLEAN, films[0])
    assert len(add(CLEAN, films[0]).skipped) == 2
    assert marks(add(CLEAN.replace("0.5", "0.75"), films[0]))[0] == (0.75, "start")
    assert marks(add(CLEAN)) == EXPECTED


def test_a_table_that_is_replaced_is_kept_and_can_be_chosen(add, films, tmp_path):
    def starts_s(*segmenter):
        return [each.start_ns / 1e9 for each in prepared(tmp_path, *segmenter).interactions]

    add("time,name\n0.1,start\n0.2,canonical\n0.3,end\n", films[0])
    [note] = add("time,name\n2,start\n2.2,canonical\n2.5,end\n").lacks
    assert "3 marks imported before, which are kept as a.marks-1" in note
    assert starts_s() == [2]
    assert starts_s("{use: keystroke, stream: a.marks-1}") == [0.1]


def test_a_table_with_no_bounds_adds_to_the_one_before(add, films):
    add(CLEAN, films[0])
    report = add("time,name\n2.5,discard.\n")
    assert (marks(report), report.lacks) == ([*EXPECTED, (2.5, "discard")], [])


def test_imported_marks_become_an_interaction(add, films, cli, tmp_path):
    add(CLEAN, films[0])
    (tmp_path / "study.yaml").write_text("")
    assert cli("run", tmp_path / "study.yaml", "--until", "segment", "--out", tmp_path).code == 0
    found = json.loads((tmp_path / "interactions.jsonl").read_text())
    assert found["end_ns"] - found["start_ns"] == 1_500_000_000
    assert found["canonical_ns"] == [found["start_ns"] + 750_000_000]


def prepared(folder, segmenter="keystroke"):
    (folder / "study.yaml").write_text(
        f"prepare: {{segmenter: {segmenter}, transcriber: null, tracker: null}}"
    )
    return deixis.run(folder / "study.yaml").study


def test_the_warning_about_an_untied_clock_gives_a_command_that_ties_it(
    add, films, cli, tmp_path, monkeypatch, capsys
):
    add(CLEAN, *films, of="a")
    monkeypatch.chdir(tmp_path)
    prepared(tmp_path)
    command = " ".join(capsys.readouterr().err.split()).split("`")[-2].split()
    assert command[-1] == "marks.of=b"
    for device, time_s in (("b", 0.44), ("a", 1.24)):
        (tmp_path / "clap.csv").write_text(f"time,name\n{time_s},Clap\n")
        finished = cli(*command[1:-1], f"marks.of={device}")
        assert (finished.code, "Warning" in finished.err) == (0, False)
    study = prepared(tmp_path)
    assert study.sessions["s"].clocks["b.file"]["offset_ns"] == -800_000_000
    assert len(study.interactions) == 1


@pytest.mark.parametrize("clock", ["device", "host"])
def test_marks_for_a_recorded_session_replace_the_recorders(add, films, tmp_path, clock):
    image, stamp = np.zeros((16, 16, 3), np.uint8), Clock() if clock == "device" else host_ns
    write_session(
        tmp_path / "sessions" / "s",
        [StreamInfo("color", "video", clock, 10)],
        exo=[Item("color", stamp(n / 10), image, host_ns(n / 10)) for n in range(50)],
        keys=pressed([(0.25, "start"), (1, "canonical"), (1.75, "end")]),
    )

    def starts_ns(*segmenter):
        return [each.start_ns for each in prepared(tmp_path, *segmenter).interactions]

    assert "only synchronise a" in add(CLEAN, films[0]).lacks[0]
    assert starts_ns() == host_ns([0.25])
    assert "prepare.segmenter.stream: keys.marks" in add(CLEAN, of="exo").lacks[0]
    assert starts_ns() == host_ns([0.5])
    assert starts_ns("{use: keystroke, stream: keys.marks}") == host_ns([0.25])
