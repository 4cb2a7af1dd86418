"""What a hook returns."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pkgutil import resolve_name
from typing import Any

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
