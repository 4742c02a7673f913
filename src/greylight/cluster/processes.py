"""Workers on this machine, for jobs that threads will not do.

`ProcessPoolExecutor` cannot stop a running job, and loses all its jobs when one worker dies.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from multiprocessing.process import BaseProcess
from typing import Any

from greylight.cluster.pool import POLL_S, Crew, Lost, Pool, Spread
from greylight.cluster.serving import serve

UNWINDING_S = 10.0  # for a stopped job to remove what it has half made
_SPAWN = multiprocessing.get_context("spawn")  # a graphics device cannot fork


def processes(count: int) -> Pool:
    return Processes(count) if count > 1 else Pool()


class Processes(Spread):
    def __init__(self, count: int) -> None:
        self._count = count

    @contextmanager
    def hire(self, work: bytes) -> Iterator[Crew]:
        with closing(_Crew(work, self._count)) as crew:
            yield crew


class _Crew:
    """Each thread hands its jobs to a process of its own."""

    def __init__(self, work: bytes, size: int) -> None:
        self._work, self.size = work, size
        self._threads, self._own = ThreadPoolExecutor(size), threading.local()
        self._workers: list[BaseProcess] = []
        self._lock, self._is_closed = threading.Lock(), False

    def submit(self, job: bytes) -> Future[bytes]:
        return self._threads.submit(self._ask, job)

    def close(self) -> None:
        with self._lock:
            self._is_closed, workers = True, self._workers.copy()
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join(UNWINDING_S)
            _end(worker)
        self._threads.shutdown(cancel_futures=True)

    def _ask(self, job: bytes) -> bytes:
        worker, pipe = self._own.hand = getattr(self._own, "hand", None) or self._start()
        with suppress(EOFError, OSError):
            pipe.send_bytes(job)
            while worker.is_alive():  # a child of a dead worker may hold the pipe open
                if pipe.poll(POLL_S):
                    return pipe.recv_bytes()
        self._own.hand = None
        with self._lock:
            if not self._is_closed:
                self._workers.remove(worker)
                _end(worker)
        raise Lost

    def _start(self) -> tuple[BaseProcess, Any]:
        """With our end of its pipe, which is of another class on Windows."""
        with self._lock:
            if self._is_closed:
                raise Lost
            ours, theirs = _SPAWN.Pipe()
            worker = _SPAWN.Process(target=_labour, args=(self._work, theirs), daemon=True)
            with theirs:
                worker.start()
            self._workers.append(worker)
        return worker, ours


def _end(worker: BaseProcess) -> None:
    """Also what it has started: a killed worker's game would wait for it for ever."""
    worker.kill()
    if sys.platform != "win32" and worker.pid:
        with suppress(OSError):
            os.killpg(worker.pid, signal.SIGKILL)


def _labour(work: bytes, pipe: Any) -> None:
    """It leads its own process group. Ctrl-C is left to the parent, which then terminates this."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _unwind)
    if sys.platform != "win32":
        os.setpgid(0, 0)
    threading.Thread(target=_outlive_no_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send_bytes(serve(work, pipe.recv_bytes()))


def _outlive_no_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(UNWINDING_S)
        os._exit(1)


def _unwind(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit
