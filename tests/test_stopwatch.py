import threading

import pytest

from greylight import stopwatch
from greylight.stopwatch import STAGES, stage, timing


@pytest.fixture
def wait(monkeypatch):
    """Moves a clock of our own on by so many milliseconds."""
    now = [0.0]
    monkeypatch.setattr(stopwatch.time, "perf_counter", lambda: now[0])
    return lambda ms: now.__setitem__(0, now[0] + ms / 1000)


def test_every_millisecond_goes_to_the_innermost_stage(wait):
    with timing() as spent:
        wait(1)
        with stage("compose"):
            wait(2)
            with stage("shading"):
                wait(4)
            wait(8)
    wait(16)
    assert spent == pytest.approx(
        dict.fromkeys(STAGES, 0) | {"scene": 1, "compose": 10, "shading": 4}
    )


def test_an_inner_timing_counts_in_the_outer_one_too(wait):
    with timing() as outer:
        wait(1)
        with timing() as inner, stage("hints"):
            wait(2)
    assert (sum(inner.values()), outer["scene"], outer["hints"]) == pytest.approx((2, 1, 2))


def test_another_thread_is_not_counted(wait):
    def elsewhere():
        with stage("network"):
            wait(5)

    with timing() as spent:
        thread = threading.Thread(target=elsewhere)
        thread.start()
        thread.join()
    assert spent["network"] == 0
