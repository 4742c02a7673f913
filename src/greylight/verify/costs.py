"""What frames cost: time by stage, and the process's memory."""

import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import psutil

from greylight import stopwatch
from greylight.render.device import device
from greylight.verify.findings import Findings
from greylight.verify.record import Costs
from greylight.workers import CORES

MOST_GROWTH_MB = 32.0  # the real looks grow by less than 3
LOOSE_BYTES_A_PIXEL = 64  # a frame's buffers, which the allocator may or may not have given back
FEWEST_FRAMES = 8  # to tell growth from the allocator's whims


def machine() -> str:
    info = device().adapter.info
    system = f"{platform.system()} {platform.machine()}"
    card = info.get("device")  # our software device has none to name
    name = f"{card} on {info['backend_type']}" if card else "the software device"
    return f"{name}, {CORES} cores, {system}"


class Meter:
    """It is given the path's frames from last to first."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._stage_ms: list[dict[str, float]] = []
        self._cpu_ms: list[float] = []
        self._memory_mb: list[float] = []

    @contextmanager
    def frame(self) -> Iterator[None]:
        start = time.process_time()
        with stopwatch.timing() as spent_ms:
            yield
        self._cpu_ms.append(1000 * (time.process_time() - start))
        self._stage_ms.append(dict(spent_ms))
        self._memory_mb.append(self._process.memory_info().rss / 2**20)

    def judge(
        self, findings: Findings, size: tuple[int, int], budget_ms: float | None,
        memory_mb: float | None,
    ) -> Costs:  # fmt: skip
        names = dict.fromkeys(name for spent in self._stage_ms for name in spent)
        stages = {name: [spent.get(name, 0.0) for spent in self._stage_ms] for name in names}
        for name, values in stages.items():
            findings.series[f"ms.{name}"] = [*reversed(values)]
        findings.series["memory"] = [*reversed(self._memory_mb)]
        costs = Costs(
            machine(),
            _median([sum(spent.values()) for spent in self._stage_ms]),
            _median(self._cpu_ms),
            {name: _median(values) for name, values in stages.items()},
            round(max(self._memory_mb), 1),
            device().adapter.info["adapter_type"] != "CPU",
        )
        for name, value, limit, how in (
            ("cost.frame_time", costs.frame_ms, budget_ms, "ms, but no --budget"),
            ("cost.memory", costs.memory_mb, memory_mb, "MB, but no --memory"),
        ):
            if limit is None:
                findings.skip(name, f"it is {value:.0f} {how} was given")
            else:
                findings.judge(name, value, limit)
        if len(self._memory_mb) < FEWEST_FRAMES:
            findings.skip("cost.memory_growth", "the path is too short; give more --seconds")
        else:  # a leak lifts even the lowest readings, and a passing peak does not
            first, *_, last = np.array_split(self._memory_mb, 4)
            allowed = MOST_GROWTH_MB + LOOSE_BYTES_A_PIXEL * size[0] * size[1] / 2**20
            findings.judge("cost.memory_growth", max(last.min() - first.max(), 0), round(allowed))
        return costs


def _median(values: list[float]) -> float:
    return round(float(np.median(values)), 3)
