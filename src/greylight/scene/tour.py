"""An automatic camera tour of any level, at a walking pace."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.errors import GreylightError
from greylight.geometry.boxes import Box
from greylight.geometry.vectors import add
from greylight.level.clouds.scans import shown_bounds
from greylight.level.value import Level, Node
from greylight.scene.camera import Camera
from greylight.scene.classes.names import liquid
from greylight.scene.curves import curve_at
from greylight.scene.gaze import GLANCE_S, plan_gaze
from greylight.scene.publish import snapshot_of
from greylight.scene.route import SPACING_M, plan_route
from greylight.scene.snapshot import Snapshot
from greylight.scene.walkways import flood
from greylight.world.catalog import REACH_M, catalog_of
from greylight.world.collision import collision_of
from greylight.world.inputs import Input
from greylight.world.navigation.build import build
from greylight.world.state import EYE_HEIGHT_M, TICK_S
from greylight.world.world import World

_PACE_M_S = 1.6
_EASE_S = 1.0  # to get going, which also gives a door beside the spawn time to open
_FORESIGHT_S = 6.0  # planned beyond the last frame, so that a tour does not end facing a wall
_MAX_S = 4 * 3600.0  # planning takes seconds at this length
_SETTLE_TICKS = 128  # for a spawn that was put in the air
_MAX_SQUARES = 40_000  # of the mesh: as much floor as the walkways cover, however rough it is
_GUIDE = "guide"


@dataclass(frozen=True)
class TourStop:
    """One frame of a tour. The snapshot holds the doors that it has opened, and no player."""

    camera: Camera
    snapshot: Snapshot


def tour(level: Level, frames: int, fps: float = 30) -> Iterator[TourStop]:
    """Walk from the first spawn through the level's open space, opening doors on the way."""
    if not (isinstance(frames, Integral) and frames >= 0 and 0 < fps < math.inf):
        raise GreylightError(f"A tour of {frames} frames at {fps} a second: both must be positive.")
    if frames / fps > _MAX_S:
        raise GreylightError(f"A tour lasts at most {_MAX_S / 3600:g} hours. Ask for fewer frames.")
    if not level.of_kind("spawn"):
        raise GreylightError(f"{level.name}: a tour starts at a spawn, and there is none. Add one.")
    eye, yaw = _start(level)
    times = np.arange(frames) / fps
    if frames <= 1:  # a still needs no plan
        return _stops(level, times, np.array([[*eye, yaw, 0.0]] * frames))
    return _stops(level, times, _poses(level, eye, yaw, times))


def _start(level: Level) -> tuple[Vec3, float]:
    world = World(level)
    spawned = world.join(_GUIDE)
    while not world.player(_GUIDE).on_ground and world.tick < _SETTLE_TICKS:
        world.step()
    landed = world.player(_GUIDE)
    return (landed if landed.on_ground else spawned).eye, spawned.yaw


def _poses(level: Level, eye: Vec3, yaw: float, times: Array) -> Array:
    """(N, 5): the eye's position, yaw and pitch at each time."""
    subject = _lone_model(level, eye)
    if any(_is_in_the_way(node) for node in level.nodes):
        nodes = (replace(n, solid=True) if _is_in_the_way(n) else n for n in level.nodes)
        level = replace(level, nodes=tuple(nodes))
    collision, remote = collision_of(level), catalog_of(level).remote
    doors = [door for door in level.of_kind("door") if door.key is None and door.id not in remote]
    for door in doors:
        collision.place(door.id, door.slide)
    doorways = [(d.at[0], d.at[1] - d.size[1] / 2 + EYE_HEIGHT_M, d.at[2]) for d in doors]
    glances = np.arange(0, times[-1] + _FORESIGHT_S, GLANCE_S)
    start = level.of_kind("spawn")[0]
    shut = {door.id for door in level.of_kind("door")} - {door.id for door in doors}
    things = (entity for entity in level.entities if entity.kind != "spawn")
    others = (replace(e, kind="prop") if e.id in shut else e for e in things)  # it may stand on one
    mesh = build(replace(level, entities=(start, *others)), leaping=False, most=_MAX_SQUARES)
    ways = flood(mesh, {door.id for door in doors}, collision.bvh, eye)
    route = plan_route(ways, collision.bvh, yaw, doorways, glances[-1] * _PACE_M_S)
    angles = plan_gaze(collision.bvh, _along(route, glances), yaw, subject)
    return np.hstack([_along(route, times), curve_at(angles, times / GLANCE_S)])


def _is_in_the_way(node: Node) -> bool:
    """Of a camera, though not of a player: a hanging lamp, say. A tour wades."""
    return node.visible and not node.solid and not liquid(node.mesh.material)


def _lone_model(level: Level, eye: Vec3) -> Array | None:
    """The centre of what shows, if the tour starts beside it on a floor that does not show."""
    if all(node.visible for node in level.nodes) or (bounds := shown_bounds(level)) is None:
        return None
    low, high = bounds
    return None if ((low <= eye) & (eye <= high))[::2].all() else (low + high) / 2


def _along(route: Array, times: Array) -> Array:
    """(N, 3): where the eye is at each time."""
    eased_s = times - _EASE_S * np.tanh(times / _EASE_S)
    return curve_at(route, eased_s * _PACE_M_S / SPACING_M)


def _stops(level: Level, times: Array, poses: Array) -> Iterator[TourStop]:
    """Run a private world beside the camera. Near a door, a guide stands in and holds `use`."""
    world = World(level)
    doors = [Box.around(door.at, door.size) for door in level.of_kind("door")]
    for time_s, (x, y, z, yaw, pitch) in zip(times, poses, strict=True):
        eye, inputs = as_vec3((x, y, z)), {}
        if any(door.distance(eye) <= REACH_M for door in doors):
            world.join(_GUIDE, at=add(eye, (0.0, -EYE_HEIGHT_M, 0.0)))
            inputs[_GUIDE] = Input(use=True)
        while world.tick < round(time_s / TICK_S):
            world.step(inputs)
        if inputs:
            world.leave(_GUIDE)
        yield TourStop(Camera.facing(eye, yaw, pitch), snapshot_of(world))
