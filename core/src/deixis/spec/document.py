"""YAML 1.2 as plain data, with the line of every key."""

from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from ruamel.yaml import YAML, MappingNode, Node, SequenceNode
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from deixis.kit.errors import InputError, Location, dotted

MAX_BYTES = 1 << 20
MAX_DEPTH = 32
MAX_VALUES = 100_000
_TAG = "tag:yaml.org,2002:"


@dataclass
class Document:
    name: str
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """Faults that didn't stop the reading, such as duplicate keys."""

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            if path.is_dir():
                raise InputError(f"{path} is a folder, and a spec is a YAML file.{_specs_in(path)}")
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path}: a spec may be at most {MAX_BYTES >> 20} MiB.")
            return cls.parse(path.read_bytes(), str(path))
        except FileNotFoundError:
            raise InputError(f"{path}: no such spec.{_specs_in(path.parent, path.stem)}") from None
        except OSError as error:
            raise InputError(f"{path}: can't read the spec: {error.strerror}.") from None

    @classmethod
    def parse(cls, source: bytes | str, name: str, text: Callable[[str], str] = str) -> Self:
        """Reads `source`, passing each text value through `text`."""
        document = cls(name)
        yaml = YAML(typ="safe", pure=True)
        try:
            if (root := yaml.compose(source)) is not None:
                document.data = _Walk(document, yaml, text).value(root, ())
        except MarkedYAMLError as error:
            line = error.problem_mark.line + 1
            raise InputError(
                f"{name}:{line}: not valid YAML: {error.problem}. Check the brackets, quotes and "
                "indentation there; a tab or a no-break space doesn't count as a space."
            ) from None
        except YAMLError as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{name}: not valid YAML: {cause}. Save it as UTF-8.") from None
        except RecursionError:
            raise InputError(f"{name}: nested deeper than {MAX_DEPTH} levels.") from None
        return document

    def where(self, location: Location) -> str:
        """`file:line` of the key at `location`, or of the nearest one above it."""
        for length in range(len(location), 0, -1):
            if line := self.lines.get(location[:length]):
                return f"{self.name}:{line}"
        return self.name


@dataclass
class _Walk:
    document: Document
    yaml: YAML
    text: Callable[[str], str]
    values: int = 0

    def value(self, node: Node, location: Location) -> Any:
        self.values += 1
        if len(location) > MAX_DEPTH or self.values > MAX_VALUES:
            raise InputError(
                f"{self.document.where(location)}: a spec may nest {MAX_DEPTH} levels and hold "
                f"{MAX_VALUES:,} values, aliases included."
            )
        tag = str(node.tag).removeprefix(_TAG)
        if isinstance(node, MappingNode) and tag == "map":
            return self.mapping(node, location)
        if isinstance(node, SequenceNode) and tag == "seq":
            for index, item in enumerate(node.value):
                self.document.lines[*location, index] = item.start_mark.line + 1
            return [self.value(item, (*location, index)) for index, item in enumerate(node.value)]
        where = f"{self.document.name}:{node.start_mark.line + 1}"
        if tag in ("null", "bool", "int", "float"):
            try:
                return self.yaml.constructor.construct_object(node)
            except (ValueError, KeyError):
                raise InputError(f"{where}: {node.value!r} is not a valid {tag}.") from None
        if tag in ("str", "timestamp", "value"):
            return self.text(node.value)
        raise InputError(f"{where}: a spec holds plain data, not {tag}.")

    def mapping(self, node: MappingNode, location: Location) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key, line = str(key_node.value), key_node.start_mark.line + 1
            if key == "<<":
                for base in (
                    value_node.value if isinstance(value_node, SequenceNode) else [value_node]
                ):
                    inherited = self.value(base, (*location, key))
                    if not isinstance(inherited, dict):
                        raise InputError(f"{self.document.name}:{line}: << merges mappings only.")
                    merged = inherited | merged
                continue
            if key in own:
                self.document.problems.append(
                    f"{self.document.name}:{line}: {dotted((*location, key))}: given twice "
                    f"(also on line {self.document.lines[*location, key]}). Keep one."
                )
            self.document.lines[*location, key] = line
            own[key] = self.value(value_node, (*location, key))
        return merged | own


def _specs_in(folder: Path, like: str | None = None) -> str:
    """A sentence that offers the folder's YAML files, or those with a name `like` this one."""
    specs = {path.stem: path for path in sorted(folder.glob("*.y*ml"))}
    names = list(specs)[:3] if like is None else get_close_matches(like, specs, n=1)
    return f" Did you mean {' or '.join(str(specs[name]) for name in names)}?" if names else ""
