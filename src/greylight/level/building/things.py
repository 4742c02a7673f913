"""From a level file's `[[entity]]` tables to entities and their nodes."""

from dataclasses import dataclass, replace

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.errors import GreylightError
from greylight.geometry.batches import dots, units
from greylight.geometry.trig import atan2_degrees, sin_cos
from greylight.geometry.vectors import scale
from greylight.level import fixtures, schema, shapes
from greylight.level.building import tokens
from greylight.level.building.lettering import CHARACTERS, lettering
from greylight.level.building.palette import Finish, Palette, parse_tint
from greylight.level.value import Entity, Light, Mesh, Node
from greylight.limits import MAX_COORDINATE_M
from greylight.tomlfile import Document

Built = tuple[Entity, list[Node]]
Painted = schema.DoorSpec | schema.LiftSpec | schema.WallSpec | schema.PropSpec
Token = schema.KeySpec | schema.HealthSpec | schema.AmmoSpec | schema.SwitchSpec | schema.GoalSpec

FIXED = 0  # as a node's id: a part that stays put when its entity moves, and so needs its own

_CONE_DEGREES = 90.0
_FULL_CONE = 0.6  # the share of a spot's angle that is at full strength; the rest is its soft edge
_LAMP_M = 0.3
_LETTER_M = 0.4
_PIPE_M = 0.05
_SAG_LEGS = 8
_LEAST_TRIP_M = 0.01
_TINY = 1e-6  # a shorter vector has no direction


@dataclass(frozen=True)
class Site:
    """One `[[entity]]` table: who it is, and where to point when it is wrong."""

    name: str
    id: int
    index: int
    palette: Palette
    document: Document

    def place(self, *keys: str) -> str:
        return self.document.place("entity", self.index, *keys)

    def error(self, key: str, message: str) -> GreylightError:
        return GreylightError(f"{self.place(key)}: {message}")

    def finish(self, spec: Painted) -> Finish:
        keys = ("entity", self.index)
        finish = self.palette.named(spec.material or spec.kind, (*keys, "material"))
        return self.palette.recolored(finish, spec.color, (*keys, "color"))


def build_entity(spec: schema.EntitySpec, site: Site) -> Built:
    match spec:
        case schema.SpawnSpec():
            return _spawn(spec, site)
        case schema.LampSpec():
            return _lamp(spec, site)
        case schema.DoorSpec():
            return _door(spec, site)
        case schema.PropSpec():
            return _prop(spec, site)
        case schema.KeySpec():
            return _key(spec, site)
        case schema.LiftSpec():
            return _lift(spec, site)
        case schema.WallSpec():
            return _wall(spec, site)
        case schema.HealthSpec() | schema.AmmoSpec():
            return _pickup(spec, site)
        case schema.SwitchSpec():
            return _switch(spec, site)
        case schema.TriggerSpec():
            return _trigger(spec, site)
        case schema.GoalSpec():
            return _goal(spec, site)


def direction_of(vector: Vec3, where: str) -> Vec3:
    if max(map(abs, vector)) < _TINY:
        raise GreylightError(f"{where}: this points nowhere. Give a direction, such as [0, -1, 0].")
    return as_vec3(units(np.array(vector)))


def door_slide(points: Array, way: Vec3) -> Vec3:
    """A door of (N, 3) points opens by its own length along a unit direction."""
    return scale(way, float(np.ptp(dots(points, np.array(way)))))


def _spawn(spec: schema.SpawnSpec, site: Site) -> Built:
    entity = _entity(spec, site, spec.at)
    if spec.toward is not None:
        east, south = spec.toward[0] - spec.at[0], spec.toward[-1] - spec.at[2]
        if spec.yaw or max(abs(east), abs(south)) < _TINY:
            raise site.error("toward", "give a point to face, away from `at`, or else a yaw.")
        entity = replace(entity, yaw=atan2_degrees(east, -south))
    return entity, []


def _lamp(spec: schema.LampSpec, site: Site) -> Built:
    position = as_vec3(np.add(spec.at, spec.offset))
    light = Light(position, parse_tint(spec.color, site.place("color")), spec.intensity)
    if spec.direction or spec.cone:
        half = (spec.cone or _CONE_DEGREES) / 2
        light = replace(
            light,
            direction=direction_of(spec.direction or (0.0, -1.0, 0.0), site.place("direction")),
            cos_inner=sin_cos(half * _FULL_CONE)[1],
            cos_outer=sin_cos(half)[1],
        )
    entity = replace(_entity(spec, site, spec.at), light=light)
    if spec.shape == "none" and spec.text is None:
        return entity, []
    body = shapes.turned(_lamp_body(spec, site), spec.yaw, spec.pitch, spec.roll)
    entity = replace(entity, size=as_vec3(2 * np.abs(body.positions).max(axis=0)))
    glow = fixtures.GLOW if spec.glow is None else spec.glow
    return entity, fixtures.lamp_nodes(entity, body, glow)


def _lamp_body(spec: schema.LampSpec, site: Site) -> Mesh:
    if spec.text is None:
        if spec.shape in (None, "bulb"):
            return shapes.sphere(_size(spec.size or fixtures.BULB_M))
        return shapes.SHAPES[str(spec.shape)](_size(spec.size or _LAMP_M))
    text = spec.text.replace("\N{NO-BREAK SPACE}", " ").upper().strip()
    if spec.shape is not None:
        raise site.error("shape", "a lamp has a text or a shape, not both. Remove one.")
    if isinstance(spec.size, tuple):
        raise site.error("size", "a text's size is the height of its letters. Give one number.")
    if unknown := sorted(set(text) - CHARACTERS) or ("" if text else [spec.text]):
        signs = " ".join(sorted(sign for sign in CHARACTERS if sign.strip() and not sign.isalnum()))
        raise site.error("text", f"there is no tube for {unknown[0]!r}. Use A-Z, 0-9 and {signs}")
    return lettering(text, spec.size or _LETTER_M, vertical=spec.vertical)


def _door(spec: schema.DoorSpec, site: Site) -> Built:
    mesh = shapes.turned(shapes.box(_size(spec.size)), spec.yaw)
    entity, nodes = _body(spec, site, spec.at, mesh, site.finish(spec))
    slide = door_slide(mesh.positions, direction_of(spec.slide, site.place("slide")))
    return replace(entity, slide=slide, key=spec.key), nodes


def _lift(spec: schema.LiftSpec, site: Site) -> Built:
    slide = np.subtract(spec.end, spec.at)
    if np.abs(slide).max() < _LEAST_TRIP_M:
        raise site.error("to", "this is where the lift already is. Give its centre at the far end.")
    mesh = shapes.turned(shapes.box(_size(spec.size)), spec.yaw)
    entity, nodes = _body(spec, site, spec.at, mesh, site.finish(spec), "metal")
    return replace(entity, slide=as_vec3(slide), speed=spec.speed), nodes


def _wall(spec: schema.WallSpec, site: Site) -> Built:
    mesh = shapes.turned(shapes.box(_size(spec.size)), spec.yaw)
    entity, nodes = _body(spec, site, spec.at, mesh, site.finish(spec))
    return replace(entity, health=spec.health), nodes


def _prop(spec: schema.PropSpec, site: Site) -> Built:
    if spec.start and spec.end and not spec.at:
        at, mesh = spec.start, _pipe(spec, np.subtract(spec.end, spec.start), site)
    elif spec.at and not (spec.start or spec.end or spec.sag):
        mesh = shapes.SHAPES[spec.shape or "box"](_size(spec.size or 1.0))
        at, mesh = spec.at, shapes.turned(mesh, spec.yaw, spec.pitch, spec.roll)
    else:
        raise site.error("at", "a prop needs `at`, or else `from` and `to` (which alone can sag).")
    if spec.repeat > 1:
        if spec.step is None:
            raise site.error("repeat", "add `step = [x, y, z]`, the way from each to the next.")
        copies = [shapes.moved(mesh, np.array(spec.step) * n) for n in range(spec.repeat)]
        mesh = shapes.joined(copies)
    if spec.health and not spec.solid:
        raise site.error("health", "shots pass through a prop that is not solid. Remove one.")
    entity, nodes = _body(spec, site, at, mesh, site.finish(spec))
    return replace(entity, health=spec.health), [replace(node, solid=spec.solid) for node in nodes]


def _pipe(spec: schema.PropSpec, reach: Array, site: Site) -> Mesh:
    if np.abs(reach).max() < _TINY:
        raise site.error("to", "this is the same point as `from`. Move one end.")
    if isinstance(spec.size, tuple):
        raise site.error("size", "with `from` and `to`, size is the thickness. Give one number.")
    if spec.shape not in (None, "cylinder") or spec.yaw or spec.pitch or spec.roll:
        raise site.error("from", "this makes a round pipe. Remove shape, yaw, pitch and roll.")
    if spec.sag and max(abs(reach[0]), abs(reach[2])) < _TINY:
        raise site.error("sag", "an upright cable cannot sag. Remove it.")
    legs = _SAG_LEGS if spec.sag else 1
    along = np.arange(legs + 1) / legs
    path = along[:, None] * reach
    path[:, 1] -= 4 * spec.sag * along * (1 - along)
    width = spec.size or _PIPE_M
    return shapes.tube(path, width, shapes.sides_for(width))


def _key(spec: schema.KeySpec, site: Site) -> Built:
    color = parse_tint(spec.color, site.place("color"))
    entity, nodes = _token(spec, site, tokens.key(color))
    return replace(entity, color=color), nodes


def _pickup(spec: schema.HealthSpec | schema.AmmoSpec, site: Site) -> Built:
    entity, nodes = _token(spec, site, tokens.health() if spec.kind == "health" else tokens.ammo())
    return replace(entity, amount=spec.amount), nodes


def _switch(spec: schema.SwitchSpec, site: Site) -> Built:
    entity, nodes = _token(spec, site, tokens.switch(parse_tint(spec.color, site.place("color"))))
    entity = replace(_wired(entity, spec), slide=(0.0, -tokens.THROW_M, 0.0))
    return entity, [nodes[0], *(replace(node, id=FIXED) for node in nodes[1:])]


def _trigger(spec: schema.TriggerSpec, site: Site) -> Built:
    if spec.yaw:
        raise site.error("yaw", "a trigger is a box along the axes. Remove this.")
    entity = replace(_entity(spec, site, spec.at), size=_size(spec.size), amount=spec.damage)
    return _wired(entity, spec), []


def _goal(spec: schema.GoalSpec, site: Site) -> Built:
    size = _size(spec.size)
    entity, nodes = _token(
        spec, site, tokens.goal(size, parse_tint(spec.color, site.place("color")))
    )
    if spec.yaw and size[0] != size[2]:  # the box that wins must hold the hoops as they are turned
        size = entity.size[0], size[1], entity.size[2]
    return replace(entity, at=spec.at, size=size, key=spec.key), nodes


def _wired(entity: Entity, spec: schema.SwitchSpec | schema.TriggerSpec) -> Entity:
    targets = (spec.target,) if isinstance(spec.target, str) else tuple(dict.fromkeys(spec.target))
    return replace(entity, targets=targets, message=" ".join(spec.message.split()), once=spec.once)


def _token(spec: Token, site: Site, parts: list[Mesh]) -> Built:
    """Something that players must recognise at a glance: protected, and in nobody's way."""
    parts = [shapes.turned(part, spec.yaw) for part in parts]
    entity, (node,) = _body(
        spec, site, spec.at, shapes.joined(parts), Finish(parts[0].material), "key"
    )
    names = [node.name, *(f"{node.name}/{part.material.name}" for part in parts[1:])]
    nodes = [
        replace(node, name=name, mesh=part, solid=False)
        for name, part in zip(names, parts, strict=True)
    ]
    return replace(entity, protected=spec.protected is not False), nodes


def _entity(spec: schema.EntitySpec, site: Site, at: Vec3) -> Entity:
    return Entity(site.name, spec.kind, site.id, at, yaw=spec.yaw, protected=bool(spec.protected))


def _body(
    spec: schema.EntitySpec, site: Site, at: Vec3, mesh: Mesh, finish: Finish, usual_class: str = ""
) -> Built:
    low, high = mesh.positions.min(axis=0), mesh.positions.max(axis=0)
    if np.abs(mesh.positions + at).max() > MAX_COORDINATE_M:
        limit = f"{MAX_COORDINATE_M / 1000:g} km"
        raise site.error("at", f"this reaches over {limit} from the origin. Move or shrink it.")
    entity = replace(_entity(spec, site, as_vec3(at + (low + high) / 2)), size=as_vec3(high - low))
    name, mesh = f"{spec.kind}:{site.name}", replace(mesh, material=finish.material)
    surface_class = finish.surface_class or usual_class or spec.kind
    return entity, [Node(name, site.id, mesh, shapes.placed_at(at), surface_class)]


def _size(size: float | tuple[float, ...]) -> Vec3:
    return as_vec3(np.broadcast_to(size, 3))
