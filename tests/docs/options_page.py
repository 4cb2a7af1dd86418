"""docs/reference/options.md, from the spec's sections and the installed components."""

import json
from typing import get_args

from deixis import Options
from deixis.spec.sections import Sections

OPENING = """\
# Options

Every key of [the spec](spec.md), and every option of the built-in components. A component is
written as its name, or as a mapping with `use: NAME` and its options. `deixis schema` prints the
same for an editor, with the components of your own plugins.
"""
LIMITS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
WORDS = {"string": "text", "boolean": "`true` or `false`", "null": "`null`", "object": "mapping"}


def sections():
    """Each section that has keys of its own, under its name."""
    for name, field in Sections.model_fields.items():
        for model in (field.annotation, *get_args(field.annotation)):
            if isinstance(model, type) and issubclass(model, Options):
                yield name, model


def options_page(registry):
    kinds = [kind for kind in registry.kinds if kind not in ("command", "recorder")]
    contents = ["| Part | Entries |", "|---|---|"]
    contents.append(
        f"| [Sections](#sections) | {', '.join(f'[`{n}`](#{n})' for n, _ in sections())} |"
    )
    parts = ["## Sections", table(Sections)]
    for name, model in sections():
        parts += [f"### `{name}`", table(model)]
    for kind in kinds:
        provided = registry.of_kind(kind)
        links = (f"[`{p.component.name}`](#{p.component.name}-{kind})" for p in provided)
        contents.append(f"| [{kind.title()}s](#{kind}s) | {', '.join(links)} |")
        parts.append(f"## {kind.title()}s")
        for each in provided:
            component = each.component
            facts = [component.summary, f"From `{each.distribution}`."]
            facts += [f"Needs {' and '.join(component.needs)}."] if component.needs else []
            facts += [] if component.options.model_fields else ["It has no options."]
            parts += [f"### `{component.name}` {kind}", " ".join(facts), table(component.options)]
    return "\n\n".join(filter(None, [OPENING.strip(), "\n".join(contents), *parts])) + "\n"


def table(model):
    schema = model.model_json_schema()
    rows = ["| Key | Takes | Default | Meaning |", "|---|---|---|---|"]
    for key, field in schema.get("properties", {}).items():
        takes = values(field, schema.get("$defs", {}))
        default = "required" if key in schema.get("required", ()) else default_of(field)
        cells = (f"`{key}`", takes, default, one_line(meaning(field, schema)))
        rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(rows) if rows[2:] else ""


def meaning(field, schema):
    """Its own description, or else that of the model that it holds."""
    references = (each.get("$ref", "") for each in (field, *field.get("anyOf", ())))
    held = [schema["$defs"][each.rpartition("/")[2]] for each in references if each]
    return next(filter(None, (each.get("description") for each in (field, *held))), "")


def default_of(field):
    slots = [each["slot"] for each in (field, *field.get("anyOf", ())) if "slot" in each]
    if slots and slots[0]["default"]:
        return f"`{slots[0]['default']}`"
    default = field.get("default")
    return "" if default in (None, {}) else f"`{as_yaml(default)}`"


def values(field, definitions):
    """What a JSON Schema admits, in words."""
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        links = [f"[section](#{key})" for key, model in sections() if model.__name__ == name]
        return links[0] if links else values(definitions[name], definitions)
    if "slot" in field:
        return f"[{field['slot']['kind']}](#{field['slot']['kind']}s)"
    if "anyOf" in field:
        return "; ".join(values(each, definitions) for each in field["anyOf"])
    if "enum" in field or "const" in field:
        return ", ".join(f"`{as_yaml(each)}`" for each in field.get("enum") or [field["const"]])
    if items := field.get("prefixItems"):
        return f"list of {len(items)}: {values(items[0], definitions)}"
    if field.get("type") == "array":
        return f"list of {values(field['items'], definitions)}" if field.get("items") else "list"
    if isinstance(inner := field.get("additionalProperties"), dict):
        return f"mapping to {values(inner, definitions)}"
    limits = ", ".join(f"{sign} {field[key]}" for key, sign in LIMITS.items() if key in field)
    return f"{WORDS.get(kind := field.get('type', 'anything'), kind)} {limits}".strip()


def as_yaml(value):
    if isinstance(value, list):
        return f"[{', '.join(map(as_yaml, value))}]"
    return value if isinstance(value, str) and value else json.dumps(value)


def one_line(text):
    return " ".join((text or "").split())
