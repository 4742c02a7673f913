import numpy as np
import pytest
from mapfiles import box, entity, metres, room, start

import greylight as gl
from greylight.level.importing.treads import STRIDE_M
from greylight.world.navigation.reach import survey
from greylight.world.sliding import STEP_M

M = 1 / 31


def joined(level):
    world = gl.World(level)
    world.join("ada")
    return world


def run(world, ticks, **inputs):
    for _ in range(ticks):
        world.step({"ada": gl.Input(**inputs)})
    return world.player("ada")


def leaf(y0, y1, **keys):
    return entity("func_door", box((64, y0, 0), (80, y1, 192), "door1"), **keys)


@pytest.mark.parametrize(("angle", "way"), [(0, (1, 0)), (90, (0, 1)), (225, (-1, -1))])
@pytest.mark.parametrize("z", [24, 0, 100, -8])
def test_a_start_stands_on_the_floor_and_faces_its_angle(built, angle, way, z):
    level = built(room(), start(z=z, angle=angle))
    assert level.entities[0].at == pytest.approx((0, 0, 0))
    x, _, z = run(joined(level), 32, forward=1).position
    assert np.array([x, -z]) / np.hypot(x, z) == pytest.approx(way / np.hypot(*way), abs=1e-6)


def test_the_single_player_start_comes_first(built):
    level = built(room(), entity("info_player_deathmatch", origin=(-99, 0, 24)), start(99))
    assert [round(spawn.at[0] / M) for spawn in level.of_kind("spawn")] == [99, -99]


def test_a_player_fits_where_quakes_does(built):
    walls = [((64, -256, 56), (96, 256, 192)), ((64, 16, 0), (96, 256, 56))]
    walls.append(((64, -256, 0), (96, -16, 56)))
    level = built(room() + [box(*wall) for wall in walls], start())
    assert run(joined(level), 96, forward=1).position[0] > 128 * M


@pytest.mark.parametrize(("rise", "climbs"), [(8, True), (16, True), (18, True), (20, False)])
@pytest.mark.parametrize("angle", [0, 30])
def test_a_player_walks_up_quakes_stairs_and_no_steeper(built, rise, climbs, angle):
    assert STRIDE_M < STEP_M
    stairs = [box((48 + 16 * n, -256, 0), (256, 256, rise * (n + 1))) for n in range(4)]
    player = run(joined(built(room() + stairs, start(angle=angle))), 128, forward=1)
    assert player.position[1] == pytest.approx(4 * rise * M if climbs else 0, abs=0.02)


def pool(texture):
    bank = box((64, -256, 0), (256, 256, 112))
    return [*room(), bank, box((-256, -256, 0), (64, 256, 96), texture)]


def test_a_player_sinks_in_a_pool_and_climbs_out_at_its_bank(built):
    world = joined(built(pool("*water1"), start(-99, z=130)))
    assert run(world, 64).position[1] == pytest.approx(0, abs=0.01)
    player = run(world, 256, forward=1)
    assert player.position[1] == pytest.approx(112 * M, abs=0.01) and player.health == 100
    assert run(joined(built(pool("trigger"), start(-99))), 256, forward=1).position[1] < 0.01


@pytest.mark.parametrize(("texture", "damage"), [("*lava1", 50), ("*slime0", 10)])
def test_lava_and_slime_harm_those_in_them(built, texture, damage):
    assert run(joined(built(pool(texture), start(-99))), 62).health == 100 - damage
    assert run(joined(built(pool(texture), start(66, z=136))), 62).health == 100


@pytest.mark.parametrize(
    ("keys", "slide"),
    [
        ({"angle": -1}, (0, 0, 184)),
        ({"angle": -2, "lip": 2}, (0, 0, -190)),
        ({"angle": 270, "lip": -8}, (0, -72, 0)),
        ({"angles": (0, 90, 0)}, (0, 56, 0)),
        ({"angle": 90, "spawnflags": 1}, (0, -56, 0)),
    ],
)
def test_a_door_slides_by_its_angle_and_lip(built, keys, slide):
    (door,) = built(room(), leaf(0, 64, **keys)).entities
    assert door.slide == pytest.approx(metres(*slide))
    assert door.at == pytest.approx(metres(72, 88 if "spawnflags" in keys else 32, 96))


def test_both_leaves_share_a_lock_that_the_key_opens(built):
    leaves = leaf(-256, 0, angle=270, spawnflags=8), leaf(0, 256, angle=90)
    keyless = built(room(), start(), *leaves)
    assert "item_key2" in keyless.warnings[0] and not keyless.of_kind("door")[0].key
    for x, passes in ((-200, False), (20, True)):
        level = built(room(), start(-40), *leaves, entity("item_key2", origin=(x, 0, 24)))
        assert [door.key for door in level.of_kind("door")] == ["gold key"] * 2
        assert (run(joined(level), 192, forward=1, use=True).position[0] > 99 * M) == passes


def test_a_button_opens_both_leaves_through_a_relay(built):
    level = built(
        room(), start(),
        leaf(-256, 0, angle=270, targetname="gate", wait=-1), leaf(0, 256, angle=90),
        entity("trigger_relay", origin=(0, 0, 9), targetname="a", target="gate", target2="a"),
        entity("func_button", box((-40, -16, 32), (-32, 16, 64)), angle=180, target="a"),
    )  # fmt: skip
    world = joined(level)
    run(world, 1, use=True)
    run(world, 640)
    assert [world.entity(door.name).open for door in level.of_kind("door")] == [True, True]
    assert world.entity("gate").open and level.of_kind("switch")[0].once


def test_a_platform_waits_below_and_carries_a_rider_up(built):
    plat = entity("func_plat", box((-48, -48, 88), (48, 48, 96)), height=88)
    world = joined(built(room(), start(z=32), plat))
    assert world.player("ada").position[1] == pytest.approx(8 * M, abs=0.01)
    assert run(world, 128).position[1] == pytest.approx(96 * M, abs=0.01)


def test_a_broad_door_that_is_sent_up_is_a_lift(built):
    door = entity("func_door", box((-48, -48, 0), (48, 48, 8)), angle=-1, lip=-56, targetname="up")
    trigger = entity("trigger_once", box((-9, -9, 9), (9, 9, 64), "trigger"), target="up")
    world = joined(built(room(), start(z=32), door, trigger))
    assert run(world, 192).position[1] == pytest.approx(72 * M, abs=0.01)


def test_triggers_hurt_break_walls_and_end_the_round(built):
    def volume(x):
        return box((x, -99, 0), (x + 8, 99, 99), "trigger")

    level = built(
        room(), start(),
        entity("trigger_hurt", volume(32), dmg=8),
        entity("trigger_multiple", volume(64), killtarget="bar", message="Hello\\nthere"),
        entity("func_wall", box((120, -256, 0), (128, 256, 192)), targetname="bar"),
        entity("trigger_changelevel", volume(200), map="e1m2"),
    )  # fmt: skip
    world = joined(level)
    assert 90 < run(world, 128, forward=1).health < 100
    assert world.entity("bar").broken and world.winner == "ada"
    assert [e.message for e in level.entities if e.message] == ["Hello there"]


def test_items_drop_to_the_floor_and_a_taken_one_sets_off_its_target(built):
    level = built(
        room(), start(-99), leaf(-256, 256, angle=-1, targetname="gate"),
        entity("item_health", origin=(-16, -16, 50), spawnflags=2),
        entity("weapon_nailgun", origin=(-31, 0, 24), target="gate"),
        entity("monster_dog", origin=(0, 99, 24)),
    )  # fmt: skip
    (health,), (ammo,) = level.of_kind("health"), level.of_kind("ammo")
    assert health.amount == 100 and health.at == pytest.approx((0, 0.2, 0))
    assert ammo.at == pytest.approx((-1, 0.2, 0), abs=0.01)
    assert run(joined(level), 192, forward=1).position[0] > 99 * M
    assert any("1 monster_dog" in note.text for note in level.notes)


@pytest.mark.parametrize(
    ("name", "lamps", "doors"),
    [("librequake_lq_e0m1", 77, 9), ("librequake_old_start", None, 2), ("qodot_groups", 0, 0)],
)
def test_real_maps_load_and_spawn_on_a_floor(corpus, name, lamps, doors):
    level = gl.load_level(corpus / "levels" / f"{name}.map")
    assert not level.warnings and len(level.of_kind("door")) == doors
    assert lamps in (None, len(level.of_kind("lamp")))
    world = gl.World(level)
    for spawn in level.of_kind("spawn"):
        world.join(spawn.name)
    for _ in range(32):
        world.step()
    for spawn in level.of_kind("spawn"):
        assert world.player(spawn.name).position == pytest.approx(spawn.at, abs=0.15)
    if lamps:
        assert not [e for e in survey(level).unreachable_entities if e.kind in ("key", "goal")]


@pytest.mark.parametrize(("underside", "climbs"), [(104, True), (60, False)])
def test_a_deck_can_be_climbed_onto_and_a_sunken_tunnel_stays_open(built, underside, climbs):
    bank = box((64, -256, underside), (256, 256, 112))
    level = built([*room(), bank, box((-256, -256, 0), (256, 256, 96), "*water")], start(-99))
    x, y, _ = run(joined(level), 256, forward=1).position
    assert x > 200 * M and y == pytest.approx(112 * M if climbs else 0, abs=0.01)
