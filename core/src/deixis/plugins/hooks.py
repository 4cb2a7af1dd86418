"""One hook for each kind of component, and what a hook returns. Hooks import nothing heavy."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from pkgutil import resolve_name
from typing import Any, Protocol

import pluggy

from deixis.plugins.options import Options


@dataclass(frozen=True)
class Component:
    """A named implementation of one kind's contract.

    `target` is a class, or `"module:Class"` to put off the import until first use. It is called
    with the validated options, then with whatever the kind's contract adds.

    A spec is refused unless its other parts offer all that a part `needs`: a `box` head needs
    `"boxes"`, which a dataset offers.
    """

    name: str
    target: str | Callable[..., Any]
    options: type[Options] = Options
    _: KW_ONLY
    summary: str = ""
    offers: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise TypeError(f"a component's name comes first, and is text: not {self.name!r}")
        if not (isinstance(self.options, type) and issubclass(self.options, Options)):
            raise TypeError(f'the options of "{self.name}" must be a subclass of deixis.Options')
        if isinstance(self.offers, str) or isinstance(self.needs, str):
            raise TypeError(f'`offers` and `needs` of "{self.name}" are tuples, such as ("boxes",)')

    def load(self) -> Callable[..., Any]:
        if callable(self.target):
            return self.target
        loaded: Callable[..., Any] = resolve_name(self.target)
        return loaded


@dataclass(frozen=True)
class Kind:
    """A new kind of component. Other plugins then give theirs in the hook `deixis_<name>s`."""

    name: str


@dataclass(frozen=True)
class Section:
    """A new top-level key of the spec. `Spec.section(options)` gives its checked values."""

    name: str
    options: type[Options]
    """Every field needs a default, as a spec may leave the section out."""


CONTRACT_VERSION = 1
"""Rises when a contract changes. A plugin module names its own in `CONTRACT_VERSION`."""

hookimpl = pluggy.HookimplMarker("deixis")
"""Marks a function as a hook, such as `deixis_sensors`."""
hookspec = pluggy.HookspecMarker("deixis")


class Hooks(Protocol):
    @hookspec
    def deixis_sensors(self) -> Iterable[Component]:
        """Live sources of timestamped items: `deixis.contracts.sensor.Sensor`."""

    @hookspec
    def deixis_importers(self) -> Iterable[Component]:
        """Readers of a device's own files: `deixis.contracts.importer.Importer`."""

    @hookspec
    def deixis_synchronizers(self) -> Iterable[Component]:
        """Maps from each clock to session time: `deixis.contracts.synchronizer.Synchronizer`."""

    @hookspec
    def deixis_trackers(self) -> Iterable[Component]:
        """Finders of people, and of where they point: `deixis.contracts.tracker.Tracker`."""

    @hookspec
    def deixis_maskers(self) -> Iterable[Component]:
        """Finders of an object's pixels: `deixis.contracts.masker.Masker`."""

    @hookspec
    def deixis_segmenters(self) -> Iterable[Component]:
        """Finders of a session's interactions: `deixis.contracts.segmenter.Segmenter`."""

    @hookspec
    def deixis_transcribers(self) -> Iterable[Component]:
        """Speech to timed words: `deixis.contracts.transcriber.Transcriber`."""

    @hookspec
    def deixis_datasets(self) -> Iterable[Component]:
        """Sources of samples: `deixis.contracts.dataset.Dataset`."""

    @hookspec
    def deixis_tasks(self) -> Iterable[Component]:
        """Kinds of answer, with their baselines and drawing: `deixis.contracts.task.Task`."""

    @hookspec
    def deixis_metrics(self) -> Iterable[Component]:
        """Scores of a task's answers: `deixis.contracts.metric.Metric`."""

    @hookspec
    def deixis_predictors(self) -> Iterable[Component]:
        """Whole models, from samples to predictions: `deixis.contracts.predictor.Predictor`."""

    @hookspec
    def deixis_backbones(self) -> Iterable[Component]:
        """Frozen encoders: `deixis.learn.SeparableBackbone` or `JointBackbone`."""

    @hookspec
    def deixis_detectors(self) -> Iterable[Component]:
        """Finders of things by name: `deixis.contracts.detector.Detector`."""

    @hookspec
    def deixis_engines(self) -> Iterable[Component]:
        """Faster ways to run a frozen backbone on the CPU: `deixis.learn.Engine`."""

    @hookspec
    def deixis_residuals(self) -> Iterable[Component]:
        """Reinforcers of projected features: `deixis.learn.Residual`."""

    @hookspec
    def deixis_heads(self) -> Iterable[Component]:
        """Features to predictions, with their loss: `deixis.learn.Head`."""

    @hookspec
    def deixis_trainers(self) -> Iterable[Component]:
        """Fitters of the assembled model: `deixis.learn.Trainer`."""

    @hookspec
    def deixis_tuners(self) -> Iterable[Component]:
        """Ways to train a part of the backbone: `deixis.learn.Tuner`."""

    @hookspec
    def deixis_reporters(self) -> Iterable[Component]:
        """Presenters of a run's results: `deixis.contracts.reporter.Reporter`."""

    @hookspec
    def deixis_exporters(self) -> Iterable[Component]:
        """Writers of another tool's files: `deixis.contracts.exporter.Exporter`."""

    @hookspec
    def deixis_languages(self) -> Iterable[Component]:
        """Readers of references and replies: `deixis.contracts.language.Language`."""

    @hookspec
    def deixis_sinks(self) -> Iterable[Component]:
        """Takers of live answers: `deixis.contracts.sink.Sink`."""

    @hookspec
    def deixis_executors(self) -> Iterable[Component]:
        """Runners of independent tasks: `deixis.contracts.executor.Executor`."""

    @hookspec
    def deixis_recorders(self) -> Iterable[Component]:
        """`simulation`: the function of a spec with which `run` records its simulated rig."""

    @hookspec
    def deixis_commands(self) -> Iterable[Component]:
        """Subcommands: functions with Typer's annotations, in modules that import quickly."""


class Extensions(Protocol):
    @hookspec
    def deixis_kinds(self) -> Iterable[Kind]:
        """New kinds of component, whose contracts the plugin defines."""

    @hookspec
    def deixis_sections(self) -> Iterable[Section]:
        """New sections of the spec."""


KINDS = tuple(name[len("deixis_") : -1] for name in vars(Hooks) if name.startswith("deixis_"))
"""The core's own. `Registry.kinds` has those of plugins too."""
