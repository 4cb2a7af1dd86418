import multiprocessing.util
import os
import subprocess
import sys
import threading
import time
from functools import partial

import psutil
import pytest

from deixis.contracts.executor import WorkerLost
from deixis.plugins import Registry
from deixis.testing.executor import check_executor

PARENT = """
import os, time
from deixis.plugins import Registry

def stay():
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)

with Registry().part("executor", "local", {"workers": 2}).build() as executor:
    list(executor.run([stay, stay]))
"""


def local(**options):
    return Registry().part("executor", "local", options).build()


def values(executor, tasks):
    with executor:
        return [each.result() for each in sorted(executor.run(tasks), key=lambda each: each.index)]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("workers", ["auto", 1, 2])
def test_keeps_the_contract(workers, tmp_path):
    check_executor(local(workers=workers), tmp_path)


@pytest.mark.parametrize(("options", "count"), [({}, 20), ({"workers": 4}, 1)])
def test_short_work_and_single_tasks_start_no_process(options, count):
    assert set(values(local(**options), [os.getpid] * count)) == {os.getpid()}


@pytest.fixture
def long_work(monkeypatch):
    """Any work counts as long, on a machine with two cores."""
    monkeypatch.setattr("deixis.executors.sizing.LEAST_SEEN_S", 0)
    monkeypatch.setattr("deixis.executors.sizing.LEAST_LEFT_S", 0)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr("deixis.executors.sizing._cpu_s", lambda: 0)
    monkeypatch.setattr("deixis.executors.sizing._peak_bytes", lambda: 10**8)
    monkeypatch.setattr("deixis.executors.sizing._uses_a_gpu", lambda: False)


def numbered_pids(count, held=None):
    tasks = [partial(lambda number, _: (number, os.getpid()), n, held) for n in range(count)]
    numbers, pids = zip(*values(local(), tasks), strict=True)
    assert numbers == tuple(range(count))
    return pids


def test_by_default_long_work_goes_to_workers_after_its_first_task(long_work):
    first, *rest = numbered_pids(5)
    assert first == os.getpid()
    assert len(set(rest) - {first}) == 2


def test_by_default_no_worker_starts_that_a_jobs_memory_limit_would_kill(
    long_work, monkeypatch, tmp_path
):
    room = psutil.Process().memory_info().rss + 2 * 10**8
    (tmp_path / "memory.max").write_text(f"{room}\n")
    monkeypatch.setattr("deixis.executors.sizing.CGROUPS", tmp_path)
    assert set(numbered_pids(5)) == {os.getpid()}


def test_by_default_work_that_keeps_the_cores_busy_stays_in_one_process(long_work, monkeypatch):
    monkeypatch.setattr("deixis.executors.sizing._cpu_s", lambda: 2 * time.monotonic())
    assert set(numbered_pids(5)) == {os.getpid()}


def test_by_default_work_that_cannot_be_pickled_is_still_done(long_work):
    assert set(numbered_pids(5, held=threading.Lock())) == {os.getpid()}


def test_workers_share_out_the_cores_and_end_with_the_run(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("deixis.executors.processes.cpu_count", lambda: 7)
    seen = dict(values(local(workers=2), [lambda: (os.getpid(), os.getenv("OMP_NUM_THREADS"))] * 4))
    assert list(seen.values()) == ["3", "3"]
    assert not any(map(psutil.pid_exists, seen))


def test_tasks_that_cannot_end_well_fail_alone():
    class Awkward(Exception):
        def __init__(self, one, other):
            super().__init__(f"{one} and {other}")

    def raise_awkward():
        raise Awkward("this", "that")

    tasks = [
        partial(os._exit, 1),
        partial(id, threading.Lock()),
        threading.Lock,
        raise_awkward,
        int,
    ]
    with local(workers=2) as executor:
        errors = {outcome.index: outcome.error for outcome in executor.run(tasks)}
    assert isinstance(errors[0], WorkerLost)
    assert "pickle" in str(errors[1])
    assert "pickle" in str(errors[2])
    assert "this and that" in str(errors[3])
    assert errors[4] is None


def test_no_worker_outlives_a_killed_parent():
    command = [sys.executable, "-c", PARENT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        workers = {int(parent.stdout.readline()) for _ in range(2)}
        family = psutil.Process(parent.pid).children(recursive=True)
        assert workers <= {process.pid for process in family}
        parent.kill()
        deadline_s = time.monotonic() + 60
        while any(map(is_alive, family)) and time.monotonic() < deadline_s:
            time.sleep(0.1)
        assert not any(map(is_alive, family))


def test_idle_workers_tidy_up_and_busy_ones_are_not_waited_for(tmp_path):
    def tidy_on_exit():
        multiprocessing.util.Finalize(None, (tmp_path / "tidied").touch, exitpriority=0)

    with local(workers=2) as executor:
        assert next(executor.run([tidy_on_exit, partial(time.sleep, 3600)])).error is None
    assert (tmp_path / "tidied").exists()
