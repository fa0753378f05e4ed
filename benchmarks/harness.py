"""Wall-clock timing of functions and of whole commands."""

import contextlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil

COMMAND = Path(sys.executable).with_name("roomprint")
POLL_S = 0.1


def time_s(function: Callable[[], object], *, budget_s: float = 1.0) -> float:
    """The median time of a call, after one that warms up."""
    function()
    times_s: list[float] = []
    while len(times_s) < 3 or sum(times_s) < budget_s:
        times_s.append(once_s(function))
    return statistics.median(times_s)


def once_s(function: Callable[[], object]) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def command(*arguments: object) -> Callable[[], object]:
    """A function that runs `roomprint` and fails if it does."""
    line = [COMMAND, *map(str, arguments)]
    return lambda: subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def watched(*arguments: object, status: int = 0) -> tuple[float, float]:
    """A command's time in seconds, and the peak of all its processes' memory in MB, sampled as it runs."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen(
        [COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as job:
        while job.poll() is None:
            with contextlib.suppress(psutil.Error):
                # Workers share most pages with their parent; only their own are added.
                own = sum(worker.memory_full_info().uss for worker in job.children())
                peak = max(peak, job.memory_info().rss + own)
                job.wait(POLL_S)
    if job.returncode != status:
        raise subprocess.CalledProcessError(job.returncode, job.args)
    return time.perf_counter() - started, peak / 1e6
