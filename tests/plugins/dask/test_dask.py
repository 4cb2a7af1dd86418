import os
import socket
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from deixis import InputError
from deixis.plugins import Registry
from deixis.testing.executor import check_executor
from tests.fakes.cluster import dask_cluster

GIVEN_PLUGIN = """
import deixis

class Echo:
    def __init__(self, options): ...

@deixis.hookimpl
def deixis_segmenters():
    return [deixis.Component("echo", Echo)]
"""


def dask(address, **options):
    return Registry().part("executor", "dask", {"address": address, **options}).build()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask")) as running:
        yield running


def test_keeps_the_contract_with_a_worker_killed(tmp_path):
    (tmp_path / "shared").mkdir()
    with dask_cluster(tmp_path / "dask") as own:
        check_executor(dask(own.address), tmp_path / "shared")
        assert [worker.poll() for worker in own.workers].count(None) == 1


def test_the_cluster_under_test_listens_only_on_loopback(cluster):
    assert cluster.listening_hosts() == {"127.0.0.1"}


def test_both_workers_get_tasks_and_neither_gets_two_at_once(cluster, tmp_path):
    def occupy():
        seat = tmp_path / str(os.getpid())
        seat.touch(exist_ok=False)
        time.sleep(0.1)
        seat.unlink()
        return os.getpid()

    with dask(cluster.address) as executor:
        ids = {outcome.result() for outcome in executor.run([occupy] * 8)}
    assert ids == {worker.pid for worker in cluster.workers}


def test_a_plugin_given_as_a_file_travels_to_the_workers(cluster, tmp_path):
    (tmp_path / "mine.py").write_text(GIVEN_PLUGIN)
    part = Registry([tmp_path / "mine.py"]).part("segmenter", "echo")
    with dask(cluster.address) as executor:
        executor.check([part], [tmp_path, tmp_path / "mine.py", tmp_path / "not" / "made" / "yet"])
        [outcome] = executor.run([lambda: type(part.build()).__name__])
    assert outcome.result() == "Echo"
    assert [file.name for file in tmp_path.iterdir()] == ["mine.py"]


def test_a_worker_that_lacks_a_plugin_is_named(cluster, tmp_path):
    (tmp_path / "mine.py").write_text(GIVEN_PLUGIN)
    part = Registry([tmp_path / "mine.py"]).part("segmenter", "echo")
    installed_only_here = replace(part, source=replace(part.source, version="1.0"))
    message = r'worker at tcp://127.0.0.1:\d+ \(and 1 more\) has no segmenter "echo"'
    with dask(cluster.address) as executor, pytest.raises(InputError, match=message):
        executor.check([installed_only_here], [])


def test_a_worker_with_other_code_for_a_plugin_is_named(cluster):
    edited_here = replace(Registry().part("transcriber", "whisper"), code="edited")
    message = "another version of deixis-whisper"
    with dask(cluster.address) as executor, pytest.raises(InputError, match=message):
        executor.check([edited_here], [])


def test_a_worker_that_cannot_see_the_data_is_named(cluster, tmp_path, monkeypatch):
    # To the workers, the folder is there but is another one: what is written here isn't in it.
    monkeypatch.setattr(Path, "touch", lambda path: None)
    monkeypatch.setattr(Path, "unlink", lambda path: None)
    with dask(cluster.address) as executor, pytest.raises(InputError) as refusal:
        executor.check([], [tmp_path])
    assert f"can't see {tmp_path}" in str(refusal.value)


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler answers at {address}"):
            dask(address, timeout_s=0.5).__enter__()


def test_waits_for_workers_only_so_long_and_uses_one_that_joins_later(tmp_path):
    with dask_cluster(tmp_path, workers=0) as own, dask(own.address, wait_s=0.1) as executor:
        with pytest.raises(InputError, match="no usable worker"):
            executor.check([], [tmp_path])
        own.add_workers(1)
        outcomes = executor.run([partial(time.sleep, 0.2)] * 50)
        assert next(outcomes).error is None

        own.scheduler.close()
        with pytest.raises(ConnectionError, match="lost the Dask scheduler"):
            list(outcomes)
