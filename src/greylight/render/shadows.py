"""Cached shadow maps: six tiles a lamp, and up to three cascades for the sun.

A map is drawn once. When a thing moves, goes or comes back, only the texels that it can cover are
drawn again, which gives the same depths as drawing the whole map would.
"""

import math
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import wgpu

from greylight.arrays import Array, Vec3
from greylight.level.value import Level
from greylight.render import device as gpu
from greylight.render.clusters import frustum_planes
from greylight.render.meshes import PAINT, SHAPE, Meshes, Selection, vertex_layout
from greylight.render.pictures import PICTURE_SLOTS
from greylight.render.transfer import Stream
from greylight.scene.poses import Poses

LAMP_NEAR_M = 0.03
LAMP_TEXELS = 40_000_000  # in all, 4 bytes each
LARGEST_TILE = 520  # larger ones miss the CPU's caches; and a power of two would crowd their sets
TILES_A_PASS = 24  # bounds the index buffer when all are drawn
MOST_PATCHED = 12  # things gone or back at once; with more, drawing every map anew is quicker
SUN_TEXELS = 2048
CASCADE_HALF_EXTENTS_M = (16.0, 64.0, 256.0)  # a level that one nearly covers gets no wider ones
# Casters lean this many texels towards the sun, or it would seep in along the foot of a thin wall.
SUN_SLOPE_BIAS = 1.0
MATRIX = vertex_layout("instance", *((location, "float32x4") for location in range(6, 10)))
Rectangle = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True, eq=False)
class Tile:
    matrix: Array  # (4, 4), world to clip
    left: int
    top: int
    side: int

    @property
    def whole(self) -> Rectangle:
        return 0, 0, self.side, self.side

    def covering(self, box: Array) -> Rectangle | None:
        """The texels that a (2, 3) box may touch."""
        corners = np.array([(*corner, 1.0) for corner in product(*box.T)])
        if (corners @ frustum_planes(self.matrix).T < 0).all(0).any():
            return None
        clip = corners @ self.matrix.T
        if clip[:, 3].min() < 1e-3:
            return self.whole
        texels = (clip[:, :2] / clip[:, 3:] * (0.5, -0.5) + 0.5) * self.side
        left, top, right, bottom = np.clip([*texels.min(0) - 1, *texels.max(0) + 2], 0, self.side)
        return (
            (int(left), int(top), int(right), int(bottom))
            if left < right and top < bottom
            else None
        )

    def planes(self, area: Rectangle) -> Array:
        left, top, right, bottom = (2 * edge / self.side - 1 for edge in area)
        x, y, _, w = self.matrix
        return np.array([x - left * w, right * w - x, -y - top * w, bottom * w + y, w])


class Patch(NamedTuple):
    """Part of a tile, and all that can show in it wherever the doors are."""

    tile: Tile
    area: Rectangle
    casters: Selection


@cache
def _pipeline(entry: str, slope_bias: float = 0.0) -> wgpu.GPURenderPipeline:
    module = gpu.shader("shadow")
    if entry == "wipe":
        return gpu.pipeline(module, (entry, None), [], None, depth=gpu.Depth("always", True))
    cut_out = entry == "place_cut_out"
    return gpu.pipeline(
        module, (entry, "cut_out" if cut_out else None), [PICTURE_SLOTS] if cut_out else [], None,
        buffers=[SHAPE, PAINT, MATRIX], depth=gpu.Depth("greater", True, slope_bias),
    )  # fmt: skip


def _lamp_matrix(position: Array, face: int, side: int) -> Array:
    """Faces go +X, -X, +Y, -Y, +Z, -Z, each seeing the next two axes in turn."""
    axis, widen = face // 2, 1 - 4 / side
    matrix = np.zeros((4, 4))
    matrix[0, (axis + 1) % 3], matrix[1, (axis + 2) % 3] = widen, -widen
    matrix[3, axis] = -1 if face % 2 else 1
    matrix[:, 3] = -matrix[:, :3] @ position
    matrix[2, 3] = LAMP_NEAR_M
    return matrix


class Shadows:
    def __init__(
        self, level: Level, meshes: Meshes, paint: wgpu.GPUBuffer, lamps: Array, lit_boxes: Array,
        to_sun: Vec3,
    ) -> None:  # fmt: skip
        """`lamps` are (L, 3) positions, and `lit_boxes` the (L, 2, 3) boxes that they reach."""
        self._meshes, self._paint, self._lit_boxes = meshes, paint, lit_boxes
        self._indices = Stream(wgpu.BufferUsage.INDEX)
        self._matrices = Stream(wgpu.BufferUsage.VERTEX)
        self._drawn: Poses | None = None
        self._patches: dict[int, list[Patch]] = {}
        slides = {entity.id: entity.slide for entity in level.entities}
        self._sweeps = {  # all the room that each thing can take
            id_: box + np.sort([(0.0, 0.0, 0.0), slides[id_]], axis=0) + ((-0.01,), (0.01,))
            for id_, box in meshes.mesh.bounds_by_id.items()
        }
        self._sliders = [e.id for e in level.entities if e.slides and e.id in self._sweeps]

        tiles = max(6 * len(lamps), 1)
        side = (
            min(math.isqrt(LAMP_TEXELS // tiles) // 16 * 16 - 8, LARGEST_TILE) if len(lamps) else 4
        )
        columns = math.isqrt(tiles - 1) + 1
        rows = math.ceil(tiles / columns)
        self.lamp_map = gpu.texture((columns * side, rows * side), gpu.DEPTH).create_view()
        self.atlas = (1 / columns, 1 / rows, side, columns)
        self._lamp_tiles = [
            Tile(
                _lamp_matrix(lamps[n // 6], n % 6, side),
                n % columns * side,
                n // columns * side,
                side,
            )
            for n in range(6 * len(lamps))
        ]

        self._extents: list[float] = []
        self._fit_sun(np.array(to_sun))
        size = SUN_TEXELS * len(self._extents), SUN_TEXELS
        self.sun_map = gpu.texture(size, gpu.DEPTH).create_view()
        self._centres: list[tuple[float, float] | None] = [None] * len(self._extents)
        self._sun_tiles: dict[int, Tile] = {}

    def _fit_sun(self, to_sun: Array) -> None:
        across = np.cross((0.0, 1.0, 0.0) if abs(to_sun[1]) < 0.99 else (1.0, 0.0, 0.0), to_sun)
        across /= np.linalg.norm(across)
        self.sun_axes = np.array([across, np.cross(to_sun, across), to_sun])
        corners = np.array(list(product(*self._meshes.mesh.bounds.T))) @ self.sun_axes.T
        self._sun_box = np.array([corners.min(0) - 4.0, corners.max(0) + 4.0])
        self._whole_m = float(np.ptp(self._sun_box[:, :2], axis=0).max()) / 2
        for extent in CASCADE_HALF_EXTENTS_M:
            self._extents.append(self._whole_m if self._whole_m < 1.5 * extent else extent)
            if self._extents[-1] == self._whole_m:
                break

    def sun_fields(self, eye: Array) -> Array:
        """(5, 4): the view's `sun_across`, `sun_along` and `cascades`."""
        fields = np.zeros((5, 4))
        place, (low, high) = self.sun_axes @ eye, self._sun_box[:, 2]
        fields[:2, :3] = self.sun_axes[:2]
        fields[:2, 3] = 1 / (high - low), (place[2] - low) / (high - low)
        for index in range(3):
            used = min(index, len(self._extents) - 1)
            centre = np.subtract(self._centres[used] or (0, 0), place[:2])
            fields[2 + index] = (*centre, 1 / self._extents[used], 1 / len(self._extents))
        return fields

    def update(self, poses: Poses, eye: Array, sunny: bool) -> None:
        """Bring every map up to date for these poses and this camera."""
        before, self._drawn = self._drawn, poses
        moved = [id_ for id_ in self._sliders if before and before.copies(id_) != poses.copies(id_)]
        changed = sorted((before.gone ^ poses.gone) & self._sweeps.keys()) if before else []
        if changed:
            self._patches.clear()
        if before is None or len(changed) > MOST_PATCHED:
            self._centres = [None] * len(self._extents)
            for first in range(0, len(self._lamp_tiles), TILES_A_PASS):
                tiles = self._lamp_tiles[first : first + TILES_A_PASS]
                self._redraw(self.lamp_map, [self._patch(t, t.whole, poses) for t in tiles], poses)
        else:
            moved += changed
            patches = [patch for id_ in moved for patch in self._lamp_patches(id_, poses)]
            self._redraw(self.lamp_map, patches, poses)
        if not sunny:  # nothing reads the sun's map, so it is only marked as stale
            self._centres = [None] * len(self._extents)
            return
        patches = []
        for index, extent in enumerate(self._extents):
            step = extent / 2  # a whole number of texels, so shadows hold still as it follows
            following = np.round(self.sun_axes[:2] @ eye / step) * step
            x, y = self._sun_box[:, :2].mean(0) if extent == self._whole_m else following
            stale, self._centres[index] = self._centres[index] != (x, y), (x, y)
            if stale:
                self._sun_tiles[index] = self._sun_tile(index, x, y)
            tile = self._sun_tiles[index]
            areas = [tile.whole] if stale else [tile.covering(self._sweeps[id_]) for id_ in moved]
            patches += [self._patch(tile, area, poses) for area in areas if area]
        self._redraw(self.sun_map, patches, poses)

    def _patch(self, tile: Tile, area: Rectangle, poses: Poses) -> Patch:
        sliders = {id_ for id_ in self._sliders if tile.covering(self._sweeps[id_])}
        casters = self._meshes.casters.select(tile.planes(area), np.zeros(3), sliders, poses.gone)
        return Patch(tile, area, casters._replace(indices=casters.indices.copy()))

    def _lamp_patches(self, id_: int, poses: Poses) -> list[Patch]:
        """The parts of the lamps' maps that a thing can cover."""
        if id_ not in self._patches:
            box = self._sweeps[id_]
            near = ((box[0] <= self._lit_boxes[:, 1]) & (box[1] >= self._lit_boxes[:, 0])).all(1)
            tiles = [tile for n, tile in enumerate(self._lamp_tiles) if near[n // 6]]
            areas = [(tile, tile.covering(box)) for tile in tiles]
            self._patches[id_] = [self._patch(tile, area, poses) for tile, area in areas if area]
        return self._patches[id_]

    def _sun_tile(self, index: int, x: float, y: float) -> Tile:
        extent, (low, high) = self._extents[index], self._sun_box[:, 2]
        matrix = np.eye(4)
        matrix[:3] = np.column_stack([self.sun_axes, (-x, -y, -low)])
        matrix[:3] /= np.array([[extent], [-extent], [high - low]])
        return Tile(matrix, index * SUN_TEXELS, 0, SUN_TEXELS)

    def _redraw(self, target: wgpu.GPUTextureView, patches: list[Patch], poses: Poses) -> None:
        if not patches:
            return
        matrices = []
        for tile, _, selection in patches:
            for draw in selection.draws:
                matrices.append(tile.matrix.copy())
                matrices[-1][:, 3] += tile.matrix[:, :3] @ poses.copies(draw.batch.mover)[0][:3]
        encoder = gpu.device().create_command_encoder()
        drawing = gpu.begin(encoder, None, target)
        indices = np.concatenate([patch.casters.indices for patch in patches])
        drawing.set_index_buffer(self._indices.write(indices), "uint32")
        drawing.set_vertex_buffer(0, self._meshes.shape)
        drawing.set_vertex_buffer(1, self._paint)
        drawing.set_vertex_buffer(2, self._matrices.write(np.array(matrices, np.float32)))
        first = instance = 0
        bias = SUN_SLOPE_BIAS if target is self.sun_map else 0.0
        for tile, (left, top, right, bottom), selection in patches:
            drawing.set_viewport(tile.left, tile.top, tile.side, tile.side, 0.0, 1.0)
            drawing.set_scissor_rect(tile.left + left, tile.top + top, right - left, bottom - top)
            drawing.set_pipeline(_pipeline("wipe"))
            drawing.draw(3)
            for draw in selection.draws:
                drawing.set_pipeline(
                    _pipeline("place_cut_out" if draw.batch.cut_out else "place", bias)
                )
                if draw.batch.cut_out:
                    drawing.set_bind_group(0, self._meshes.pictures[draw.batch.picture])
                drawing.draw_indexed(draw.count, 1, first + draw.first, 0, instance)
                instance += 1
            first += len(selection.indices)
        drawing.end()
        gpu.submit(encoder)
