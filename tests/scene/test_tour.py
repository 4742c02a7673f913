from dataclasses import replace

import numpy as np
import pytest
from real_levels import MESH_LEVELS
from world.courses import LOCKED, course, key
from world.rigs import FLOOR, box, chaos, door, level_of, spawn, two_rooms

import greylight as gl
from greylight.geometry.capsule import Capsule
from greylight.level.generator import generate
from greylight.scene.tour import tour
from greylight.world.collision import collision_of

FPS = 15
BALL = Capsule(radius=0.301, height=0.602)


def checked_tour(level, seconds=30):
    """The eye's path, after checking all that every tour promises."""
    stops = list(tour(level, seconds * FPS, FPS))
    solids, depths = collision_of(level), []
    for stop in stops:
        for gate in level.of_kind("door"):
            share = dict(stop.snapshot.openness).get(gate.id, 0.0)
            solids.place(gate.id, tuple(share * part for part in gate.slide))
        x, y, z = eye = stop.camera.position
        bottom = x, y - BALL.radius, z
        assert BALL.escape(solids.bvh.near(*BALL.box(bottom)), bottom) is None
        assert 0.8 < solids.ray(eye, (0, -1, 0)).distance < 2.5
        assert stop.snapshot.players == ()
        depths.append(solids.bvh.cast(eye, stop.camera.axes[2]).distance[0])
    eyes = np.array([stop.camera.position for stop in stops])
    views = np.array([stop.camera.axes[2] for stop in stops])
    assert len(stops) == seconds * FPS
    assert stops[-1].snapshot.tick == round((seconds - 1 / FPS) * 64)
    assert np.linalg.norm(np.diff(eyes, axis=0), axis=1).max() * FPS < 1.8
    assert np.linalg.norm(np.diff(eyes, 2, axis=0), axis=1).max() * FPS**2 < 6
    assert np.degrees(np.linalg.norm(np.diff(views, axis=0), axis=1)).max() * FPS < 65
    return eyes, np.array(depths)


@pytest.mark.parametrize("frames", [1, 60])
def test_it_starts_at_the_spawn_looking_the_way_it_faces(frames):
    first = next(tour(level_of(FLOOR, spawn((1.0, 0.0, 2.0), yaw=-90.0)), frames)).camera
    assert first.position == pytest.approx((1, 1.6, 2))
    assert first.axes[2] == pytest.approx((-1, 0, 0), abs=1e-9)


def test_it_opens_a_door_and_goes_through_the_same_way_every_time():
    eyes, depths = checked_tour(two_rooms())
    assert eyes[:, 0].max() > 6
    assert (depths < 1.5).mean() < 0.05
    assert list(tour(two_rooms(), 90)) == list(tour(two_rooms(), 90))


@pytest.mark.parametrize("shift", [0, 0.13, 0.25])
def test_it_finds_a_narrow_doorway_wherever_that_lies(shift):
    level = level_of(
        box((-3, 0, -3), (9, 3, 3), inward=True),
        box((2.9, 0, -3), (3.1, 3, shift + 1)),
        box((2.9, 0, shift + 1.9), (3.1, 3, 3)),
        door(at=(3.0, 1.5, shift + 1.45), size=(0.1, 3.0, 0.9), slide=(0.0, 0.0, -0.9)),
        spawn((0.0, 0.0, 0.0)),
    )
    assert checked_tour(level)[0][:, 0].max() > 5


def test_it_keeps_to_this_side_of_a_door_that_it_cannot_open():
    eyes, _ = checked_tour(course(LOCKED, key(15)), 15)
    assert 7 < eyes[:, 0].max() < 9.7


def test_it_stays_on_a_narrow_bridge_with_a_corner():
    bridge = box((-1, -1, -0.6), (9, 0, 0.6)), box((7.8, -1, 0), (9, 0, 12))
    eyes, _ = checked_tour(level_of(*bridge, spawn((0.0, 0.0, 0.0), yaw=90.0)))
    assert eyes[:, 2].max() > 8


def test_it_leaves_a_start_on_a_raised_pad():
    steps = box((-1.2, 0, -1.2), (1.2, 0.8, 1.2)), box((-1.5, 0, -1.5), (1.5, 0.4, 1.5))
    level = level_of(box((-9, 0, -9), (9, 5, 9), inward=True), *steps, spawn((0.0, 0.8, 0.0)))
    eyes = np.array([stop.camera.position for stop in tour(level, 10 * FPS, FPS)])
    assert np.abs(eyes[:, ::2]).max() > 3


def test_it_goes_round_what_shows_but_is_not_solid():
    level = level_of(
        box((-2, 0, -9), (2, 3, 2), inward=True), box((-1, 1, -4), (0.5, 2, -3)), spawn((0, 0, 0))
    )
    ghostly = replace(level, nodes=(level.nodes[0], replace(level.nodes[1], solid=False)))
    assert [s.camera for s in tour(ghostly, 200)] == [s.camera for s in tour(level, 200)]


@pytest.mark.parametrize("meshes", [(), (box((-0.4, 0, -0.4), (0.4, 2.5, 0.4), inward=True),)])
def test_with_nowhere_to_go_it_looks_around(meshes):
    stops = list(tour(level_of(*meshes, spawn((0.0, 0.0, 0.0))), 300))
    assert stops[-1].camera.position == pytest.approx((0, 1.6, 0))
    assert stops[-1].camera.axes[2] @ stops[0].camera.axes[2] < 0.5


def test_a_lone_model_is_kept_in_view():
    level = level_of(FLOOR, box((-1, 0, -1), (1, 2, 1)), spawn((0.0, 0.0, 5.0)))
    level = replace(level, nodes=(replace(level.nodes[0], visible=False), level.nodes[1]))
    for camera in (stop.camera for stop in tour(level, 60, fps=3)):
        way = np.subtract((0, 1, 0), camera.position)
        assert camera.axes[2] @ way > 0.8 * np.linalg.norm(way)


def test_a_long_tour_keeps_moving():
    eyes = np.array([stop.camera.position for stop in tour(two_rooms(), 600, fps=1)])
    assert np.ptp(eyes[-30:, 0]) > 3


@pytest.mark.parametrize(("frames", "fps"), [(-1, 30), (2.5, 30), (9, 0), (9, np.nan), (9, 1e-9)])
def test_a_length_that_makes_no_sense_is_refused(frames, fps):
    with pytest.raises(gl.GreylightError, match="tour"):
        tour(two_rooms(), frames, fps)


def test_a_level_needs_a_spawn():
    with pytest.raises(gl.GreylightError, match="spawn"):
        tour(level_of(FLOOR), 10)


@pytest.mark.parametrize("seed", [None, *range(6)])
def test_the_default_level_and_generated_ones_are_explored(seed):
    eyes, depths = checked_tour(gl.load_level(None) if seed is None else generate(seed))
    assert np.ptp(eyes, axis=0).max() > 6
    assert (depths < 1.5).mean() < 0.05


@pytest.mark.parametrize("name", MESH_LEVELS)
def test_a_real_level_spawns_on_a_floor_and_can_be_walked_and_toured(corpus, name):
    level = gl.load_level(corpus / "levels" / name)
    world, solids = gl.World(level), collision_of(level)
    start = world.join("ada").position
    for _ in range(64):
        world.step()
    assert world.player("ada").on_ground
    assert world.player("ada").position == pytest.approx(start, abs=0.1)

    path = [world.player("ada").eye]
    for command in [gl.Input(forward=1)] * 48 + list(chaos(0, 2000)):
        world.step({"ada": command})
        path.append(world.player("ada").eye)
    assert np.linalg.norm(np.subtract(path[48], path[0])) > 2
    strides = np.diff(path, axis=0)
    lengths = np.linalg.norm(strides, axis=1)
    crossed = solids.bvh.cast(path[:-1], strides).distance <= lengths
    assert not crossed[lengths < 2].any()  # a longer stride is a respawn

    eyes, depths = checked_tour(level)
    assert np.ptp(eyes, axis=0).max() > 8
    assert (depths < 1.5).mean() < 0.05
