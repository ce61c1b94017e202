"""How many threads the model should use."""

import os
import time
from contextlib import suppress

import psutil

from opsagent.clients.machine import cgroup

_SHORTEST_SAMPLE = 0.15
_LONGEST_SAMPLE = 20
# Memory bandwidth runs out before this many cores do.
_MOST_THREADS = 8


class CoreWatch:
    """Measures what other programs use of our cores, from one call of `free` to the next."""

    def __init__(self) -> None:
        everything = range(os.cpu_count() or 1)
        self._cores = set(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else everything)
        self._client = os.getppid()
        self._restart()
        self._free = 0

    def work_for(self, pid: int) -> None:
        if pid != self._client:
            self._client = pid
            self._restart()

    def free(self) -> int:
        age = time.monotonic() - self._started
        if self._free and age < _SHORTEST_SAMPLE:
            return self._free
        if age > _LONGEST_SAMPLE:
            self._restart()
        time.sleep(max(0.0, self._started + _SHORTEST_SAMPLE - time.monotonic()))
        idle = (self._available_seconds() - self._before) / (time.monotonic() - self._started)
        self._restart()
        physical = psutil.cpu_count(logical=False) or len(self._cores)
        limit = cgroup.cpu_limit(len(self._cores))
        allowed = limit.cores if limit else len(self._cores)
        self._free = max(1, round(min(idle, allowed, physical, _MOST_THREADS)))
        return self._free

    def _restart(self) -> None:
        self._started = time.monotonic()
        self._before = self._available_seconds()

    def _available_seconds(self) -> float:
        cores = [times for index, times in enumerate(psutil.cpu_times(percpu=True)) if index in self._cores]
        idle = sum(times.idle + getattr(times, "iowait", 0.0) for times in cores)
        ours = [psutil.Process().cpu_times()]
        # The client will be waiting for us by the time the threads are used.
        with suppress(psutil.Error):
            ours.append(psutil.Process(self._client).cpu_times())
        return float(idle + sum(times.user + times.system for times in ours))
