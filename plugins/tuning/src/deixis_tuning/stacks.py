"""Finds a backbone's encoders, whichever library they come from."""

from collections.abc import Iterator

from torch import nn

from deixis import InputError


def stacks_of(backbone: nn.Module) -> list[list[nn.Module]]:
    """Each outermost list of layers that are all of one class, and have attention."""
    if not (stacks := list(_stacks(backbone))):
        raise InputError(
            f"train.tune: {type(backbone).__name__} has no list of transformer layers. To train "
            "only the parameters that it adds, set `tune: {use: last-layers, layers: 0}`."
        )
    return stacks


def _stacks(module: nn.Module) -> Iterator[list[nn.Module]]:
    children = list(module.children())
    if (
        isinstance(module, nn.ModuleList | nn.Sequential)
        and len(set(map(type, children))) == 1
        and any("attention" in type(each).__name__.lower() for each in children[0].modules())
    ):
        yield children
    else:
        for child in children:
            yield from _stacks(child)
