"""One pool of threads for Numba kernels that release the GIL."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_POOL = ThreadPoolExecutor(CORES, "greylight-worker")


def run_all(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """Do every job, on all cores. A job must not call this again: it would wait for itself."""
    jobs = list(jobs)
    if CORES == 1 or len(jobs) == 1:
        return [work(job) for job in jobs]
    return list(_POOL.map(work, jobs))


def run_together(work: Callable[[], None]) -> None:
    """Run `work` on this thread and on each worker that is free before this thread has finished.

    So `work` must take its jobs from a common pile, until none is left.
    """
    helpers = [_POOL.submit(work) for _ in range(CORES - 1)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def spans(count: int, size: int) -> list[slice]:
    """`range(count)` in pieces of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
