"""Making cloths in the background, in the order asked for, through the cache on disk."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from greylight.errors import GreylightError
from greylight.looks.wardrobe import Order
from greylight.materials.flow import Flow
from greylight.materials.mapfiles import read_maps
from greylight.materials.prompt import parse_prompt
from greylight.materials.store import cached_material
from greylight.scene.cloth import SIDE, Cloth, cloth_of


def _stamp(texture: Path) -> list[int]:
    """Changes when a picture, or one in a folder, is saved again."""
    try:
        files = sorted(texture.iterdir()) if texture.is_dir() else [texture]
        return [file.stat().st_mtime_ns for file in files]
    except OSError:
        return []


class Tailor:
    def __init__(self, models: str | os.PathLike[str] | None) -> None:
        self._models = models
        self._pool = ThreadPoolExecutor(1, "greylight-materials")
        self._jobs: dict[Order, Future[Cloth | str]] = {}
        self._stamps: dict[Order, list[int]] = {}
        self._may_retry = True

    @property
    def making(self) -> int:
        return sum(not job.done() for job in self._jobs.values())

    def want(self, orders: list[Order]) -> None:
        """Make these, and forget all others. What is new goes first: someone is waiting for it."""
        stamps = {order: _stamp(order.texture) for order in orders if order.texture}
        for job in self._jobs.values():
            job.cancel()  # one that has begun goes on
        before = {o: job for o, job in self._jobs.items() if stamps.get(o) == self._stamps.get(o)}
        self._jobs, self._stamps = {}, stamps
        for order in sorted(orders, key=before.__contains__):
            begun = order in before and not before[order].cancelled()
            self._jobs[order] = before[order] if begun else self._pool.submit(self._make, order)

    def finished(self, wait: bool) -> dict[Order, Cloth | str]:
        """Each cloth, or why that one cannot be had. A model that fails raises instead.

        What it failed at is tried once more. If it fails again, every later call raises.
        """
        try:
            made = {order: job.result() for order, job in self._jobs.items() if wait or job.done()}
        except Exception:
            for order, job in self._jobs.items():
                if self._may_retry and job.done() and job.exception():
                    self._jobs[order] = self._pool.submit(self._make, order)
            self._may_retry = False
            raise
        self._may_retry |= len(made) == len(self._jobs)
        return made

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    @cached_property
    def _flow(self) -> Flow:
        return Flow(self._models)

    def _make(self, order: Order) -> Cloth | str:
        try:
            if order.texture:
                return cloth_of(read_maps(order.texture))
            assert order.prompt
            parse_prompt(order.prompt)
        except GreylightError as error:
            return str(error)
        return cloth_of(cached_material(order.prompt, order.seed, SIDE, self._flow))
