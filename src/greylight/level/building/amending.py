"""A level file's say about its source's entities: `omit`, and the `[amend.NAME]` tables."""

from dataclasses import replace

import numpy as np

from greylight.arrays import Vec3, as_vec3
from greylight.errors import GreylightError, suggest
from greylight.level.faults import Faults
from greylight.level.schema import AmendSpec, LevelSpec
from greylight.level.value import Entity, Level, Node, Note
from greylight.limits import MAX_COORDINATE_M
from greylight.tomlfile import Document

_SIGNAL = ("target", "message", "once")
_KEYS = {
    "door": ("key",),
    "goal": ("key",),
    "lift": ("speed",),
    "switch": _SIGNAL,
    "trigger": _SIGNAL,
    "wall": ("health",),
    "prop": ("health",),
}


def amendable(kind: str) -> tuple[str, ...]:
    return (*_KEYS.get(kind, ()), "offset")


def amended(source: Level, spec: LevelSpec, document: Document, faults: Faults) -> Level:
    """A name that the source lacks gets only a warning, since the source is edited elsewhere."""
    if not spec.omit and not spec.amend:
        return source
    by_name = {entity.name: entity for entity in source.entities}
    places = dict.fromkeys(spec.omit, ("omit",)) | {n: ("amend", n) for n in spec.amend}
    notes = [
        Note("warning", f"{document.place(*keys)}: the source has no entity named {name!r}.")
        for name, keys in places.items()
        if name not in by_name
    ]
    shifts: dict[str, Vec3] = {}
    for name, table in spec.amend.items():
        if name in by_name:
            with faults.caught():
                by_name[name] = _changed(by_name[name], table, document)
                shifts |= {name: table.offset} if table.offset else {}
    omitted, nodes = set(spec.omit), []
    for node, owner in zip(source.nodes, _owners(source), strict=True):
        if owner not in omitted:
            nodes.append(_moved(node, shifts[owner]) if owner in shifts else node)
    entities = tuple(entity for name, entity in by_name.items() if name not in omitted)
    return replace(source, nodes=tuple(nodes), entities=entities, notes=(*source.notes, *notes))


def _owners(source: Level) -> list[str | None]:
    """The name of each node's entity. A switch's fixed parts have an id of their own."""
    by_id = {entity.id: entity.name for entity in source.entities}
    switches = {f"switch:{entity.name}": entity.name for entity in source.of_kind("switch")}
    return [by_id.get(n.id) or switches.get(n.name.rpartition("/")[0]) for n in source.nodes]


def _changed(entity: Entity, spec: AmendSpec, document: Document) -> Entity:
    allowed = amendable(entity.kind)
    for key in spec.__struct_fields__:
        if getattr(spec, key) is not None and key not in allowed:
            raise GreylightError(
                f"{document.place('amend', entity.name, key)}: a {entity.kind} has no such key. "
                f"{suggest(key, allowed)}"
            )
    plain = {key: getattr(spec, key) for key in ("once", "speed", "health")}
    entity = replace(entity, **{key: value for key, value in plain.items() if value is not None})
    if spec.key is not None:
        entity = replace(entity, key=spec.key or None)
    if spec.target is not None:
        names = [spec.target] if isinstance(spec.target, str) else spec.target
        entity = replace(entity, targets=tuple(dict.fromkeys(names)))
    if spec.message is not None:
        entity = replace(entity, message=" ".join(spec.message.split()))
    if spec.offset is not None:
        at = np.add(entity.at, spec.offset)
        if (np.abs(at) + np.array(entity.size) / 2).max() > MAX_COORDINATE_M:
            raise GreylightError(
                f"{document.place('amend', entity.name, 'offset')}: this reaches over "
                f"{MAX_COORDINATE_M / 1000:g} km from the origin. Move it less."
            )
        light = entity.light
        light = light and replace(light, position=as_vec3(np.add(light.position, spec.offset)))
        entity = replace(entity, at=as_vec3(at), light=light)
    return entity


def _moved(node: Node, offset: Vec3) -> Node:
    transform = node.transform.copy()
    transform[:, 3] += offset
    return replace(node, transform=transform)
