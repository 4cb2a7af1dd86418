"""What the pages show: specs validate, commands and flags exist, and links lead somewhere."""

import json
import re
import shlex
import subprocess
import sys
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest

from deixis import InputError
from deixis.spec import load_spec
from tests.docs.commands_page import commands
from tests.docs.pages import MANUAL, PAGES, ROOT, Page

EXAMPLES = sorted(ROOT.glob("examples/**/*.yaml"))
PLUGINS = [file for file in ROOT.glob("examples/**/*.py") if "@hookimpl" in file.read_text()]
CALL = re.compile(r"(?:^|[\s(])deixis +(--?\w[\w-]*|[a-z][\w-]*)(.*)")

each_page = pytest.mark.parametrize("page", PAGES, ids=str)


@pytest.fixture(autouse=True)
def _example_plugins(monkeypatch):
    for source in ROOT.glob("examples/*/src"):
        monkeypatch.syspath_prepend(source)


def invalid_specs(page, folder):
    for line, text in page.blocks("yaml", "yml"):
        (spec := folder / f"block-at-line-{line}.yaml").write_text(text, encoding="utf-8")
        try:
            load_spec(spec, plugins=PLUGINS)
        except InputError as error:
            yield str(error).replace(f"{folder}/", "")


@cache
def flags_by_command():
    return {"--help": set(), "--version": set()} | {
        name: {"--help", *(o for p in command.params for o in (*p.opts, *p.secondary_opts))}
        for name, command in commands().items()
    }


def typed_lines(page):
    """In a block that has prompts, the other lines are output."""
    yield from (each.content for each in page.inline("code_inline"))
    for _, text in page.blocks("sh", "bash", "console"):
        lines = text.replace("\\\n", " ").splitlines()
        yield from [line for line in lines if line.startswith("$ ")] or lines


def unknown_commands(page):
    for line in typed_lines(page):
        for part in re.split(r"&&|\|\|?|;", line.partition(" #")[0]):
            if call := CALL.search(part):
                name, words = call[1], shlex.split(call[2] + call[2].count('"') % 2 * '"')
                flags = {m[1] for word in words if (m := re.match(r"\[?(--?[a-z][\w-]*)", word))}
                if name not in flags_by_command():
                    yield f"deixis {name}"
                else:
                    yield from (f"deixis {name} {f}" for f in flags - flags_by_command()[name])


def broken_links(page):
    for link in page.links:
        if not (url := urlsplit(link)).scheme:
            target = page.path.parent / unquote(url.path) if url.path else page.path
            if not target.exists() or (
                url.fragment
                and target.suffix == ".md"
                and unquote(url.fragment) not in Page(target).anchors
            ):
                yield link


@each_page
def test_its_specs_are_valid(page, tmp_path):
    assert not list(invalid_specs(page, tmp_path))


@each_page
def test_its_commands_and_flags_exist(page):
    assert not list(unknown_commands(page))


@each_page
def test_its_links_lead_somewhere(page):
    assert not list(broken_links(page))


@pytest.mark.parametrize("spec", EXAMPLES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_an_example_is_valid(spec):
    assert load_spec(spec, plugins=PLUGINS).cells


def test_the_index_leads_to_every_page():
    index = Page(ROOT / "docs/index.md")
    linked = {index.path.parent / urlsplit(link).path for link in index.links}
    assert {page.path for page in MANUAL} - linked == {index.path}


def test_the_site_builds_with_a_search_of_every_page(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    entries = json.loads((tmp_path / "search/search_index.json").read_text())["docs"]
    assert len({each["location"].partition("#")[0] for each in entries}) == len(MANUAL)


def test_these_checks_find_faults(tmp_path):
    (path := tmp_path / "page.md").write_text(
        "# A `title`\n[here](#a-title) [no heading](#other) [no file](gone.md) `deixis walk`\n"
        "```yaml\nmodel: {residual: murs}\n```\n"
        "```console\n$ srun deixis run a.yaml \\\n  --out=b --fast | tee -a log\ndeixis says\n```\n"
    )
    page = Page(path)
    assert list(broken_links(page)) == ["#other", "gone.md"]
    assert list(unknown_commands(page)) == ["deixis walk", "deixis run --fast"]
    [problem] = invalid_specs(page, tmp_path)
    assert "murs" in problem
