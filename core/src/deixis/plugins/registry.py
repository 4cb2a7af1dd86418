"""Finds the components of installed plugins, and of files or objects given for one run."""

import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import pluggy

from deixis.kit.digests import digest
from deixis.kit.errors import InputError, suggest
from deixis.plugins.catalogue import PLUGIN_OF
from deixis.plugins.code import target_digest
from deixis.plugins.component import Component
from deixis.plugins.hooks import CONTRACT_VERSION, KINDS, Hooks
from deixis.plugins.installing import how_to_install
from deixis.plugins.part import Part, Provided

Plugin = str | Path | object
"""A Python file, or a module or object that has hooks."""


class Registry:
    """`failures` says, for each installed plugin that didn't load, why not."""

    def __init__(self, plugins: Iterable[Plugin] = ()) -> None:
        self.failures: dict[str, str] = {}
        self._provided: dict[tuple[str, str], list[Provided]] = defaultdict(list)
        self._code: dict[tuple[str, str], str] = {}
        self._loaded: list[object] = []
        for entry in sorted(entry_points(group="deixis"), key=lambda entry: entry.name):
            assert entry.dist is not None
            self._add(entry.load, entry.dist.name, entry.dist.version)
        for plugin in plugins:
            name = str(plugin) if isinstance(plugin, str | Path) else _name_of(plugin)
            if isinstance(plugin, str | Path) and not Path(plugin).is_file():
                raise InputError(f"The plugin {name} is not a file. Give a Python file with hooks.")
            self._add(partial(_given, plugin), name, None)
            if name in self.failures:
                raise InputError(f"The plugin {name} failed to load: {self.failures[name]}")

    def __iter__(self) -> Iterator[Provided]:
        for kind in KINDS:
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

    def _add(self, load: Callable[[], object], distribution: str, version: str | None) -> None:
        try:
            plugin = load()
            identity = getattr(plugin, "__file__", plugin)
            if identity in self._loaded:  # given twice, or given and also installed
                return
            found = list(_components(plugin, distribution, version))
        except (Exception, SystemExit) as error:  # a stranger's import may fail in any way
            self.failures[distribution] = _cause(error)
            return
        self._loaded.append(identity)
        for provided in found:
            self._provided[provided.kind, provided.component.name].append(provided)

    def _explain_missing(self, kind: str, name: str) -> str:
        folder = PLUGIN_OF.get(kind, {}).get(name)
        if folder and f"deixis-{folder}" not in self.failures:
            advice = f"It comes with deixis-{folder}: {how_to_install(f'plugins/{folder}')}."
        else:
            advice = suggest(name, (provided.component.name for provided in self.of_kind(kind)))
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


def _components(plugin: object, distribution: str, version: str | None) -> Iterator[Provided]:
    written_for = getattr(plugin, "CONTRACT_VERSION", 1)
    if written_for != CONTRACT_VERSION:
        raise _Refused(
            f"it was written for version {written_for} of the contracts, and this Deixis has "
            f"version {CONTRACT_VERSION}. Upgrade the older of the two."
        )
    # A manager for each plugin, so that one plugin's faulty hook can't fail the others' calls.
    manager = pluggy.PluginManager("deixis")
    manager.add_hookspecs(Hooks)
    manager.register(plugin, distribution)
    hooks = {f"deixis_{kind}s": kind for kind in KINDS}
    used = [caller.name for caller in manager.get_hookcallers(plugin) or ()]
    if not used:
        raise _Refused("it has no hooks. Put `@deixis.hookimpl` on one such as `deixis_sensors`.")
    for hook in used:
        if hook not in hooks:
            raise _Refused(f'there is no hook "{hook}". {suggest(hook, hooks)}')
        [given] = getattr(manager.hook, hook)() or [None]
        if not isinstance(given, Iterable):
            raise _Refused(f"{hook} must return a list of components, not {type(given).__name__}.")
        for each in given:
            if not isinstance(each, Component):
                raise _Refused(
                    f"{hook} gave {each!r}, which is not a Component. "
                    "Wrap a class as `deixis.Component(name, the_class)`."
                )
            yield Provided(hooks[hook], each, distribution, version)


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


def _name_of(plugin: object) -> str:
    return getattr(plugin, "__name__", type(plugin).__name__)
