"""Finds the parameters that a backbone made at random, and didn't load from anywhere."""

from collections.abc import Iterator

import torch
from torch import nn

from deixis.plugins.part import Part


def random_parameters(backbone: nn.Module, part: Part) -> dict[str, nn.Parameter]:
    """Those of its own that come out otherwise when it is built again from another seed.

    Another library's models are passed over, so most backbones needn't be built twice.
    """
    if not (own := dict(_own_parameters(backbone, {"torch", _package_of(backbone)}))):
        return {}
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.seed()
        again = dict(part.build().named_parameters(remove_duplicate=False))
    return {n: it for n, it in own.items() if n in again and not it.equal(again[n].to(it.device))}


def _own_parameters(
    module: nn.Module, packages: set[str], prefix: str = ""
) -> Iterator[tuple[str, nn.Parameter]]:
    yield from module.named_parameters(prefix, recurse=False)
    for name, child in module.named_children():
        if _package_of(child) in packages:
            yield from _own_parameters(child, packages, f"{prefix}.{name}".lstrip("."))


def _package_of(module: nn.Module) -> str:
    return type(module).__module__.partition(".")[0]
