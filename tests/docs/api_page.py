"""The two pages of the API, from the `__all__` of each public module."""

import ast
import inspect
import pkgutil
import re
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import deixis
from deixis_scaffold.package import write_plugin
from tests.docs.api_topics import TOPICS
from tests.docs.options_page import one_line
from tests.docs.pages import ROOT

FIRST_OPENING = """\
# The API for plugin authors

These names are enough to write a sensor, a backbone, a residual, a head or a detector. Each example
is what `deixis new-plugin KIND mine` writes, and each name links to its source, which has the full
contract. [The rest of the API](more-api.md) has the other kinds of plugin, and what programs call.
"""
SECOND_OPENING = """\
# The rest of the API

These names are public too, but most plugins need only [the first page](api.md). A plugin or a
program imports only the names on these two pages. Each links to its source.
"""
HEADER = ["| Name | Is |", "|---|---|"]


def public_modules():
    names = ["deixis", *(each.name for each in pkgutil.walk_packages(deixis.__path__, "deixis."))]
    return [module for module in map(import_module, sorted(names)) if "__all__" in vars(module)]


def names_of(topic):
    return [(module, name) for module, names in topic.names.items() for name in names.split()]


def first_page():
    parts = [FIRST_OPENING.strip()]
    for topic in TOPICS:
        parts += [f"## {topic.title}", topic.opening, f"```python\n{example(*topic.example)}```"]
        for module, names in topic.names.items():
            parts.append(f"### From `{module}`")
            parts += [entry(module, name) for name in names.split()]
    return "\n\n".join(parts) + "\n"


def second_page():
    on_first = {each for topic in TOPICS for each in names_of(topic)}
    parts = [SECOND_OPENING.strip()]
    for module in public_modules():
        names = [name for name in module.__all__ if (module.__name__, name) not in on_first]
        if names:
            rows = [row(module.__name__, name) for name in sorted(names)]
            parts += [f"## `{module.__name__}`", summary(module.__doc__), "\n".join(HEADER + rows)]
    return "\n\n".join(parts) + "\n"


def example(kind, file):
    with TemporaryDirectory() as folder:
        return (write_plugin(kind, "mine", Path(folder)) / file).read_text(encoding="utf-8")


def entry(module, name):
    """A name with its whole description, and a line for each member."""
    file, node, docstring = definition(module, name)
    text = f"**{linked(name, node, file)}**: {one_line(docstring or '')}"
    if not isinstance(node, ast.ClassDef):
        return text
    lines = [
        f"- `{signature(member, each)}`" + (f": {summary(about)}" if about else "")
        for member, (each, about) in members(node).items()
        if about
    ]
    plain = [f"`{member}`" for member, (_, about) in members(node).items() if not about]
    if plain:
        text += f" Has {', '.join(plain[:12])}" + (" and more." if plain[12:] else ".")
    return "\n\n".join(filter(None, [text, "\n".join(lines)]))


def row(module, name):
    file, node, docstring = definition(module, name)
    text = summary(docstring)
    if isinstance(node, ast.ClassDef) and members(node):
        text += f" Has {', '.join(f'`{each}`' for each in members(node))}."
    cell = text.strip().replace("|", "\\|")
    return f"| {linked(name, node, file)} | {cell} |"


def linked(name, node, file):
    return f"[`{signature(name, node)}`](../../{file.relative_to(ROOT).as_posix()})"


def signature(name, node):
    if not isinstance(node, ast.FunctionDef) or is_property(node):
        return name
    given = [each for each in arguments(node) if each not in ("self", "cls")]
    return f"{name}({', '.join(given)})"


def definition(module, name):
    """The file, the statement and the docstring that define a name, wherever it came from."""
    file = Path(inspect.getfile(import_module(module)))
    tree = parsed(file)
    for node, following in pairwise([*tree.body, None]):
        if getattr(node, "name", None) == name and not is_overload(node):
            return file, node, ast.get_docstring(node)
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        if name in {getattr(target, "id", None) for target in targets}:
            return file, node, text_of(following)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and name in {alias.name for alias in node.names}:
            return definition(node.module, name)
    raise LookupError(f"{module} lists {name}, and doesn't define it")


@cache
def parsed(file):
    return ast.parse(file.read_bytes())


def is_property(node):
    return any(ast.unparse(each).endswith("property") for each in node.decorator_list)


def is_overload(node):
    return "overload" in map(ast.unparse, node.decorator_list)


def arguments(function):
    given = function.args
    names = [each.arg for each in (*given.posonlyargs, *given.args)]
    if given.vararg:
        names.append(f"*{given.vararg.arg}")
    return names + [each.arg for each in given.kwonlyargs]


def members(a_class):
    """The statement and the docstring of each public field and method."""
    found = {}
    for node, following in pairwise([*a_class.body, None]):
        if isinstance(node, ast.FunctionDef):
            name, about = node.name, ast.get_docstring(node)
        else:
            name, about = getattr(getattr(node, "target", None), "id", "_"), text_of(following)
        if not name.startswith("_"):
            found.setdefault(name, (node, about))
    return found


def text_of(node):
    """The docstring that follows an assignment."""
    return node.value.value if isinstance(node, ast.Expr) else ""


def summary(docstring):
    return re.sub(r" See docs/\S+$", "", one_line((docstring or "").partition("\n\n")[0]))
