"""How many workers the rest of a run is worth, judging by its tasks so far."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

LEAST_SEEN_S, LEAST_LEFT_S = 3, 20
"""Starting a worker and loading its models takes seconds, so shorter work doesn't gain."""
HEADROOM = 1.5
"""A later task may need this much more memory than those so far."""
CGROUPS = Path("/sys/fs/cgroup")


class Trial:
    """Watches this process from now on, as it does tasks itself."""

    def __init__(self) -> None:
        self._started_s, self._started_cpu_s = time.monotonic(), _cpu_s()

    def workers(self, done: int, left: int) -> int:
        """For the tasks that are left; 1 if this process should go on alone."""
        spent_s = time.monotonic() - self._started_s
        if spent_s < LEAST_SEEN_S or spent_s / done * left < LEAST_LEFT_S:
            return 1
        from loky import cpu_count

        busy_cores = (_cpu_s() - self._started_cpu_s) / spent_s
        by_cores = round(cpu_count() / max(busy_cores, 1))
        by_memory = int(_free_bytes() / (HEADROOM * _peak_bytes()))
        count = min(left, by_cores, by_memory)
        return count if count > 1 and not _uses_a_gpu() else 1


def _cpu_s() -> float:
    times = psutil.Process().cpu_times()
    return float(times.user + times.system + times.children_user + times.children_system)


def _peak_bytes() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def _free_bytes() -> int:
    """A container or a cluster's job may be allowed less than the machine has."""
    own_bytes = psutil.Process().memory_info().rss
    limits = (limit - own_bytes for limit in _memory_limits())
    return int(min([psutil.virtual_memory().available, *limits]))


def _memory_limits() -> list[int]:
    """Of this process's control groups on Linux, in either version, and of those above them."""
    limits: list[int] = []
    if sys.platform != "linux":
        return limits
    for line in Path("/proc/self/cgroup").read_text("utf-8").splitlines():
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for each in (group, *group.parents):
            for file in (each / "memory.max", "memory" / each / "memory.limit_in_bytes"):
                with suppress(OSError, ValueError):  # there is none, or it says "max"
                    limits.append(int((CGROUPS / file).read_text("utf-8")))
    return limits


def _uses_a_gpu() -> bool:
    """Each worker would load its own models onto it, and its free memory isn't known."""
    if sys.platform == "darwin":
        return False
    mapped = (each.path for each in psutil.Process().memory_maps())
    return any(path.startswith("/dev/nvidia") or "nvcuda" in path for path in mapped)
