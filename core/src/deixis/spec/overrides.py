"""Changes to a spec's values by dotted key, from `--set` or from a sweep."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from deixis.kit.errors import InputError, Location
from deixis.plugins.options import Typed
from deixis.spec.document import Document


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Reads `KEY=VALUE` arguments, each value as YAML."""
    parsed = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals or not key.strip():
            raise InputError(f'--set {setting}: expected KEY=VALUE, such as "train.epochs=5".')
        parsed[key.strip()] = Document.parse(value, f"--set {key}", Typed).data
    return parsed


def location_of(key: str) -> Location:
    section, _, rest = key.partition(".")
    # A sweep's own keys have dots in them.
    return (section, rest) if section == "sweep" and rest else tuple(key.split("."))


def with_values(data: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """A copy of `data` with each dotted key set; outer keys first, so that inner ones last."""
    data = deepcopy(data)
    for key in sorted(values, key=lambda key: len(location_of(key))):
        *parents, last = map(str, location_of(key))
        mapping = data
        for parent in parents:
            inner = mapping.get(parent)
            if not isinstance(inner, dict):
                mapping[parent] = {"use": inner} if isinstance(inner, str) else {}
            mapping = mapping[parent]
        mapping[last] = deepcopy(values[key])
    return data
