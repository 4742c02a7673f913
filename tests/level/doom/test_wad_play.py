"""Players walk through imported maps."""

import pytest
from wadfiles import FORMATS, RISE, UNIT, Sketch, at, box, corridor, wad

import greylight as gl

ROOM, DOOR = (256, {}), (16, {"ceiling": 0, "tag": 7})
USED = 0x400  # a Hexen line's flag
WEST_WALL = (0, -64), (0, 64)


def across(x):
    """The line across a corridor that faces west."""
    return (x, 64), (x, -64)


class Walker:
    def __init__(self, sketch, folder, format="doom", start=None):
        self.level = gl.load_level(sketch.save(folder, format))
        self.world = gl.World(self.level)
        self.world.join("ada", **({"at": start, "toward": (999, 1.6, 0)} if start else {}))

    def go(self, seconds, forward=1.0, **keys):
        """Returns where she then is, in map units: east and height."""
        for _ in range(int(seconds * 64)):
            self.world.step({"ada": gl.Input(forward=forward, **keys)})
        x, y, _ = self.world.player("ada").position
        return x / UNIT, round(y / RISE)


@pytest.mark.parametrize("rise", [8, 16, 24])
def test_she_climbs_dooms_steps_into_dooms_gaps(tmp_path, rise):
    sketch = corridor((128, {}), (128, {"floor": rise, "ceiling": rise + 56}))
    east, height = Walker(sketch, tmp_path).go(2)
    assert east > 200 and height == rise


@pytest.mark.parametrize("keys", [{"floor": 25}, {"ceiling": 47}])
def test_and_no_higher_or_lower_ones(tmp_path, keys):
    assert Walker(corridor((128, {}), (128, keys)), tmp_path).go(2)[0] < 128


@pytest.mark.parametrize("format", FORMATS)
def test_a_blocking_line_stops_her_but_not_her_shots(tmp_path, format):
    sketch = corridor((128, {"ceiling": 256}), (128, {"ceiling": 256}))
    sketch.line(*across(128), flags=1)
    ada = Walker(sketch, tmp_path, format)
    ada.world.join("bob", at=at(200, 0))
    east, _ = ada.go(3, jump=True)
    assert east == pytest.approx(128 - 0.3 / UNIT, abs=0.5) and ada.go(1)[1] == 0
    ada.go(0.1, forward=0, fire=True)
    assert ada.world.player("bob").health < 100


def test_she_cannot_jump_out_over_a_low_wall_under_the_sky(tmp_path):
    sky = {"above": "F_SKY1"}
    sketch = corridor((128, sky), (16, sky | {"floor": 16, "ceiling": 16}))
    assert Walker(sketch, tmp_path).go(3, jump=True)[0] < 128


@pytest.mark.parametrize("format", FORMATS)
def test_a_door_opens_by_hand_while_she_leans_on_it(tmp_path, format):
    sketch = corridor(ROOM, DOOR, ROOM)
    keys = {"special": 1} if format == "doom" else {"special": 12, "flags": USED}
    sketch.line(*across(256), **keys)
    ada = Walker(sketch, tmp_path, format)
    assert ada.go(2)[0] < 256
    assert ada.go(2, use=True)[0] > 300
    assert ada.level.of_kind("door")[0].slide == pytest.approx((0, 124 * RISE, 0))


def test_udmf_in_dooms_namespace_has_dooms_specials(tmp_path):
    sketch = corridor(ROOM, DOOR, ROOM)
    sketch.line(*across(256), special=1)
    for namespace, doors in (("Doom", 1), ("zdoom", 0)):
        (tmp_path / "a.wad").write_bytes(wad(sketch.lumps("udmf", namespace=namespace)))
        assert len(gl.load_level(tmp_path / "a.wad").of_kind("door")) == doors


@pytest.mark.parametrize(
    ("format", "keys"),
    [
        ("doom", {"special": 28}),
        ("doom", {"special": 0x3800 | 0x40 | 6}),
        ("hexen", {"special": 13, "flags": USED, "args": (0, 16, 150, 129)}),
    ],
)
def test_a_locked_door_needs_its_key(tmp_path, format, keys):
    sketch = corridor(ROOM, DOOR, ROOM)
    sketch.line(*across(256), **keys)
    sketch.thing(38, 16, 0)
    ada = Walker(sketch, tmp_path, format)
    assert ada.go(3, use=True)[0] < 256
    ada.go(2, forward=-1)
    assert ada.go(3, use=True)[0] > 300
    assert ada.level.of_kind("door")[0].key == "red key"


def test_a_door_whose_key_is_missing_is_not_locked(tmp_path):
    sketch = corridor(ROOM, DOOR, ROOM)
    sketch.line(*across(256), special=26)
    ada = Walker(sketch, tmp_path)
    assert ada.go(3, use=True)[0] > 300
    assert any("no blue key" in note.text for note in ada.level.notes)


@pytest.mark.parametrize(("near", "far", "key"), [(28, 1, "red key"), (1, 28, None)])
def test_a_door_locked_on_one_face_goes_by_the_face_that_is_met(tmp_path, near, far, key):
    sketch = corridor(ROOM, DOOR, ROOM)
    sketch.line(*across(256), special=near)
    sketch.line(*across(272)[::-1], special=far)
    sketch.thing(13, 16, 0)
    assert gl.load_level(sketch.save(tmp_path)).of_kind("door")[0].key == key


@pytest.mark.parametrize("special", [103, 63, 0x3C00 | 0x20 | 2])
def test_a_switch_opens_a_far_door(tmp_path, special):
    sketch = corridor(ROOM, DOOR, ROOM)
    sketch.line(*WEST_WALL, special=special, tag=7)
    ada = Walker(sketch, tmp_path)
    assert ada.go(1, use=False)[0] < 256 and ada.go(2, use=True)[0] < 256
    ada.go(2, forward=-1)
    ada.go(0.1, forward=0, use=True)
    assert ada.go(3)[0] > 300


def test_walking_over_a_line_opens_a_door(tmp_path):
    sketch = corridor((128, {}), (128, {}), DOOR, ROOM)
    sketch.line(*across(128), special=2, tag=7)
    assert Walker(sketch, tmp_path).go(3)[0] > 300
    assert Walker(sketch, tmp_path, start=at(200, 0)).go(3, use=True)[0] < 256


def test_a_short_cut_opens_from_its_own_side_only(tmp_path):
    sketch = corridor(ROOM, DOOR, ROOM)
    sketch.line(*across(272)[::-1], special=1)
    assert Walker(sketch, tmp_path).go(3, use=True)[0] < 256
    assert Walker(sketch, tmp_path, start=at(400, 0)).go(3, forward=-1)[0] < 200


def test_a_lift_comes_down_and_takes_her_up(tmp_path):
    tall = {"ceiling": 256}
    sketch = corridor(
        (128, tall), (64, tall | {"floor": 96, "tag": 7}), (256, tall | {"floor": 96})
    )
    sketch.line(*across(128), special=62, tag=7)
    ada = Walker(sketch, tmp_path)
    assert ada.go(1) == (pytest.approx(118, abs=1), 0)
    ada.go(0.1, use=True)
    east, height = ada.go(6)
    assert east > 300 and height == 96


@pytest.mark.parametrize(
    ("special", "floor", "ends_at"),
    [(38, 96, 0), (36, 96, 8), (119, -96, 0), (58, -40, -16), (5, 128, 0), (0x6000 | 0x80, 96, 0)],
)
def test_a_floor_moves_to_where_doom_sends_it(tmp_path, special, floor, ends_at):
    sketch = corridor((96, {}), (160, {}), (256, {"floor": floor, "tag": 7}), (8, {"ceiling": 0}))
    sketch.line(*across(96), special=special, tag=7)
    east, height = Walker(sketch, tmp_path).go(3)
    assert east > 400 and height == ends_at


def test_a_floor_that_she_raises_from_on_top_carries_her(tmp_path):
    sketch = corridor((128, {"tag": 7, "ceiling": 256}), (256, {"floor": 96, "ceiling": 256}))
    sketch.line(*WEST_WALL, special=18, tag=7)
    ada = Walker(sketch, tmp_path, start=at(32, 0))
    assert ada.go(2, forward=0, use=True)[1] == 96


def test_stairs_rise_and_can_be_climbed(tmp_path):
    steps = [(32, {"tag": 7 * (number == 0)}) for number in range(3)]
    sketch = corridor((96, {}), (160, {}), *steps, (128, {"floor": 64, "below": "FLAT1"}))
    sketch.line(*across(96), special=100, tag=7)
    ada = Walker(sketch, tmp_path)
    assert sorted(round(door.slide[1] / RISE) for door in ada.level.of_kind("door")) == [16, 32, 48]
    assert ada.go(4)[1] == 64


def test_a_key_on_a_sinking_pedestal_is_had_once_it_has_sunk(tmp_path):
    sketch = corridor((96, {}), (160, {}), (64, {"floor": 64, "tag": 7}))
    sketch.line(*across(96), special=38, tag=7)
    sketch.thing(5, 288, 0)
    early, late = Walker(sketch, tmp_path, start=at(200, 0)), Walker(sketch, tmp_path)
    early.go(2), late.go(3)
    assert [len(one.world.player("ada").keys) for one in (early, late)] == [0, 1]


def test_a_key_that_doom_takes_through_a_railing_is_taken(tmp_path):
    sketch = corridor((128, {}), (128, {}))
    sketch.line(*across(128), flags=1)
    sketch.thing(5, 128 + 18, 0)
    ada = Walker(sketch, tmp_path)
    assert ada.go(1)[0] < 128 and ada.world.player("ada").keys


def test_what_a_monsters_death_would_open_opens_by_hand(tmp_path):
    sketch = corridor(ROOM, (16, {"floor": 128, "tag": 666}), (128, {}), (128, {}))
    sketch.line(*across(400), special=19, tag=666)
    assert Walker(sketch, tmp_path).go(3, use=True)[0] > 300


@pytest.mark.parametrize(("line", "special"), [(across(256), 52), (across(512), 11)])
def test_an_exit_wins(tmp_path, line, special):
    sketch = corridor(ROOM, ROOM)
    sketch.line(*line, special=special)
    ada = Walker(sketch, tmp_path)
    ada.go(0.8)
    assert ada.world.winner is None
    ada.go(3)
    assert ada.world.winner == "ada"


@pytest.mark.parametrize(("format", "special"), [("doom", 5), ("doom", 64), ("udmf", 69)])
def test_a_harmful_floor_hurts_only_those_on_it(tmp_path, format, special):
    sketch = Sketch()
    sketch.room(box(-64, -64, 576, 576))
    corner = [(0, 0), (0, 512), (128, 512), (128, 128), (512, 128), (512, 0)]
    sketch.room(corner, inside=0, special=special)
    sketch.room(box(256, 32, 320, 96), floor=8, inside=1)
    sketch.thing(1, 300, 300)
    world = gl.World(gl.load_level(sketch.save(tmp_path, format)))
    places = {"arm": at(64, 450), "leg": at(450, 64), "dry": at(300, 300), "isle": at(288, 64, 8)}
    for name, place in places.items():
        world.join(name, at=place)
    for _ in range(128):
        world.step()
    lost = [100 - world.player(name).health for name in places]
    assert lost == [pytest.approx(11, abs=2), pytest.approx(11, abs=2), 0, 0]


def test_starts_and_pickups(tmp_path):
    sketch = corridor((512, {}))
    for kind, x, flags in [
        (11, 400, 7), (2, 300, 7), (1, 200, 7), (3, 9000, 7), (2012, 100, 7), (2048, 120, 7),
        (2011, 140, 4), (2007, 160, 23), (3001, 180, 7),
    ]:  # fmt: skip
        sketch.thing(kind, x, 0, angle=180, flags=flags)
    sketch.line(*WEST_WALL, special=97)
    level = gl.load_level(sketch.save(tmp_path))
    assert [(s.at, s.yaw) for s in level.of_kind("spawn")] == [
        (at(x, 0), -90) for x in (200, 300, 400)
    ]
    assert [(e.kind, e.amount) for e in level.entities if e.amount] == [
        ("health", 25),
        ("ammo", 50),
    ]
    skipped = [note.text for note in level.notes if note.kind == "skipped"]
    assert skipped == ["1 monster, 1 walled-in start.", "Lines that teleport (1)."]


def test_a_map_with_no_start_is_given_one(tmp_path):
    sketch = corridor(ROOM)
    sketch.things.clear()
    (spawn,) = gl.load_level(sketch.save(tmp_path)).of_kind("spawn")
    assert spawn.placed and spawn.at[1] == pytest.approx(0)
