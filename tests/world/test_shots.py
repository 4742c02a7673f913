import pytest
from world.rigs import FLOOR, box, door, lamp, quads, run, sheet, two_rooms, world_with_ada

from greylight.scene.publish import snapshot_of
from greylight.world import marks
from greylight.world.world import World

ROOM = box((-3, 0, -3), (3, 3, 3), inward=True)


def breaks(target, *meshes, at=(0, 0, 0), toward=None):
    world = world_with_ada(*meshes, target, at=at, toward=toward or target.at)
    run(world, 1, fire=True)
    return world.entity("lamp").broken


def test_one_shot_breaks_the_nearest_lamp_and_the_next_passes_through():
    world = world_with_ada(ROOM, lamp((2, 1.6, 0)), lamp((1, 1.6, 0), "near", 103))
    run(world, 8, fire=True)
    assert (world.entity("near").broken, world.entity("lamp").broken) == (True, False)
    run(world, 1, fire=True)
    assert (snapshot_of(world).broken, world.marks) == ({101, 103}, ())
    run(world, 8, fire=True)
    assert [mark.position for mark in world.marks] == [(3, 1.6, 0)]


@pytest.mark.parametrize(("side", "aside", "hit"), [(0, 0.14, 1), (0, 0.16, 0), (1, 0.49, 1)])
def test_the_target_is_the_lamps_box_and_at_least_0_3_m(side, aside, hit):
    assert breaks(lamp((2, 1.6, aside), size=(side,) * 3), ROOM, toward=(9, 1.6, 0)) == hit


@pytest.mark.parametrize("at", [(2.95, 2, 1), (3, 2, 1), (3.1, 2, 1), (1, 3.1, 1), (2, -0.1, 0)])
def test_a_lamp_on_or_sunk_in_a_rooms_shell_can_be_shot(at):
    assert breaks(lamp(at), ROOM)


@pytest.mark.parametrize(("x", "thickness"), [(1.98, 0.05), (2.02, 0.1), (2.1, 0.4), (2.1, 3)])
def test_a_lamp_on_or_sunk_in_a_solid_wall_is_shot_from_its_own_side_only(x, thickness):
    wall = box((2, 0, -5), (2 + thickness, 3, 5))
    assert breaks(lamp((x, 2, 0)), FLOOR, wall)
    assert not breaks(lamp((x, 2, 0)), FLOOR, wall, at=(7, 0, 0))


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("gap", [0.02, 0.1, 1])
def test_a_lamp_is_not_shot_through_a_wall_of_no_thickness(gap, side):
    target = lamp((side * gap, 2, 0))
    assert breaks(target, FLOOR, sheet(0), at=(2 * side, 0, 1))
    assert not breaks(target, FLOOR, sheet(0), at=(-2 * side, 0, 1))


def test_a_long_sign_is_hit_beside_a_bracket_but_not_from_behind_a_diagonal_wall():
    bracket = box((1.5, 0, 0.4), (2.5, 3, 0.5))
    assert breaks(
        lamp((2, 2, 0), size=(0.1, 0.4, 3)), FLOOR, bracket, at=(0, 0, 1), toward=(2, 2, 1)
    )
    wall = quads([(-5, 0, -5), (5, 0, 5), (5, 3, 5), (-5, 3, -5)])
    sign = lamp((0.1, 2, -0.1), size=(2, 0.4, 2))
    assert breaks(sign, FLOOR, wall, at=(3, 0, -3))
    assert not breaks(sign, FLOOR, wall, at=(-3, 0, 3))


def test_a_door_shields_a_lamp_until_it_opens():
    world = World(two_rooms())
    world.join("ada", at=(1.5, 0, 0), toward=(6, 2.5, 0))
    run(world, 1, fire=True, use=True)
    assert not world.entity("far lamp").broken
    run(world, 40, fire=True)
    assert world.entity("far lamp").broken


def test_a_cell_keeps_its_first_mark_and_each_side_of_a_wall_has_its_own():
    world = world_with_ada(FLOOR, sheet(2))
    run(world, 100, fire=True, turn=0.001)
    (first,) = world.marks
    assert (*first.position, *first.normal) == pytest.approx((2, 1.6, 0, -1, 0, 0), abs=1e-4)
    world.leave("ada")
    world.join("ada", at=(4, 0, 0), toward=first.position)
    run(world, 1, fire=True)
    assert [mark.normal for mark in world.marks] == [(-1, 0, 0), (1, 0, 0)]


def test_marks_are_never_evicted_and_the_sky_takes_none():
    world = world_with_ada(box((-30, 0, -30), (30, 60, 30), inward=True))
    run(world, 8, fire=True)
    oldest = world.marks
    run(world, 8 * 1500, fire=True, turn=0.3, pitch=0.005)
    assert (len(world.marks), world.marks[:1]) == (1501, oldest)
    outdoors = world_with_ada(FLOOR)
    run(outdoors, 1, fire=True, pitch=30)
    assert outdoors.marks == ()


def test_marks_move_with_a_door_even_when_made_on_an_open_one():
    world = world_with_ada(FLOOR, door(slide=(0.0, 1.0, 0.0)), at=(1, 0, 0))
    run(world, 1, fire=True, use=True)
    run(world, 40)
    run(world, 1, fire=True)
    assert [m.position[1] for m in world.marks] == pytest.approx([2.6, 1.6])
    assert snapshot_of(world).openness == ((102, 1.0),)
    run(world, 400)
    assert [m.position[1] for m in world.marks] == pytest.approx([1.6, 0.6])
    assert snapshot_of(world).openness == ()


def test_snapshots_share_their_marks_until_one_changes():
    world = world_with_ada(ROOM, door(at=(-1.0, 1.5, 0.0)))
    run(world, 1, fire=True)
    before = snapshot_of(world)
    run(world, 20, fire=True, use=True)
    assert snapshot_of(world).marks is before.marks
    run(world, 8, fire=True, turn=2)
    assert (marks.count(snapshot_of(world).marks), marks.count(before.marks)) == (2, 1)
