"""From a YAML file to a checked `Spec`, with every problem reported at once."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, ValidationError, create_model

from deixis.kit.cache import Cache
from deixis.kit.errors import InputError, Location, dotted, worded
from deixis.plugins.options import Options
from deixis.plugins.part import Part
from deixis.plugins.registry import Plugin, Registry
from deixis.spec.document import Document
from deixis.spec.fit import dataset_of, implied_by_model, misfits
from deixis.spec.locations import Locations
from deixis.spec.overrides import location_of, with_values
from deixis.spec.sections import Sections
from deixis.spec.sweep import Setting, combinations

OptionsT = TypeVar("OptionsT", bound=Options)


@dataclass(frozen=True)
class Cell:
    """One combination of the sweep: its swept values, and the spec that they make."""

    swept: dict[str, Any]
    sections: Sections


@dataclass(frozen=True)
class Spec:
    """A checked spec, with a cell for each combination of its sweep."""

    name: str
    folder: Path
    cells: list[Cell]
    """At least one. Only `data`, `model`, `features` and `train` differ between them."""
    registry: Registry

    @property
    def sections(self) -> Sections:
        return self.cells[0].sections

    def section(self, options: type[OptionsT]) -> OptionsT:
        """The values of the section that a plugin added with these options."""
        return next(values for _, values in self.sections if type(values) is options)

    @property
    def locations(self) -> Locations:
        return Locations(self.sections.study)

    @cached_property
    def cache(self) -> Cache:
        """Asking for it notes it in the study's `locations`."""
        return self.locations.cache(self.folder)

    @property
    def parts(self) -> list[Part]:
        """Every distinct part that prepares, loads or trains in some cell."""
        parts = {}
        for sections in (cell.sections for cell in self.cells):
            inner = [part for _, part in sections.prepare or ()]
            inner += sections.model.inner if sections.model else []
            if any("cues" in part.component.offers for part in inner if isinstance(part, Part)):
                inner.append(sections.features.masker)
            for part in (*inner, sections.data, sections.task, sections.model, sections.train):
                if isinstance(part, Part):
                    parts[part.source.kind, repr(part.as_written())] = part
        return list(parts.values())


def load_spec(
    source: str | Path | Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    plugins: Iterable[Plugin] = (),
    only: Collection[str] | None = None,
) -> Spec:
    """Reads and checks a spec: a file, or a mapping whose paths start at the working directory.

    `only` names the sections that a command uses. The others aren't checked, so a laptop without
    torch can record from a spec that also trains.
    """
    if isinstance(source, Mapping):
        document, folder = Document("spec", dict(source)), Path.cwd()
    else:
        document, folder = Document.read(Path(source)), Path(source).resolve().parent
    if not isinstance(document.data, dict | None):
        raise InputError(f"{document.name}: expected sections such as `data:` and `model:`.")
    overrides = dict(overrides or {})
    document.data = with_values(document.data or {}, overrides)
    checker = _Checker(document, folder, Registry(plugins), overrides, only)
    try:
        settings = combinations(document, overrides) if only is None or "data" in only else [[]]
    except InputError as error:
        checker.problems += error.problems
        document.data["sweep"], settings = {}, [[]]
    cells = [checker.cell(each) for each in settings]
    if checker.problems:
        raise InputError(*dict.fromkeys(checker.problems))
    return Spec(
        Path(document.name).stem, folder, [cell for cell in cells if cell], checker.registry
    )


def sections_model(registry: Registry) -> type[Sections]:
    """`Sections`, with those that plugins add."""
    if taken := registry.sections.keys() & Sections.model_fields:
        raise InputError(f'A plugin adds the section "{min(taken)}", which is Deixis\'s own.')
    added: dict[str, Any] = {
        name: (section.options, Field(default={}, validate_default=True))
        for name, section in registry.sections.items()
    }
    return create_model("Sections", __base__=Sections, **added) if added else Sections


class _Checker:
    def __init__(
        self,
        document: Document,
        folder: Path,
        registry: Registry,
        overridden: Collection[str],
        only: Collection[str] | None,
    ) -> None:
        self.document, self.folder, self.registry = document, folder, registry
        self.model = sections_model(registry)
        self.overridden = [location_of(key) for key in overridden]
        self.unused = set() if only is None else set(self.model.model_fields) - set(only)
        self.problems = list(document.problems)

    def cell(self, settings: list[Setting]) -> Cell | None:
        swept = {setting.key: setting.value for setting in settings}
        data = with_values(self.document.data, swept)
        # A `--set` key inside a swept component must outlast the sweep's replacing of it.
        data = self._with_implied_sections(with_values(data, self._overrides_inside(swept)))
        for location, message in misfits(data, self.registry) if data.get("data") else ():
            self._report(location, message, settings)
        context = {"folder": self.folder, "registry": self.registry}
        try:
            return Cell(swept, self.model.model_validate(data, context=context))
        except ValidationError as error:
            for problem in error.errors():
                self._report(problem["loc"], worded(problem), settings)
            return None

    def _overrides_inside(self, swept: Collection[str]) -> dict[str, Any]:
        inside = {}
        for location in self.overridden:
            if any(dotted(location).startswith(f"{key}.") for key in swept):
                value = self.document.data
                for key in location:
                    value = value[key]
                inside[dotted(location)] = value
        return inside

    def _with_implied_sections(self, data: dict[str, Any]) -> dict[str, Any]:
        written = {key: value for key, value in data.items() if value is not None}
        implied: dict[str, Any] = {}
        if data.get("data"):
            implied |= {"model": {}, "reporters": ["html", "csv", "latex"]}
        if "model" in implied | written:
            implied |= implied_by_model(written, self.registry)
        dataset = dataset_of(data, self.registry)
        if {"study", "record", "prepare", "release"} & set(data) or (
            dataset and "sessions" in dataset.needs
        ):
            implied["prepare"] = {}
        return {key: value for key, value in (implied | written).items() if key not in self.unused}

    def _report(self, location: Location, message: str, settings: list[Setting]) -> None:
        where = self.document.where(location)
        for setting in settings:
            key = location_of(setting.key)
            if location[: len(key)] == key:
                where = self.document.where((*setting.written_at, *location[len(key) :]))
        if any(location[: len(key)] == key for key in self.overridden):
            where = "--set"
        self.problems.append(f"{where}: {dotted(location)}: {message}")
