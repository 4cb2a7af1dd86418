"""Checks that the parts of a spec fit together, from what each needs and offers.

It reads the raw spec, so that a misfit is reported beside a typo in some other key.
"""

from collections.abc import Iterator
from typing import Any

from deixis.kit.errors import InputError, Location
from deixis.plugins.hooks import Component
from deixis.plugins.registry import Registry
from deixis.spec.slots import Slot

DEFAULT_TASK = "boxes"
SUPPLIED = {"sessions", "trainer"}
"""Needs that are met by adding a section to the spec."""


def dataset_of(data: dict[str, Any], registry: Registry) -> Component | None:
    return _named(data.get("data"), Slot("dataset"), registry)


def implied_by_model(data: dict[str, Any], registry: Registry) -> dict[str, Any]:
    """The `task` that the model needs or else the dataset offers, and `train` if it is used."""
    parts = [component for _, component in _parts(data, registry).values()]
    tasks = {provided.component.name for provided in registry.of_kind("task")}
    traits = [*(need for c in parts for need in c.needs), *(o for c in parts for o in c.offers)]
    task = next((trait for trait in traits if trait in tasks), DEFAULT_TASK)
    return {"task": task} | ({"train": {}} if "trainer" in traits and data.get("data") else {})


def misfits(data: dict[str, Any], registry: Registry) -> Iterator[tuple[Location, str]]:
    if (task := _named(data.get("task"), Slot("task"), registry)) is None:
        return
    tasks = {provided.component.name for provided in registry.of_kind("task")}
    parts = _parts(data, registry)
    offered = {trait for _, component in parts.values() for trait in component.offers}
    for location, (kind, component) in parts.items():
        who, needs = f'the {kind} "{component.name}"', set(component.needs)
        if task.name in needs:
            needs = needs - tasks | set(task.needs)
        elif other := needs & tasks:
            yield location, f'{who} is for the task "{min(other)}", not "{task.name}".'
            continue
        for need in sorted(needs - offered - SUPPLIED):
            for giver, chosen in parts.values():
                able = [
                    p.component.name for p in registry.of_kind(giver) if need in p.component.offers
                ]
                if able:
                    yield (
                        location,
                        f'{who} needs {need}, which the {giver} "{chosen.name}" doesn\'t give. '
                        f"These do: {', '.join(able)}.",
                    )
            if not any(need in provided.component.offers for provided in registry):
                yield location, f'"{component.name}" needs {need}, which nothing installed gives.'
    written = data.get("metrics")
    for number, each in enumerate(written if isinstance(written, list) else [written]):
        metric = _named(each, Slot("metric"), registry)
        if metric and (problem := metric_misfit(metric, task.name)):
            yield ("metrics", number), problem


def metric_misfit(metric: Component, task: str) -> str | None:
    if not metric.needs or task in metric.needs:
        return None
    return f'the metric "{metric.name}" scores {" or ".join(metric.needs)}, and the task is {task}.'


def _parts(data: dict[str, Any], registry: Registry) -> dict[Location, tuple[str, Component]]:
    """The kind and the component of the dataset, the predictor and its parts, where they exist."""
    model, slot = data.get("model"), Slot("predictor", "assembled")
    places: dict[Location, tuple[Any, Slot]] = {
        ("data",): (data.get("data"), Slot("dataset")),
        ("model",): (model, slot),
    }
    if predictor := _named(model, slot, registry):
        places |= {
            ("model", name): (model.get(name) if isinstance(model, dict) else None, inner)
            for name, field in predictor.options.model_fields.items()
            for inner in field.metadata
            if isinstance(inner, Slot)
        }
    return {
        location: (slot.kind, component)
        for location, (written, slot) in places.items()
        if (component := _named(written, slot, registry))
    }


def _named(written: Any, slot: Slot, registry: Registry) -> Component | None:
    name = written.get("use") if isinstance(written, dict) else written
    try:
        return registry.find(slot.kind, str(name or slot.default)).component
    except InputError:
        return None
