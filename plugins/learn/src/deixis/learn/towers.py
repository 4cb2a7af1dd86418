"""A backbone's towers, and the contract of an engine, which runs them faster than torch does.

A tower is a method of a backbone from tensors to a tuple of tensors. An engine converts it once, by
tracing, so what it does may depend on the backbone's options but not on the tensors' values.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

from deixis.kit.digests import digest
from deixis.learn.backbone import Backbone
from deixis.plugins.options import Options
from deixis.plugins.part import Part

Tensors = tuple[Tensor, ...]
"""What a tower takes and gives."""
ATTRIBUTE = "tower_conversions"
Method = TypeVar("Method", bound=Callable[..., Tensors])


@dataclass(frozen=True)
class Tower:
    """One method of a backbone, which an engine can convert to run faster."""

    name: str
    key: str
    """Tells it from the backbone's other towers. A cache needs `part.fingerprint` as well."""
    part: Part
    backbone: Backbone
    in_torch: Callable[..., Tensors]
    takes_images: bool
    """If so, it is given one image at a time, always of one shape."""
    in_int8: bool


class Engine(ABC):
    """Runs towers on the CPU. One that can do so in 8 bits `offers=("int8",)`."""

    def __init__(self, options: Options) -> None:
        self.options = options

    @abstractmethod
    def convert(self, tower: Tower, inputs: Tensors) -> Callable[..., Tensors]:
        """What to call in place of `tower.in_torch`, for inputs like these; it may be that itself.

        A conversion that is already cached must not call `in_torch`, which may load the weights.
        """


class TorchEngine(Engine):
    def convert(self, tower: Tower, inputs: Tensors) -> Callable[..., Tensors]:
        return tower.in_torch


def tower(method: Method) -> Method:
    """Marks a tower whose inputs vary in size. An engine keeps it in float32."""

    @wraps(method)
    def run(backbone: Backbone, *inputs: Tensor) -> Tensors:
        return _runner(backbone, method, inputs, takes_images=False)(*inputs)

    return cast(Method, run)


def image_tower(method: Method) -> Method:
    """Marks the tower from pixels (R, 3, H, W) to tensors that have a row for each image."""

    @wraps(method)
    def run(backbone: Backbone, pixels: Tensor) -> Tensors:
        if pixels.device.type != "cpu":
            return _in_torch(method, backbone, pixels)
        # On a CPU a batch is no faster, and int8 would scale an image by its neighbours.
        rows = [_runner(backbone, method, (row,), True)(row) for row in pixels.split(1)]
        return tuple(map(torch.cat, zip(*rows, strict=True)))

    return cast(Method, run)


class Conversions:
    """One backbone's towers in one engine, each converted at its first call."""

    def __init__(self, engine: Engine, part: Part, in_int8: bool) -> None:
        self._engine, self._part, self._in_int8 = engine, part, in_int8
        self._runners: dict[str, Callable[..., Tensors]] = {}

    def attach(self, backbone: Backbone) -> None:
        vars(backbone)[ATTRIBUTE] = self

    @staticmethod
    def detach(backbone: Backbone) -> None:
        vars(backbone).pop(ATTRIBUTE, None)

    def runner(
        self, backbone: Backbone, method: Any, inputs: Tensors, takes_images: bool
    ) -> Callable[..., Tensors]:
        name = f"{type(backbone).__name__}.{method.__name__}"
        in_int8 = takes_images and self._in_int8
        key = digest(name, takes_images and inputs[0].shape, in_int8)
        if key not in self._runners:
            in_torch = partial(_in_torch, method, backbone)
            tower = Tower(name, key, self._part, backbone, in_torch, takes_images, in_int8)
            self._runners[key] = self._engine.convert(tower, inputs)
        return self._runners[key]


def _in_torch(method: Callable[..., Tensors], backbone: Backbone, *inputs: Tensor) -> Tensors:
    backbone.load_deferred()
    return method(backbone, *inputs)


def _runner(
    backbone: Backbone, method: Any, inputs: Tensors, takes_images: bool
) -> Callable[..., Tensors]:
    conversions: Conversions | None = getattr(backbone, ATTRIBUTE, None)
    if conversions is None or torch.is_grad_enabled():
        return partial(_in_torch, method, backbone)
    return conversions.runner(backbone, method, inputs, takes_images)
