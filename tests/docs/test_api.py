"""The API's pages describe every public name, and have every name that the manual uses."""

import re
from importlib import import_module
from importlib.util import find_spec

from tests.docs.api_page import definition, names_of, public_modules
from tests.docs.api_topics import TOPICS
from tests.docs.pages import PAGES, ROOT

PUBLIC = {(module.__name__, name) for module in public_modules() for name in module.__all__}
GENERATED = ("api.md", "more-api.md")


def used_names(text):
    """The module and the name of each `from deixis... import` and each dotted name."""
    for module, names in re.findall(r"(?m)^from (deixis(?:\.\w+)*) import ([\w, ]+)", text):
        yield from ((module, name.strip()) for name in names.split(","))
    for dotted in re.findall(r"(?<![\w./-])deixis((?:\.\w+)+)", text):
        module = "deixis"
        for part in dotted.split(".")[1:]:
            is_package = hasattr(import_module(module), "__path__")
            if (module, part) in PUBLIC or not (is_package and find_spec(f"{module}.{part}")):
                yield module, part
                break
            module += f".{part}"


def test_every_public_name_is_described():
    assert not sorted(each for each in PUBLIC if not definition(*each)[2])


def test_the_first_page_has_only_public_names():
    assert {each for topic in TOPICS for each in names_of(topic)} <= PUBLIC


def test_the_manual_the_examples_and_the_templates_use_only_public_names():
    files = [page.path for page in PAGES if page.path.name not in GENERATED]
    files += [*ROOT.glob("examples/**/*.py"), *ROOT.glob("plugins/scaffold/**/*.py.jinja")]
    used = {each for file in files for each in used_names(file.read_text(encoding="utf-8"))}
    assert not sorted(used - PUBLIC - {("deixis", "schema")})  # the file deixis.schema.json


def test_a_private_name_is_found():
    text = "from deixis.kit import say, secret\nCall `deixis.kit.files.read_jsonl(path)`."
    assert set(used_names(text)) - PUBLIC == {
        ("deixis.kit", "secret"),
        ("deixis.kit.files", "read_jsonl"),
    }
