"""The level's triangles on the device, and the layers that passes draw them in."""

from collections.abc import Callable, Container
from typing import Any, NamedTuple

import numpy as np
import wgpu

from greylight.arrays import Array
from greylight.level.value import SURFACE_CLASSES, Node, Texture
from greylight.render import device as gpu
from greylight.render.clusters import Clusters, Draw, Sifting
from greylight.render.occlusion import Screen
from greylight.render.pictures import WHITE, bind_picture
from greylight.scene.mesh import SceneMesh, Surface, face_normals
from greylight.scene.paint import Paint, vertex_colors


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
        self, mesh: SceneMesh, batch_of: Callable[[Surface], Batch | None], far_first: bool = False
    ) -> None:
        self._clusters, self._far_first = (
            Clusters(mesh, [batch_of(s) for s in mesh.surfaces]),
            far_first,
        )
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
    if material.alpha_mode == "blend":
        return None
    return Batch(material.color_texture or WHITE, material.alpha_mode == "mask", surface.mover)


def _caster(surface: Surface) -> Batch | None:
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
    if (
        not any(material.emissive)
        or (material.alpha_mode == "blend") != blended
        or _is_body(surface)
    ):
        return None
    switch = surface.node.id if surface.node.fixture else surface.mover
    return Batch(material.emissive_texture or WHITE, False, switch)


def _radius_m(node: Node) -> float:
    """A tube's radius: twice its volume over its area. For other shapes, about as thick."""
    positions, triangles = node.world_positions, node.mesh.triangles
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
    def __init__(self, mesh: SceneMesh) -> None:
        self.mesh = mesh
        self.shape = vertex_buffer(np.hstack([mesh.positions, mesh.normals, mesh.uvs]))
        self.solid, self.casters = Layer(mesh, _solid), Layer(mesh, _caster)
        self.protected, self.glass = Layer(mesh, _protected), Layer(mesh, _glass, far_first=True)
        self.glowing = Layer(mesh, _glowing)
        self.glowing_glass = Layer(mesh, lambda surface: _glowing(surface, blended=True))
        self.bodies, self.mirrored = Layer(mesh, _body), Layer(mesh, _body)
        self.switched = self.glowing, self.bodies, self.mirrored  # dark once their lamp breaks
        layers = (self.solid, self.glowing, self.glass, self.glowing_glass)
        textures = {WHITE, *(batch.picture for layer in layers for batch in layer.batches)}
        self.pictures = {texture: bind_picture(texture) for texture in textures}

    def painted(self, paints: list[Paint], tints: dict[int, Array]) -> wgpu.GPUBuffer:
        """The `PAINT` stream: every vertex carries its material, so no pixel has to look one up.

        `tints` multiply the glow of lamps' bodies, by id.
        """
        mesh = self.mesh
        table = np.zeros((len(paints), 11), np.float32)
        for line, paint, surface in zip(table, paints, mesh.surfaces, strict=True):
            material = surface.material
            line[:3] = np.divide(paint.color, paint.cloth.color if paint.cloth else 1)
            line[3] = material.alpha if material.alpha_mode != "opaque" else 1.0
            shares = paint.roughness, paint.metallic, 0, 0, 0, 0, material.alpha_cutoff, 0
            finish = np.round(np.clip(shares, 0, 1) * 255)
            finish[7] = SURFACE_CLASSES.index(surface.surface_class)
            line.view(np.uint32)[4:7] = (*finish.astype(np.uint8).view("<u4"), surface.node.id)
            glow = material.alpha if material.alpha_mode == "blend" else 1.0
            emitted = np.multiply(material.emissive, glow) * tints.get(surface.node.id, 1)
            line[7:10] = np.minimum(emitted, 3e4)
            line[10] = -_radius_m(surface.node) if _is_body(surface) else surface.protected
        values = table.view(np.uint32)[mesh.vertex_surface].view(np.float32)
        values[:, :4] *= vertex_colors(mesh, paints)
        return vertex_buffer(values)
