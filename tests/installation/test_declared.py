"""Every package declares what it imports: itself, or through a part of Deixis that it needs.

Of another part of Deixis, it imports only public names.
"""

import ast
import sys
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from deixis_scaffold.package import write_plugin
from deixis_scaffold.starters import STARTERS
from tests.installation.environment import ROOT

PACKAGES = [
    file.parent
    for pattern in ("core", "plugins/*", "examples/*")
    for file in sorted(ROOT.glob(f"{pattern}/pyproject.toml"))
]
PLUGINS = {path.name: path for path in sorted(ROOT.glob("plugins/*/src/deixis_*"))}
PROVIDERS = (
    packages_distributions()
    | {"deixis": ["deixis-core"], "pydantic_core": ["pydantic"]}
    | {module: [module] for module in PLUGINS}
)

EXTRA_OF = {"deixis.learn": "torch", "deixis.voice.detector": "silero_vad"}
"""Modules of `deixis` that need more than the core, and a library that shows that it is there."""


def project(package):
    return tomllib.loads((package / "pyproject.toml").read_text())["project"]


def declared(package, extras):
    fields = project(package)
    optional = fields.get("optional-dependencies", {})
    names = {canonicalize_name(fields["name"])}
    for line in (*fields["dependencies"], *(line for extra in extras for line in optional[extra])):
        requirement = Requirement(line)
        names.add(canonicalize_name(requirement.name))
        if requirement.name == "deixis-core":
            names |= declared(ROOT / "core", requirement.extras)
        elif requirement.name.startswith("deixis-"):
            folder = ROOT / "plugins" / requirement.name.removeprefix("deixis-")
            names |= declared(folder, requirement.extras)
    return names


def imported(package, nodes):
    for file in (package / "src").rglob("*.py"):
        for node in nodes(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def undeclared(package):
    own = {path.name for path in (package / "src").iterdir()}
    names = declared(package, project(package).get("optional-dependencies", ()))
    libraries = {module.partition(".")[0] for module in imported(package, ast.walk)}
    for module in imported(package, ast.iter_child_nodes):  # in a function, it may be optional
        libraries |= {needs for of, needs in EXTRA_OF.items() if module.startswith(f"{of}.")}
    return {
        library
        for library in libraries - own - sys.stdlib_module_names
        if not names & {canonicalize_name(name) for name in PROVIDERS.get(library, ())}
    }


def private(package):
    own = {path.name for path in (package / "src").iterdir()}
    return {
        name
        for name in imported(package, ast.walk)
        if "." in name and name.partition(".")[0] in {"deixis", *PLUGINS} - own
        for module, _, last in [name.rpartition(".")]
        if last not in getattr(import_module(module), "__all__", ())
    }


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_a_package_declares_what_it_imports(package):
    assert not undeclared(package)
    assert not private(package)


@pytest.mark.parametrize("kind", STARTERS)
def test_a_new_plugin_declares_what_it_imports(tmp_path, kind):
    package = write_plugin(kind, "mine", tmp_path)
    assert not undeclared(package)
    assert not private(package)


def test_a_missing_library_or_extra_is_found(tmp_path):
    package = write_plugin("sensor", "mine", tmp_path)
    (package / "src/deixis_mine/more.py").write_text("import pyxdf\nfrom deixis.learn import Head")
    assert undeclared(package) == {"pyxdf", "torch"}


def test_another_plugin_and_a_private_name_are_found(tmp_path):
    package = write_plugin("sensor", "mine", tmp_path)
    (package / "src/deixis_mine/more.py").write_text("from deixis_xdf import CONTRACT_VERSION")
    assert undeclared(package) == {"deixis_xdf"}
    assert private(package) == {"deixis_xdf.CONTRACT_VERSION"}


def test_import_linter_reads_every_plugin():
    assert set(PLUGINS) <= set((ROOT / ".importlinter").read_text().partition("\n\n")[0].split())
