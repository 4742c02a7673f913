"""No input takes a player through a wall, with things about that move, carry and break."""

import random

import numpy as np
import pytest
from geometry.reference import distances
from world.rigs import chaos

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.level.value import merged
from greylight.world.world import live_of


def machine_room(seed):
    """Lifts run into the walls and the ceiling, and doors slide every way, in a small room."""
    draw = random.Random(seed).uniform

    def spot(y, spread=2.5):
        return [draw(-spread, spread), y, draw(-spread, spread)]

    rows = [
        'kind = "spawn", at = [-2.5, 0, -2.5]',
        f'kind = "lift", at = {spot(0.1, 1)}, to = {spot(3.3)}, speed = {draw(1, 8)}',
        f'kind = "lift", at = [2, 0.1, 2], to = {spot(draw(0.1, 1.5), 4)}, speed = {draw(1, 8)}',
        f'kind = "lift", at = {spot(2.6)}, to = {spot(-0.3)}, size = [1.5, 0.6, 1.5], speed = 6',
        f'kind = "door", at = {spot(1.2, 1)}, size = [0.1, 2.4, 1.5], yaw = {draw(0, 90)}',
        f'kind = "door", at = {spot(1.2, 1)}, size = [1.5, 2.4, 0.1], slide = {spot(0.2)}',
        f'kind = "wall", at = {spot(1, 1)}, size = [0.05, 2, 1], yaw = {draw(0, 90)}, health = 200',
        f'kind = "prop", at = {spot(0.4, 1.5)}, size = 0.8, health = 60',
    ]
    room = "{ outline = [[-3, -3], [3, -3.4], [3.3, 3], [-3, 3]], ceiling = 3.6 }"
    entities = "".join(f"{{ {row} }},\n" for row in rows)
    return level_from_text(f"room = [{room}]\nentity = [\n{entities}]", "machine room")


@pytest.mark.parametrize("seed", range(8))
def test_no_input_takes_a_player_into_anything(seed):
    level = machine_room(seed)
    world, names = gl.World(level, seed), ["ada", "bob", "cy"]
    for name in names:
        world.join(name)
    world.join("bot", bot=True)
    live, paths, moved = live_of(world), [], set()
    solids = {}
    for id in {node.id for node in level.nodes if node.solid}:
        positions, triangles = merged([node for node in level.nodes if node.id == id])
        solids[id] = positions[triangles]
    for commands in zip(*(chaos(3 * seed + n, 1200) for n in range(3)), strict=True):
        world.step(dict(zip(names, commands, strict=True)))
        feet = np.array([player.position for player in world.players])
        paths.append(feet)
        moved |= {id for id, _ in world.openness}
        if world.tick % 4 == 0:
            now = [tris + live.offset(id) for id, tris in solids.items() if id not in world.broken]
            axis = np.concatenate([feet + np.array([0, height, 0]) for height in (0.3, 0.9, 1.5)])
            assert distances(axis, np.concatenate(now)).min() > 0.29, world.tick
    x, y, z = np.array(paths).T
    assert x.min() > -2.71 and z.max() < 2.71 and y.min() > -0.01 and y.max() < 1.81
    assert len(moved) >= 3
