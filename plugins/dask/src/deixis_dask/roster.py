"""The workers that are fit for a run. On a batch system they come and go while it lasts."""

import time
from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from distributed import Client

from deixis import InputError
from deixis.executors import examination
from deixis.kit import say, warn
from deixis.plugins import Part
from deixis_dask import DaskOptions

LOOK_EVERY_S = 0.5


class Roster:
    def __init__(self, client: Client, options: DaskOptions) -> None:
        self._client, self._options = client, options
        self._parts: Sequence[Part] = ()
        self._paths: Sequence[Path] = ()
        self._problems: dict[str, list[str]] = {}

    def require(self, parts: Sequence[Part], paths: Sequence[Path]) -> None:
        """Raises `InputError` unless there are workers, and all of them have these."""
        self._parts, self._paths = [*self._parts, *parts], [*self._paths, *paths]
        self._problems.clear()
        self.workers(strict=True)

    def workers(self, strict: bool = False) -> set[str]:
        """The addresses of the fit workers. Waits if there is none."""
        deadline_s = None
        while True:
            if self._client.status != "running":
                raise ConnectionError("the connection has closed")
            present = set(self._client.nthreads())
            complaints = self._examine(sorted(present - self._problems.keys()))
            if complaints and strict:
                raise InputError(*complaints)
            for complaint in complaints:
                warn(f"{complaint} It gets no tasks.")
            if fit := {worker for worker in present if self._problems.get(worker) == []}:
                return fit
            if deadline_s is None:
                deadline_s = time.monotonic() + self._options.wait_s
                say(f"Waiting for a worker to join {self._options.address}")
            if time.monotonic() >= deadline_s:
                raise InputError(
                    f"executor: {self._options.address} has had no usable worker for "
                    f"{self._options.wait_s:g} s. Start one with `dask worker "
                    f"{self._options.address}`, or raise `wait_s`."
                )
            time.sleep(LOOK_EVERY_S)

    def _examine(self, newcomers: list[str]) -> list[str]:
        if not newcomers:
            return []
        cores = self._client.run(version, "deixis-core", workers=newcomers, on_error="return")
        with examination(self._parts, self._paths) as lacks:
            able = [worker for worker, core in cores.items() if isinstance(core, str)]
            answers = self._client.run(lacks, workers=able, on_error="return") if able else {}

        sufferers = defaultdict(list)
        for worker, answer in (cores | answers).items():
            if isinstance(answer, OSError):  # it is leaving, or will be asked again
                continue
            if isinstance(answer, Exception):
                answer = [f"can't run Deixis ({answer}). Start it from the same environment."]
            self._problems[worker] = answer
            for problem in answer:
                sufferers[problem].append(worker)
        return [
            f"The worker at {first}{f' (and {len(others)} more)' if others else ''} {problem}"
            for problem, (first, *others) in sufferers.items()
        ]
