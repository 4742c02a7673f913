"""A level as one indexed mesh in world space: what both the rasteriser and the rays are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from greylight.arrays import Array
from greylight.level.value import SURFACE_CLASSES, Entity, Level, Material, Node, Texture
from greylight.scene.classes.finished import is_finished
from greylight.scene.classes.names import liquid
from greylight.scene.faces import face_normals
from greylight.scene.joins import point_keys
from greylight.scene.memo import Memo
from greylight.scene.pieces import Piece, pieces_of

MURKY_ALPHA = 0.7


@dataclass(frozen=True, eq=False)
class Surface:
    """The triangles of one node that share a class."""

    node: Node
    piece: Piece
    protected: bool
    entity: Entity | None  # that it is part of

    @property
    def surface_class(self) -> str:
        return self.piece.surface_class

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
    def see_through(self) -> bool:
        """A liquid that hides most of its bed is drawn opaque, so that it can reflect."""
        own = self.material
        return own.alpha_mode == "blend" and not (own.alpha >= MURKY_ALPHA and liquid(own))

    @property
    def holes(self) -> tuple[Texture | None, float, float] | None:
        """What decides where it is cut out; None if it is not."""
        own = self.material
        return (
            (own.color_texture, own.alpha, own.alpha_cutoff) if own.alpha_mode == "mask" else None
        )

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
    memo: Memo

    @classmethod
    def of(cls, surfaces: Sequence[Surface], memo: Memo | None = None) -> "SceneMesh":
        pieces = [surface.piece for surface in surfaces]
        positions, normals, uvs, colors = (
            np.concatenate([np.zeros((0, width), np.float32), *(getattr(p, name) for p in pieces)])
            for name, width in (("positions", 3), ("normals", 3), ("uvs", 2), ("colors", 4))
        )
        counts = np.array([len(piece.positions) for piece in pieces], np.int32)
        owners = np.repeat(np.arange(len(pieces), dtype=np.int32), counts)
        starts = (np.cumsum(counts) - counts).tolist()
        shifted = (piece.triangles + start for piece, start in zip(pieces, starts, strict=True))
        triangles = np.concatenate([np.zeros((0, 3), np.int32), *shifted])
        return cls(
            positions, normals, uvs, colors, owners, triangles, tuple(surfaces), memo or Memo()
        )

    @cached_property
    def faces(self) -> tuple[Array, Array]:
        """Each triangle's normal and area."""
        return face_normals(self.positions, self.triangles)

    @cached_property
    def areas(self) -> Array:
        """(S,) square metres."""
        return np.bincount(self.triangle_surface, self.faces[1], len(self.surfaces))

    @cached_property
    def boxes(self) -> Array:
        """(S, 2, 3): each surface's bounds."""
        return np.array([surface.piece.box for surface in self.surfaces]).reshape(-1, 2, 3)

    @cached_property
    def triangle_surface(self) -> Array:
        return self.vertex_surface[self.triangles[:, 0]]

    @cached_property
    def starts(self) -> Array:
        """(S + 1,): each surface's first triangle, and then the count of all."""
        return np.searchsorted(self.triangle_surface, np.arange(len(self.surfaces) + 1))

    @cached_property
    def bounds(self) -> Array:
        """(2, 3): the least and greatest corner."""
        if not len(self.positions):
            return np.zeros((2, 3))
        return np.array([self.boxes[:, 0].min(0), self.boxes[:, 1].max(0)])

    @cached_property
    def is_painted(self) -> bool:
        """Whether any vertex has a colour of its own."""
        return any(surface.node.mesh.colors is not None for surface in self.surfaces)

    @cached_property
    def vanishers(self) -> Array:
        """(S,) each surface's `vanisher`."""
        return np.array([surface.vanisher for surface in self.surfaces], np.int64)

    @cached_property
    def bounds_by_id(self) -> dict[int, Array]:
        """(2, 3) for each thing that moves or vanishes, at rest."""
        boxes: dict[int, Array] = {}
        for surface, box in zip(self.surfaces, self.boxes, strict=True):
            if id_ := surface.mover or surface.vanisher:
                points = np.vstack([box, boxes.get(id_, box)])
                boxes[id_] = np.array([points.min(0), points.max(0)])
        return boxes

    @cached_property
    def point_hashes(self) -> Array:
        """(V,) int64, equal for vertices that stand in the same place."""
        return point_keys(self.positions)

    @cached_property
    def closed(self) -> Array:
        """(S,) bool: whether a surface is watertight and wound outwards."""
        starts = self.starts[:-1]
        start = self.point_hashes[self.triangles]
        end = np.roll(start, -1, axis=1)
        # Each edge's term is cancelled by the same edge run the other way, and by nothing else.
        unpaired = np.add.reduceat((start * (end >> 7) - end * (start >> 7)).sum(1), starts)
        normals, areas = self.faces
        outward = np.einsum("ij,ij->i", normals, self.positions[self.triangles[:, 0]]) * areas
        return np.asarray((unpaired == 0) & (np.add.reduceat(outward, starts) > 1e-9))

    def per_triangle(self, values: list[bool]) -> Array:
        """One flag a surface, spread over its triangles."""
        return np.array(values, bool)[self.triangle_surface]


def scene_mesh(level: Level, earlier: SceneMesh | None = None) -> SceneMesh:
    """Flatten the level's visible nodes. `earlier` saves work, and changes no result."""
    memo = Memo(earlier.memo if earlier else None)
    entities = {entity.id: entity for entity in level.entities}
    kept = {n.name for n in level.nodes if n.id in entities and entities[n.id].protected}
    surfaces: list[Surface] = []
    nodes = [node for node in level.nodes if node.visible and len(node.mesh.triangles)]
    spawns = [spawn.at for spawn in level.of_kind("spawn")]
    for node, pieces in zip(nodes, pieces_of(nodes, spawns, memo), strict=True):
        for piece in pieces:
            entity, surface_class = entities.get(node.id), piece.surface_class
            # A switch's plate stays put, so it has an id of its own. It is named for the switch.
            name = node.name.rpartition("/")[0] if surface_class == "key" and not entity else None
            keeps_look = node.name in kept or name in kept or surface_class == "player"
            surfaces.append(Surface(node, piece, keeps_look, entity))
    return SceneMesh.of(surfaces, memo)


def class_areas(level: Level) -> dict[str, float]:
    """Square metres of each class in the level, without the bodies of lamps."""
    mesh = scene_mesh(level)
    totals = dict.fromkeys(SURFACE_CLASSES, 0.0)
    for surface, area in zip(mesh.surfaces, mesh.areas, strict=True):
        totals[surface.surface_class] += 0.0 if surface.node.fixture else float(area)
    return {name: area for name, area in totals.items() if area > 0}
