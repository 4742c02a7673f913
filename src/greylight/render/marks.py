"""Bullet marks, filed by place, so that a frame costs what it shows of them and no more."""

from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.kernels import exact_kernel
from greylight.render.occlusion import Screen, box_shows, on_screen, point_shows
from greylight.scene.poses import Poses
from greylight.world import marks

BIN_M = 2.0
RADIUS_M = 0.06  # as in overlay.wgsl
LEAST_PIXELS = 0.5  # a mark of a smaller radius would only flicker
MOST_SHOWN = 16_384  # the nearest: enough to blacken 250 square metres
_HALF = np.full(3, BIN_M / 2 + RADIUS_M)


class _Filed(NamedTuple):
    rows: Array  # (N, 6) float32: position and normal, with everything at rest
    earlier: Array  # (N,) the mark before it in its bin, or -1
    latest: Array  # (B,) the last mark in each bin


@exact_kernel
def _link(filed: _Filed, bins: Array, first: int) -> None:
    for index in range(len(bins)):
        filed.earlier[first + index] = filed.latest[bins[index]]
        filed.latest[bins[index]] = first + index


@exact_kernel
def _gather(
    filed: _Filed, bins: Array, centres: Array, shifts: Array, screen: Screen, focal: float,
    out: Array,
) -> int:  # fmt: skip
    """Write a triangle for each mark that may show. `focal` is pixels for a metre, a metre off."""
    count, eye = 0, screen.eye
    for index in bins:
        mark = filed.latest[index] if box_shows(screen, centres[index], _HALF) else -1
        while mark >= 0 and count < len(out):
            row, shift = filed.rows[mark], shifts[index]
            x, y, z = row[0] + shift[0], row[1] + shift[1], row[2] + shift[2]
            mark = filed.earlier[mark]
            if (eye[0] - x) * row[3] + (eye[1] - y) * row[4] + (eye[2] - z) * row[5] < -RADIUS_M:
                continue
            point = on_screen(screen, x, y, z)
            if point[2] * LEAST_PIXELS < RADIUS_M * focal and point_shows(
                screen, point, RADIUS_M, focal
            ):
                for _ in range(3):
                    out[count, 0], out[count, 1], out[count, 2] = x, y, z
                    out[count, 3], out[count, 4], out[count, 5] = row[3], row[4], row[5]
                    count += 1
    return count


class MarkIndex:
    """It reads only the marks that are new, unless it is shown another history."""

    def __init__(self) -> None:
        self._out = np.empty((3 * MOST_SHOWN, 6), np.float32)
        self._clear()

    def _clear(self) -> None:
        self._pages: tuple[bytes, ...] = ()
        self._numbers: dict[tuple[int, ...], int] = {}  # by a surface's id and a cell
        self._owners, self._centres = np.zeros(0, np.int64), np.zeros((0, 3))
        self._filed = _Filed(np.zeros((0, 6), np.float32), *np.zeros((2, 0), np.int64))

    def vertices(
        self, pages: tuple[bytes, ...], poses: Poses, planes: Array, screen: Screen, focal: float
    ) -> Array:
        """(3N, 6) float32: the centre and normal of each mark in view, once for each corner."""
        if pages is not self._pages:
            self._catch_up(pages)
        if not pages:
            return self._out[:0]
        shifts = np.zeros_like(self._centres)
        for id_, shift in poses.shifts().items():
            shifts[self._owners == id_] = shift
        centres = self._centres + shifts
        inside = centres @ planes[:, :3].T + planes[:, 3] + np.abs(planes[:, :3]) @ _HALF >= 0
        bins = np.flatnonzero(inside.all(1) & ~np.isin(self._owners, list(poses.gone)))
        bins = bins[np.argsort(((centres[bins] - screen.eye) ** 2).sum(1), kind="stable")]
        return self._out[: _gather(self._filed, bins, centres, shifts, screen, focal, self._out)]

    def _catch_up(self, pages: tuple[bytes, ...]) -> None:
        known, last = self._pages, len(self._pages) - 1
        if known and not (
            len(pages) > last and pages[:last] == known[:last] and pages[last].startswith(known[-1])
        ):
            self._clear()
        first, self._pages = marks.count(self._pages), pages
        if not len(new := marks.records(pages, first)):
            return
        keys = np.column_stack([new["id"], np.floor(new["position"] / BIN_M)]).astype(np.int64)
        numbers = self._numbers  # in order of first use, so they do not depend on what was drawn
        bins = np.array([numbers.setdefault(tuple(key), len(numbers)) for key in keys.tolist()])
        used, where = np.unique(bins, return_index=True)
        fresh = keys[where[used >= len(self._owners)]]
        self._owners = np.append(self._owners, fresh[:, 0])
        self._centres = np.vstack([self._centres, (fresh[:, 1:] + 0.5) * BIN_M])
        rows, earlier, latest = self._filed
        if (end := first + len(new)) > len(rows):
            rows, earlier = np.resize(rows, (2 * end, 6)), np.resize(earlier, 2 * end)
        rows[first:end] = np.hstack([new["position"], new["normal"]])
        self._filed = _Filed(rows, earlier, np.append(latest, np.full(len(fresh), -1)))
        _link(self._filed, bins, first)
