"""Drawing the level's depth into parts of a shadow map."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np
import wgpu

from greylight.arrays import Array
from greylight.level.value import Level
from greylight.render import device as gpu
from greylight.render.clusters import frustum_planes
from greylight.render.meshes import PAINT, SHAPE, Meshes, Selection, caster, vertex_layout
from greylight.render.pictures import PICTURE_SLOTS
from greylight.render.transfer import Stream
from greylight.scene.edits import changed_boxes, overlapping, roster_of
from greylight.scene.poses import Poses

PATCHES_A_PASS = 24  # bounds the index buffer when many are drawn
MATRIX = vertex_layout("instance", *((location, "float32x4") for location in range(6, 10)))
Rectangle = tuple[int, int, int, int]  # left, top, right, bottom
_INWARD = np.vstack([np.eye(3), -np.eye(3)])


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


def touching(planes: Array, boxes: Array) -> Array:
    """Which of (N, 2, 3) boxes may reach inside all of (P, 4) planes."""
    normals = planes[:, :3].T
    reach = boxes[:, 1] @ np.maximum(normals, 0) + boxes[:, 0] @ np.minimum(normals, 0)
    return np.asarray((reach + planes[:, 3] >= 0).all(1))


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


class Casters:
    """All that casts a shadow. Maps are told what has changed as (N, 2, 3) boxes."""

    def __init__(self, level: Level, meshes: Meshes, paint: wgpu.GPUBuffer) -> None:
        self._meshes, self._paint, mesh = meshes, paint, meshes.mesh
        self._indices = Stream(wgpu.BufferUsage.INDEX)
        self._matrices = Stream(wgpu.BufferUsage.VERTEX)
        self._roster = roster_of(mesh, ((s.holes,) if caster(s) else None for s in mesh.surfaces))
        slides = {entity.id: entity.slide for entity in level.entities}
        self.sweeps = {
            id_: box + np.sort([(0.0, 0.0, 0.0), slides[id_]], axis=0) + ((-0.01,), (0.01,))
            for id_, box in mesh.bounds_by_id.items()
        }
        """All the room that each thing can take."""
        self._sliders = np.array([e.id for e in level.entities if e.slides and e.id in self.sweeps])
        self._slider_boxes = self._boxes_of(self._sliders.tolist())
        self._drawn = Poses({})

    def _boxes_of(self, ids: list[int]) -> Array:
        return np.array([self.sweeps[id_] for id_ in ids]).reshape(-1, 2, 3)

    def follow(self, poses: Poses) -> list[int]:
        """What has moved, gone or come back since the last call, or since all was at rest."""
        before, self._drawn = self._drawn, poses
        ids = {id_ for id_ in before.moved | poses.moved if before.copies(id_) != poses.copies(id_)}
        return sorted((ids | before.gone ^ poses.gone) & self.sweeps.keys())

    def since(self, earlier: "Casters") -> Array:
        """Where maps that `earlier` drew differ from this level at rest."""
        astray = (earlier._drawn.moved.keys() | earlier._drawn.gone) & earlier.sweeps.keys()
        edited = changed_boxes(self._roster, earlier._roster)
        return np.concatenate([edited, earlier._boxes_of(sorted(astray))])

    def patch(self, tile: Tile, area: Rectangle, within: Array | None = None) -> Patch:
        """What is outside the (2, 3) box `within` may be left out."""
        planes = tile.planes(area)
        near = touching(planes, self._slider_boxes)
        if within is not None:
            near &= overlapping(self._slider_boxes, within[None])[:, 0]
            sides = np.column_stack([_INWARD, np.append(-within[0], within[1])])
            planes = np.vstack([planes, sides])
        sliders = set(self._sliders[near].tolist())
        casters = self._meshes.casters.select(planes, np.zeros(3), sliders, self._drawn.gone)
        return Patch(tile, area, casters._replace(indices=casters.indices.copy()))

    def draw(
        self, target: wgpu.GPUTextureView, patches: Iterable[Patch], bias: float = 0.0
    ) -> None:
        patches = iter(patches)
        while some := list(islice(patches, PATCHES_A_PASS)):
            self._draw(target, some, bias)

    def _draw(self, target: wgpu.GPUTextureView, patches: list[Patch], bias: float) -> None:
        poses = self._drawn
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
        for tile, (left, top, right, bottom), selection in patches:
            drawing.set_viewport(tile.left, tile.top, tile.side, tile.side, 0.0, 1.0)
            drawing.set_scissor_rect(tile.left + left, tile.top + top, right - left, bottom - top)
            drawing.set_pipeline(_pipeline("wipe"))
            drawing.draw(3)
            entry = "wipe"
            for draw in selection.draws:
                if entry != (entry := "place_cut_out" if draw.batch.cut_out else "place"):
                    drawing.set_pipeline(_pipeline(entry, bias))
                if draw.batch.cut_out:
                    drawing.set_bind_group(0, self._meshes.pictures[draw.batch.picture])
                drawing.draw_indexed(draw.count, 1, first + draw.first, 0, instance)
                instance += 1
            first += len(selection.indices)
        drawing.end()
        gpu.submit(encoder)
