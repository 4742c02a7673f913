"""The level's triangles on the device, and the layers that passes draw them in."""

from collections.abc import Callable, Container
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import wgpu

from greylight.arrays import Array
from greylight.level.value import SURFACE_CLASSES, Texture
from greylight.render import device as gpu
from greylight.render.clusters import Clusters, Draw, Sifting
from greylight.render.occlusion import Screen
from greylight.render.pictures import WHITE, bind_picture
from greylight.scene.classes.names import liquid
from greylight.scene.edits import Half
from greylight.scene.faces import face_normals
from greylight.scene.mesh import SceneMesh, Surface
from greylight.scene.paint import Paint, vertex_colors
from greylight.scene.pieces import Piece


def vertex_layout(step: str, *attributes: tuple[int, str]) -> dict[str, Any]:
    """Tightly packed 32-bit attributes, each a shader location and a format."""
    entries, offset = [], 0
    for location, format_ in attributes:
        entries.append({"shader_location": location, "format": format_, "offset": offset})
        offset += 4 * int(format_[-1])
    return {"array_stride": offset, "step_mode": step, "attributes": entries}


SHAPE = vertex_layout("vertex", (0, "float32x3"), (1, "float32x3"), (2, "float32x2"))
PAINT = vertex_layout("vertex", (3, "float32x4"), (4, "uint32x3"), (5, "float32x4"))
SHIFT = vertex_layout("instance", (6, "float32x4"))  # a `Copy`


class Batch(NamedTuple):
    picture: Texture
    cut_out: bool
    mover: int  # the id of what moves or switches these triangles; 0 if nothing does


class Selection(NamedTuple):
    """What one view draws of a layer."""

    indices: Array
    draws: list[Draw]


class Layer:
    """The surfaces that one pass draws."""

    def __init__(
        self, mesh: SceneMesh, halves: list[Half], batch_of: Callable[[Surface], Batch | None],
        far_first: bool = False,
    ) -> None:  # fmt: skip
        self._clusters = Clusters(mesh, halves, [batch_of(s) for s in mesh.surfaces])
        self._far_first = far_first
        self.batches: list[Any] = self._clusters.batches
        self._opaque = np.array([not batch.cut_out for batch in self.batches], bool)

    def select(
        self, planes: Array, eye: Array, moved: Container[int], gone: frozenset[int],
        screen: Screen | None = None,
    ) -> Selection:  # fmt: skip
        """What has `moved` is always drawn, since its clusters' boxes no longer hold.

        With a `screen`, the triangles are swept over it, and those that it hides are left out.
        """
        always = np.array([batch.mover in moved for batch in self.batches], bool)
        sifting = Sifting(screen, self._opaque) if screen else None
        return Selection(
            *self._clusters.select(planes, eye, always, gone, self._far_first, sifting)
        )


def _solid(surface: Surface) -> Batch | None:
    material = surface.material
    if surface.see_through:
        return None
    return Batch(material.color_texture or WHITE, material.alpha_mode == "mask", surface.mover)


def caster(surface: Surface) -> Batch | None:
    batch = _solid(surface) if surface.blocks_light else None
    return batch._replace(picture=WHITE) if batch and not batch.cut_out else batch


def _protected(surface: Surface) -> Batch | None:
    return Batch(WHITE, False, surface.mover) if surface.protected and _solid(surface) else None


def _is_body(surface: Surface) -> bool:
    """A lamp's body, which is drawn with a least width. A protected one keeps to its own pixels."""
    return surface.node.fixture and not surface.protected


def _body(surface: Surface) -> Batch | None:
    return Batch(WHITE, False, surface.node.id) if _is_body(surface) else None


def _glowing(surface: Surface, blended: bool = False) -> Batch | None:
    material = surface.material
    if not any(material.emissive) or surface.see_through != blended or _is_body(surface):
        return None
    switch = surface.node.id if surface.node.fixture else surface.mover
    return Batch(material.emissive_texture or WHITE, False, switch)


def _radius_m(piece: Piece) -> float:
    """A tube's radius: twice its volume over its area. For other shapes, about as thick."""
    positions, triangles = piece.positions.astype(np.float64), piece.triangles
    normals, areas = face_normals(positions, triangles)
    heights = np.einsum("ij,ij->i", normals, positions[triangles[:, 0]] - positions.mean(0))
    return max(2 * abs(float(heights @ areas)) / (3 * float(areas.sum()) + 1e-12), 1e-3)


def _glass(surface: Surface) -> Batch | None:
    picture = surface.material.color_texture or WHITE
    return None if _solid(surface) else Batch(picture, False, surface.mover)


def vertex_buffer(values: Array) -> wgpu.GPUBuffer:
    data = values if len(values) else np.zeros(16, np.float32)
    return gpu.device().create_buffer_with_data(data=data, usage=wgpu.BufferUsage.VERTEX)


class Meshes:
    def __init__(self, mesh: SceneMesh, halves: list[Half]) -> None:
        self.mesh, layer = mesh, partial(Layer, mesh, halves)
        self.shape = vertex_buffer(np.hstack([mesh.positions, mesh.normals, mesh.uvs]))
        self.solid, self.casters = layer(_solid), layer(caster)
        self.protected, self.glass = layer(_protected), layer(_glass, far_first=True)
        self.glowing = layer(_glowing)
        self.glowing_glass = layer(lambda surface: _glowing(surface, blended=True))
        self.bodies, self.mirrored = layer(_body), layer(_body)
        self.switched = self.glowing, self.bodies, self.mirrored  # dark once their lamp breaks
        layers = (self.solid, self.glowing, self.glass, self.glowing_glass)
        textures = {WHITE, *(batch.picture for each in layers for batch in each.batches)}
        self.pictures = {t: mesh.memo.recall(t, partial(bind_picture, t)) for t in textures}

    def painted(self, paints: list[Paint], tints: dict[int, Array]) -> wgpu.GPUBuffer:
        """The `PAINT` stream: every vertex carries its material, so no pixel has to look one up.

        `tints` multiply the glow of lamps' bodies, by id.
        """
        mesh, rows, words = self.mesh, [], []
        for paint, surface in zip(paints, mesh.surfaces, strict=True):
            material, piece, id_ = surface.material, surface.piece, surface.node.id
            alpha = material.alpha if material.alpha_mode != "opaque" else 1.0
            glow = material.alpha if surface.see_through else 1.0
            last = float(surface.protected)
            if _is_body(surface):
                last = -mesh.memo.recall(("radius", piece.shape), partial(_radius_m, piece))
            rows.append((
                *paint.color, alpha, *(paint.cloth.color if paint.cloth else (1, 1, 1)),
                *material.emissive, last, glow, *tints.get(id_, (1, 1, 1)),
            ))  # fmt: skip
            rough, metal, cutoff = (
                round(255 * min(max(share, 0.0), 1.0))
                for share in (paint.roughness, paint.metallic, material.alpha_cutoff)
            )
            kind = SURFACE_CLASSES.index(surface.surface_class)
            words.append((rough | metal << 8, liquid(material) | cutoff << 16 | kind << 24, id_))
        wide = np.array(rows).reshape(-1, 15)
        wide[:, :3] /= wide[:, 4:7]
        wide[:, 7:10] = np.minimum(wide[:, 7:10] * wide[:, 11:12] * wide[:, 12:], 3e4)
        table = wide[:, :11].astype(np.float32).view(np.uint32)
        table[:, 4:7] = np.array(words, np.uint32).reshape(-1, 3)
        values = table.take(mesh.vertex_surface, 0).view(np.float32)
        if mesh.is_painted:
            values[:, :4] *= vertex_colors(mesh, paints)
        return vertex_buffer(values)
