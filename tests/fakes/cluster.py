"""A real Dask scheduler with worker processes, all listening on 127.0.0.1 only."""

import os
import subprocess
import sys
from contextlib import contextmanager

import psutil
from distributed import LocalCluster

LOOPBACK = "127.0.0.1"


class Cluster:
    def __init__(self, scheduler, folder):
        self.scheduler, self.folder = scheduler, folder
        self.address = scheduler.scheduler_address
        self.workers = []

    def add_workers(self, count, **environment):
        """Starts workers that have two threads each and are not restarted, and waits for them."""
        expected = len(self.scheduler.scheduler.workers) + count
        command = [
            *(sys.executable, "-m", "distributed.cli.dask_worker", self.address),
            *("--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"),
            *("--no-nanny", "--nthreads", "2", "--memory-limit", "0"),
            *("--local-directory", str(self.folder)),
        ]
        for _ in range(count):
            self.workers.append(
                subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL)
            )
        self.scheduler.wait_for_workers(expected, timeout=120)

    def listening_hosts(self):
        processes = [psutil.Process(), *(psutil.Process(each.pid) for each in self.workers)]
        sockets = [socket for process in processes for socket in process.net_connections()]
        return {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN}


@contextmanager
def dask_cluster(folder, workers=2):
    with LocalCluster(
        n_workers=0,
        host=LOOPBACK,
        scheduler_port=0,
        protocol="tcp",
        dashboard_address=f"{LOOPBACK}:0",  # its health endpoint listens even with no dashboard
        scheduler_kwargs={"dashboard": False},
    ) as scheduler:
        cluster = Cluster(scheduler, folder)
        try:
            if workers:
                cluster.add_workers(workers)
            yield cluster
        finally:
            for worker in cluster.workers:
                worker.kill()
                worker.wait()
