"""Views of generated levels in direct light, the views that led to them, and their true bounce."""

import math
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.ndimage import zoom

from greylight.arrays import Array, Vec3, as_vec3
from greylight.kernels import kernel
from greylight.level.generator import generate
from greylight.light import stage as faces
from greylight.light.direct import FAR_M, LIFT_M, sky_radiance, unshadowed
from greylight.light.embree import blocked, nearest
from greylight.light.paths import GOLDEN
from greylight.light.stage import Scenery, Stage, Switches
from greylight.light.vectors import along, cosine_direction, dot, mul, put, random, row, scale, unit
from greylight.looks.enhance.hints import hints_of
from greylight.looks.enhance.optics import Lens, Pose
from greylight.looks.enhance.points import GRID, Points, lifted
from greylight.looks.enhance.surroundings import Surroundings
from greylight.scene.camera import Camera
from greylight.scene.lamps import POWER
from greylight.scene.mesh import scene_mesh
from greylight.scene.paint import own_paints
from greylight.train.examples import FIRST_SEED
from greylight.train.stored import read_arrays, write_arrays
from greylight.train.truth import incoming
from greylight.train.views import CLEARANCE_M, random_cameras, random_state

VIEWS = 6
EARLIER_VIEWS = (0, 0, 1, 2, 3, 5, 8)  # one of these is drawn for each example
SKY_RAYS = 12
FIREFLY = 30.0  # times a view's mean bounce
DEPTH, NORMAL, ALBEDO, LIGHT, BOUNCE, COLUMNS = 0, 1, 4, 7, 10, 13


@kernel
def _lux(stage: Stage, now: Switches, point: Vec3, normal: Vec3) -> Vec3:
    total = scale(stage.sun_lux, max(dot(normal, stage.to_sun), 0.0))
    if dot(total, total) > 0.0 and blocked(stage.rays, point, stage.to_sun, FAR_M):
        total = (0.0, 0.0, 0.0)
    for lamp in range(len(now.lit) - 1):
        share, way, distance = unshadowed(stage, lamp, point, normal)
        if share * now.lit[lamp + 1] > 0.0 and not blocked(stage.rays, point, way, distance):
            total = along(total, row(stage.lamps, lamp, POWER), share)
    return total


@kernel
def _look(
    stage: Stage, now: Switches, eye: Vec3, rays: Array, paths: int, seed: int, out: Array
) -> None:
    """The sky's light counts as direct, as it does in Cycles."""
    sky_rays = SKY_RAYS if dot(stage.zenith, stage.zenith) > 0.0 else 0
    for index in range(len(rays)):
        ray = row(rays, index)
        way = unit(ray)
        face, distance = nearest(stage.rays, eye, way, FAR_M)
        if face < 0:
            put(out, index, LIGHT, sky_radiance(stage, way))
            continue
        normal, albedo = row(stage.faces, face, faces.NORMAL), row(stage.faces, face, faces.COLOR)
        normal = scale(normal, -1.0) if dot(normal, way) > 0.0 else normal
        point = along(along(eye, way, distance), normal, LIFT_M)
        light = scale(mul(albedo, _lux(stage, now, point, normal)), 1.0 / math.pi)
        stream = (seed * 100_003 + index) * 4096
        rise, turn, bounce = random(stream, 0), random(stream, 1), (0.0, 0.0, 0.0)
        for path in range(sky_rays):
            way = cosine_direction(normal, (path + rise) / sky_rays, (turn + path * GOLDEN) % 1.0)
            if not blocked(stage.rays, point, way, FAR_M):
                light = along(light, mul(albedo, sky_radiance(stage, way)), 1.0 / sky_rays)
        for path in range(paths):
            way = cosine_direction(normal, (path + rise) / paths, (turn + path * GOLDEN) % 1.0)
            if not sky_rays or blocked(stage.rays, point, way, FAR_M):
                arriving = incoming(stage, now, point, way, stream + 1 + path)
                bounce = along(bounce, arriving, 1.0 / paths)
        out[index, DEPTH] = distance / math.sqrt(dot(ray, ray))
        put(out, index, NORMAL, normal)
        put(out, index, ALBEDO, albedo)
        put(out, index, LIGHT, light)
        put(out, index, BOUNCE, bounce)


def _view(
    stage: Stage, now: Switches, pose: Pose, lens: Lens, paths: int, seed: int
) -> tuple[Points, Array]:
    rays = lifted(np.ones(GRID[::-1], np.float32), lens).reshape(-1, 3) @ pose.axes
    out = np.zeros((len(rays), COLUMNS), np.float32)
    _look(stage, now, as_vec3(pose.position), rays, paths, seed, out)
    depth, normal, albedo, light, bounce = np.split(
        out.reshape(*GRID[::-1], -1), [NORMAL, ALBEDO, LIGHT, BOUNCE], axis=-1
    )
    normal = (normal @ pose.axes.T).astype(np.float32)
    return Points(lifted(depth[..., 0], lens), normal, albedo.copy(), light.copy()), bounce


def _textured(points: Points, rng: np.random.Generator) -> Points:
    """Generated levels are plain. Texture and bumps change what shows, but hardly the bounce."""
    rows, columns = points.solid.shape
    grain = int(rng.choice([1, 2, 4]))
    noise = zoom(rng.normal(size=(rows // grain, columns // grain)), grain, order=0)[..., None]
    tone = np.clip(1 + noise * rng.uniform(0, 0.3), 0.2, 1.8).astype(np.float32)
    normal = points.normal + rng.normal(0, 0.15 * rng.random() ** 2, points.normal.shape)
    normal = (normal / np.linalg.norm(normal, axis=-1, keepdims=True)).astype(np.float32)
    return Points(points.position, normal, np.minimum(points.albedo * tone, 1), points.light * tone)


def _way_there(stage: Stage, camera: Camera, rng: np.random.Generator) -> list[Pose]:
    """A walk backwards from the camera that stops short of walls, oldest first."""
    x, y, z = camera.axes[2]
    yaw, pitch = math.degrees(math.atan2(x, -z)), math.degrees(math.asin(y))
    place, swing, poses = np.array(camera.position), rng.normal(0, 18), []
    for _ in range(rng.choice(EARLIER_VIEWS)):
        yaw += swing + rng.normal(0, 10)
        back = np.array([-math.sin(math.radians(yaw)), 0, math.cos(math.radians(yaw))])
        room = nearest(stage.rays, as_vec3(place), as_vec3(back), FAR_M)[1] - CLEARANCE_M
        place = place + back * min(rng.uniform(0, 1.5), max(room, 0))
        poses.append(Pose.of(Camera.facing(as_vec3(place), yaw, pitch + rng.normal(0, 5))))
    return poses[::-1]


def trace_level(number: int, paths: int) -> Array:
    """(views, 44, rows, columns) float16: features, hint, truth, albedo and direct light."""
    seed = FIRST_SEED + number
    rng, level = np.random.default_rng(seed), generate(seed, fixtures=False)
    doors = {door.id for door in level.of_kind("door")}
    level = replace(
        level,
        nodes=tuple(node for node in level.nodes if node.id not in doors),
        entities=tuple(entity for entity in level.entities if entity.id not in doors),
    )
    mesh = scene_mesh(level)
    scenery, sun = Scenery(level, mesh), level.sun
    to_sun = np.negative(sun.direction) if sun else np.array([0.0, 1.0, 0.0])
    sun_lux = np.multiply(sun.color, sun.intensity) if sun else np.zeros(3)
    stage = scenery.stage(own_paints(mesh), as_vec3(to_sun), as_vec3(sun_lux), level.sky, ())
    stage.faces[:, faces.COLOR : faces.COLOR + 3] *= min(rng.uniform(0.25, 1.5), 1.1)
    stacks = []
    for view, camera in enumerate(islice(random_cameras(level, rng), VIEWS)):
        now = scenery.switches(stage, random_state(level, rng, broken_share=0.1))
        lens, around = Lens.of(rng.uniform(45, 105), *GRID), Surroundings()
        for pose in _way_there(stage, camera, rng):
            around.discs(_view(stage, now, pose, lens, 0, seed)[0], lens, pose)
        pose = Pose.of(camera, rng.normal(0, 3))
        points, truth = _view(stage, now, pose, lens, paths, seed * VIEWS + view)
        points = _textured(points, rng) if rng.random() < 0.5 else points
        hints = hints_of(points, around.discs(points, lens, pose), lens)
        if hints.bounce.mean() < 0.02 * truth.mean() or truth.mean() < 1e-4:
            continue  # it shows none of the light that falls on it, so there is nothing to learn
        truth = np.minimum(truth, FIREFLY * truth.mean())
        exposure = 1 / (points.light + points.albedo * truth).mean()
        known = np.concatenate([truth * exposure, points.albedo, points.light * exposure], axis=-1)
        stacks.append([*hints.features, *hints.bounce * exposure, *known.transpose(2, 0, 1)])
    return np.minimum(stacks, 1e4).astype(np.float16)


def stacks_path(folder: Path, paths: int, number: int) -> Path:
    return folder / f"bounce-{number:05}-{paths}.npz"


def make_stacks(paths: int, path: Path, number: int) -> None:
    write_arrays(path, stacks=trace_level(number, paths))


def level_stacks(folder: Path, paths: int, number: int) -> Array:
    return read_arrays(stacks_path(folder, paths, number), ["stacks"])[0]
