"""The JSON Schema of a spec, with the options of every installed component."""

from typing import Any

from pydantic.json_schema import models_json_schema

from deixis.plugins.registry import Registry
from deixis.spec.loader import sections_model


def json_schema(registry: Registry) -> dict[str, Any]:
    sections = sections_model(registry)
    models: set[type[Any]] = {sections, *(provided.component.options for provided in registry)}
    ordered = sorted(models, key=lambda model: (model.__module__, model.__name__))
    references, top = models_json_schema([(model, "validation") for model in ordered])
    definitions = top["$defs"]

    def definition(model: type[Any]) -> dict[str, Any]:
        return dict(definitions[references[model, "validation"]["$ref"].rpartition("/")[2]])

    def choices(kind: str, default: str | None, common: dict[str, Any]) -> list[dict[str, Any]]:
        forms = []
        for component in (provided.component for provided in registry.of_kind(kind)):
            name = {"const": component.name, "description": component.summary}
            mapping = definition(component.options)
            required = mapping.get("required", [])
            if not required:
                forms.append(name)
            mapping["properties"] = {"use": name, **common, **mapping.get("properties", {})}
            mapping["required"] = required if component.name == default else ["use", *required]
            forms.append(mapping | {"title": component.name, "description": component.summary})
        return forms

    def filled(node: Any, around: tuple[str, ...] = ()) -> Any:
        """`around` has the kinds being filled in. One inside itself is left unchecked."""
        if isinstance(node, list):
            return [filled(item, around) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(slot := node.get("slot"), dict) and "kind" in slot:
            rest = {key: value for key, value in node.items() if key != "slot"}
            if slot["kind"] in around:
                return rest
            return rest | {"anyOf": filled(choices(**slot), (*around, slot["kind"])) or [False]}
        return {key: filled(value, around) for key, value in node.items()}

    schema: dict[str, Any] = filled(definition(sections) | {"$defs": definitions})
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "Deixis"}
