"""The recorder's end of a sensor's process. `deixis.recorder.worker` describes what they say."""

import pickle
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from threading import Event, Lock, Thread
from typing import Any

WATCH_S = 0.2


class SensorFailed(Exception):
    def __init__(self, message: str, explained: bool = True) -> None:
        """`explained` is False for an error that the sensor didn't foresee."""
        super().__init__(message)
        self.explained = explained


class SensorProcess:
    def __init__(self) -> None:
        # Not `multiprocessing`: it would run the user's script again, or fork our threads.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "deixis.recorder.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # Ctrl-C and a hang-up are for the recorder, which stops its sensors in good order.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.log: deque[str] = deque(maxlen=200)
        """What it has printed and nobody has shown yet."""
        self._deadline_s: float | None = None
        self._hung = False
        self._sending, self._gone = Lock(), Event()
        self._logger = Thread(target=self._read_log, daemon=True)
        self._logger.start()
        Thread(target=self._watch, daemon=True).start()

    def send(self, *message: Any) -> None:
        """Says nothing if the process has died; `receive` will."""
        assert self._process.stdin is not None
        with self._sending, suppress(OSError, ValueError):
            self._process.stdin.write(pickle.dumps(message))
            self._process.stdin.flush()

    def receive(self, timeout_s: float | None) -> tuple[Any, ...]:
        assert self._process.stdout is not None
        self._deadline_s = None if timeout_s is None else time.monotonic() + timeout_s
        try:
            message: tuple[Any, ...] = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            code = self._process.wait()
            raise SensorFailed(
                f"it hung for {timeout_s:g} s."
                if self._hung
                else f"its process died (code {code})."
            ) from None
        except Exception as error:
            raise SensorFailed(f"it sent what can't be read ({error!r}).", False) from None
        finally:
            self._deadline_s = None
        if message[0] == "failed":
            raise SensorFailed(*message[1:])
        return message

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._gone.set()
        self._logger.join(1)
        for pipe in (self._process.stdin, self._process.stdout):
            assert pipe is not None
            with self._sending, suppress(OSError):
                pipe.close()

    def _watch(self) -> None:
        while not self._gone.wait(WATCH_S):
            if (deadline_s := self._deadline_s) is not None and time.monotonic() > deadline_s:
                self._hung = True
                self.kill()

    def _read_log(self) -> None:
        assert self._process.stderr is not None
        with self._process.stderr as lines:
            for line in lines:
                self.log.append(line.decode(errors="replace").rstrip())
