"""Random places to stand in a level, and random states to see it in."""

from collections.abc import Iterator

import numpy as np

from greylight.geometry.bvh import Bvh
from greylight.level.value import Level
from greylight.scene.camera import Camera
from greylight.scene.faces import face_normals
from greylight.scene.snapshot import Snapshot

CLEARANCE_M = 0.35
LEAST_DEPTH_M = 1.5  # the view's median: a picture of one wall teaches nothing and scores too well
_AROUND = np.array(
    [(x, y, z) for x in (-1, 0, 1) for y in (-1, 0, 1) for z in (-1, 0, 1) if x or y or z]
)
_AROUND = _AROUND / np.linalg.norm(_AROUND, axis=1, keepdims=True)


def random_cameras(level: Level, rng: np.random.Generator) -> Iterator[Camera]:
    """Cameras at about eye height over a generated level's floors, with something to look at."""
    bvh = Bvh(level.vertices, level.triangles)
    floors = [node for node in level.nodes if node.surface_class in ("floor", "stair")]
    corners = np.concatenate([node.world_positions[node.mesh.triangles] for node in floors])
    normals, areas = face_normals(
        corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3)
    )
    odds = areas * (normals[:, 1] > 0.9)
    while True:
        feet = rng.dirichlet((1, 1, 1)) @ corners[rng.choice(len(odds), p=odds / odds.sum())]
        x, y, z = feet + np.array([0, rng.uniform(1.2, 1.9), 0])
        camera = Camera.facing((x, y, z), rng.uniform(0, 360), np.clip(rng.normal(-8, 12), -60, 45))
        if has_a_view(bvh, camera):
            yield camera


def has_a_view(bvh: Bvh, camera: Camera) -> bool:
    """Whether it stands clear of everything, with something to look at."""
    around = bvh.cast(np.tile(camera.position, (len(_AROUND), 1)), _AROUND)
    inside_something = (np.einsum("ij,ij->i", around.normal, _AROUND) > 0).mean() > 0.3
    fan = _AROUND[_AROUND[:, 2] > 0] * (0.7, 0.4, 1.0) @ camera.axes
    fan /= np.linalg.norm(fan, axis=1, keepdims=True)
    ahead = bvh.cast(np.tile(camera.position, (len(fan), 1)), fan).distance
    is_clear = around.distance.min() > CLEARANCE_M and not inside_something
    return bool(is_clear and np.median(ahead) > LEAST_DEPTH_M)


def random_state(level: Level, rng: np.random.Generator, broken_share: float) -> Snapshot:
    broken = frozenset(lamp.id for lamp in level.of_kind("lamp") if rng.random() < broken_share)
    opened = tuple((door.id, 1.0) for door in level.of_kind("door") if rng.random() < 0.5)
    return Snapshot(broken=broken, openness=opened)
