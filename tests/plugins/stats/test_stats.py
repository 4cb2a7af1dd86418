import json

import numpy as np
import pytest

from deixis.contracts.sensor import Device
from deixis.sessions import HOST, Item, Mark, SessionWriter, StreamInfo
from tests.fakes.reviewed import edit, prepared
from tests.fakes.simulated import SPEC

SECOND_NS = 10**9
SURVEY = """\
Survey, spring;;;;;;;
ID;Release consent;Full name;E-mail;Age;Robots before;Strategy;Naturalness
01;Yes;Ann Lee;ann@example.org;20;y;Both;4
02;TRUE;Bo Ek;bo@example.org;30;Yes;both ;4,5
03;no;Cy Oh;cy@example.org;prefer not to say;FALSE;[bold]Speech;
04;maybe;Di Vu;di@example.org;40;;\uff22oth.;4
"""


@pytest.fixture
def spec(tmp_path):
    """Two views at 10 and 5 fps, and interactions that last 1, 2 and 3 s."""
    takes = [("01", "lab", "a", [1, 2]), ("02", "lab", "b", [3]), ("03", "park", "a", [1])]
    image = np.zeros((8, 8, 3), np.uint8)
    views = [StreamInfo("exo.color", "video", HOST, 10), StreamInfo("ego.scene", "video", HOST, 5)]
    for who, environment, condition, lengths_s in takes:
        facts = {"environment": environment, "condition": condition, "simulated": True}
        with SessionWriter.create(tmp_path / "sessions" / who, who, **facts) as session:
            rig = session.add_device("rig", Device(views))
            for view in views:
                times_ns = range(10**7, 8 * SECOND_NS, SECOND_NS // view.rate_hz)
                rig.write(Item(view.name, ns, image) for ns in times_ns)
            for start_s, length_s in zip((1, 4), lengths_s, strict=False):
                times_s = {"start": start_s, "canonical": start_s + 0.5, "end": start_s + length_s}
                rig.write(Mark(name, int(s * SECOND_NS)) for name, s in times_s.items())
    (tmp_path / "participants.csv").write_text(SURVEY)
    (tmp_path / "pipeline.yaml").write_text(SPEC)
    return tmp_path / "pipeline.yaml"


def figures(cli, spec, *flags):
    return json.loads(cli("stats", spec, "--json", *flags).out)


def test_the_breakdown_has_the_papers_columns(spec, cli):
    stats = figures(cli, spec)
    assert stats["environment"]["lab"] == {
        "participants": 2,
        "sessions": 2,
        "interactions": 3,
        "frames": 6 * 15,
        "canonical_frames": 3 * 2,
        "mean_duration_s": 2,
        "total_duration_s": 6,
    }
    assert {name: row["frames"] for name, row in stats["condition"].items()} == {"a": 60, "b": 45}
    assert (stats["total"]["interactions"], stats["total"]["mean_duration_s"]) == (4, 1.75)


def test_rejected_interactions_are_not_counted(spec, cli):
    study = prepared(spec)
    edit(study, study.interactions[-1], status="rejected")
    park = figures(cli, spec)["environment"]["park"]
    assert (park["sessions"], park["interactions"], park["mean_duration_s"]) == (1, 0, None)
    assert cli("stats", spec).code == 0


def test_surveys_are_tallied_as_people_type_them(spec, cli):
    surveys = figures(cli, spec)["surveys"]
    assert list(surveys) == ["release_consent", "age", "robots_before", "strategy", "naturalness"]
    assert surveys["release_consent"]["counts"] == {"yes": 2, "no": 1, "maybe": 1}
    assert surveys["robots_before"] == {"answered": 3, "counts": {"yes": 2, "no": 1}}
    assert surveys["strategy"]["counts"] == {"Both": 3, "[bold]Speech": 1}
    assert surveys["naturalness"]["counts"] == {"4": 2, "4.5": 1}
    age = surveys["age"]
    assert (age["mean"], age["sd"], age["min"], age["max"]) == (30, 10, 20, 40)
    assert age["counts"]["prefer not to say"] == 1


def test_it_can_count_only_what_would_be_released(spec, cli):
    stats = figures(cli, spec, "--released")
    assert list(stats["environment"]) == ["lab"]
    assert stats["surveys"]["age"]["mean"] == 25
    study = prepared(spec)
    edit(study, study.interactions[0], status="accepted")
    assert figures(cli, spec, "--accepted")["total"]["interactions"] == 1


def test_it_says_why_nothing_would_be_released(spec, cli):
    spec.with_name("participants.csv").unlink()
    done = cli("stats", spec, "--released")
    assert "Not counted: 01 (2 interactions): no consent is recorded" in done.err
    assert "Environment" not in done.out


def test_the_tables_show_answers_as_text_and_no_names(spec, cli):
    out = cli("stats", spec).out
    rows = [line.split() for line in out.splitlines()]
    assert ["lab", "2", "2", "3", "90", "6", "2.000", "s", "0.10", "min"] in rows
    assert ["[bold]Speech", "1", "25.0%"] in rows
    assert "simulated" in out
    assert "Ann" not in out
    assert "example.org" not in out


def test_no_name_is_printed_wherever_it_stands(spec, cli):
    spec.with_name("participants.csv").write_text(
        "id,Name of participant,Who came along?,Contact,Q1\n"
        "01,Ann Lee,my friend Ek,ann@example.org,Rosa Tan\n"
        "02,Bo Ek,nobody,,Ugo Bari\n"
        "03,Cy Park,nobody,,Eve Roux\n"
    )
    out = cli("stats", spec).out + cli("stats", spec, "--json").out
    assert "nobody" in out
    assert [each for each in ("Ann", "Ek", "example.org", "Rosa", "park") if each in out] == []


def test_a_missing_answer_does_not_turn_numbers_into_text(spec, cli):
    spec.with_name("participants.csv").write_text("id,age,hours\n01,20,N/A\n02,n/a,-\n03,,2\n")
    surveys = figures(cli, spec)["surveys"]
    assert (surveys["age"]["mean"], surveys["hours"]["mean"]) == (20, 2)


def test_a_study_needs_no_participants_file(spec, cli):
    spec.with_name("participants.csv").unlink()
    assert figures(cli, spec)["surveys"] == {}
