"""Loads the two SDKs behind pykinect-azure's thin bindings.

Its classes exit the process on any failure, a timeout too, and share their captures between
devices. The thin functions return codes and leave each handle to us.
"""

import ctypes
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from deixis import InputError

OK, FAILED = 0, 1


def sensor_sdk(library: Path | None) -> Any:
    """The bindings of `k4a.h`."""
    advice = (
        "Install the Azure Kinect Sensor SDK 1.4, or set `library` to its k4a library "
        "(Orbbec's, for a Femto)."
    )
    path = _load(library, "k4a", "1.4", "Azure Kinect SDK v1.4*", advice)
    return _bind("pykinect_azure.k4a._k4a", path)


def tracking_sdk(library: Path | None) -> Any:
    """The bindings of `k4abt.h`."""
    advice = "Install the Azure Kinect Body Tracking SDK 1.1, or set `tracker_library`."
    path = _load(library, "k4abt", "1.1", "Azure Kinect Body Tracking SDK", advice)
    return _bind("pykinect_azure.k4abt._k4abt", path)


def _load(given: Path | None, name: str, version: str, windows_folder: str, advice: str) -> str:
    """The first library that loads. The bindings would exit on one that does not."""
    if given:
        paths = [str(given)]
    elif sys.platform == "win32":
        programs = Path(os.environ["PROGRAMFILES"])
        found = programs.glob(f"{windows_folder}/sdk/windows-desktop/amd64/release/bin/{name}.dll")
        paths = [*sorted(map(str, found), reverse=True), f"{name}.dll"]
    else:
        paths = [f"lib{name}.so.{version}", f"lib{name}.so"]
    errors = []
    for path in paths:
        try:
            library = ctypes.CDLL(path)
        except OSError as error:
            errors.append(error)
            continue
        if not hasattr(library, "k4a_device_open" if name == "k4a" else "k4abt_tracker_create"):
            raise InputError(f"{path} is not the {name} library. {advice}")
        return path
    raise InputError(f"Cannot load the {name} library ({errors[0]}). {advice}")


def _bind(module: str, path: str) -> Any:
    try:
        bindings = import_module(module)
    except ImportError as error:
        raise InputError(
            f"pykinect-azure does not import ({error}). It needs OpenCV, and OpenCV needs libGL: "
            "on Debian or Ubuntu, `apt install libgl1 libglib2.0-0`."
        ) from None
    # With the tracker loaded, the bindings look for one ONNX Runtime version that it may not use.
    with suppress(OSError):
        bindings.setup_library(path)
    return bindings
