"""Deixis: from recordings of people referring to objects to a model that finds the object."""

import os
import sys
from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from deixis.kit.errors import InputError
from deixis.plugins.hooks import Component, Kind, Section, hookimpl
from deixis.plugins.installing import MissingSubpackages
from deixis.plugins.options import Checkpoint, Options, SpecPath

if TYPE_CHECKING:
    from deixis.inference.model import load
    from deixis.recorder.importing import import_paths
    from deixis.runner.stages import run
    from deixis.sessions.reader import Session

# `learn`, `live`, `recorder` and `testing` are distributions of their own, which an editable
# install leaves in other folders.
__path__[:] = extend_path(__path__, __name__)
sys.meta_path.append(MissingSubpackages())

# torch reads this as it is imported. Threads that spin while they wait make a model ten times
# slower on a busy machine, and gain little on an idle one.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

__all__ = [
    "Checkpoint",
    "Component",
    "InputError",
    "Kind",
    "Options",
    "Section",
    "Session",
    "SpecPath",
    "hookimpl",
    "import_paths",
    "load",
    "run",
]

# Imported on first use, so that `import deixis` needs neither numpy nor torch.
_LAZY = {
    "Session": "deixis.sessions.reader",
    "import_paths": "deixis.recorder.importing",
    "load": "deixis.inference.model",
    "run": "deixis.runner.stages",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'deixis' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
