"""Nodes whose `extras` give a `kind`, as entities. A node's meshes become its entity's shape."""

from dataclasses import dataclass, field, replace

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.level import fixtures, schema
from greylight.level.building.palette import Palette
from greylight.level.building.things import Site, build_entity, direction_of, door_slide
from greylight.level.building.wiring import check_wiring
from greylight.level.gltf.extras import Table
from greylight.level.gltf.placing import Place, Space, Stand
from greylight.level.importing.builder import LevelBuilder, Names, boxed
from greylight.level.importing.care import rgb
from greylight.level.value import Entity, Light, Node
from greylight.wording import counted, excerpt

OWN_MESH_ONLY = ("spawn", "trigger", "lamp")  # what hangs under one of these stays scenery
_CLASSES = {"door": "door", "lift": "metal", "wall": "wall", "prop": "prop"}  # the rest: tokens
_SHAPE_KEYS = (
    "at", "size", "shape", "text", "vertical", "pitch", "roll", "repeat", "step", "from", "sag",
)  # fmt: skip


@dataclass
class Thing:
    """A node that is an entity, and what has been found to belong to it."""

    node: str
    name: str  # the node's, less any suffix
    table: Table
    transform: Array
    scaled: bool
    parts: list[Node] = field(default_factory=list)  # named by what follows the entity's name
    light: Light | None = None  # of KHR_lights_punctual

    @property
    def kind(self) -> str:
        return str(self.table["kind"])


def add_things(builder: LevelBuilder, things: list[Thing], space: Space) -> list[Entity]:
    """Call it before any other entity is added, so that these keep their names."""
    wanted = [_name(thing) for thing in things]
    unique = Names()
    names = [unique.unique(name) for name in wanted]
    # An object's name will do for its entity's, and the first of several has it.
    known = {thing.node: name for thing, name in reversed(list(zip(things, names, strict=True)))}
    known |= {name: name for name in names}
    entities = []
    for thing, name, first in zip(things, names, wanted, strict=True):
        if name != first and "name" in thing.table:  # Blender copies properties with an object
            text = f"Node {thing.node!r}: the name {first!r} is taken, so it is {name!r}."
            builder.note("warning", f"{text} Rename one.")
        where = Place(str(builder.path), [thing.node])
        spec = space.spec(_table(builder, thing, known), _stand(thing), where)
        entity, nodes = build_entity(spec, Site(name, 1, 0, Palette({}, where), where))
        if thing.light:
            entity = _with_light(entity, thing.light, thing.table)
            nodes = [_tinted(node, entity, spec) for node in nodes]
        if thing.parts and thing.kind not in ("spawn", "trigger"):
            entity, nodes = _with_shape(entity, spec, thing)
        entities.append(builder.add_entity(entity, nodes))
    if things:
        builder.note("read", f"{counted(len(things), 'object')} with a `kind` in extras.")
    return entities


def check_things(
    builder: LevelBuilder, things: list[Thing], entities: list[Entity], doubts: dict[str, str]
) -> None:
    """Check the wiring, once the file's plain lights are there to be switched too."""
    for entity in entities:
        for name in (entity.key, *entity.targets):
            if name in doubts:
                raise GreylightError(f"{builder.path}: node {name!r}: {doubts[name]}")
    check_wiring(entities, builder.entities, Place(str(builder.path), [t.node for t in things]))


def _name(thing: Thing) -> str:
    name = thing.table.get("name")
    return excerpt(name) if isinstance(name, str) else thing.name


def _stand(thing: Thing) -> Stand:
    points = np.concatenate([part.world_positions for part in thing.parts]) if thing.parts else None
    return Stand(thing.transform, thing.scaled, points)


def _table(builder: LevelBuilder, thing: Thing, known: dict[str, str]) -> Table:
    table = dict(thing.table)
    if isinstance(key := table.get("key"), str):
        table["key"] = known.get(key, key)
    if isinstance(target := table.get("target"), str):  # Blender has no list of texts
        table["target"] = [target] if target in known else [n.strip() for n in target.split(",")]
    if isinstance(targets := table.get("target"), list):
        table["target"] = [known.get(n, n) if isinstance(n, str) else n for n in targets if n != ""]
    if not thing.parts:
        return table
    unused = [*_SHAPE_KEYS, *(["color", "yaw"] if thing.kind in _CLASSES else [])]
    unused += ["to"] if thing.kind == "prop" else []
    for key in unused:
        if key in table and not (key == "size" and thing.kind in ("trigger", "goal")):
            del table[key]
            text = f"Node {thing.node!r}: {key!r} is not used, as the mesh is the {thing.kind}."
            builder.note("warning", text)
    material = thing.parts[0].mesh.material
    if thing.kind == "key" and material.color_texture is None and material.name != "default":
        table.setdefault("color", list(material.color))
    return table


def _with_light(lamp: Entity, light: Light, table: Table) -> Entity:
    """The file's light, but for what the table says."""
    assert lamp.light
    taken = ["position"] if "offset" in table or "at" in table else []
    taken += [key for key in ("color", "intensity") if key in table]
    if "direction" in table or ("cone" in table and light.direction is None):
        taken.append("direction")
    if "cone" in table or ("direction" in table and light.direction is None):
        taken += ["cos_inner", "cos_outer"]
    return replace(lamp, light=replace(light, **{key: getattr(lamp.light, key) for key in taken}))


def _tinted(node: Node, lamp: Entity, spec: schema.EntitySpec) -> Node:
    """A part of a lamp's body, glowing in its light's colour."""
    assert isinstance(spec, schema.LampSpec)
    glow = fixtures.GLOW if spec.glow is None else spec.glow
    return replace(node, mesh=fixtures.lamp_nodes(lamp, node.mesh, glow)[0].mesh)


def _with_shape(entity: Entity, spec: schema.EntitySpec, thing: Thing) -> tuple[Entity, list[Node]]:
    points = np.concatenate([part.world_positions for part in thing.parts])
    if entity.kind != "goal":
        entity = boxed(entity, points)
    parts = [replace(p, name=f"{entity.kind}:{entity.name}{p.name}", id=1) for p in thing.parts]
    if isinstance(spec, schema.DoorSpec):
        entity = replace(entity, slide=door_slide(points, direction_of(spec.slide, "")))
    if entity.kind == "lamp":
        glows = any(any(rgb(part.mesh.material.emissive)) for part in parts)
        parts = parts if glows else [_tinted(part, entity, spec) for part in parts]
        return entity, [replace(p, surface_class="lamp", solid=False, fixture=True) for p in parts]
    if entity.kind not in _CLASSES:
        return entity, [replace(part, surface_class="key", solid=False) for part in parts]
    solid = spec.solid if isinstance(spec, schema.PropSpec) else True
    return entity, [
        replace(part, solid=solid and part.solid)
        if part.surface_class == "glass"
        else replace(part, solid=solid and part.solid, surface_class=_CLASSES[entity.kind])
        for part in parts
    ]
