"""A level as one indexed mesh in world space: what both the rasteriser and the rays are given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from greylight.arrays import Array
from greylight.level.value import SURFACE_CLASSES, Entity, Level, Material, Node, merged
from greylight.scene.classes.decide import classify, stated_class
from greylight.scene.classes.finished import is_finished
from greylight.scene.classes.patches import Faces

WELD_M = 1e-4


@dataclass(frozen=True, eq=False)
class Surface:
    """The triangles of one node that share a class."""

    node: Node
    surface_class: str
    protected: bool
    entity: Entity | None  # that it is part of

    @property
    def material(self) -> Material:
        return self.node.mesh.material

    @property
    def finished(self) -> bool:
        """Whether it has a real texture or painted vertices, not a flat colour or a placeholder."""
        return is_finished(self.node.mesh)

    @property
    def mover(self) -> int:
        """The id that its pose is filed under; 0 if it never moves."""
        return self.node.id if self.entity and self.entity.slides else 0

    @property
    def vanisher(self) -> int:
        """The id that `Snapshot.gone` names it by; 0 if it is always there."""
        return self.node.id if self.entity and self.entity.vanishes else 0

    @property
    def blocks_light(self) -> bool:
        return not self.node.fixture and self.material.alpha_mode != "blend"


@dataclass(frozen=True, eq=False)
class SceneMesh:
    """No vertex is shared between surfaces, so a vertex can carry its surface's material."""

    positions: Array  # (V, 3) float32, with everything at rest
    normals: Array  # (V, 3) float32, unit
    uvs: Array  # (V, 2) float32
    colors: Array  # (V, 4) float32
    vertex_surface: Array  # (V,) int32, into `surfaces`
    triangles: Array  # (T, 3) int32
    surfaces: tuple[Surface, ...]

    @cached_property
    def triangle_surface(self) -> Array:
        return self.vertex_surface[self.triangles[:, 0]]

    @cached_property
    def bounds(self) -> Array:
        """(2, 3): the least and greatest corner."""
        if not len(self.positions):
            return np.zeros((2, 3))
        return np.array([self.positions.min(0), self.positions.max(0)], np.float64)

    @cached_property
    def vanishers(self) -> Array:
        """(S,) each surface's `vanisher`."""
        return np.array([surface.vanisher for surface in self.surfaces], np.int64)

    @cached_property
    def bounds_by_id(self) -> dict[int, Array]:
        """(2, 3) for each thing that moves or vanishes, at rest."""
        starts = np.searchsorted(self.vertex_surface, np.arange(len(self.surfaces) + 1))
        boxes: dict[int, Array] = {}
        for index, surface in enumerate(self.surfaces):
            if id_ := surface.mover or surface.vanisher:
                points = self.positions[starts[index] : starts[index + 1]]
                points = np.vstack([points, boxes.get(id_, points[:1])], dtype=np.float64)
                boxes[id_] = np.array([points.min(0), points.max(0)])
        return boxes

    @cached_property
    def point_hashes(self) -> Array:
        """(V,) int64, equal for vertices that stand in the same place."""
        cells = np.round(self.positions / WELD_M).astype(np.int64)
        mixed = (cells * (0x2545F4914F6CDD1D, 0x1B8735939E3779B1, 0x5851F42D4C957F2D)).sum(1)
        return mixed ^ mixed >> 29

    @cached_property
    def solid_boxes(self) -> Array:
        """(S, 2, 3): a box from outside which only the fronts of a surface can be seen.

        That is its bounds if it is closed, opaque, still and wound outwards, or else all of space.
        """
        boxes = np.tile(np.array([[-np.inf], [np.inf]], np.float32), (len(self.surfaces), 1, 3))
        if not len(self.triangles):
            return boxes
        starts = np.searchsorted(self.triangle_surface, np.arange(len(self.surfaces)))
        start = self.point_hashes[self.triangles]
        end = np.roll(start, -1, axis=1)
        # Each edge's term is cancelled by the same edge run the other way, and by nothing else.
        unpaired = np.add.reduceat((start * (end >> 7) - end * (start >> 7)).sum(1), starts)
        normals, areas = face_normals(self.positions, self.triangles)
        corners = self.positions[self.triangles]
        outward = np.einsum("ij,ij->i", normals, corners[:, 0]) * areas
        plain = [s.material.alpha_mode == "opaque" and not s.mover for s in self.surfaces]
        solid = (unpaired == 0) & (np.add.reduceat(outward, starts) > 1e-9) & plain
        boxes[solid, 0] = np.minimum.reduceat(corners.min(1), starts)[solid]
        boxes[solid, 1] = np.maximum.reduceat(corners.max(1), starts)[solid]
        return boxes

    def per_triangle(self, values: list[bool]) -> Array:
        """One flag a surface, spread over its triangles."""
        return np.array(values, bool)[self.triangle_surface]


def face_normals(positions: Array, triangles: Array) -> tuple[Array, Array]:
    """Each triangle's unit normal and area. A sliver of no area faces up."""
    a, b, c = (positions[triangles[:, corner]].astype(np.float64) for corner in range(3))
    cross = np.cross(b - a, c - a)
    length = np.linalg.norm(cross, axis=1, keepdims=True)
    return np.where(length > 0, cross / np.maximum(length, 1e-30), (0, 1, 0)), length[:, 0] / 2


def scene_mesh(level: Level) -> SceneMesh:
    """Flatten the level's visible nodes."""
    entities = {entity.id: entity for entity in level.entities}
    kept = {n.name for n in level.nodes if n.id in entities and entities[n.id].protected}
    surfaces: list[Surface] = []
    empty = [np.zeros((0, width), np.float32) for width in (3, 3, 2, 4)]
    parts = [(*empty, np.zeros(0, np.int32), np.zeros((0, 3), np.int32))]
    start = 0
    nodes = [node for node in level.nodes if node.visible and len(node.mesh.triangles)]
    for node, classes in zip(nodes, _classes(level, nodes), strict=True):
        for surface_class, triangles, vertices in _split(node, classes):
            index = np.full(len(vertices[0]), len(surfaces), np.int32)
            parts.append((*vertices, index, triangles + start))
            entity = entities.get(node.id)
            # A switch's plate stays put, so it has an id of its own. It is named for the switch.
            name = node.name.rpartition("/")[0] if surface_class == "key" and not entity else None
            keeps_look = node.name in kept or name in kept or surface_class == "player"
            surfaces.append(Surface(node, surface_class, keeps_look, entity))
            start += len(index)
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    positions, normals, uvs, colors = (column.astype(np.float32) for column in columns[:4])
    triangles = columns[5].astype(np.int32)
    return SceneMesh(positions, normals, uvs, colors, columns[4], triangles, tuple(surfaces))


def class_areas(level: Level) -> dict[str, float]:
    """Square metres of each class in the level, without the bodies of lamps."""
    mesh = scene_mesh(level)
    areas = np.bincount(mesh.triangle_surface, face_normals(mesh.positions, mesh.triangles)[1])
    totals = dict.fromkeys(SURFACE_CLASSES, 0.0)
    for surface, area in zip(mesh.surfaces, areas, strict=True):
        totals[surface.surface_class] += 0.0 if surface.node.fixture else float(area)
    return {name: area for name, area in totals.items() if area > 0}


def _classes(level: Level, nodes: list[Node]) -> list[Array]:
    """For each node, its triangles' indices into `SURFACE_CLASSES`."""
    stated = [stated_class(node) for node in nodes]
    unsure = [node for node, name in zip(nodes, stated, strict=True) if name is None]
    counts = [len(node.mesh.triangles) for node in unsure]
    found: list[Array] = []
    if unsure:
        positions, triangles = merged(unsure)
        owners = np.repeat([node.id for node in unsure], counts)
        faces = Faces(positions, triangles, *face_normals(positions, triangles), owners)
        spawns = [spawn.at for spawn in level.of_kind("spawn")]
        found = np.split(classify(unsure, faces, spawns), np.cumsum(counts)[:-1])
    guesses = iter(found)
    return [
        np.full(len(node.mesh.triangles), SURFACE_CLASSES.index(name)) if name else next(guesses)
        for node, name in zip(nodes, stated, strict=True)
    ]


def _split(
    node: Node, classes: Array
) -> list[tuple[str, Array, tuple[Array, Array, Array, Array]]]:
    """The node's class, triangles and (positions, normals, uvs, colours), for each class in it."""
    mesh, positions = node.mesh, node.world_positions
    linear = node.transform[:, :3]
    # Cofactors carry normals through any scale, and unlike an inverse they always exist.
    cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
    handedness = -1.0 if np.dot(cofactors[0], linear[0]) < 0 else 1.0
    wound = mesh.triangles[:, :: int(handedness)]
    faces = face_normals(positions, wound)[0]
    result = []
    for index in np.flatnonzero(np.bincount(classes)):
        surface_class, chosen = SURFACE_CLASSES[index], classes == index
        corners = wound[chosen].ravel()
        flat = np.repeat(faces[chosen], 3, axis=0)
        if mesh.normals is None:
            used, renumbered, normals = corners, np.arange(len(corners)), flat
        else:
            used, first, renumbered = np.unique(corners, return_index=True, return_inverse=True)
            normals = mesh.normals[used] @ cofactors.T * handedness
            length = np.linalg.norm(normals, axis=1, keepdims=True)
            normals = np.where(length > 1e-20, normals / np.maximum(length, 1e-20), flat[first])
        uvs = np.zeros((len(used), 2)) if mesh.uvs is None else mesh.uvs[used]
        colors = np.ones((len(used), 4)) if mesh.colors is None else mesh.colors[used]
        vertices = positions[used], normals, uvs, colors
        result.append((surface_class, renumbered.reshape(-1, 3), vertices))
    return result
