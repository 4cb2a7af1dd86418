"""A simulated accelerator, `sim`. It computes on the CPU, but is as strict as a GPU is: its tensors
don't mix with the CPU's, and don't turn into arrays.

Importing this changes torch for the whole process.
"""

import torch
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("sim")
torch.sim.get_amp_supported_dtype = lambda: [torch.float16, torch.bfloat16]
SIM, aten = torch.device("sim:0"), torch.ops.aten
INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


class Simulated(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        layout = held.shape, held.stride(), held.storage_offset()
        tensor = torch.Tensor._make_wrapper_subclass(cls, *layout, dtype=held.dtype, device=SIM)
        tensor.held = held
        return tensor

    def __repr__(self):
        return f"Simulated({self.held})"

    def tolist(self):
        return self.held.tolist()

    def numpy(self, *, force=False):
        return self.held.numpy(force=True) if force else super().numpy()

    @classmethod
    def __torch_dispatch__(cls, operation, types, given=(), named=None):
        named = dict(named or {})
        _refuse_a_mixture(operation, given, named)
        stays = named.get("device") in (None, SIM, torch.device("sim"))
        if "device" in named:
            named["device"] = torch.device("cpu")
        held, held_named = tree_map_only(cls, lambda each: each.held, (given, named))
        result = operation(*held, **held_named)
        if operation._schema.is_mutable:
            return None if result is None else named.get("out", given[0])
        if not stays:
            return result
        return return_and_correct_aliasing(
            operation, given, named, tree_map_only(torch.Tensor, cls, result)
        )


def _refuse_a_mixture(operation, given, named):
    """A GPU does take the CPU's single numbers, and its indices."""
    if operation.overloadpacket == aten.copy_:
        return
    if operation.overloadpacket in INDEXING:
        given = given[0], given[2:]
    for each in tree_leaves((given, named)):
        if isinstance(each, torch.Tensor) and not isinstance(each, Simulated) and each.ndim:
            raise RuntimeError(f"{operation} was given tensors on two devices.")


def _made(operation):
    def make(*given, **named):
        return Simulated(operation(*given, **named | {"device": "cpu"}))

    return make


def _copied(source, target, non_blocking=False):
    getattr(target, "held", target).copy_(getattr(source, "held", source))
    return target


LIBRARY = torch.library.Library("aten", "IMPL", "PrivateUse1")
LIBRARY.impl("empty.memory_format", _made(aten.empty.memory_format))
LIBRARY.impl("empty_strided", _made(aten.empty_strided.default))
LIBRARY.impl("_copy_from", _copied)


def pytest_configure():
    """With `pytest -p tests.fakes.accelerator`, Lightning trains on it too."""
    from pytorch_lightning.accelerators import CPUAccelerator
    from pytorch_lightning.strategies import SingleDeviceStrategy

    from deixis_lightning.trainer import Lightning

    usual = Lightning._strategy

    def strategy(trainer):
        is_plain = trainer.options.accelerator == "auto" and usual(trainer) == "auto"
        return SingleDeviceStrategy(SIM) if is_plain else usual(trainer)

    CPUAccelerator.setup_device = lambda *_: None
    Lightning._strategy = strategy
