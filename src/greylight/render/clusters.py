"""Triangles in small clusters, so that a view draws only those in it, nearest first."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.kernels import exact_kernel
from greylight.render.occlusion import Screen, box_shows, on_screen, shows
from greylight.scene.edits import Half
from greylight.scene.mesh import SceneMesh

CLUSTER_TRIANGLES = 48
FINE_PIXELS = 30  # to a triangle: smaller ones are quicker to draw than to sweep
_MORTON_BITS = 14


class Sifting(NamedTuple):
    screen: Screen
    opaque: Array  # for each batch, whether it hides what is behind it


@dataclass(frozen=True)
class Draw:
    """A run of the index buffer that one pipeline and one texture can draw."""

    batch: Any
    first: int
    count: int


def _morton(points: Array) -> Array:
    """A key that keeps near points near when sorted by it."""
    span = max(float(np.ptp(points, axis=0).max()), 1e-6)
    cells = ((points - points.min(0)) * ((2**_MORTON_BITS - 1) / span)).astype(np.int64)
    for shift, mask in (
        (16, 0xFF0000FF),
        (8, 0xF00F00F00F),
        (4, 0xC30C30C30C3),
        (2, 0x249249249249),
    ):
        cells = (cells | cells << shift) & mask
    return cells[:, 0] | cells[:, 1] << 1 | cells[:, 2] << 2


class _Table(NamedTuple):
    """Clusters, and their triangles in order of cluster."""

    centres: Array  # (C, 3)
    halves: Array  # (C, 3)
    batch: Array  # (C,)
    starts: Array  # (C + 1,), into the triangles
    triangles: Array  # (T, 3) uint32
    planes: Array  # (T, 4)
    surface: Array  # (T,)
    solid_boxes: Array  # (S, 2, 3): from outside its box, only the fronts of a surface can be seen
    positions: Array  # (V, 3)


@exact_kernel
def _distances(table: _Table, planes: Array, eye: Array, always: Array, result: Array) -> None:
    """Each cluster's squared distance, or -1 if it is out of view.

    It is to the far corner, so that a wall comes after what stands before it.
    """
    for cluster in range(len(result)):
        for axis in range(3):
            result[cluster] += (
                abs(table.centres[cluster, axis] - eye[axis]) + table.halves[cluster, axis]
            ) ** 2
        for plane in range(0 if always[table.batch[cluster]] else len(planes)):
            reach = planes[plane, 3]
            for axis in range(3):
                reach += planes[plane, axis] * table.centres[cluster, axis]
                reach += abs(planes[plane, axis]) * table.halves[cluster, axis]
            if reach < 0.0:
                result[cluster] = -1.0


@exact_kernel
def _height(table: _Table, index: int, eye: Array) -> float:
    plane = table.planes[index]
    return float(plane[0] * eye[0] + plane[1] * eye[1] + plane[2] * eye[2] + plane[3])


@exact_kernel
def _pixels_of(screen: Screen, centre: Array, half: Array) -> float:
    """About as many as a box would cover, seen from its broadest side."""
    squared = 1e-6
    for axis in range(3):
        squared += (centre[axis] - screen.eye[axis]) ** 2
    broadest = 4.0 * max(half[0] * half[1], half[1] * half[2], half[0] * half[2])
    return float(broadest * (screen.width / 2) ** 2 / squared)


@exact_kernel
def _sift(
    table: _Table, chosen: Array, screen: Screen, still: Array, opaque: Array, kept: Array
) -> None:
    """Clear `kept` for hidden triangles of the `still` batches. `chosen` runs nearest first."""
    eye, points = screen.eye, table.positions
    for backs in range(2):  # fronts first, since they mostly hide the backs
        for cluster in chosen:
            batch, first, end = (
                table.batch[cluster],
                table.starts[cluster],
                table.starts[cluster + 1],
            )
            centre, half = table.centres[cluster], table.halves[cluster]
            is_fine = _pixels_of(screen, centre, half) < FINE_PIXELS * (end - first)
            if not still[batch] or (is_fine and not backs):
                continue
            if (is_fine or end - first > 2) and not box_shows(screen, centre, half):
                for index in range(first, end):
                    kept[index] = False
                continue
            if is_fine:
                continue
            for index in range(first, end):
                if not kept[index] or (_height(table, index, eye) < 0.0) != backs:
                    continue
                box, inside = table.surface[index], True
                for axis in range(3 * backs):
                    inside &= (
                        table.solid_boxes[box, 0, axis]
                        <= eye[axis]
                        <= table.solid_boxes[box, 1, axis]
                    )
                i, j, k = (
                    table.triangles[index, 0],
                    table.triangles[index, 1],
                    table.triangles[index, 2],
                )
                kept[index] = inside and shows(
                    screen,
                    on_screen(screen, points[i, 0], points[i, 1], points[i, 2]),
                    on_screen(screen, points[j, 0], points[j, 1], points[j, 2]),
                    on_screen(screen, points[k, 0], points[k, 1], points[k, 2]),
                    opaque[batch],
                )


@exact_kernel
def _gather(table: _Table, chosen: Array, kept: Array, out: Array, counts: Array) -> None:
    filled, corners = np.uint64(0), table.triangles
    for cluster in chosen:
        before = filled
        for index in range(np.uint64(table.starts[cluster]), np.uint64(table.starts[cluster + 1])):
            out[filled, 0], out[filled, 1] = corners[index, 0], corners[index, 1]
            out[filled, 2] = corners[index, 2]
            filled += np.uint64(kept[index])
        counts[table.batch[cluster]] += 3 * np.int64(filled - before)


class _Sorted(NamedTuple):
    """The clusters of half a mesh."""

    centres: Array  # (C, 3)
    halves: Array  # (C, 3)
    counts: Array  # (C,) of triangles
    order: Array  # (T,) its triangles, cluster by cluster
    planes: Array  # (T, 4)
    closed: Array  # (S,)


def _cluster(mesh: SceneMesh, batches: tuple[int, ...]) -> _Sorted:
    """`batches` numbers each of the mesh's surfaces, or is -1 to leave it out."""
    batch = np.array(batches)[mesh.triangle_surface]
    chosen = np.flatnonzero(batch >= 0)
    triangles, batch = mesh.triangles[chosen], batch[chosen]
    corners = mesh.positions[triangles]
    least, most = corners.min(1), corners.max(1)
    # Large triangles cluster apart, or each would swell the box of many small ones.
    size = np.log2(np.maximum((most - least).max(1), 1.0)).astype(np.int64) // 2
    order = np.lexsort((_morton(least + most), size, batch))
    group = (batch * 16 + size)[order]
    rank = np.arange(len(order)) - np.searchsorted(group, group)
    starts = np.flatnonzero(rank % np.maximum(CLUSTER_TRIANGLES >> 3 * size[order], 1) == 0)
    least, most = (
        np.minimum.reduceat(least[order], starts),
        np.maximum.reduceat(most[order], starts),
    )
    normals = mesh.faces[0][chosen]
    planes = np.column_stack([normals, -np.einsum("ij,ij->i", normals, corners[:, 0])])
    return _Sorted(
        (least + most) / 2, (most - least) / 2 + np.float32(1e-3),
        np.diff(starts, append=len(order)), chosen[order], planes[order], mesh.closed,
    )  # fmt: skip


def _table(mesh: SceneMesh, halves: list[Half], batch: Array) -> _Table:
    """`batch` numbers each of the mesh's surfaces, or is -1 to leave it out."""
    parts, solid = [], np.zeros(len(batch), bool)
    for half in halves:
        numbers = {-1: -1}  # the half's own, which the other's batches do not shift
        own = tuple(numbers.setdefault(n, len(numbers)) for n in batch[half.surfaces].tolist())
        if len(numbers) > 1:
            part = half.recall(_cluster, own)
            solid[half.surfaces] = part.closed
            parts.append(part._replace(order=half.triangles[part.order]))
    joined = _Sorted(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    starts, surface = np.append(0, np.cumsum(joined.counts)), mesh.triangle_surface[joined.order]
    solid &= [s.material.alpha_mode == "opaque" and not s.mover for s in mesh.surfaces]
    boxes = np.where(solid[:, None, None], mesh.boxes, [[-np.inf], [np.inf]]).astype(np.float32)
    return _Table(
        joined.centres, joined.halves, batch[surface[starts[:-1]]], starts,
        mesh.triangles.take(joined.order, 0).astype(np.uint32), joined.planes, surface, boxes,
        mesh.positions,
    )  # fmt: skip


class Clusters:
    """Some of a mesh's triangles. `batches` has a key for each surface, or None to leave it out."""

    def __init__(
        self, mesh: SceneMesh, halves: list[Half], batches: Sequence[Hashable | None]
    ) -> None:
        self.batches: list[Any] = list(
            dict.fromkeys(batch for batch in batches if batch is not None)
        )
        numbers = {batch: number for number, batch in enumerate(self.batches)}
        batch = np.array([numbers.get(key, -1) for key in batches], np.int64)
        self._table = _table(mesh, halves, batch) if self.batches else None
        self._vanishers = mesh.vanishers
        self._present: tuple[frozenset[int], Array] | None = None  # for each triangle

    def select(
        self, planes: Array, eye: Array, always: Array, gone: frozenset[int], far_first: bool,
        sifting: Sifting | None,
    ) -> tuple[Array, list[Draw]]:  # fmt: skip
        """Indices of the clusters inside (P, 4) planes, or in a batch flagged in `always`."""
        if self._table is None:
            return np.zeros(0, np.uint32), []
        distance = np.zeros(len(self._table.batch))
        _distances(self._table, planes, eye, always, distance)
        chosen = np.flatnonzero(distance >= 0)
        chosen = chosen[np.argsort(distance[chosen] * (-1 if far_first else 1), kind="stable")]
        if not self._present or self._present[0] != gone:
            self._present = gone, ~np.isin(self._vanishers, list(gone))[self._table.surface]
        kept = self._present[1].copy()
        if sifting:
            _sift(self._table, chosen, sifting.screen, ~always, sifting.opaque, kept)
        chosen = chosen[np.argsort(self._table.batch[chosen], kind="stable")]
        indices, counts = np.empty((len(kept) + 1, 3), np.uint32), np.zeros(len(always), np.int64)
        _gather(self._table, chosen, kept, indices, counts)
        ends = np.cumsum(counts).tolist()
        runs = zip(self.batches, ends, counts.tolist(), strict=True)
        return indices.reshape(-1)[: ends[-1]], [
            Draw(batch, end - count, count) for batch, end, count in runs if count
        ]


def frustum_planes(matrix: Array) -> Array:
    """(5, 4) planes of a (4, 4) projection, positive inside: four sides, and one at the eye."""
    x, y, _, w = matrix
    return np.array([w + x, w - x, w + y, w - y, w])
