"""Fills in the templates."""

from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from deixis.kit.errors import InputError, suggest
from deixis.kit.files import whole
from deixis.plugins.hooks import CONTRACT_VERSION, KINDS
from deixis.scaffold.names import Names, free_names

RECORD = "deixis record pipeline.yaml --participant P01 --seconds 3"
RUN = "deixis run pipeline.yaml"

STARTERS = {
    "sensor": "Records this computer's processor load and memory use.",
    "synchronizer": "Fits one straight line to each clock's arrival times.",
    "segmenter": "Takes a fixed window around each canonical mark.",
    "transcriber": "Times each burst of sound, and writes a tag for it.",
    "backbone": "Encodes patches of pixels and hashed words, with no pretrained weights.",
    "residual": "Adds the mean of the tokens through a learnt gate.",
    "head": "Regresses a box with one hidden layer.",
}
"""What the component of each kind does until its author changes it."""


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
    if kind in KINDS:
        raise InputError(
            f'There is no template for the kind "{kind}", only for: {", ".join(STARTERS)}. '
            f"Start from one of those, and rename its hook to `deixis_{kind}s`."
        )
    raise InputError(f'There is no kind "{typed}". {suggest(typed, STARTERS)}')


def _files(kind: str, names: Names) -> dict[str, str]:
    major, minor = map(int, version("deixis-core").split(".")[:2])
    facts = {
        "kind": kind,
        "names": names,
        "summary": STARTERS[kind],
        "Options": f"{names.prefix}Options",
        "Class": f"{names.prefix}{kind.title()}",
        "learns": kind in ("backbone", "residual", "head"),
        "command": RECORD if kind == "sensor" else RUN,
        "contract_version": CONTRACT_VERSION,
        "core_versions": f">={major}.{minor},<{major}.{minor + 1}",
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
        loader=PackageLoader("deixis.scaffold"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return {f"src/{names.module}/py.typed": ""} | {
        path: environment.get_template(f"{template}.jinja").render(facts)
        for path, template in templates.items()
    }
