"""A tower as a torch module to trace, and as an ONNX file to run."""

from collections.abc import Callable
from pathlib import Path

import onnxruntime
import torch

from deixis.learn import Tensors, Tower

DISTORTED = "distorted-by-int8"
"""A file beside a graph that is in float32 for that reason."""


class UnconvertibleError(Exception):
    """A tower is better left in torch. The message says why, if that is worth knowing."""


class TowerModule(torch.nn.Module):
    """A tower as a module that holds its backbone's weights."""

    def __init__(self, tower: Tower) -> None:
        super().__init__()
        self.backbone, self.run = tower.backbone, tower.in_torch

    def forward(self, *inputs: torch.Tensor) -> Tensors:
        return self.run(*inputs)


def opened(graph: Path, takes_images: bool = False) -> Callable[..., Tensors]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Idle threads would spin, and slow down torch and the other towers between calls.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if not takes_images:  # repacking the weights would take longer than dozens of calls
        options.add_session_config_entry("session.disable_prepacking", "1")
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]

    def run(*inputs: torch.Tensor) -> Tensors:
        arrays = {name: each.numpy() for name, each in zip(names, inputs, strict=True)}
        return tuple(map(torch.from_numpy, session.run(None, arrays)))

    return run
