"""The `onnx` engine: a frozen backbone's towers in ONNX Runtime, on the CPU."""

from deixis import Component, hookimpl

CONTRACT_VERSION = 1


@hookimpl
def deixis_engines() -> list[Component]:
    return [
        Component(
            "onnx",
            "deixis_onnx.engine:OnnxEngine",
            summary="ONNX Runtime on the CPU, with image towers in 8-bit arithmetic.",
            offers=("int8",),
        )
    ]
