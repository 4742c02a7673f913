import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from greylight import workers


def test_results_keep_their_order_and_a_job_may_share_out_work_of_its_own():
    def total(count):
        return sum(workers.run_all(abs, range(-count, 0)))

    assert workers.run_all(total, range(6)) == [0, 1, 3, 6, 10, 15]


def test_a_jobs_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        workers.run_all(lambda n: 1 / n, [3, 2, 1, 0])


def test_a_busy_pool_keeps_nothing_of_work_that_is_done(monkeypatch):
    pool, release = ThreadPoolExecutor(1), threading.Event()
    monkeypatch.setattr(workers, "_POOL", pool)
    monkeypatch.setattr(workers, "CORES", 2)
    pool.submit(release.wait)
    try:
        kept = weakref.ref(workers.run_all(np.zeros, [3, 4])[0])
        assert kept() is None
    finally:
        release.set()
