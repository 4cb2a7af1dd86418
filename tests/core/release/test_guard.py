"""Restrictions win over reports that are already written, and over tables that were exported."""

import re

import pyarrow.parquet as pq
import pytest

import deixis
from deixis.study import Edit, Label
from tests.fakes.reviewed import PARTICIPANTS, edit, prepared, reviewed_study


@pytest.fixture
def spec(tmp_path):
    return reviewed_study(tmp_path / "study")


@pytest.fixture
def run(tiny_backbone):
    def run(spec, out=None, **settings):
        model = {"model.backbone": tiny_backbone, "train.epochs": 0}
        return deixis.run(spec, out, overrides=model | settings).out

    return run


def shown(out):
    return sorted(set(re.findall(r"cup \d of S\d\d", (out / "report.html").read_text())))


def test_an_old_report_loses_what_is_restricted_later(spec, run, tmp_path):
    old = run(spec, tmp_path / "paper", **{"data.test": ["S04", "S05"], "data.val": ["S01"]})
    assert len(shown(old)) == 4
    study = prepared(spec)
    edit(study, study.interactions[2], status="withheld")
    deixis.run(spec, until="transcribe", overrides={"data": None})
    assert shown(old) == ["cup 0 of S05", "cup 1 of S04", "cup 1 of S05"]
    spec.with_name("participants.csv").write_text(PARTICIPANTS.replace("S05,yes", "S05,no"))
    deixis.run(spec, until="transcribe", overrides={"data": None})
    assert shown(old) == ["cup 1 of S04"]


def test_an_old_report_loses_time_that_is_withheld_under_a_new_id(spec, run, tmp_path):
    old = run(spec, tmp_path / "paper", **{"data.test": ["S04", "S05"], "data.val": ["S01"]})
    study = prepared(spec)
    whole = next(each for each in study.interactions if each.participant == "S04")
    anchor = study.timeline(whole.session).anchor
    bounds = Edit((anchor(whole.start_ns + 10**8), anchor(whole.end_ns)))
    part = Label(status=Edit("withheld"), bounds=bounds, added=True)
    study.sessions[whole.session].labels.save({f"{whole.session}-part": part})
    deixis.run(spec, until="transcribe", overrides={"data": None})
    assert shown(old) == ["cup 0 of S05", "cup 1 of S05"]


@pytest.mark.parametrize("folder", ["study", "elsewhere"])
def test_a_table_that_reads_an_export_obeys_the_study(spec, run, cli, tmp_path, folder):
    splits = ("--set", "data.test=[S04, S05]", "--set", "data.val=[S01]")
    assert cli("export", spec, "huggingface", "--to", spec.parent / "hub", *splits).code == 0
    (tmp_path / folder).mkdir(exist_ok=True)
    table = tmp_path / folder / "table.yaml"
    table.write_text("data: {use: table, path: ../study/hub/exo}")
    study = prepared(spec)
    edit(study, study.interactions[2], status="withheld")
    cli("withdraw", spec, "S05", "--yes")
    out = run(table)
    assert shown(out) == ["cup 1 of S04"]
    assert "S05" not in "".join(file.read_text() for file in out.glob("predictions/*"))
    rows = pq.read_table(spec.parent / "hub/exo").to_pylist()
    others = {row["image"]["bytes"] for row in rows if row["participant"] != "S05"}
    theirs = {row["image"]["bytes"] for row in rows} - others
    unpacked = {file.read_bytes() for file in table.parent.glob(".deixis/shared/embedded/*/*")}
    assert theirs
    assert (unpacked & theirs, others - unpacked) == (set(), set())
