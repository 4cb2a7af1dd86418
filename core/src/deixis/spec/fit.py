"""Checks that the parts of a spec fit together, from what each needs and offers."""

from collections.abc import Iterator
from typing import Any

from deixis.kit.errors import InputError, Location
from deixis.plugins.component import Component
from deixis.plugins.registry import Registry

# Read from the raw spec, so that a misfit is reported beside a typo in some other key.
_SLOTS: dict[Location, tuple[str, str | None]] = {
    ("data",): ("dataset", None),
    ("model", "backbone"): ("backbone", "dual-encoder"),
    ("model", "residual"): ("residual", "mures"),
    ("model", "head"): ("head", "box"),
}


def component_at(data: Any, location: Location, registry: Registry) -> Component | None:
    """The component that the raw spec names at `location`, if it exists."""
    kind, default = _SLOTS[location]
    for key in (*location, "use"):
        if isinstance(data, dict):
            data = data.get(key)
    try:
        return registry.find(kind, str(data or default)).component
    except InputError:
        return None


def misfits(data: dict[str, Any], registry: Registry) -> Iterator[tuple[Location, str]]:
    found = {location: component_at(data, location, registry) for location in _SLOTS}
    parts = {location: component for location, component in found.items() if component}
    offered = {trait for component in parts.values() for trait in component.offers}
    for location, component in parts.items():
        for need in set(component.needs) - offered - {"sessions"}:
            for slot, (kind, _) in _SLOTS.items():
                able = [
                    p.component.name for p in registry.of_kind(kind) if need in p.component.offers
                ]
                if able and slot in parts:
                    yield (
                        location,
                        f'the {_SLOTS[location][0]} "{component.name}" needs {need}, which the '
                        f'{kind} "{parts[slot].name}" doesn\'t give. These do: {", ".join(able)}.',
                    )
            if not any(need in provided.component.offers for provided in registry):
                yield location, f'"{component.name}" needs {need}, which nothing installed gives.'
