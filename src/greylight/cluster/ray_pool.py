"""Workers on a Ray cluster, one for each of its CPUs."""

import logging
import os
import signal
import textwrap
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from greylight.cluster.address import checked_address
from greylight.cluster.pool import Crew, Lost, Spread
from greylight.cluster.processes import UNWINDING_S
from greylight.cluster.serving import edition
from greylight.errors import GreylightError


class RayPool(Spread):
    is_remote = True

    def __init__(self, address: str, warn: Callable[[str], None], use_gpus: bool = False) -> None:
        """With `use_gpus`, a cluster that has any gives each job one to itself."""
        if not find_spec("ray"):
            raise GreylightError('--ray needs Ray. Run: pip install "greylight[cluster]"')
        self._address, self._warn, self._use_gpus = checked_address(address), warn, use_gpus

    @contextmanager
    def hire(self, work: bytes) -> Iterator[Crew]:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        import ray

        try:
            self._join(ray)
            if not ray.cluster_resources().get("CPU"):
                self._warn(f"The cluster at {self._address} has no CPUs yet. Waiting for some.")
            with closing(_Crew(ray, work, self._use_gpus)) as crew:
                yield crew
        finally:
            ray.shutdown()

    def _join(self, ray: Any) -> None:
        handler = signal.getsignal(signal.SIGTERM)
        try:
            ray.init(self._address, logging_level=logging.ERROR, log_to_driver=False)
        except Exception as error:  # Ray raises many kinds
            raise GreylightError(
                f"--ray {self._address}: cannot join: {_briefly(error)}\nThis machine must be in "
                "the cluster, with its Ray, Python and token: ray start --address HOST:PORT"
            ) from None
        if handler != signal.getsignal(signal.SIGTERM):  # Ray's own prints a stack
            signal.signal(signal.SIGTERM, handler)


class _Crew:
    def __init__(self, ray: Any, work: bytes, use_gpus: bool) -> None:
        self._ray, self._work = ray, ray.put(work)
        self._needs = "GPU" if use_gpus and ray.cluster_resources().get("GPU") else "CPU"
        options = {"num_gpus": int(self._needs == "GPU"), "max_calls": 0, "max_retries": 0}
        self._task = ray.remote(**options)(_task_for(edition()))
        self._running: dict[Future[bytes], Any] = {}

    @property
    def size(self) -> int:
        """As it is now, since a cluster may grow."""
        return max(int(self._ray.cluster_resources().get(self._needs, 0)), 1)

    def submit(self, job: bytes) -> Future[bytes]:
        answer: Future[bytes] = Future()
        self._running[answer] = reference = self._task.remote(self._work, job)
        reference.future().add_done_callback(partial(self._settle, answer))
        return answer

    def close(self) -> None:
        running = self._running.copy()
        for reference in running.values():
            self._ray.cancel(reference)
        wait(running, UNWINDING_S)

    def _settle(self, answer: Future[bytes], task: Future[bytes | str]) -> None:
        faults = self._ray.exceptions
        losses = (
            faults.WorkerCrashedError, faults.NodeDiedError, faults.LocalRayletDiedError,
            faults.ObjectLostError, faults.OutOfMemoryError,
        )  # fmt: skip
        del self._running[answer]
        if isinstance(error := task.exception(), losses):
            answer.set_exception(Lost())
        elif error:
            answer.set_exception(GreylightError(f"Ray could not run a job: {_briefly(error)}"))
        elif isinstance(result := task.result(), str):
            answer.set_exception(GreylightError(result))
        else:
            answer.set_result(result)


def _task_for(wanted: str) -> Callable[[bytes, bytes], bytes | str]:
    """Ray sends a nested function as code, so this can say that a worker has no Greylight."""

    def greylight_job(work: bytes, job: bytes) -> bytes | str:
        import socket

        place = f"On the worker {socket.gethostname()}: "
        mend = f"Install Greylight {wanted} on every machine, and start Ray with that Python."
        try:
            from greylight.cluster import serving
        except ImportError as error:
            return f"{place}{error}.\n{mend}"
        if serving.edition() != wanted:
            return f"{place}this is Greylight {serving.edition()}.\n{mend}"
        return serving.serve(work, job, place)

    return greylight_job


def _briefly(error: BaseException) -> str:
    return textwrap.shorten(str(error), 320, placeholder=" ...") or type(error).__name__
