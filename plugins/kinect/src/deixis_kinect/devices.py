"""Finds the device that a spec means."""

import ctypes
import random
import time
from collections.abc import Callable
from typing import Any

from deixis import InputError
from deixis.kit import suggest
from deixis_kinect.sdk import OK

PATIENCE_S_PER_DEVICE = 1.5


def open_device(k4a: Any, serial: str | None) -> tuple[Any, str]:
    """The handle and serial number of that device, or else of the only one."""
    count = k4a.k4a_device_get_installed_count()
    if not count:
        raise InputError(
            "No Kinect was found. Connect its power, and its data cable straight to a USB 3 port. "
            "For a Femto, set `library` to Orbbec's k4a library."
        )
    # A serial can be read only from an open device, and the rig's other Kinect sensors are
    # searching too, so a busy device may be free a moment later.
    others: dict[int, str] = {}
    deadline_s = time.monotonic() + PATIENCE_S_PER_DEVICE * count
    while True:
        for index in sorted(set(range(count)) - set(others)):
            handle = k4a.k4a_device_t()
            if k4a.k4a_device_open(index, handle) != OK:
                continue
            stored = read_buffer(k4a.k4a_device_get_serialnum, handle, ctypes.c_char)
            found = stored.rstrip(b"\0").decode()
            if found == serial or (serial is None and count == 1):
                return handle, found
            others[index] = found
            k4a.k4a_device_close(handle)
        if len(others) == count or time.monotonic() > deadline_s:
            raise InputError(_why_not(serial, count, list(others.values())))
        time.sleep(random.uniform(0.05, 0.2))


def read_buffer(function: Callable[..., int], handle: Any, element: Any) -> bytes:
    """Calls one of the SDK's functions that first tell their size. Empty if it fails."""
    size = ctypes.c_size_t(0)
    function(handle, None, size)
    buffer = (element * size.value)()
    return bytes(buffer) if function(handle, buffer, size) == OK else b""


def _why_not(serial: str | None, count: int, free: list[str]) -> str:
    sentences = []
    if serial is None and count > 1:
        listed = f": {', '.join(free)}" if free else ""
        sentences.append(f"{count} Kinects are plugged in. Set `serial` to choose one{listed}.")
    elif serial is not None and free:
        sentences.append(f'No free Kinect has the serial "{serial}". {suggest(serial, free)}')
    if busy := count - len(free):
        sentences.append(
            f"{busy} of {count} Kinects would not open. Close k4aviewer and other programs that "
            "use one, give each sensor its own serial, and on Linux install 99-k4a.rules."
        )
    return " ".join(sentences)
