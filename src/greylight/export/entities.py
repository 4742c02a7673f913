"""Entities as the `extras` that our importer reads, and lights as KHR_lights_punctual."""

import math

import numpy as np

from greylight.arrays import Array
from greylight.export.glb import Json
from greylight.export.objects import Object
from greylight.export.poses import Pose
from greylight.level.gltf.extras import KEYS
from greylight.level.value import Entity, Light

SAME_PLACE_M, SAME_WAY_COSINE = 1e-4, 1 - 1e-7
LEAST_SIZE_M = 0.001  # that a table may give
LEAST_CONE = 1e-3  # radians between a spot's two angles, which glTF wants apart


def table_of(one: Object, entity: Entity) -> Json:
    """Where the node's place or mesh says something, the table is silent, so that edits count."""
    parts = [*one.nodes, *(node for below in one.below() for node in below.nodes)]
    table: Json = {"kind": entity.kind, "name": entity.name, "up": "y"}
    is_elsewhere = not one.nodes and math.dist(one.world[:, 3], entity.at) > SAME_PLACE_M
    if is_elsewhere and entity.kind in ("spawn", "trigger", "lamp"):
        table["at"] = entity.at
    match entity.kind:
        case "spawn" if one.imported:
            table["yaw"] = entity.yaw
        case "lamp":
            table |= {} if one.nodes else {"shape": "none"}
            if not (entity.light and entity.light.intensity * max(entity.light.color)):
                table["intensity"] = 0
        case "door" if any(entity.slide):
            table["slide"] = entity.slide
        case "lift":
            table |= {"to": np.add(entity.at, entity.slide).tolist(), "speed": entity.speed}
        case "prop" if not entity.health and not any(node.solid for node in parts):
            table["solid"] = False
        case "trigger" | "goal":
            table["size"] = [max(side, LEAST_SIZE_M) for side in entity.size]
    given = {
        "key": entity.key, "target": list(entity.targets), "message": entity.message,
        "once": entity.once, "health": entity.health, "amount": entity.amount,
        "damage": entity.amount, "color": entity.color,
    }  # fmt: skip
    table |= {key: value for key, value in given.items() if value and key in KEYS[entity.kind]}
    if entity.protected != (entity.kind in ("key", "health", "ammo", "switch", "goal")):
        table["protected"] = entity.protected
    return table


def punctual(name: str, power: Array, light: Light | None) -> Json:
    """`power` is in candela for a lamp's `light`, and in lux for the sun."""
    intensity = float(power.max())
    item: Json = {"name": name, "type": "point" if light else "directional"}
    item |= {"color": (power / intensity).tolist(), "intensity": intensity}
    if light and light.direction is not None:
        outer = max(math.acos(min(max(light.cos_outer, 0.0), 1.0)), LEAST_CONE)
        inner = min(math.acos(min(light.cos_inner, 1.0)), outer - LEAST_CONE)
        item |= {"type": "spot", "spot": {"innerConeAngle": inner, "outerConeAngle": outer}}
    return item


def faces(one: Object, direction: Array) -> bool:
    ahead = -one.world[:, 2]
    return bool(ahead @ direction > SAME_WAY_COSINE * np.linalg.norm(ahead))


def light_holder(one: Object, light: Light) -> Object:
    """The lamp's own node if that stands and faces as the light does, or else one under it.
    Never a node with a mesh, of which Godot would keep only the mesh."""
    position = np.array(light.position)
    direction = None if light.direction is None else np.array(light.direction)
    for own in (one, *(child for child in one.children if child.had_light and not child.entity)):
        is_there = math.dist(own.world[:, 3], position) < SAME_PLACE_M
        if is_there and not own.nodes and (direction is None or faces(own, direction)):
            return own
    return one.add(f"{one.name}/light", Pose.aimed(one.world, position, direction))
