"""The points that a bake lights, the level that stands round them, and which side of it is seen."""

import math
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light.direct import FAR_M, LIFT_M
from greylight.light.embree import RayScene, nearest
from greylight.light.paths import GOLDEN
from greylight.light.stage import (
    COLOR,
    EMITTED,
    FACE_COLUMNS,
    MOST_ALBEDO,
    NORMAL,
    ROUGHNESS,
    Stage,
)
from greylight.light.vectors import (
    along,
    cosine_direction,
    dot,
    on_sphere,
    random,
    row,
    scale,
    tangents,
)
from greylight.scene.mesh import SceneMesh
from greylight.scene.paint import Paint, triangle_colors

TOKENS = ("key", "health", "ammo", "goal")  # they are picked up, and must leave no shadow behind
LOOKS, LOOK_HOPS = 60_000, 8  # paths that wander from where players and lamps are
FEELERS = 12
BURIED_SHARE = 0.4  # of feelers that meet backs: just behind a wall of no thickness it is a half
FOOTPRINT = 0.7  # of a texel: the radius over which a shadow's edge is averaged
_ROOM_WAYS = 6


class Spots(NamedTuple):
    """(N, ...) float32."""

    points: Array  # just off their surfaces
    normals: Array
    planes: Array  # the triangles' own normals
    texels_m: Array

    def take(self, which: Array | slice) -> "Spots":
        return Spots(*(values[which] for values in self))


class AtRest:
    """A level with its doors shut and nothing broken. Keep it for as long as `stage` is in use."""

    def __init__(self, stage: Stage, mesh: SceneMesh, paints: list[Paint]) -> None:
        base, emitted = triangle_colors(mesh, paints)
        stands = [
            own.blocks_light and not (own.entity and own.entity.kind in TOKENS)
            for own in mesh.surfaces
        ]
        cut_out = mesh.per_triangle([own.material.alpha_mode == "mask" for own in mesh.surfaces])
        self.traced = np.flatnonzero(mesh.per_triangle(stands) & ~(cut_out & (base[:, 3] < 0.5)))
        finish = np.array([(paint.roughness, paint.metallic) for paint in paints])
        faces = np.zeros((len(base), FACE_COLUMNS), np.float32)
        for start, values in (
            (NORMAL, mesh.faces[0]), (COLOR, np.minimum(base[:, :3], MOST_ALBEDO)),
            (EMITTED, emitted), (ROUGHNESS, finish[mesh.triangle_surface]),
        ):  # fmt: skip
            faces[:, start : start + values.shape[1]] = values
        self._scene = RayScene(mesh.positions, mesh.triangles[self.traced])
        self.stage = stage._replace(rays=self._scene.rays, faces=faces[self.traced])

    def turn_to_seen(self, eyes: Array, groups: Array) -> Array:
        """(T,) 1, or -1 in each of (T,) `groups` that is seen mostly from behind. The stage's
        faces turn with them. A surface has two sides, and a lightmap holds one."""
        votes = np.zeros(len(self.traced))
        if len(eyes):
            _look_round(self.stage, eyes, votes)
        totals = np.bincount(groups[self.traced], votes, groups.max() + 1)
        sides = np.where(totals < 0, np.float32(-1), np.float32(1))[groups]
        self.stage.faces[:, NORMAL : NORMAL + 3] *= sides[self.traced, None]
        return sides


@kernel
def _look_round(stage: Stage, eyes: Array, votes: Array) -> None:
    for path in range(LOOKS):
        point, way = row(eyes, path % len(eyes)), on_sphere(random(path, 0), random(path, 1))
        for hop in range(1, LOOK_HOPS + 1):
            face, distance = nearest(stage.rays, point, way, FAR_M)
            if face < 0:
                break
            normal = row(stage.faces, face, NORMAL)
            side = 1.0 if dot(normal, way) < 0.0 else -1.0
            votes[face] += side
            normal = scale(normal, side)
            point = along(along(point, way, distance), normal, LIFT_M + 2e-6 * distance)
            way = cosine_direction(normal, random(path, 2 * hop), random(path, 2 * hop + 1))


@kernel
def mark_buried(stage: Stage, spots: Spots, buried: Array) -> None:
    """Whether each lies under a crate or inside a wall, where its darkness would seep out."""
    for index in range(len(buried)):
        point, plane, backs = row(spots.points, index), row(spots.planes, index), 0
        for feeler in range(FEELERS):
            if feeler == FEELERS // 3 and backs == 0:
                break
            way = cosine_direction(plane, (0.5 + feeler * 5 % FEELERS) / FEELERS, feeler * GOLDEN)
            face, _ = nearest(stage.rays, point, way, FAR_M)
            backs += face >= 0 and dot(row(stage.faces, face, NORMAL), way) > 0.0
        buried[index] = backs > BURIED_SHARE * FEELERS


@kernel
def around(plane: Vec3, turn: float) -> Vec3:
    """A unit direction in a plane, by its share of a full turn."""
    (across, ahead), angle = tangents(plane), np.float32(2.0 * math.pi * turn)
    return along(scale(across, math.cos(angle)), ahead, math.sin(angle))


@kernel
def measure_room(stage: Stage, spots: Spots, radii_m: Array) -> None:
    """How far each one's footprint reaches before it would pass through a wall."""
    for index in range(len(radii_m)):
        point, plane = row(spots.points, index), row(spots.planes, index)
        reach_m: float = np.float64(spots.texels_m[index])
        for way in range(_ROOM_WAYS):
            reach_m = nearest(stage.rays, point, around(plane, way / _ROOM_WAYS), reach_m)[1]
        radii_m[index] = FOOTPRINT * reach_m
