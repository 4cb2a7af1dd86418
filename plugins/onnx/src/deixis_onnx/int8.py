"""Dynamic int8 for every product with a matrix of weights.

It writes the nodes that ONNX Runtime's `quantize_dynamic` would. That goes through files, and
through the weights column by column, and so takes longer than the tracing.
"""

from typing import Any

import numpy as np
from onnxscript import ir, rewriter
from onnxscript.rewriter.pattern import RewriteRule

LARGEST = 64
"""Half the range of int8. With all of it, processors that lack VNNI overflow."""


def in_int8(model: ir.Model) -> ir.Model:
    """Changes the model in place."""
    return rewriter.rewrite(model, [RewriteRule(_product, _integer_product, _has_weights)])


def _product(op: Any, inputs: ir.Value, weights: ir.Value) -> Any:
    return op.MatMul(inputs, weights)


def _has_weights(_context: object, weights: ir.Value, **_: object) -> bool:
    return weights.const_value is not None and len(weights.const_value.shape) == 2


def _integer_product(op: Any, inputs: ir.Value, weights: ir.Value) -> Any:
    assert weights.const_value is not None
    exact = weights.const_value.numpy()
    steps = np.maximum(abs(exact).max(axis=0) / LARGEST, np.finfo(np.float32).tiny)
    rounded = np.rint(exact / steps).astype(np.int8, order="C")
    # One matrix may be in several products, and a constant replaces any other of its name.
    prefix = f"{weights.name}_by_{inputs.name}"
    matrix, scales, zeros = (
        op.initializer(ir.tensor(array), name=f"{prefix}_{name}")
        for name, array in {"int8": rounded, "scales": steps, "zeros": 0 * rounded[0]}.items()
    )
    numbers, scale, zero = op.DynamicQuantizeLinear(inputs, _outputs=3)
    sums = op.Cast(op.MatMulInteger(numbers, matrix, zero, zeros), to=ir.DataType.FLOAT)
    return op.Mul(sums, op.Mul(scale, scales))
