"""Traces a tower into an ONNX file, and checks that the file computes what torch does."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

import torch
from onnxscript import ir
from torch import Tensor
from torch.export import Dim
from torch.nn.functional import cosine_similarity, interpolate

from deixis.kit import warn
from deixis.learn import Tensors, Tower
from deixis_onnx.graphs import DISTORTED, TowerModule, UnconvertibleError, opened
from deixis_onnx.int8 import in_int8

SAME = 0.9999
CLOSE = 0.97
"""The least mean cosine to torch's outputs: in float32, and in int8. On the test image, which is
harder than a photo, ViT-B/16 and OWL-ViT have 0.98 to 0.99."""


def export(tower: Tower, inputs: Tensors, graph: Path) -> None:
    examples = (_picture_like(inputs[0]),) if tower.takes_images else tuple(map(_several, inputs))
    expected = tower.in_torch(*examples)
    if tower.in_int8:
        with _quietly():
            _save(in_int8(_traced(tower, examples)), graph)
        if (cosine := _least_cosine(opened(graph)(*examples), expected)) >= CLOSE:
            return
        warn(f"{tower.name} doesn't use int8, which distorts it (cosine {cosine:.3f}).")
        for file in graph.parent.iterdir():
            file.unlink()
        graph.with_name(DISTORTED).touch()
    with _quietly():
        _save(_traced(tower, examples), graph)
    if not _least_cosine(opened(graph)(*examples), expected) >= SAME:
        raise UnconvertibleError("its ONNX graph gives other results.")


def _traced(tower: Tower, examples: Tensors) -> ir.Model:
    size = Dim.STATIC if tower.takes_images else Dim.AUTO
    sizes = tuple([size] * each.ndim for each in examples)
    try:
        program = torch.onnx.export(
            TowerModule(tower).eval(), examples, dynamic_shapes=(sizes,), verbose=False
        )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UnconvertibleError(f"it can't be traced ({cause}).") from error
    assert program is not None
    return program.model


def _save(model: ir.Model, graph: Path) -> None:
    ir.save(model, graph, external_data=f"{graph.name}.data")


def _several(tensor: Tensor) -> Tensor:
    """Tracing would take a size of one for fixed."""
    return tensor.repeat(*(2 if size == 1 else 1 for size in tensor.shape))


def _picture_like(pixels: Tensor) -> Tensor:
    """Seeded blotches of all sizes, so that the verdict on int8 doesn't hang on the first image."""
    generator = torch.Generator().manual_seed(0)
    coarse = (torch.randn(1, pixels.shape[1], 2**n, 2**n, generator=generator) for n in range(1, 7))
    layers = [interpolate(each, pixels.shape[2:], mode="bilinear") for each in coarse]
    return torch.stack(layers).sum(0) / 3


def _least_cosine(outputs: Tensors, expected: Tensors) -> float:
    pairs = zip(outputs, expected, strict=True)
    return float(torch.stack([cosine_similarity(a, b, dim=-1).mean() for a, b in pairs]).min())


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter gives advice that is meant for its own callers."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
