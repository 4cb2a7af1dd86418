"""From the name that a person typed to those of a distribution, a module and a class."""

import re
import unicodedata
from dataclasses import dataclass
from importlib.metadata import distributions

from ruamel.yaml import YAML

from deixis import InputError
from deixis.plugins import PLUGIN_OF, Registry

MAX_LETTERS = 40
_VALID = re.compile(r"[A-Za-z0-9]+([-_][A-Za-z0-9]+)*")


@dataclass(frozen=True)
class PluginNames:
    component: str

    @property
    def distribution(self) -> str:
        return f"deixis-{self.component}"

    @property
    def module(self) -> str:
        return _folded(self.distribution)

    @property
    def prefix(self) -> str:
        """How the names of its classes begin."""
        words = "".join(word[0].upper() + word[1:] for word in re.split("[-_]", self.component))
        return f"My{words}" if words[0].isdigit() else words

    @property
    def in_yaml(self) -> str:
        """Quoted if YAML would read it as something else, like `null` or `360`."""
        is_text = YAML(typ="safe", pure=True).load(self.component) == self.component
        return self.component if is_text else f'"{self.component}"'


def free_names(kind: str, typed: str) -> PluginNames:
    """Raises `InputError` for a name that is invalid, or that something installed has."""
    name = re.sub(r"(?i)^deixis[-_]", "", typed)
    if not _VALID.fullmatch(name) or len(name) > MAX_LETTERS:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        near = "-".join(re.findall("[a-z0-9]+", plain.lower()))[:MAX_LETTERS].strip("-")
        raise InputError(
            f'"{typed}" can\'t name a plugin. Use up to {MAX_LETTERS} ASCII letters and digits, '
            f'with - or _ between words, such as "{near or f"my-{kind}"}".'
        )
    names = PluginNames(name)
    built_in = {f"deixis-{folder}" for of_kind in PLUGIN_OF.values() for folder in of_kind.values()}
    for package in built_in | {each.name or "" for each in distributions()}:
        if _folded(package) == names.module:
            raise InputError(
                f"There is a package {package} already, which installing yours would replace. "
                "Choose another name."
            )
    if name in {*PLUGIN_OF.get(kind, ()), *(p.component.name for p in Registry().of_kind(kind))}:
        raise InputError(f'The {kind} "{name}" exists already. Choose another name.')
    return names


def _folded(package: str) -> str:
    return re.sub(r"[-_.]+", "_", package.lower())
