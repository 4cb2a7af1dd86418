"""Reads single keys from the terminal, so that marks work over SSH and on Wayland."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from deixis.sessions.items import host_ns

# Arrows and function keys end in letters: F2 is ESC O Q, which must not quit.
_ESCAPE = re.compile(r"\x1b(?:\[\[?[0-?]*[ -/]*.?|O.?|.?)", re.DOTALL)

Read = Callable[[], str | None]
"""What was typed within a moment; None once nothing can be."""

if sys.platform == "win32":
    import msvcrt

    def has_keyboard() -> bool:
        return bool(sys.stdin and sys.stdin.isatty())

    @contextmanager
    def _single_keys() -> Iterator[Read]:
        def read() -> str:
            if not msvcrt.kbhit():
                time.sleep(0.002)
                return ""
            if (key := msvcrt.getwch()) in "\x00\xe0":  # the first half of a special key
                msvcrt.getwch()
                return ""
            return key

        while msvcrt.kbhit():
            msvcrt.getwch()
        yield read

else:
    import select
    import termios

    def has_keyboard() -> bool:
        """A terminal, or a pipe from a program that types."""
        try:
            return not os.path.samestat(os.fstat(sys.stdin.fileno()), Path(os.devnull).stat())
        except (OSError, ValueError, AttributeError):
            return False

    @contextmanager
    def _single_keys() -> Iterator[Read]:
        def read() -> str | None:
            try:
                if not select.select([sys.stdin], [], [], 0.1)[0]:
                    return ""
                return os.read(sys.stdin.fileno(), 1024).decode(errors="replace") or None
            except (OSError, ValueError, TypeError):
                return None

        if not (sys.stdin and sys.stdin.isatty()):
            yield read
            return
        before, mode = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
        # A slip of the finger, Ctrl-S, Ctrl-Z or Ctrl-\, must not freeze or kill the recorder.
        mode[0] &= ~termios.IXON
        mode[3] &= ~(termios.ECHO | termios.ICANON)
        mode[6][termios.VMIN], mode[6][termios.VTIME] = 1, 0
        disabled = os.fpathconf(sys.stdin.fileno(), "PC_VDISABLE")
        mode[6][termios.VSUSP] = mode[6][termios.VQUIT] = disabled
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, mode)
        try:
            yield read
        finally:
            with suppress(termios.error):  # the terminal may have hung up
                termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)


@contextmanager
def keyboard(press: Callable[[str, int], None]) -> Iterator[Event]:
    """Calls `press(key, time_ns)` from a thread. The event is set if the input ends."""
    closed, done = Event(), Event()

    def listen() -> None:
        while not done.is_set():
            if (typed := read()) is None:
                closed.set()
                return
            time_ns = host_ns()
            for key in _ESCAPE.sub("", typed):
                press(key, time_ns)

    with _single_keys() as read:
        thread = Thread(target=listen, daemon=True)
        thread.start()
        try:
            yield closed
        finally:
            done.set()
            thread.join()
