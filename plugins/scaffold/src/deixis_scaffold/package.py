"""Fills in the templates."""

from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from deixis import InputError
from deixis.kit import suggest, whole
from deixis.plugins import CONTRACT_VERSION, Registry
from deixis_scaffold.names import PluginNames, free_names
from deixis_scaffold.starters import STARTERS


def write_plugin(kind: str, name: str, parent: Path) -> Path:
    """Writes `<parent>/deixis-<name>`, whole or not at all, and never over anything."""
    kind = _known(kind)
    names = free_names(kind, name)
    folder = parent / names.distribution
    if folder.exists() or folder.is_symlink():
        raise InputError(f"{folder} exists already. Move it away, or choose another name.")
    with whole(folder) as draft:
        for path, text in _files(kind, names).items():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_text(text, encoding="utf-8")
    return folder


def _known(typed: str) -> str:
    if (kind := typed.lower()) in STARTERS:
        return kind
    if kind in Registry().kinds:
        raise InputError(
            f'There is no template for the kind "{kind}", only for: {", ".join(STARTERS)}. '
            f"Start from one of those, and rename its hook to `deixis_{kind}s`."
        )
    raise InputError(f'There is no kind "{typed}". {suggest(typed, STARTERS)}')


def _files(kind: str, names: PluginNames) -> dict[str, str]:
    starter = STARTERS[kind]
    facts = {
        "kind": kind,
        "names": names,
        "starter": starter,
        "summary": starter.summary,
        "Options": f"{names.prefix}Options",
        "Class": f"{names.prefix}{kind.title()}",
        "commands": [each.format(name=names.component) for each in starter.commands],
        "contract_version": CONTRACT_VERSION,
        "core_versions": f">={version('deixis-core')},<1",
    }
    templates = {
        ".gitignore": "gitignore",
        "README.md": "README.md",
        "pipeline.yaml": "pipeline.yaml",
        "pyproject.toml": "pyproject.toml",
        f"src/{names.module}/__init__.py": "plugin.py",
        f"src/{names.module}/{kind}.py": f"{kind}/component.py",
        f"tests/test_{names.module}.py": f"{kind}/tests.py",
    }
    environment = Environment(
        loader=PackageLoader("deixis_scaffold"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    for template in environment.list_templates():
        if template.startswith(beside := f"{kind}/files/"):
            name = template.removesuffix(".jinja")
            templates[name.removeprefix(beside)] = name
    return {f"src/{names.module}/py.typed": ""} | {
        path: environment.get_template(f"{template}.jinja").render(facts)
        for path, template in templates.items()
    }
