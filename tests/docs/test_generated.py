from deixis.plugins import Registry
from tests.docs.commands_page import commands
from tests.docs.generate import current_pages
from tests.docs.options_page import sections


def test_the_generated_pages_and_the_embedded_files_are_current():
    pages = current_pages().items()
    stale = [path.name for path, text in pages if path.read_text(encoding="utf-8") != text]
    assert not stale, "run `python -m tests.docs.generate`"


def test_every_option_is_described():
    models = [*(model for _, model in sections()), *(p.component.options for p in Registry())]
    assert not [
        f"{model.__name__}.{name}"
        for model in models
        for name, field in model.model_json_schema().get("properties", {}).items()
        if not field.get("description")
    ]


def test_every_component_has_a_summary():
    assert not [each.component.name for each in Registry() if not each.component.summary]


def test_every_command_and_argument_has_help():
    assert not [
        (name, each.name)
        for name, command in commands().items()
        for each in (command, *command.params)
        if not each.help
    ]
