"""The figure's shape and stances, with no drawing."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from scenes import pose

from greylight.metrics import oklab
from greylight.render.figures import ANY_STANCE
from greylight.scene.camera import FALL_TICKS, Camera, camera_of
from greylight.scene.colors import player_color
from greylight.scene.figure.body import ARM_BONE_M, GRIPS, Bone, body
from greylight.scene.figure.rig import bones_of, finish_of, points_of, present_triangles
from greylight.scene.figure.stance import in_motion
from greylight.world.movement import RUN_M_S
from greylight.world.state import BODY
from greylight.world.tick import STRIDE_M

TICK = 1000
POINT_BONE = np.repeat(np.arange(len(body().starts) - 1), np.diff(body().starts))


def points(player, tick=TICK):
    return points_of(bones_of([player], tick))[0]


def outside_capsule_m(places):
    axis = np.clip(places[:, 1], BODY.radius, BODY.height - BODY.radius)[:, None] * (0, 1, 0)
    return np.linalg.norm(places - axis, axis=1) - BODY.radius


def running(degrees, **more):
    way = np.sin(np.radians(degrees)), 0.0, -np.cos(np.radians(degrees))
    return pose(velocity=tuple(RUN_M_S * np.array(way)), **more)


def test_every_part_is_closed_and_faces_outwards():
    own = body()
    sides = np.stack([own.triangles, np.roll(own.triangles, -1, 1)], -1).reshape(-1, 2).tolist()
    assert sorted(sides) == sorted(side[::-1] for side in sides)
    volumes = np.linalg.det(own.points[own.triangles][..., :3])
    assert (np.bincount(own.triangle_bone, volumes) > 0).all()


def test_a_standing_figure_fills_the_capsule_that_shots_hit():
    places = points(pose())
    beyond = outside_capsule_m(places)
    arms = np.isin(POINT_BONE, [Bone.UPPER_ARM, Bone.UPPER_ARM + 1, Bone.FOREARM, Bone.FOREARM + 1])
    shoulders = arms & (POINT_BONE < Bone.FOREARM) & (body().points[:, 1] > -0.2)
    held_out = np.isin(POINT_BONE, [Bone.WEAPON, Bone.FLASH]) | arms & ~shoulders
    assert beyond[~held_out & (POINT_BONE < Bone.FOOT)].max() < 0.02
    assert beyond[POINT_BONE >= Bone.FOOT].max() < 0.13, "flat boots stick out of its round end"
    assert places[:, 1].min() == pytest.approx(0, abs=0.005) and places[:, 1].max() > 1.77
    assert np.ptp(places[:, 0]) > 0.54


def test_in_any_live_stance_the_trunk_can_be_shot_and_the_hands_hold_the_weapon():
    for heading, stride, pitch in product(range(0, 360, 45), (0, 0.2, 0.4), (-90, -40, 0, 40, 90)):
        player = running(heading, stride=stride, pitch=pitch)
        bones = bones_of([player], TICK)[0]
        assert outside_capsule_m(points(player)[POINT_BONE <= Bone.HEAD]).max() < 0.04
        for side, grip in enumerate(GRIPS):
            hand = bones[Bone.FOREARM + side] @ (0, -ARM_BONE_M, 0, 1)
            assert np.linalg.norm(hand - bones[Bone.WEAPON] @ (*grip, 1)) < 0.06


def test_no_stance_leaves_the_box_that_culling_assumes():
    rng = np.random.default_rng(0)
    for _ in range(300):
        yaw, pitch, stride = rng.uniform((-180, -90, 0), (180, 90, 1))
        shot, hurt, died = (TICK - rng.integers(-3, 45, 3)).tolist()
        places = points(pose(
            0, (0, 0, 0), yaw, pitch, stride=stride, velocity=tuple(rng.normal(0, 20, 3)),
            on_ground=rng.random() < 0.7, alive=rng.random() < 0.6, shot_at=shot, hurt_at=hurt,
            died_at=died,
        ))  # fmt: skip
        assert (places > ANY_STANCE[0]).all() and (places < ANY_STANCE[1]).all()


@pytest.mark.parametrize(("yaw", "pitch"), [(0, 0), (70, 30), (-150, -60), (180, 89)])
def test_the_weapon_points_where_the_player_aims(yaw, pitch):
    player = pose(yaw=yaw, pitch=pitch)
    barrel = -bones_of([player], TICK)[0, Bone.WEAPON, :, 2]
    assert barrel == pytest.approx(camera_of(player, TICK).axes[2], abs=1e-6)


@pytest.mark.parametrize("heading", [0, 45, 90, 180, 250])
def test_a_planted_foot_does_not_slide_and_the_feet_take_turns(heading):
    way = np.array(running(heading).velocity) / RUN_M_S

    def ankles(stride):
        bones = bones_of([running(heading, stride=stride)], TICK)[0]
        return bones[Bone.FOOT :, :, 3] + way * stride * STRIDE_M

    assert ankles(0.06)[0] == pytest.approx(ankles(0.16)[0], abs=0.04)
    assert ankles(0.56)[1] == pytest.approx(ankles(0.66)[1], abs=0.04)
    assert ankles(0.12)[1, 1] > ankles(0.12)[0, 1] + 0.12


def test_a_jump_a_shot_and_a_wound_each_show_and_pass():
    still = points(pose())
    assert points(pose(on_ground=False))[:, 1].min() > 0.03
    shooting, hurt = pose(shot_at=TICK - 1), pose(hurt_at=TICK - 1)
    assert points(shooting)[POINT_BONE == Bone.WEAPON, 2].mean() > (
        still[POINT_BONE == Bone.WEAPON, 2].mean() + 0.03
    )
    assert present_triangles([shooting], TICK).all()
    assert not present_triangles([shooting], TICK + 4).all()
    assert np.abs(points(hurt) - still)[POINT_BONE == Bone.HEAD].max() > 0.08
    assert (finish_of(hurt, TICK) >= finish_of(pose(), TICK)).all()
    for player in (shooting, hurt):
        assert np.array_equal(
            points(player, TICK + 30)[POINT_BONE != Bone.FLASH], still[POINT_BONE != Bone.FLASH]
        )


@pytest.mark.parametrize("event", ["shot_at", "hurt_at", "died_at"])
def test_a_figure_is_still_once_it_is_not_in_motion(event):
    player = replace(pose(alive=event != "died_at"), **{event: TICK})
    rest = next(tick for tick in range(TICK, TICK + 99) if not in_motion(player, tick))
    assert rest > TICK + 4 and camera_of(player, rest) == camera_of(player, rest + 99)
    assert np.array_equal(finish_of(player, rest), finish_of(player, rest + 99))
    moved = points(player, rest) != points(player, rest + 99)
    assert not moved[POINT_BONE != Bone.FLASH].any()


def test_the_dead_fall_flat_and_their_camera_sinks():
    alive = pose(at=(0.0, 0.0, 0.0), yaw=30, pitch=-50)
    dead = replace(alive, alive=False, died_at=TICK)
    assert camera_of(dead, TICK) == camera_of(alive, TICK) == Camera.facing(alive.eye, 30, -50)
    ticks = range(TICK, TICK + FALL_TICKS + 1, 4)
    assert (np.diff([camera_of(dead, tick).position[1] for tick in ticks]) < 0).all()
    assert camera_of(dead, TICK + 999).position == pytest.approx((0, 0.35, 0))
    lying = points(dead, TICK + FALL_TICKS)[POINT_BONE != Bone.FLASH, 1]
    assert lying.min() > -0.06 and lying.max() < 0.6


def test_colours_are_far_apart_and_never_run_out():
    def lab(index):
        return oklab.LAB_FROM_ROOTS @ np.cbrt(oklab.CONES_FROM_RGB @ player_color(index))

    assert min(np.linalg.norm(lab(a) - lab(b)) for a, b in combinations(range(16), 2)) > 0.1
    assert len({player_color(index) for index in range(1024)}) == 1024
    assert all(min(player_color(n)) >= 0 and 0.2 < max(player_color(n)) <= 1 for n in (16, 10**9))
