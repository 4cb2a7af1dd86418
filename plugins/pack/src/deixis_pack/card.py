"""The model card, in the hub's form: YAML metadata, then Markdown."""

from collections.abc import Iterator
from importlib.metadata import version
from io import StringIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from ruamel.yaml import YAML

from deixis.inference import SharedModel
from deixis.plugins import Part

FEW_GROUPS = 5


def model_card(shared: SharedModel, licence: str | None) -> str:
    sections, training = shared.sections, shared.training
    assert sections.model is not None
    assert sections.task is not None
    parts = list(_with_inner([sections.task, sections.model]))
    checkpoints = sections.model.options.checkpoints()
    on_hub = [name for name in checkpoints if isinstance(name, str)]
    cells: dict[str, dict[str, str]] = {}
    for score in training.scores:
        interval = " [{:.1f}, {:.1f}]".format(*score.interval) if score.interval else ""
        cells.setdefault(score.name, {})[score.metric] = f"{score.mean:.1f}{interval}"
    environment = Environment(
        loader=PackageLoader("deixis_pack", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template("card.md.jinja").render(
        metadata=_metadata(on_hub, licence),
        version=version("deixis-core"),
        task=sections.task.name,
        parts=parts,
        plugins=_plugins([*parts, *(it for _, it in sections.features if isinstance(it, Part))]),
        on_hub=on_hub,
        has_own_checkpoints=len(on_hub) < len(checkpoints),
        streams=list(shared.facts.get("streams", ())),
        training=training,
        metrics=list(dict.fromkeys(score.metric for score in training.scores)),
        cells=cells,
        has_few_groups=training.test_groups < FEW_GROUPS,
    )


def _with_inner(parts: list[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        yield from _with_inner(part.inner)


def _plugins(parts: list[Part]) -> list[str]:
    """A plugin that is one file has no version, and its folder may be named after someone."""
    needed = set()
    for source in (part.source for part in parts):
        if source.version:
            needed.add(f"`{source.distribution}` {source.version}")
        else:
            needed.add(f"`{Path(source.distribution).name}`, from the authors, given as `--plugin`")
    return sorted(needed)


def _metadata(on_hub: list[str], licence: str | None) -> str:
    metadata: dict[str, Any] = {"library_name": "deixis", "tags": ["referring-expressions"]}
    if on_hub:
        metadata["base_model"] = [name.partition("@")[0] for name in on_hub]
    if licence:
        metadata["license"] = licence
    text = StringIO()
    YAML().dump(metadata, text)
    return text.getvalue()
