"""Finds the components of installed plugins, and of files or objects given for one run."""

import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
import pluggy

from deixis.kit.digests import digest
from deixis.kit.errors import InputError, suggest
from deixis.plugins.catalogue import PLUGIN_OF
from deixis.plugins.code import target_digest
from deixis.plugins.hooks import (
    CONTRACT_VERSION,
    KINDS,
    Component,
    Extensions,
    Hooks,
    Kind,
    Section,
)
from deixis.plugins.installing import comes_with
from deixis.plugins.part import Part, Provided

Plugin = str | Path | object
"""A Python file, or a module or object that has hooks."""


class _Offer(NamedTuple):
    """What one plugin gives."""

    distribution: str
    version: str | None
    components: dict[str, list[Component]]
    """By the name of the hook."""


class Registry:
    """The components of the installed plugins and of the given ones, by kind and name.

    `failures` says, for each installed plugin that didn't load, why not.
    """

    def __init__(self, plugins: Iterable[Plugin] = ()) -> None:
        self.failures: dict[str, str] = {}
        self.kinds = list(KINDS)
        self.sections: dict[str, Section] = {}
        self._provided: dict[tuple[str, str], list[Provided]] = defaultdict(list)
        self._code: dict[tuple[str, str], str] = {}
        self._loaded: list[object] = []
        manager = pluggy.PluginManager("deixis")
        manager.add_hookspecs(Hooks)
        manager.add_hookspecs(Extensions)
        offers = [
            self._load(manager, entry.load, entry.dist.name, entry.dist.version)
            for entry in sorted(entry_points(group="deixis"), key=lambda entry: entry.name)
            if entry.dist
        ]
        given = [(_name_of(plugin), plugin) for plugin in plugins]
        offers += [
            self._load(manager, partial(_given, plugin), name, None) for name, plugin in given
        ]
        # Components come last, since a plugin may give some of a kind that a later one adds.
        for offer in filter(None, offers):
            self._add_components(offer)
        for name, _ in given:
            if name in self.failures:
                raise InputError(f"The plugin {name} failed to load: {self.failures[name]}")

    def __iter__(self) -> Iterator[Provided]:
        for kind in self.kinds:
            yield from self.of_kind(kind)

    def of_kind(self, kind: str) -> list[Provided]:
        keys = sorted(key for key in self._provided if key[0] == kind)
        return [provided for key in keys for provided in self._provided[key]]

    def find(self, kind: str, name: str) -> Provided:
        match self._provided.get((kind, name), []):
            case [provided]:
                return provided
            case []:
                raise InputError(self._explain_missing(kind, name))
            case rivals:
                sources = " and ".join(provided.distribution for provided in rivals)
                raise InputError(
                    f'{sources} each have a {kind} "{name}". Rename or uninstall one of them.'
                )

    def part(
        self, kind: str, name: str, options: dict[str, Any] | None = None, folder: Path = Path()
    ) -> Part:
        """The component with its options validated. Paths among them start at `folder`."""
        provided = self.find(kind, name)
        context = {"folder": folder, "registry": self}
        validated = provided.component.options.model_validate(options or {}, context=context)
        if (kind, name) not in self._code:
            self._code[kind, name] = target_digest(provided.component.target)
        return Part(provided, validated, self._code[kind, name])

    def _load(
        self,
        manager: pluggy.PluginManager,
        load: Callable[[], object],
        distribution: str,
        version: str | None,
    ) -> _Offer | None:
        """Calls the plugin's hooks, and takes its kinds and sections."""
        try:
            plugin = load()
            identity = getattr(plugin, "__file__", plugin)
            if identity in self._loaded:  # given twice, or given and also installed
                return None
            returned = dict(_call_hooks(manager, plugin))
            kinds = {kind.name: kind for kind in returned.pop("deixis_kinds", ())}
            sections = {each.name: each for each in returned.pop("deixis_sections", ())}
            if taken := (kinds.keys() & self.kinds) | (sections.keys() & self.sections):
                raise _Refused(f'there is a kind or section "{min(taken)}" already.')
        except (Exception, SystemExit) as error:  # a stranger's import may fail in any way
            self.failures[distribution] = _cause(error)
            return None
        finally:  # each is called alone, so that one's faulty hook can't fail the others' calls
            for name, _ in manager.list_name_plugin():
                manager.unregister(name=name)
        self._loaded.append(identity)
        self.kinds += kinds
        self.sections |= sections
        return _Offer(distribution, version, returned)

    def _add_components(self, offer: _Offer) -> None:
        kinds = {f"deixis_{kind}s": kind for kind in self.kinds}
        if hook := next((hook for hook in offer.components if hook not in kinds), None):
            self.failures[offer.distribution] = f'there is no hook "{hook}". {suggest(hook, kinds)}'
            return
        for hook, components in offer.components.items():
            for each in components:
                provided = Provided(kinds[hook], each, offer.distribution, offer.version)
                self._provided[provided.kind, each.name].append(provided)

    def _explain_missing(self, kind: str, name: str) -> str:
        folder = PLUGIN_OF.get(kind, {}).get(name)
        if folder and f"deixis-{folder}" not in self.failures:
            advice = comes_with(folder)
        else:
            advice = suggest(name, (provided.component.name for provided in self.of_kind(kind)))
            if not advice.endswith("?"):
                advice += " If it is your own, install its package or give its file with --plugin."
        failed = "".join(f" ({who} failed to load: {why})" for who, why in self.failures.items())
        return f'no {kind} "{name}". {advice}{failed}'


class _Refused(Exception):
    """A plugin that imported, but can't be used as it is."""


def _cause(error: BaseException) -> str:
    if isinstance(error, _Refused | pluggy.PluginValidationError):
        return str(error)
    # The last line that isn't of Deixis or of the import system is the one to look at.
    ours = (str(Path(__file__).parent), str(Path(pluggy.__file__).parent), "<")
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(ours)
    ]
    where = f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{where}"


def _call_hooks(manager: pluggy.PluginManager, plugin: object) -> Iterator[tuple[str, list[Any]]]:
    written_for = getattr(plugin, "CONTRACT_VERSION", 1)
    if written_for != CONTRACT_VERSION:
        raise _Refused(
            f"it was written for version {written_for} of the contracts, and this Deixis has "
            f"version {CONTRACT_VERSION}. Upgrade the older of the two."
        )
    manager.register(plugin)
    used = [caller.name for caller in manager.get_hookcallers(plugin) or ()]
    if not used:
        raise _Refused("it has no hooks. Put `@deixis.hookimpl` on one such as `deixis_sensors`.")
    for hook in used:
        wanted = {"deixis_kinds": Kind, "deixis_sections": Section}.get(hook, Component)
        [given] = getattr(manager.hook, hook)() or [None]
        if not isinstance(given, Iterable):
            raise _Refused(f"{hook} must return a list, not {type(given).__name__}.")
        for each in (given := list(given)):
            if not isinstance(each, wanted):
                raise _Refused(
                    f"{hook} gave {each!r}, which is not a {wanted.__name__}. "
                    f"Wrap it as `deixis.{wanted.__name__}(name, ...)`."
                )
        yield hook, given


def _given(plugin: Plugin) -> object:
    if not isinstance(plugin, str | Path):
        return plugin
    file = Path(plugin).resolve()
    module = ModuleType(f"deixis_file_{digest(str(file))[:12]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    # Compiled afresh: cached bytecode misses an edit made within the same second.
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    cloudpickle.register_pickle_by_value(module)  # other processes couldn't import it
    return module


def _name_of(plugin: Plugin) -> str:
    if isinstance(plugin, str | Path):
        if not Path(plugin).is_file():
            raise InputError(f"The plugin {plugin} is not a file. Give a Python file with hooks.")
        return str(plugin)
    return getattr(plugin, "__name__", type(plugin).__name__)
