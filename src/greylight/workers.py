"""One pool of threads for Numba kernels that release the GIL."""

import os
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_POOL = ThreadPoolExecutor(max(CORES - 1, 1), "greylight-worker")


def _do_if_held(reference: weakref.ref[Callable[[], None]]) -> None:
    if work := reference():
        work()


def start_on_spare_cores(work: Callable[[], None], most: int = CORES) -> list[Future[None]]:
    """The caller's core is not one. It must join in, and may then cancel those not yet begun.

    It must hold `work` until then. The pool does not, or a busy one would keep frames' arrays.
    """
    helpers = []
    with suppress(RuntimeError):  # Python is exiting, and starts no more: the caller works alone
        for _ in range(min(CORES - 1, most)):
            helpers.append(_POOL.submit(_do_if_held, weakref.ref(work)))
    return helpers


def run_all(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """Do every job, on this thread and on the workers that are free."""
    left = deque(enumerate(jobs))
    results: list[Any] = [None] * len(left)

    def take_jobs() -> None:
        while True:
            try:
                index, job = left.popleft()
            except IndexError:
                return
            results[index] = work(job)

    helpers = start_on_spare_cores(take_jobs, len(left) - 1)
    try:
        take_jobs()
    finally:
        left.clear()
        begun = [helper for helper in helpers if not helper.cancel()]
        for helper in begun:
            helper.exception()  # waits
    for helper in begun:
        helper.result()
    return results


def spans(count: int, size: int) -> list[slice]:
    """`range(count)` in pieces of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
