"""A component together with the options that a spec gave it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from deixis.kit.cache import Cache
from deixis.kit.checkpoints import revision
from deixis.kit.digests import digest
from deixis.plugins.hooks import Component
from deixis.plugins.options import Options


@dataclass(frozen=True)
class Provided:
    """A component, and the plugin that it came from."""

    kind: str
    component: Component
    distribution: str
    version: str | None


@dataclass(frozen=True)
class Part:
    """A component with its options, as a spec names it, ready to be built.

    It can be pickled, so a sensor's process or a worker builds its own instance.
    """

    source: Provided
    options: Options
    code: str
    """The digest of the component's code when the spec was read."""
    common: dict[str, Any] = field(default_factory=dict, hash=False)
    """The values given beside its own options that Deixis acts on, such as `data.folds`."""

    @property
    def component(self) -> Component:
        return self.source.component

    @property
    def name(self) -> str:
        return self.component.name

    @property
    def label(self) -> str:
        return self.options.label(self.name)

    @property
    def inner(self) -> list["Part"]:
        """The parts among its options, such as the assembled model's backbone."""
        return [value for _, value in self.options if isinstance(value, Part)]

    def build(self, *arguments: Any) -> Any:
        return self.component.load()(self.options, *arguments)

    def as_written(self) -> dict[str, Any]:
        """The part as a spec would give it, with every default filled in."""
        options = self.options.model_dump(mode="json", by_alias=True)
        return {"use": self.name, **options, **self.common}

    def fingerprint(self, cache: Cache) -> str:
        """Changes with the options, the files they name, the weights and the plugin's code."""

        def by_content(value: Any) -> Any:
            if isinstance(value, Part):
                return value.fingerprint(cache)
            if isinstance(value, BaseModel):
                return by_content(vars(value))
            if isinstance(value, Path):
                return cache.digest(value) if value.exists() else None
            if isinstance(value, dict):
                return {str(key): by_content(item) for key, item in value.items()}
            if isinstance(value, set | frozenset):
                return sorted(map(repr, value))
            if isinstance(value, list | tuple):
                return [by_content(item) for item in value]
            return repr(value)

        revisions = [revision(checkpoint, cache) for checkpoint in self.options.checkpoints()]
        return digest(self.name, by_content(self.options), revisions, self.code)
