import csv
import re
from dataclasses import replace

import numpy as np
import pytest

from deixis.contracts.reporter import reports_in
from deixis.plugins import Registry
from deixis.testing.reporter import check_reporter, example_report
from tests.fakes.browser import chromium

SWEEP = {
    "sweep.model.backbone, train.lr": [["apart", 0.01], ["together", 0.02]],
    "sweep.model.residual": ["none", "mures"],
    "sweep.train.seed": [1, 2],
    "sweep.exclude": [{"model.backbone": "together", "model.residual": "mures"}],
    "train.epochs": 1,
}


def test_seeds_are_averaged_and_each_residual_is_paired_with_none(bench):
    run = bench.run(SWEEP)
    with (run.out / "results.csv").open() as file:
        rows = {row["variant"]: row for row in csv.DictReader(file) if row["metric"] == "iou25"}
    assert list(rows) == [
        "apart, none",
        "apart, MuRes(V+L)",
        "together, none",
        "mean box (baseline)",
    ]
    none, mures = (np.mean([r.metrics["iou25"] for r in run.results[n : n + 2]]) for n in (0, 2))
    assert float(rows["apart, MuRes(V+L)"]["mean"]) == pytest.approx(mures, abs=0.01)
    assert float(rows["apart, MuRes(V+L)"]["gain"]) == pytest.approx(mures - none, abs=0.01)
    assert rows["together, none"]["gain"] == ""
    [line] = [
        x for x in (run.out / "results.tex").read_text().splitlines() if x.startswith("together")
    ]
    assert line.endswith(r"& -- & -- & -- \\")


def test_the_page_is_self_contained_and_keeps_text_as_text(bench):
    bench.table.write_text(bench.table.read_text().replace("the red", "<script>the red"))
    page = (bench.run().out / "report.html").read_text()
    assert page.count("data:image/jpeg") == 6
    assert page.count("<polyline") == 3
    assert "&lt;script&gt;the red" in page
    assert "<script>the red" not in page
    assert "://" not in page


@pytest.mark.parametrize("name", ["html", "csv", "latex"])
def test_the_contract_holds(name):
    check_reporter(Registry().part("reporter", name).build())


def test_erasing_an_interaction_takes_its_picture_and_a_person_their_row_too():
    html = Registry().part("reporter", "html").build()
    page = html.render(example_report())["report.html"].encode()
    assert html.erase("report.html", page, "Pxleaves", ["Pxleaves-01-2"]) == page
    withheld = html.erase("report.html", page, "Pxleaves", ["Pxleaves-01-1"])
    assert (page.count(b"<image"), withheld.count(b"<image")) == (2, 1)
    assert b"<th>Pxleaves</th>" in withheld
    assert (page.count(b"were taken out"), withheld.count(b"were taken out")) == (0, 1)
    unmarked = re.sub(rb' data-interaction="\w+"', b"", page)  # as the first release wrote it
    assert html.erase("report.html", unmarked, "Pxleaves", ["any"]).count(b"<image") == 1


def test_the_file_of_a_reporter_that_is_gone_is_deleted_in_place_of_being_erased(bench):
    out = bench.guess("colour", reporters=["words", "csv"]).out
    erasers = reports_in(out, Registry())
    assert {file.name: erase(b"text", "P1", None) for file, erase in erasers.items()} == {
        "words.json": None,
        "results.csv": b"text",
    }
    bench.guess("colour")
    assert not (out / "words.json").exists()


def test_the_page_says_when_the_best_may_be_the_best_by_chance():
    html, report = Registry().part("reporter", "html").build(), example_report()
    assert "its interval overlaps" in html.render(report)["report.html"]
    bowl = report.summaries[0].variants[1]
    bowl.estimates["exact"] = replace(bowl.estimates["exact"], interval=(0, 12))
    assert "by chance" not in html.render(report)["report.html"]


def latex_of(report):
    return Registry().part("reporter", "latex").build().render(report)["results.tex"]


def test_latex_has_intervals_and_headings_and_no_bold_ties():
    report = example_report()
    cup, bowl = report.summaries[0].variants
    assert r"words & Exact match (\%) \\" in latex_of(report)
    assert r"always cup & $\mathbf{100.0}$ {\scriptsize $[13.0, 100.0]$} \\" in latex_of(report)
    bowl.estimates["exact"] = replace(cup.estimates["exact"], mean=99.96)
    assert "mathbf" not in latex_of(report)


def test_latex_escapes_every_special_character():
    report = example_report()
    report.summaries[0].variants[
        1
    ].name = "[a]* <b> |c| 50% $x_1^2$ \\y{} #~& \"`'--\n\nz\u2028\x01"
    assert (
        r"{[}a{]}{*} \textless{}b\textgreater{} \textbar{}c\textbar{} 50\% "
        r"\$x\_1\textasciicircum{}2\$ \textbackslash{}y\{\} \#\textasciitilde{}\& "
        r"\texttt{\char34}\textasciigrave{}\textquotesingle{}-{}-  z   & $0.0$"
    ) in latex_of(report)


def test_a_spreadsheet_does_not_run_a_name_as_a_formula():
    report = example_report()
    report.summaries[0].variants[0].name = "=1+1"
    assert ",'=1+1," in Registry().part("reporter", "csv").build().render(report)["results.csv"]


def test_failures_can_be_filtered_and_traced_and_a_phone_shows_every_score(bench, program):
    bench.name_participants(3)
    bench.table.write_text(bench.table.read_text().replace("the blue", "a blue", 1))
    html = {"use": "html", "pictures": 2}
    sweep = {"model": ["colour", "remembering"]}
    run = bench.guess({}, sweep=sweep, data__folds="participants", reporters=html)
    missed = run.predictions_df().query("model == 'remembering' and iou50 == 0")
    with chromium(program("chromium")) as browser:
        page = browser.new_page(viewport={"width": 420, "height": 800})
        page.goto(run.reports[0].as_uri())
        page.get_by_label("Model").select_option(label="remembering")
        page.get_by_label("Answers").select_option("wrong")
        assert sorted(page.locator("figure:visible code").all_inner_texts()) == sorted(missed.id)
        page.get_by_role("button", name="Show them").click()
        assert "the words were new\n2 · P0" in page.locator("figure:visible").inner_text()
        page.get_by_label("Search").fill("p0  NEW words")
        assert page.locator("figure:visible").count() == 1
        overflows = "tables => tables.map(each => each.scrollWidth > each.clientWidth)"
        assert page.locator(".scroll").evaluate_all(overflows) == [False, False]
