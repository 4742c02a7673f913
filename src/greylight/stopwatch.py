"""Where a frame's time goes, stage by stage. It costs nothing unless someone is timing."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

STAGES = ("scene", "shadows", "g-buffer", "hints", "network", "shading", "compose")
"""In a frame's order. Time outside any `stage` is the scene's: posing, culling and recording."""


class _Watch(threading.local):
    spent_ms: dict[str, float] | None = None
    stage = STAGES[0]
    since = 0.0

    def switch(self, stage: str) -> str:
        """Returns the stage that was running."""
        now, was = time.perf_counter(), self.stage
        if self.spent_ms is not None:
            self.spent_ms[was] += 1000 * (now - self.since)
        self.stage, self.since = stage, now
        return was


_watch = _Watch()


@contextmanager
def timing() -> Iterator[dict[str, float]]:
    """Milliseconds of this thread's wall time in the block, by stage. They add up to the block's.

    The device works while the thread goes on, so its stages count only what was waited for.
    A frame is read back when it is first asked for: read `frame.image` inside the block.
    """
    spent_ms: dict[str, float] = defaultdict(float, dict.fromkeys(STAGES, 0.0))
    outer_stage = _watch.switch(STAGES[0])
    outer, _watch.spent_ms = _watch.spent_ms, spent_ms
    try:
        yield spent_ms
    finally:
        _watch.switch(outer_stage)
        _watch.spent_ms = outer
        if outer is not None:
            for name, ms in spent_ms.items():
                outer[name] += ms


@contextmanager
def stage(name: str) -> Iterator[None]:
    """The block's time goes to `name`, except for that of stages inside it."""
    outer = _watch.switch(name)
    try:
        yield
    finally:
        _watch.switch(outer)
