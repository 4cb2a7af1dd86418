"""Runs an ONNX file as a function from tensors to tensors."""

from collections.abc import Callable
from pathlib import Path

import onnxruntime
import torch

from deixis.learn import Tensors


class UnconvertibleError(Exception):
    """A tower is better left in torch. The message says why, if that is worth knowing."""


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
