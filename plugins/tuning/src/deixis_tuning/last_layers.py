"""Trains each encoder's last layers. The frozen layers below them run once for each input."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

import torch
from torch import Tensor, nn

from deixis import InputError
from deixis.learn import Backbone, Tuner
from deixis_tuning import LastLayersOptions
from deixis_tuning.stacks import stacks_of

SPARE_BYTES = 2**30
"""With less free disk than this, nothing more is cached."""


class LastLayers(Tuner):
    def __init__(self, options: LastLayersOptions) -> None:
        self.count = options.layers

    def attach(self, backbone: Backbone, scratch: Path | None) -> None:
        stacks = stacks_of(backbone) if self.count else []
        if stacks and self.count > (deepest := max(map(len, stacks))):
            raise InputError(f"train.tune.layers: the deepest encoder has only {deepest}.")
        for stack in stacks:
            for layer in stack[-self.count :]:
                layer.requires_grad_()
            if scratch and (frozen := stack[: -self.count]):
                cached = CachedLayers(frozen, scratch)
                for number, layer in enumerate(frozen):
                    vars(layer)["forward"] = partial(cached.forward, number)


class CachedLayers:
    """Stands in for the frozen layers, and skips them when it has seen every row of their input.

    A row is known by the content of all that the first layer is given, so the backbone needs to
    tell nothing. The skipped layers but the last give NaN, so that no use of them goes unnoticed.
    """

    def __init__(self, layers: Sequence[nn.Module], scratch: Path) -> None:
        self._layers, self._scratch = layers, scratch
        self._stored: dict[bytes, tuple[int, torch.Size]] = {}
        self._keys: list[bytes] = []
        self._found: Tensor | None = None
        self._rest: tuple[None, ...] | None = None
        """What a layer returns after its states, if it returns a tuple."""
        modules = (each for layer in layers for each in layer.modules())
        self._is_usable = all(getattr(each, "batch_first", True) for each in modules)

    def forward(self, number: int, *arguments: Any, **named: Any) -> Any:
        layer, is_last = self._layers[number], number == len(self._layers) - 1
        if number == 0:
            self._look_up([*arguments, *named.values()])
        if self._found is not None:
            states = self._found if is_last else self._found.new_full((), torch.nan)
            states = states.expand_as(self._found)
            return states if self._rest is None else (states, *self._rest)
        output = type(layer).forward(layer, *arguments, **named)
        if is_last and self._keys:
            self._store(output)
        return output

    def _look_up(self, inputs: list[Any]) -> None:
        self._keys, self._found = [], None
        inputs = [it for each in inputs for it in (each if isinstance(each, tuple) else [each])]
        tensors = [each for each in inputs if isinstance(each, Tensor)]
        weights = (each for layer in self._layers for each in layer.parameters())
        if any(each.requires_grad for each in (*tensors, *weights)):
            self._is_usable = False  # something below the last layers is trained too
        if not self._is_usable or not tensors:
            return
        rows = len(tensors[0])
        for row in range(rows):
            content = sha256()
            for each in tensors:
                own = each[row] if each.ndim and len(each) == rows else each
                content.update(repr(own.shape).encode())
                content.update(
                    (own.float() if own.is_floating_point() else own).numpy(force=True).tobytes()
                )
            self._keys.append(content.digest())
        if all(key in self._stored for key in self._keys):
            self._found = torch.stack(list(map(self._read, self._keys))).to(tensors[0])

    def _store(self, output: Any) -> None:
        states, *rest = output if isinstance(output, tuple) else [output]
        if any(each is not None for each in rest):
            self._is_usable = False
        elif len(states) == len(self._keys) and shutil.disk_usage(self._scratch).free > SPARE_BYTES:
            self._rest = tuple(rest) if isinstance(output, tuple) else None
            for key, row in zip(self._keys, states, strict=True):
                if key not in self._stored:
                    self._stored[key] = self._file.seek(0, 2), row.shape
                    self._file.write(row.float().numpy(force=True).tobytes())

    def _read(self, key: bytes) -> Tensor:
        offset, shape = self._stored[key]
        self._file.seek(offset)
        content = bytearray(self._file.read(4 * shape.numel()))
        return torch.frombuffer(content, dtype=torch.float32).view(shape)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(dir=self._scratch)  # noqa: SIM115 - closed with its owner
        weakref.finalize(self, file.close)
        return file

    def __getstate__(self) -> dict[str, Any]:
        """Each process of a parallel training has a cache of its own."""
        return {name: it for name, it in vars(self).items() if name != "_file"} | {"_stored": {}}
