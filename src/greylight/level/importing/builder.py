"""Builds a `Level` from what an importer finds, and checks it on the way."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from greylight import limits
from greylight.arrays import Array, Vec3, as_vec3
from greylight.errors import GreylightError
from greylight.level.building.palette import Palette
from greylight.level.building.things import FIXED, Site, build_entity
from greylight.level.fixtures import BULB_M, lamp_nodes
from greylight.level.importing.cleaning import tidied, without_bad_triangles
from greylight.level.schema import EntitySpec
from greylight.level.value import Entity, Level, Light, Material, Mesh, Node, Note, Sky, Sun
from greylight.tomlfile import Document
from greylight.wording import counted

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


def boxed(entity: Entity, points: Array) -> Entity:
    """With the middle and the size of the bounds of (N, 3) points."""
    low, high = points.min(axis=0), points.max(axis=0)
    return replace(entity, at=as_vec3((low + high) / 2), size=as_vec3(high - low))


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
        self._last_id, self._triangles = 0, 0
        self._dropped: Counter[str] = Counter()

    @property
    def entities(self) -> tuple[Entity, ...]:
        return tuple(self._entities)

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
        mesh, dropped = without_bad_triangles(mesh)
        if dropped:
            self._dropped[name] += dropped
        return tidied(mesh, name) if len(mesh.triangles) else None

    def add_object(self, name: str, meshes: list[Mesh], transform: Array) -> None:
        """One thing in the file: a node for each of its materials, all with one id."""
        self.add_nodes(self.parts(name, meshes, transform))

    def parts(
        self, name: str, meshes: list[Mesh], transform: Array, skinned: bool = False
    ) -> list[Node]:
        """An object's nodes, not yet added."""
        if not transform[:, :3].any():
            self.note("skipped", "Objects scaled to nothing.")
            return []
        return [
            Node(
                name if len(meshes) == 1 else f"{name}/{mesh.material.name}",
                0,
                mesh,
                transform,
                "glass" if mesh.material in self.glass else "skin" if skinned else "none",
            )
            for mesh in meshes
        ]

    def add_nodes(self, nodes: list[Node]) -> None:
        """They share a new id."""
        self._last_id += 1
        for node in nodes:
            self._add(node, self._last_id)

    def add_lamp(self, name: str, light: Light) -> None:
        self._last_id += 1
        name = self._entity_names.unique(name)
        lamp = Entity(name, "lamp", self._last_id, light.position, BULB_SIZE_M, light=light)
        self._entities.append(lamp)
        self._bulbs += lamp_nodes(lamp)

    def add_surface(
        self, name: str, mesh: Mesh, surface_class: str, visible: bool = True, solid: bool = True
    ) -> None:
        """A mesh in world space, with an id of its own."""
        node = Node(name, 0, mesh, surface_class=surface_class, visible=visible, solid=solid)
        self.add_nodes([node])

    def add_thing(self, spec: EntitySpec) -> Entity:
        """An entity as a level file's table would make it. A taken name is numbered."""
        document = Document("", str(self.path))
        name = self._entity_names.unique(spec.name or spec.kind)
        return self._keep(*build_entity(spec, Site(name, 1, 0, Palette({}, document), document)))

    def add_entity(self, entity: Entity, nodes: list[Node]) -> Entity:
        """It and its nodes get a new id, but those with the id `FIXED` get another."""
        return self._keep(replace(entity, name=self._entity_names.unique(entity.name)), nodes)

    def _keep(self, entity: Entity, nodes: list[Node]) -> Entity:
        entity = replace(entity, id=self._last_id + 1)
        self._entities.append(entity)
        self._last_id = entity.id + any(node.id == FIXED for node in nodes)
        for node in nodes:
            self._add(node, self._last_id if node.id == FIXED else entity.id)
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
        lamps = sum(entity.kind == "lamp" for entity in self._entities)
        self.check_limit(lamps, limits.MAX_LAMPS, "lights")
        self.check_limit(len(self._entities), limits.MAX_ENTITIES, "entities")
        for entity in self._entities:
            points = [entity.at, entity.light.position if entity.light else entity.at]
            self._check_reach(entity.name, float(np.abs(points).max()))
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

    def _add(self, node: Node, id: int) -> None:
        self._nodes.append(replace(node, name=self._names.unique(node.name), id=id))
        self._triangles += len(node.mesh.triangles)
        self.check_limit(len(self._nodes), limits.MAX_NODES, "nodes")
        self.check_limit(self._triangles, limits.MAX_TRIANGLES, "triangles")

    def _check_reach(self, name: str, reach_m: float) -> None:
        if not reach_m <= limits.MAX_COORDINATE_M:
            raise self.error(
                repr(name),
                f"it reaches {reach_m:.3g} m from the origin, over the limit of "
                f"{limits.MAX_COORDINATE_M:,.0f} m",
                "Move it nearer, or give the file's unit: --scale 0.001 for millimetres.",
            )
