import pytest
from world.courses import (
    CLIFF,
    DOOR,
    LIFT,
    LOCKED,
    WALL,
    WINNABLE,
    course,
    key,
    pit,
    switch,
    trigger,
)
from world.rigs import FLOOR, box, level_of, spawn

import greylight as gl
from greylight.world.navigation import reach
from greylight.world.navigation.build import build
from greylight.world.navigation.reach import survey


def reasons(level):
    return {thing.kind: thing.reason for thing in survey(level).unreachable_entities}


@pytest.mark.parametrize("name", WINNABLE)
def test_what_a_bot_can_win_has_nothing_out_of_reach(name):
    assert reasons(WINNABLE[name]()) == {}


@pytest.mark.parametrize("name", ["vault", "alley", "dungeon", "industrial"])
def test_the_built_in_levels_are_sound(name):
    walking = survey(gl.load_level(name))
    assert walking.complete and walking.area_m2 > 150
    assert walking.unreachable_areas == walking.unreachable_entities == []


@pytest.mark.parametrize(
    ("entities", "options", "kind", "reason"),
    [
        ((LOCKED, key(14)), {}, "key", "behind the gate, which it unlocks"),
        ((LOCKED, key(10.4)), {}, "key", "behind the gate, which it unlocks"),
        ((LOCKED, key(14)), {}, "goal", "behind the gate, and the key cannot be reached"),
        ((DOOR, switch(10.5)), {}, "switch", "behind the gate, which it works"),
        ((DOOR, switch(14)), {}, "goal", "nothing that works that can be reached"),
        ((LIFT, switch(14, "lift", 5)), {"floors": CLIFF}, "goal", "behind the lift"),
        ((WALL,), {"game": "damage = 0"}, "goal", "no shot can break"),
        ((WALL, 'kind = "ammo", at = [14, 0.2, 0]'), {"game": "ammo = 0"}, "ammo", "no shot"),
        ((trigger(10, [6, 9, 6], "damage = 500"),), {}, "goal", "kills at once"),
        ((key(4, 6),), {}, "key", "no floor is near enough"),
        ((key(4, 6),), {"goal": ', key = "key"'}, "goal", "it needs the key"),
        ((), {"floors": CLIFF}, "goal", "no way leads there"),
        ((), {"floors": pit(5)}, "goal", "no way leads there"),
    ],
)
def test_it_says_why_a_thing_cannot_be_reached(entities, options, kind, reason):
    assert reason in reasons(course(*entities, **options))[kind]


@pytest.mark.parametrize(
    ("level", "reason"),
    [(course(floors=CLIFF), "no way"), (course(LOCKED, key(14)), "behind the gate")],
)
def test_it_says_where_floor_is_cut_off_and_how_much(level, reason):
    walking = survey(level)
    (area,) = walking.unreachable_areas
    assert area.at[0] > 10 and reason in area.reason
    assert (walking.area_m2, area.area_m2) == pytest.approx((9.6 * 5.4, 9.6 * 5.4), rel=0.08)


def test_a_trap_that_kills_only_once_cuts_nothing_off():
    walking = survey(course(trigger(10, [6, 9, 6], "damage = 500, once = true")))
    assert walking.unreachable_entities == walking.unreachable_areas == []


@pytest.mark.parametrize("others", [(), (spawn((0.0, 0.0, 0.0)),)])
@pytest.mark.parametrize(
    ("at", "falls"),
    [((900.0, 0.0, 0.0), True), ((2.0, -8.0, 0.0), True), ((2.0, 20.0, 0.0), False)],
)
def test_it_names_a_spawn_with_no_floor_under_it(others, at, falls):
    things = survey(level_of(FLOOR, *others, spawn(at))).unreachable_entities
    assert [(thing.kind, thing.at) for thing in things] == ([("spawn", at)] if falls else [])
    assert all("no floor under it" in thing.reason for thing in things)


def test_a_spawn_high_in_the_sky_reaches_the_floor_under_it():
    low, high = (survey(level_of(FLOOR, spawn((0.0, y, 0.0)))) for y in (0.0, 300.0))
    assert high.area_m2 == pytest.approx(low.area_m2) and low.area_m2 > 100


def test_roofs_the_tops_of_things_and_the_insides_of_blocks_are_not_reported():
    hall = box((10, 0.01, -10), (30, 8, 10), inward=True), box((15, 0, -3), (21, 3, 3))
    blocks = box((-20, 0, -5), (-10, 6, 5)), box((-8, 0, -3), (-2, 2, 3))
    outdoors = level_of(FLOOR, *blocks, spawn((0.0, 0.0, 0.0)))
    indoors = level_of(*hall, spawn((12.0, 0.01, 0.0)))
    for level in (outdoors, indoors):
        assert build(level, everywhere=True).areas_m2.sum() > survey(level).area_m2 + 30
        assert survey(level).unreachable_areas == []


def test_a_search_that_met_its_limit_claims_nothing(monkeypatch):
    monkeypatch.setattr(reach, "build", lambda level, everywhere, on_found: build(level, most=4200))
    walking = survey(course())
    assert not walking.complete and walking.unreachable_entities == [] and walking.area_m2 > 0
