import hashlib
import tomllib
from dataclasses import replace

import pytest
import shapely

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.level.making.brief import Brief, Coat, Wanted
from greylight.level.making.catalogue import MATERIALS, PIECES, ROLES, THEMES
from greylight.level.making.design import design
from greylight.level.making.site import is_pillar
from greylight.level.making.structures import STRUCTURES
from greylight.level.making.summary import shortfalls
from greylight.level.making.text import level_text
from greylight.limits import MAX_LAMPS, MAX_NEW_ROOMS
from greylight.materials.prompt import parse_prompt
from greylight.world.navigation.reach import survey

EVERYTHING = Brief(
    theme="dungeon",
    wanted=(
        *(Wanted(role, role) for role in ("tower", "pit", "arena", "pool")),
        Wanted("library", "library", gate="secret"),
    ),
    locks=2,
    lifts=1,
    rooms=9,
)


def level_of(made):
    return level_from_text(level_text(made), "made")


def test_a_seed_gives_the_same_file_on_every_machine():
    text = "".join(level_text(design(Brief(), seed)) for seed in range(3))
    text += level_text(design(EVERYTHING, 3))
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "9f938e9b5e520eb0"


@pytest.mark.parametrize(("brief", "seed"), [(Brief(), 0), (EVERYTHING, 1)])
def test_all_is_in_reach_and_a_bot_wins_by_way_of_every_lock(brief, seed):
    made = design(brief, seed)
    level = level_of(made)
    walking = survey(level)
    assert walking.complete and walking.unreachable_entities == walking.unreachable_areas == []
    world = gl.World(level)
    world.join("bot", bot=True)
    doors = [f"{lock.colour} door" for lock in made.layout.locks]
    assert doors and all(world.entity(door).locked for door in doors)
    while world.winner is None and world.tick < 64 * 180:
        world.step()
    assert world.winner == "bot"
    assert not any(world.entity(door).locked for door in doors)


@pytest.mark.parametrize("seed", range(5))
def test_a_level_has_what_makes_it_worth_playing(seed):
    made = design(Brief(), seed)
    layout, kinds = made.layout, [entity.kind for entity in made.spec.entity]
    assert layout.loops >= 1 and len(layout.hops(0)) == len(layout.rooms)
    assert any(layout.rise(way) for way in layout.ways)
    assert any(len(room.outline) > 4 for room in layout.rooms)
    assert any(map(is_pillar, made.spec.room)) and any(room.sky for room in made.spec.room)
    assert {"key", "door", "health", "ammo", "prop", "lamp"} <= set(kinds)
    assert (kinds.count("spawn"), kinds.count("goal")) == (4, 1)
    lamps = shapely.points([e.at[::2] for e in made.spec.entity if e.kind == "lamp"])
    assert all(shapely.Polygon(room.outline).contains(lamps).any() for room in layout.rooms)
    shut = [lock.room for lock in layout.locks]
    for lock in layout.locks:
        assert lock.key_room in layout.hops(0, shut) and lock.key_room != lock.room
        shut.remove(lock.room)
    assert layout.goal == layout.locks[-1].room


def test_the_file_says_what_the_design_holds_and_names_it_all():
    made = design(EVERYTHING, 2)
    text = level_text(made, ["A heading\nwith = a break\x1b"])
    data = tomllib.loads(text)
    for key, specs in (("room", made.spec.room), ("entity", made.spec.entity)):
        assert [table["name"] for table in data[key]] == [spec.name for spec in specs]
    assert text.startswith("# A heading with = a break") and "  # Vault: behind the blue" in text
    assert [note.text for note in level_of(made).notes if note.kind == "warning"] == []


@pytest.mark.parametrize("count", [1, 2, 3, 5, 14])
def test_it_has_as_many_rooms_as_were_asked_for(count):
    layout = design(Brief(rooms=count), count).layout
    assert layout.room_count == count and (layout.loops > 0 or count < 3)


def test_the_largest_level_keeps_to_the_limit_on_lamps():
    made = design(Brief(rooms=MAX_NEW_ROOMS, without=frozenset({"props", "pickups"})), 0)
    assert MAX_NEW_ROOMS < sum(entity.kind == "lamp" for entity in made.spec.entity) <= MAX_LAMPS


@pytest.mark.parametrize(
    ("feature", "found"),
    [
        ("pillars", lambda s: any(map(is_pillar, s.room)) or "columns" in str(s.entity)),
        ("beams", lambda s: " beams'" in str(s.entity)),
        ("stairs", lambda s: any(r.floor for r in s.room if not is_pillar(r))),
        ("sky", lambda s: any(room.sky for room in s.room)),
        ("goal", lambda s: any(entity.kind == "goal" for entity in s.entity)),
        ("pickups", lambda s: any(entity.kind == "health" for entity in s.entity)),
    ],
)
def test_what_is_refused_is_not_there(feature, found):
    brief = Brief(theme="industrial")
    without = frozenset({feature, *["courtyard"] * (feature == "sky")})
    assert found(design(brief, 4).spec)
    assert not found(design(replace(brief, without=without), 4).spec)


def test_a_vault_is_locked_and_holds_the_exit_beside_other_locked_rooms():
    wanted = (Wanted("vault", "vault"), Wanted("tower", "tower", gate="locked"))
    layout = design(Brief(rooms=5, wanted=wanted), 0).layout
    assert [layout.rooms[lock.room].name for lock in layout.locks] == ["tower", "vault"]
    assert layout.rooms[layout.goal].name == "vault"


def test_what_does_not_fit_is_owned_up_to():
    brief = Brief(rooms=1, lifts=1, having=frozenset({"loops"}))
    lifts, loops = shortfalls(brief, design(brief, 0))
    assert "0 lifts, not 1" in lifts and "loops" in loops
    assert shortfalls(EVERYTHING, design(EVERYTHING, 0)) == []


def test_coats_change_the_prompts_of_their_own_surfaces():
    coats = (Coat("mossy"), Coat("marble", "floor", has_kind=True), Coat("snowy", room="yard"))
    brief = Brief(theme="dungeon", wanted=(Wanted("courtyard", "yard"),), coats=coats)
    prompts = {dress.material: dress.prompt for dress in design(brief, 0).spec.dress}
    assert prompts["fine floor"] == "marble, mossy" and "marble" not in prompts["wall"]
    assert prompts["yard open floor"] == "meadow, mossy, snowy"
    assert all("mossy" in prompt for prompt in prompts.values())
    assert all(("snowy" in prompt) == name.startswith("yard") for name, prompt in prompts.items())


def test_the_catalogue_names_only_what_exists():
    for role in ROLES.values():
        assert role.structure in STRUCTURES and {role.middle, *role.by_walls} <= {None, *PIECES}
    for theme in THEMES.values():
        assert {*theme.swaps, *theme.swaps.values()} <= set(PIECES)
        assert all(not parse_prompt(" ".join(words)).ignored for words in theme.prompts.values())
    parts = [part for piece in PIECES.values() for part in piece.parts if part.kind == "prop"]
    assert {part.material for part in parts} <= set(MATERIALS)
