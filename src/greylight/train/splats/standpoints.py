"""Cameras over a level's navigation mesh."""

from collections.abc import Iterator

import numpy as np

from greylight.arrays import as_vec3
from greylight.errors import GreylightError
from greylight.level.value import Level
from greylight.scene.camera import Camera
from greylight.train.views import has_a_view
from greylight.world.navigation.build import navmesh_of
from greylight.world.navigation.mesh import EAST, NORTH, SOUTH, WEST
from greylight.world.navigation.paths import floor_at
from greylight.world.navigation.zones import cleared
from greylight.world.state import EYE_HEIGHT_M

APART_M = 0.3  # no taught view is from nearer than this to a held-out one
TAUGHT_HEIGHTS_M = 1.1, 2.1  # room for a camera to dip, and for a jump
PITCH = -8.0  # degrees, on average
SPREAD = 12.0
ANY_WAY = 0.25  # the share of taught views at any pitch, which cover the sky and the ground below
PATIENCE = 100  # tries for a camera that has something to look at, in a cramped level


def standpoints(
    level: Level, rng: np.random.Generator, held_out: list[Camera] | None = None
) -> Iterator[Camera]:
    """A player's views, evenly over the floor. Given `held_out`, more varied ones elsewhere."""
    mesh, bvh = navmesh_of(level), cleared(level).bvh
    if not mesh.areas_m2.sum() > 0:
        raise GreylightError(
            f"{level.name}: there is no floor to stand on, so no views can be placed. "
            "Check --scale and --up, and that a spawn is over the floor."
        )
    odds = np.cumsum(mesh.areas_m2)
    avoided = np.reshape([camera.position for camera in held_out or ()], (-1, 3))

    def anywhere() -> Camera:
        polygon = int(odds.searchsorted(rng.uniform(0, odds[-1])))
        bounds = mesh.bounds[polygon]
        x, z = rng.uniform(bounds[[WEST, NORTH]], bounds[[EAST, SOUTH]])
        y = floor_at(mesh, polygon, x, z, mesh.middles[polygon, 1])
        y += rng.uniform(*TAUGHT_HEIGHTS_M) if held_out else EYE_HEIGHT_M
        is_any_way = held_out and rng.random() < ANY_WAY
        pitch = rng.uniform(-70, 85) if is_any_way else rng.normal(PITCH, SPREAD)
        return Camera.facing(as_vec3((x, y, z)), rng.uniform(0, 360), pitch)

    tries = 0
    while tries < 10 * PATIENCE:
        camera, tries = anywhere(), tries + 1
        is_apart = (np.linalg.norm(avoided - camera.position, axis=1) > APART_M).all()
        if is_apart and (tries > PATIENCE or has_a_view(bvh, camera)):
            yield camera
            tries = 0
    raise GreylightError(f"{level.name}: the held-out views fill all the floor. Lower `held_out`.")
