"""An encoder's commands as tables, so that threads can work through them without Python."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from greylight.lanes import WIDTH
from greylight.render.software import tables as t

PIECE_INDICES = 768  # a thread's share at a time: whole triangles, lines and vectors
BATCH_INDICES = 24 * PIECE_INDICES  # drawn at once: what set-up makes stays in the CPU's cache

Run = tuple[int, int, int, range]
"""A draw's number, the address of its first index, how many it has, and its instances."""


class Plan:
    def __init__(self) -> None:
        self._phases: list[list[int]] = []
        self._draws: list[list[int]] = []
        self._pieces: list[tuple[int, ...]] = []
        self.held: list[Any] = []  # all whose addresses are in the tables
        self.most_triangles = self.most_vertex_bytes = self.most_width = 0  # of any batch

    def phase(self, kind: int, *given: int) -> None:
        self._phases.append([kind, 0, 0, *given, *[0] * (t.PHASE_COLUMNS - t.GIVEN - len(given))])

    def draw(self, columns: list[int]) -> int:
        self._draws.append(columns + [0] * (t.DRAW_COLUMNS - len(columns)))
        return len(self._draws) - 1

    def rasterise(self, runs: Iterable[Run], size: tuple[int, int], cleared: list[int]) -> None:
        """`cleared` holds the address and the pitch of each texture that starts as zeros."""
        self.most_width = max(self.most_width, size[0])
        start, triangles, vertex_bytes = len(self._pieces), 0, 0
        for draw, indices, count, instances in runs:
            words, flags = self._draws[draw][t.VERTEX_WORDS : t.FLAGS + 1]
            for instance in instances:
                for first in range(0, count, PIECE_INDICES):
                    own = min(count - first, PIECE_INDICES)
                    piece = draw, indices + 4 * first, own, instance
                    self._pieces.append((*piece, triangles, 0, 0, 0, vertex_bytes))
                    triangles += (made := own if flags & t.LINES else own // 3)
                    vertex_bytes += 4 * words * (3 * made + WIDTH - 3 * made % WIDTH)
                    if 3 * triangles >= BATCH_INDICES:
                        self._batch(start, triangles, vertex_bytes, size[1], *cleared)
                        start, triangles, vertex_bytes, cleared = len(self._pieces), 0, 0, []
        if triangles or cleared:
            self._batch(start, triangles, vertex_bytes, size[1], *cleared)

    def _batch(self, start: int, triangles: int, vertex_bytes: int, *target: int) -> None:
        self.phase(t.SET_UP, start, len(self._pieces))
        self.phase(t.BANDS, start, len(self._pieces), *target)
        self.most_triangles = max(self.most_triangles, triangles)
        self.most_vertex_bytes = max(self.most_vertex_bytes, vertex_bytes)

    def finish(self) -> "Plan":
        self.phases = np.array(self._phases, np.int64).reshape(-1, t.PHASE_COLUMNS)
        self.draws = np.array(self._draws, np.int64).reshape(-1, t.DRAW_COLUMNS)
        self.pieces = np.array(self._pieces, np.int64).reshape(-1, t.PIECE_COLUMNS)
        return self
