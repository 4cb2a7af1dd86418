"""Runs pytest in a network namespace that has only 127.0.0.1.

Cyclone DDS opens its receiving sockets on 0.0.0.0 whatever its configuration says, so tests marked
`dds` are collected only there. To run some by hand:

    python -m tests.fakes.loopback tests/plugins/ros
"""

import os
import socket
import struct
import sys

UNSHARE = ("unshare", "--map-root-user", "--net")
INSIDE = "DEIXIS_TEST_NAMESPACE"
SET_FLAGS, UP = 0x8914, 1


def is_isolated():
    return INSIDE in os.environ and [name for _, name in socket.if_nameindex()] == ["lo"]


if __name__ == "__main__":
    import fcntl

    if INSIDE not in os.environ:
        os.execvpe(UNSHARE[0], [*UNSHARE, *sys.orig_argv], os.environ | {INSIDE: "1"})
    assert is_isolated()
    with socket.socket() as control:
        fcntl.ioctl(control, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
    os.environ["HF_HUB_OFFLINE"] = "1"
    os.execv(sys.executable, [sys.executable, "-m", "pytest", *sys.argv[1:]])
