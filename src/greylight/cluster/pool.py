"""What every way of running jobs shares: their order, how many are under way, and trying again."""

import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, TypeVar

from greylight.errors import GreylightError
from greylight.files import clear_scratch, write_bytes

Job = TypeVar("Job")
Result = TypeVar("Result")

TRIES = 3  # a job that has lost so many workers is what kills them
AHEAD = 2  # jobs under way for each worker, so that none waits while results are taken
MOST_AHEAD = 256  # their results may all be in memory
POLL_S = 1.0  # on Windows, Ctrl-C does not end a wait


class Pool:
    """This one runs each job here, as its result is asked for.

    For the others, `work`, jobs and results must pickle. A worker gets its own copy of `work`, and
    keeps it from job to job. A job may be run twice, so it must give the same result anywhere.
    """

    is_remote = False
    """Whether workers may lack this machine's files."""

    @contextmanager
    def run(
        self, work: Callable[[Job], Result], jobs: Iterable[Job],
        tidy: Callable[[Job], None] = lambda _: None,
    ) -> Iterator[Iterator[Result]]:  # fmt: skip
        """Yields the results, in the jobs' order. Leaving cancels what is unfinished.

        `tidy` is called here with each job whose worker may have been killed in the middle of it.
        """
        yield map(work, jobs)

    @contextmanager
    def write(
        self, work: Callable[[Path, Job], Result], orders: Iterable[tuple[Path, Job]]
    ) -> Iterator[Iterator[Result]]:
        """As `run`, for work that writes one file atomically. That file appears on this machine."""
        job = partial(_file_job, work, self.is_remote)
        with self.run(job, orders, lambda order: clear_scratch(order[0])) as results:
            yield map(_landed, results)


def _file_job(
    work: Callable[[Path, Job], Result], is_remote: bool, order: tuple[Path, Job]
) -> tuple[Path, bytes | None, Result]:
    path, job = order
    if not is_remote:
        return path, None, work(path, job)
    with TemporaryDirectory(prefix="greylight-job-") as folder:
        result = work(scratch := Path(folder, path.name), job)
        return path, scratch.read_bytes(), result


def _landed(made: tuple[Path, bytes | None, Result]) -> Result:
    path, contents, result = made
    if contents is not None:
        write_bytes(path, contents)
    return result


class Lost(Exception):
    """A job's worker died."""


class Crew(Protocol):
    """Workers that all do the same work."""

    @property
    def size(self) -> int: ...

    def submit(self, job: bytes) -> Future[bytes]:
        """Gives what `serve` does, or raises `Lost`."""


@dataclass
class _Errand:
    job: Any
    answer: Future[bytes]
    tries: int = 1


class Spread(Pool):
    """Runs jobs in other processes, which are taken on for one `run`, and only if it has a job."""

    def hire(self, work: bytes) -> AbstractContextManager[Crew]:
        raise NotImplementedError

    @contextmanager
    def run(
        self, work: Callable[[Job], Result], jobs: Iterable[Job],
        tidy: Callable[[Job], None] = lambda _: None,
    ) -> Iterator[Iterator[Result]]:  # fmt: skip
        errands = deque[_Errand]()
        try:
            with closing(self._results(work, iter(jobs), errands, tidy)) as results:
                yield results
        finally:
            for errand in errands:
                tidy(errand.job)

    def _results(
        self, work: Callable[[Job], Result], jobs: Iterator[Job], errands: deque[_Errand],
        tidy: Callable[[Job], None],
    ) -> Generator[Result]:  # fmt: skip
        if not (first := list(islice(jobs, 1))):
            return
        jobs = chain(first, jobs)
        with self.hire(pickle.dumps(work)) as crew:
            while True:
                room = max(min(AHEAD * crew.size, MOST_AHEAD) - len(errands), 0)
                for job in islice(jobs, room):
                    errands.append(_Errand(job, crew.submit(pickle.dumps(job))))
                if not errands:
                    return
                pending = [errand.answer for errand in errands if not errand.answer.done()]
                for errand in filter(_is_lost, errands):
                    tidy(errand.job)
                    pending.append(_renewed(errand, crew))
                if errands[0].answer.done() and not _is_lost(errands[0]):
                    yield _opened(errands.popleft().answer.result())
                else:
                    wait(pending, POLL_S, FIRST_COMPLETED)


def _is_lost(errand: _Errand) -> bool:
    return errand.answer.done() and isinstance(errand.answer.exception(), Lost)


def _renewed(errand: _Errand, crew: Crew) -> Future[bytes]:
    if errand.tries == TRIES:
        raise GreylightError(
            f"{TRIES} workers in turn died on one job, perhaps for want of memory. "
            "Run fewer at once on each machine."
        )
    errand.answer, errand.tries = crew.submit(pickle.dumps(errand.job)), errand.tries + 1
    return errand.answer


def _opened(answer: bytes) -> Any:
    result = pickle.loads(answer)
    if isinstance(result, GreylightError):
        raise result
    return result
