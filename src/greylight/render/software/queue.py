"""The device's queue. A plan starts on the workers, and whoever needs its result joins in."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np

from greylight.arrays import Array
from greylight.render.software import tables as t
from greylight.render.software.bands import Waiting
from greylight.render.software.phases import work
from greylight.render.software.plan import PIECE_INDICES, Plan
from greylight.render.software.resources import Buffer, aligned_zeros
from greylight.render.software.triangles import Batch
from greylight.workers import start_on_spare_cores

NAP_S = 0.0002
MOST_HELPERS = 15  # a frame has few more bands than this, and waking each thread takes the GIL


def _work_through(plan: Plan, batch: Batch) -> None:
    waiting, scratch = Waiting.empty(plan.most_width), np.empty(4 * PIECE_INDICES, np.uint32)
    while not work(plan.phases, batch, waiting, scratch):
        time.sleep(NAP_S)


class Queue:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._running: tuple[Callable[[], None], list[Future[None]]] | None = None
        self._writes: list[Callable[[], None]] = []  # that wait for it
        self._rooms: dict[str, Array] = {}

    def write_buffer(self, buffer: Buffer, offset: int, values: Array) -> None:
        buffer.check(offset, values.nbytes)  # now, or it would fail whoever next waits
        with self._lock:
            if self._running:
                self._writes.append(partial(buffer.write, offset, np.array(values)))
            else:
                buffer.write(offset, values)

    def write_texture(self, target: dict[str, Any], texels: Array, *layout: object) -> None:
        with self._lock:
            self.wait()
            target["texture"].write(texels, target["mip_level"], target["origin"][2])

    def submit(self, plans: list[Plan]) -> None:
        with self._lock:
            for plan in plans:
                self.wait()
                task, helpers = (
                    partial(_work_through, plan, self._batch(plan)),
                    list[Future[None]](),
                )
                # Noted before it starts, so that after Ctrl-C no other plan can share its rooms.
                self._running = task, helpers
                helpers += start_on_spare_cores(task, MOST_HELPERS)

    def wait(self) -> None:
        with self._lock:
            if self._running:
                task, helpers = self._running
                task()
                for helper in helpers:
                    helper.cancel()
                for write in self._writes:
                    write()
                self._running, self._writes = None, []

    def _batch(self, plan: Plan) -> Batch:
        count = plan.most_triangles
        triangles = self._room("triangles", 8 * t.TRIANGLE_COLUMNS * count).view(np.float64)
        return Batch(
            plan.draws, plan.pieces, self._room("vertices", plan.most_vertex_bytes),
            triangles.reshape(count, t.TRIANGLE_COLUMNS),
            self._room("boxes", 16 * count).view(np.int32).reshape(count, 4),
        )  # fmt: skip

    def _room(self, name: str, size: int) -> Array:
        """Bytes for some purpose, as the last plan left them."""
        if name not in self._rooms or len(self._rooms[name]) < size:
            self._rooms[name] = aligned_zeros(2 * size)
        return self._rooms[name][:size]
