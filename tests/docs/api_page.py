"""docs/reference/api.md, from the `__all__` of each public module."""

import ast
import inspect
import pkgutil
import re
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import deixis
from tests.docs.options_page import one_line
from tests.docs.pages import ROOT

OPENING = """\
# Python API

These are the public modules. A plugin or a program imports only the names on this page, and the
built-in plugins do the same. Each name links to its source, which has the full contract.
"""


def public_modules():
    names = ["deixis", *(each.name for each in pkgutil.walk_packages(deixis.__path__, "deixis."))]
    return [module for module in map(import_module, names) if "__all__" in vars(module)]


def api_page(folder):
    parts = [OPENING.strip()]
    for module in public_modules():
        parts += [f"## `{module.__name__}`", summary(module.__doc__)]
        rows = (row(module.__name__, name, folder) for name in sorted(module.__all__))
        parts.append("\n".join(["| Name | Is |", "|---|---|", *rows]))
    return "\n\n".join(parts) + "\n"


def row(module, name, folder):
    file, node, docstring = definition(module, name)
    link = "../" * len(folder.relative_to(ROOT).parts) + file.relative_to(ROOT).as_posix()
    text = summary(docstring)
    if isinstance(node, ast.FunctionDef):
        name += f"({', '.join(arguments(node))})"
    elif isinstance(node, ast.ClassDef) and (names := members(node)):
        text += f" Has {', '.join(f'`{each}`' for each in names)}."
    elif not isinstance(node, ast.ClassDef) and not text:
        text = f"`{ast.unparse(node.value)}`"
    cell = text.strip().replace("|", "\\|")
    return f"| [`{name}`]({link}) | {cell} |"


def definition(module, name):
    """The file, the statement and the docstring that define a name, wherever it came from."""
    file = Path(inspect.getfile(import_module(module)))
    tree = parsed(file)
    for node, following in pairwise([*tree.body, None]):
        if getattr(node, "name", None) == name and not is_overload(node):
            return file, node, ast.get_docstring(node)
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        if name in {getattr(target, "id", None) for target in targets}:
            return file, node, following.value.value if isinstance(following, ast.Expr) else ""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and name in {alias.name for alias in node.names}:
            return definition(node.module, name)
    raise LookupError(f"{module} lists {name}, and doesn't define it")


@cache
def parsed(file):
    return ast.parse(file.read_bytes())


def is_overload(node):
    return "overload" in map(ast.unparse, node.decorator_list)


def arguments(function):
    given = function.args
    return [each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs)]


def members(a_class):
    names = (
        getattr(each, "name", None) or getattr(getattr(each, "target", None), "id", "_")
        for each in a_class.body
    )
    return list(dict.fromkeys(name for name in names if not name.startswith("_")))


def summary(docstring):
    return re.sub(r" See docs/\S+$", "", one_line((docstring or "").partition("\n\n")[0]))
