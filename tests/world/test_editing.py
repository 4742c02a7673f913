"""What an edit of its level leaves of a world, in play, in a save and in a replay."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest
from world.edits import HALL, OUTLINE, SHRUNK, level_of
from world.recordings import FIXTURES, played
from world.rigs import chaos

import greylight as gl
from greylight.world import marks, sanity, saves
from greylight.world.editing import Edit, put, relevel
from greylight.world.replay.playback import Playback
from greylight.world.replay.reader import Replay
from greylight.world.replay.recorder import Recorder

LAMP = "[[entity]]\nkind = 'lamp'\nat = [{}, 2.5, 1]\n"
SHIFTED = LAMP.format(1) + HALL  # every id is one more
NORTH_WALL, EAST_WALL, CRATE, TARGET = (5, 1, 0), (12, 1, 3), (7, 0.5, 1.5), (9.5, 1.6, 4)


def shoot(world, *points, at=(7, 0, 4)):
    for point in points:
        world.join("gun", at=at, toward=point)
        world.step({"gun": gl.Input(fire=True)})
        world.leave("gun")


def idle(world, ticks):
    for _ in range(ticks):
        world.step()


def lived_in():
    """Ada has the key and has unlocked the gate. The lamp is broken, and three marks made."""
    world = gl.World(level_of(HALL))
    world.join("ada", at=(2, 0, 6))
    shoot(world, NORTH_WALL, EAST_WALL, CRATE, TARGET)
    put(world, "ada", (3, 0, 7), 90)
    world.step({"ada": gl.Input(use=True, pitch=10)})
    idle(world, 10)
    return world


def by_name(world):
    names = {entity.id: entity.name for entity in world.level.entities}
    ada = world.player("ada")
    things = [world.entity(name) for name in ("target", "gate", "brass", "crate")]
    return (
        [msgspec.structs.replace(thing, id=0) for thing in things],
        msgspec.structs.replace(ada, keys=[names[id] for id in ada.keys]),
        [(names.get(mark.id), mark.position) for mark in world.marks],
    )


def test_all_stays_as_it_was_when_every_id_shifts():
    world = lived_in()
    before, ids = by_name(world), world.broken
    target, gate, brass, crate = before[0]
    assert target.broken and 0 < gate.openness < 1 and not gate.locked and brass.gone
    assert crate.health == 80 and len(world.marks) == 3
    relevel(world, level_of(SHIFTED))
    assert by_name(world) == before and world.broken != ids
    assert sanity.fault(world.state, world.level) is None


def test_the_state_of_what_is_gone_or_changed_goes_with_it():
    world = lived_in()
    text = HALL.replace("key = 'brass'\n", "").replace("kind = 'key'", "kind = 'ammo'")
    text = text.replace("health = 100", "health = 10") + "[game]\nhealth = 40\n"
    relevel(world, level_of(text))
    ada = world.player("ada")
    assert (ada.keys, ada.health, ada.ammo, world.entity("crate").health) == ((), 40, 50, 1)
    assert sanity.fault(world.state, world.level) is None


def test_a_lamp_stays_broken_when_it_is_renamed_or_numbered_anew():
    world = gl.World(level_of(LAMP.format(1) + LAMP.format(3) + LAMP.format(5) + HALL))
    shoot(world, (3, 2.5, 1), TARGET)
    relevel(world, level_of(LAMP.format(3) + LAMP.format(5) + HALL.replace("target", "bulb")))
    broken = [world.entity(name).broken for name in ("lamp-1", "lamp-2", "bulb")]
    assert broken == [True, False, True]


def test_marks_move_with_their_thing_and_go_with_their_wall():
    world = lived_in()
    relevel(world, level_of(SHRUNK.replace("at = [7, 0.5, 1]", "at = [8, 0.5, 2]")))
    places = [mark.position for mark in world.marks]
    np.testing.assert_allclose(places, [NORTH_WALL, (8, 0.5, 2.5)], atol=1e-9)
    assert world.marks[1].id == world.entity("crate").id
    doorway = "[[room]]\noutline = [[4, -3], [6, -3], [6, 0], [4, 0]]\n"
    relevel(world, level_of(SHRUNK.replace("at = [7, 0.5, 1]", "at = [8, 0.5, 2]") + doorway))
    assert [mark.id for mark in world.marks] == [world.entity("crate").id]


def test_marks_carried_ahead_give_the_same_world_as_marks_carried_at_once():
    early, late, level = lived_in(), lived_in(), level_of(LAMP.format(1) + SHRUNK)
    edit = Edit(early.level, level, early.state.marks)
    for world in (early, late):
        shoot(world, (6, 2, 0), (12, 2, 5))
    edit.apply(early)
    relevel(late, level)
    assert early.digest() == late.digest() and len(early.marks) == 3


def inside(keys):
    return HALL + f"[[room]]\noutline = [[10, 3], [11.5, 3], [11.5, 5], [10, 5]]\n{keys}\n"


def heights(floor, ceiling):
    return HALL.replace("floor = 0.0\nceiling = 4.0", f"floor = {floor}\nceiling = {ceiling}")


def block(size):
    return HALL + f"[[entity]]\nkind = 'prop'\nat = [10.3, {size[1] / 2}, 4]\nsize = {size}\n"


@pytest.mark.parametrize(
    ("text", "height", "most_aside_m"),
    [
        (heights(0.2, 4), 0.2, 0),
        (heights(1.2, 4), 1.2, 0),
        (heights(3, 7), 3, 0),
        (heights(-1, 4), -1, 0),
        (heights(-6, -2), -6, 0),  # and not on the roof
        (SHRUNK, 0, 0.75),
        (HALL.replace(OUTLINE, "[[0, 0], [10.4, 0], [10.4, 8], [0, 8]]"), 0, 0.21),
        (HALL.replace(OUTLINE, "[[0, 0], [5, 0], [5, 8], [0, 8]]"), 0, 6.5),  # not onto the crate
        (inside("floor = 0.8"), 0.8, 0),
        (inside("floor = 4.0"), 0, 0.75),  # a pillar
        (inside("ceiling = 1.2"), 0, 0.75),
        (block([2, 1, 2]), 1, 0),
        (block([2, 3.5, 2]), 0, 1.5),  # hollow, with no room on top
    ],
    ids=range(13),
)
def test_a_player_is_set_down_nearby(text, height, most_aside_m):
    world = gl.World(level_of(HALL))
    for name in ("ada", "away"):
        world.join(name, at=(10.3, 0, 4), toward=(0, 1, 0))
    world.leave("away", park=True)
    was = world.player("ada")
    relevel(world, level_of(text))
    world.join("away")
    idle(world, 40)
    for now in world.players:
        x, y, z = now.position
        assert now.on_ground and y == pytest.approx(height, abs=0.002)
        assert np.hypot(x - 10.3, z - 4) <= most_aside_m + 1e-6
        assert (now.yaw, now.pitch) == (was.yaw, was.pitch)
    assert most_aside_m == 0 or world.player("ada").position != was.position


def test_a_player_far_from_all_that_is_left_goes_to_the_spawn():
    world = gl.World(level_of(HALL))
    world.join("ada")
    far = "[[room]]\noutline = [[90, 0], [94, 0], [94, 4], [90, 4]]\n"
    relevel(world, level_of(far + "[[entity]]\nkind = 'spawn'\nat = [92, 0, 2]\n"))
    assert world.player("ada").position == world.player("ada").home == (92, 0, 2)


def test_faces_that_were_always_turned_over_move_nobody():
    def flipped(text):
        level = level_of(text)
        meshes = (replace(n.mesh, triangles=n.mesh.triangles[:, ::-1]) for n in level.nodes)
        nodes = tuple(replace(n, mesh=mesh) for n, mesh in zip(level.nodes, meshes, strict=True))
        return replace(level, nodes=nodes)

    world = gl.World(flipped(HALL))
    was = world.join("ada", at=(10.3, 0, 4))
    relevel(world, flipped(SHIFTED))
    assert world.player("ada") == was


def test_put_finds_the_floor_and_refuses_nonsense():
    world = gl.World(level_of(inside("floor = 0.8")))
    world.join("ada")
    put(world, "ada", (11, 0, 4), 450)
    assert world.player("ada").position == pytest.approx((11, 0.8, 4))
    assert world.player("ada").yaw == 90
    for at, yaw in [((0, float("nan"), 0), 0), ((0, 0, 0), float("inf"))]:
        with pytest.raises(gl.GreylightError, match="Give"):
            put(world, "ada", at, yaw)


def test_a_save_of_an_edited_level_resumes_on_the_level_as_its_file_has_it(tmp_path):
    """The fixture is `lived_in()` with `edited=True`. Never make it again."""
    saves.write(tmp_path / "a.save", (world := lived_in()).state, world.level, edited=True)
    filed = level_of(LAMP.format(1) + SHRUNK)
    relevel(world, filed)
    assert saves.resumed(tmp_path / "a.save", filed) == (world.state, True)
    world.restore(saves.resumed(FIXTURES / "save-3.save", filed)[0])
    assert world.entity("target").broken and world.entity("brass").gone and len(world.marks) == 2
    with pytest.raises(gl.GreylightError, match="has changed"):
        gl.World.load(tmp_path / "a.save", filed)
    with pytest.raises(gl.GreylightError, match="another level"):
        saves.resumed(tmp_path / "a.save", replace(filed, name="other"))


def record_a_drag(path, edits, ticks_each):
    """The east wall goes to and fro under fire. Gives the digest and the width at each tick."""
    world, seen = gl.World(level_of(HALL), seed=3), []
    world.join("ada")
    with Recorder(world, path, pytest.fail):
        for number, command in enumerate(chaos(1, edits * ticks_each)):
            if number % ticks_each == 0:
                width = 12 - (edit := number // ticks_each) % 9 / 4
                text = HALL.replace(OUTLINE, OUTLINE.replace("12", str(width)))
                relevel(world, level_of(LAMP.format(1) * (edit % 2) + text))
            if number % 100 == 50:
                put(world, "ada", (9, 0, 3), number)
            seen.append((world.digest(), width))
            world.step({"ada": command})
    return seen


def test_a_replay_goes_through_a_hundred_edits(tmp_path):
    seen = record_a_drag(path := tmp_path / "a.replay", edits=100, ticks_each=4)
    whole = played(path)
    assert not whole.differences and whole.replay.edits == 100 and not whole.replay.warnings
    assert marks.count(whole.world.state.marks) > 5
    assert path.stat().st_size < 100 * 2_000
    for tick in (0, 255, 256, 399):
        world = Playback(Replay(path), tick=tick).world
        assert (world.digest(), world.level.vertices[:, 0].max()) == seen[tick]


def test_the_replay_of_version_2_plays_wherever_it_is_cut(tmp_path):
    """The fixture is `record_a_drag(path, 6, 50)`. Never make it again."""
    data = (FIXTURES / "replay-2.replay").read_bytes()
    whole = played(FIXTURES / "replay-2.replay")
    assert (whole.replay.edits, whole.world.tick) == (6, 300)
    assert whole.world.level.vertices[:, 0].max() == 10.75
    starts = [at for at in range(len(data)) if data.startswith(b"Greylight level", at)]
    for end in range(starts[2] - 60, starts[2] + 1_500, 120):
        (tmp_path / "cut").write_bytes(data[:end])
        assert played(tmp_path / "cut").replay.edits in (1, 2)
