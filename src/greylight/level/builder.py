"""Builds a `Level` from what an importer finds, and checks it on the way."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from greylight import limits
from greylight.arrays import Array, Vec3
from greylight.errors import GreylightError
from greylight.level import affine
from greylight.level.fixtures import BULB_M, lamp_nodes
from greylight.level.importing import counted, vec3
from greylight.level.palette import Palette
from greylight.level.schema import EntitySpec
from greylight.level.things import FIXED, Site, build_entity
from greylight.level.value import Entity, Level, Light, Material, Mesh, Node, Note, Sky, Sun
from greylight.tomlfile import Document

BULB_SIZE_M: Vec3 = (BULB_M, BULB_M, BULB_M)


class Names:
    """Hands out names, numbering those already taken."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._uses = Counter(set(taken))

    def unique(self, wanted: str) -> str:
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}#{self._uses[wanted]}"
        self._uses[name] = 1
        return name


class LevelBuilder:
    """Collects one file's nodes, entities and notes, with distinct names and ids."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.sun: Sun | None = None
        self.sky = Sky()
        self.glass: set[Material] = set()  # those that the file says transmit light
        self._nodes: list[Node] = []
        self._entities: list[Entity] = []
        self._bulbs: list[Node] = []
        self._notes: dict[Note, None] = {}
        self._files = {path.absolute(): None}
        self._names, self._entity_names = Names(), Names()
        self._last_id = 0
        self._dropped: Counter[str] = Counter()

    def error(self, place: str, cause: str, mend: str = "Export it again.") -> GreylightError:
        return GreylightError(f"{self.path}: {place + ': ' if place else ''}{cause}. {mend}")

    def check_limit(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            cause = f"{count:,} {what} are over the limit of {limit:,}"
            raise self.error("", cause, "Simplify the level or split it.")

    def note(self, kind: Literal["read", "guessed", "skipped", "warning"], text: str) -> None:
        self._notes[Note(kind, text)] = None

    def was_read(self, path: Path) -> None:
        self._files[path.absolute()] = None

    def cleaned(self, mesh: Mesh, name: str) -> Mesh | None:
        """The mesh without non-finite triangles or unused vertices; None if that is all of it."""
        used, triangles = _used_vertices(mesh.triangles, len(mesh.positions))
        finite = np.asarray(np.isfinite(mesh.positions[used]).all(axis=1))
        if not finite.all():
            whole = finite[triangles].all(axis=1)
            self._dropped[name] += int(np.count_nonzero(~whole))
            return self.cleaned(replace(mesh, triangles=mesh.triangles[whole]), name)
        if len(triangles) == 0:
            return None
        return Mesh(
            mesh.positions[used].astype(np.float64),
            triangles,
            mesh.material,
            None if mesh.normals is None else _unit_normals(mesh.normals[used]),
            None if mesh.uvs is None else _finite(mesh.uvs[used], 0.0),
            None if mesh.colors is None else _rgba(mesh.colors[used]),
            name,
        )

    def add_object(
        self, name: str, meshes: list[Mesh], transform: Array, skinned: bool = False
    ) -> None:
        """One thing in the file: a node for each of its materials, all with one id."""
        if not transform[:, :3].any():
            self.note("skipped", "Objects scaled to nothing.")
            return
        self._last_id += 1
        for mesh in meshes:
            part = name if len(meshes) == 1 else f"{name}/{mesh.material.name}"
            surface_class = (
                "glass" if mesh.material in self.glass else "skin" if skinned else "none"
            )
            node = Node(self._names.unique(part), self._last_id, mesh, transform, surface_class)
            self._nodes.append(node)

    def add_lamp(self, name: str, light: Light) -> None:
        self._check_reach(name, float(np.abs(light.position).max()))
        self._last_id += 1
        name = self._entity_names.unique(name)
        lamp = Entity(name, "lamp", self._last_id, light.position, BULB_SIZE_M, light=light)
        self._entities.append(lamp)
        self._bulbs += lamp_nodes(lamp)

    def add_surface(
        self, name: str, mesh: Mesh, surface_class: str, visible: bool = True, solid: bool = True
    ) -> None:
        """A mesh in world space, with an id of its own."""
        self._last_id += 1
        node = Node(self._names.unique(name), self._last_id, mesh, surface_class=surface_class)
        self._nodes.append(replace(node, visible=visible, solid=solid))

    def add_body(self, entity: Entity, meshes: list[Mesh], surface_class: str = "") -> Entity:
        """A door, lift, wall or prop of any shape, from meshes in world space.

        Its `id`, `at` and `size` are filled in here, and its name is numbered if it is taken.
        """
        self._last_id += 1
        corners = np.concatenate([mesh.positions for mesh in meshes])
        low, high = corners.min(axis=0), corners.max(axis=0)
        name, at, size = self._entity_names.unique(entity.name), (low + high) / 2, high - low
        entity = replace(entity, name=name, id=self._last_id, at=vec3(at), size=vec3(size))
        self._entities.append(entity)
        surface_class = surface_class or ("metal" if entity.kind == "lift" else entity.kind)
        for mesh in meshes:
            part = f"{entity.kind}:{name}" + (f"/{mesh.material.name}" if meshes[1:] else "")
            node = Node(self._names.unique(part), entity.id, mesh, surface_class=surface_class)
            self._nodes.append(node)
        return entity

    def add_thing(self, spec: EntitySpec) -> Entity:
        """An entity as a level file's table would make it. A taken name is numbered."""
        self._last_id += 1
        own, document = self._last_id, Document("", str(self.path))
        name = self._entity_names.unique(spec.name or spec.kind)
        entity, nodes = build_entity(spec, Site(name, own, 0, Palette({}, document), document))
        self._entities.append(entity)
        self._last_id += any(node.id == FIXED for node in nodes)
        for node in nodes:
            node_id = self._last_id if node.id == FIXED else own
            self._nodes.append(replace(node, name=self._names.unique(node.name), id=node_id))
        return entity

    def finish(self) -> Level:
        if self._dropped:
            where = ", ".join(repr(name) for name in list(self._dropped)[:3])
            if not self._nodes:
                cause = "every triangle has a NaN or infinite vertex"
                raise self.error(where, cause, "Mend the mesh and export it again.")
            self.note(
                "warning",
                f"Dropped {counted(self._dropped.total(), 'triangle')} with NaN or infinite "
                f"vertices, in {where}. Mend the mesh and export it again.",
            )
        if not self._nodes:
            raise self.error("", "it has no triangles", "Export it with its meshes included.")
        self.check_limit(len(self._nodes), limits.MAX_NODES, "nodes")
        triangles = sum(len(node.mesh.triangles) for node in self._nodes)
        self.check_limit(triangles, limits.MAX_TRIANGLES, "triangles")
        lamps = sum(entity.kind == "lamp" for entity in self._entities)
        self.check_limit(lamps, limits.MAX_LAMPS, "lights")
        self.check_limit(len(self._entities), limits.MAX_ENTITIES, "entities")
        for node in self._nodes:
            self._check_reach(node.name, float(np.abs(node.world_positions).max()))
        self._nodes += [replace(bulb, name=self._names.unique(bulb.name)) for bulb in self._bulbs]
        return Level(
            self.path.stem,
            tuple(self._nodes),
            tuple(self._entities),
            self.sun,
            self.sky,
            notes=tuple(self._notes),
            files=tuple(self._files),
        )

    def _check_reach(self, name: str, reach_m: float) -> None:
        if not reach_m <= limits.MAX_COORDINATE_M:
            raise self.error(
                repr(name),
                f"it reaches {reach_m:.3g} m from the origin, over the limit of "
                f"{limits.MAX_COORDINATE_M:,.0f} m",
                "Move it nearer, or give the file's unit: --scale 0.001 for millimetres.",
            )


def _used_vertices(triangles: Array, vertex_count: int) -> tuple[Array, Array]:
    """The vertices that triangles name, in order, and the triangles as indices into those."""
    if triangles.size * 8 < vertex_count:  # a small part of a shared pool: do not scan the pool
        used = np.unique(triangles)
        return used, np.searchsorted(used, triangles).astype(np.int32)
    named = np.zeros(vertex_count, bool)
    named[triangles] = True
    return np.flatnonzero(named), (np.cumsum(named, dtype=np.int32) - 1)[triangles]


def _finite(values: Array, instead: float) -> Array:
    values = values.astype(np.float32)
    return np.where(np.isfinite(values), values, np.float32(instead))


def _rgba(colors: Array) -> Array:
    result = np.ones((len(colors), 4), np.float32)
    result[:, : colors.shape[1]] = _finite(colors, 1.0).clip(0, 1)
    return result


def _unit_normals(normals: Array) -> Array | None:
    """None, for flat shading, if any has no direction: one such vertex would draw black."""
    size = affine.lengths(normals.astype(np.float64))
    if not (np.isfinite(size) & (size > 0)).all():
        return None
    return (normals / size[:, None]).astype(np.float32)
