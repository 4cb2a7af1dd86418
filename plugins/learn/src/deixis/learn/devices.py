"""Chooses where torch runs, and says so."""

import shutil
from functools import cache

import torch

from deixis.kit.errors import InputError
from deixis.kit.progress import say, warn


def torch_device(name: str) -> torch.device:
    """The device of this name. `auto` is the first GPU that torch can run on, or else the CPU."""
    if name == "auto":
        return _best_device()
    if fault := _fault(name):
        raise InputError(f'The device "{name}" can\'t be used: {fault} Set `device: auto`.')
    return torch.empty(0, device=name).device


@cache
def _best_device() -> torch.device:
    if kind := torch.accelerator.current_accelerator(check_available=True):
        for index in range(torch.accelerator.device_count()):
            name = f"{kind.type}:{index}"
            if not (fault := _fault(name)):
                say(f"Running on {name}")
                return torch.device(name)
            warn(f"{name} is passed over: {fault}")
    elif shutil.which("nvidia-smi"):
        warn(
            f"torch {torch.__version__} finds no GPU, although NVIDIA's driver is installed. "
            "To use one, install the build of torch that pytorch.org gives for your driver."
        )
    say("Running on the CPU")
    return torch.device("cpu")


def _fault(name: str) -> str | None:
    """A card that is too old for this torch shows only when a kernel is launched."""
    try:
        torch.ones(1, device=name).add(1).item()
    except (RuntimeError, AssertionError, ImportError) as error:  # as each backend reports it
        return str(error).strip().partition("\n")[0].rstrip(".") + "."
    return None
