"""Small levels built by hand, and ways to drive a player through them."""

import random

import numpy as np

from greylight.level.levelfile import level_from_text
from greylight.level.value import Entity, Level, Mesh, Node
from greylight.scene.publish import snapshot_of
from greylight.world.inputs import Input
from greylight.world.world import World

_BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def quads(*faces):
    """A mesh of four-cornered faces."""
    triangles = [(4 * i, 4 * i + k, 4 * i + k + 1) for i in range(len(faces)) for k in (1, 2)]
    return Mesh(np.array(faces, float).reshape(-1, 3), np.array(triangles, np.int32))


def box(low, high, inward=False):
    xs, ys, zs = zip(low, high, strict=True)
    corners = [(x, y, z) for x in xs for y in ys for z in zs]
    return quads(*([corners[i] for i in face[:: -1 if inward else 1]] for face in _BOX_FACES))


def sheet(x, height=3):
    """A wall of no thickness across the x axis."""
    return quads([(x, 0, -20), (x, 0, 20), (x, height, 20), (x, height, -20)])


def ramp(x0, y0, x1, y1):
    return quads([(x0, y0, -20), (x0, y0, 20), (x1, y1, 20), (x1, y1, -20)])


FLOOR = ramp(-40, 0, 40, 0)


def spawn(at, yaw=0.0):
    return Entity("start", "spawn", 100, at, yaw=yaw)


def lamp(at, name="lamp", id=101, size=(0.0, 0.0, 0.0)):
    return Entity(name, "lamp", id, at, size)


def door(at=(3.0, 1.5, 0.0), size=(0.2, 3.0, 2.0), slide=(0.0, 3.0, 0.0)):
    return Entity("gate", "door", 102, at, size, slide=slide)


def level_of(*things, name="rig"):
    """A level of meshes and entities. Each door gets a solid box."""
    entities = [thing for thing in things if isinstance(thing, Entity)]
    meshes = [thing for thing in things if isinstance(thing, Mesh)]
    nodes = [Node(f"mesh{id}", id, mesh) for id, mesh in enumerate(meshes, 1)]
    for entity in entities:
        if entity.kind == "door":
            at, half = np.array(entity.at), np.array(entity.size) / 2
            nodes.append(Node(entity.name, entity.id, box(at - half, at + half)))
    return Level(name, tuple(nodes), tuple(entities))


def two_rooms():
    """Two closed rooms with a door between them, a step, and a lamp in each."""
    return level_of(
        box((-3, 0, -3), (9, 3, 3), inward=True),
        box((2.9, 0, -3), (3.1, 3, -1)),
        box((2.9, 0, 1), (3.1, 3, 3)),
        box((-3, 0, -3), (-1, 0.3, 0)),
        spawn((1.5, 0.0, 0.0), yaw=90.0),
        door(),
        lamp((0.0, 1.8, 2.0), size=(1.0, 1.0, 1.0)),
        lamp((6.0, 2.5, 0.0), "far lamp", 103),
    )


def world_with_ada(*things, at=(0, 0, 0), toward=None):
    """Unless told otherwise, she faces +x."""
    world = World(level_of(*things))
    world.join("ada", at=at, toward=toward or (at[0] + 1000, at[1] + 1.6, at[2]))
    return world


def run(world, ticks, **command):
    """Ada after each of some ticks with one input held."""
    states = []
    for _ in range(ticks):
        world.step({"ada": Input(**command)})
        states.append(world.player("ada"))
    return states


def chaos(seed, ticks):
    """Wild inputs, each held for a moment. Python promises that `random()` never changes."""
    draw = random.Random(seed).random
    for tick in range(ticks):
        if tick % 12 == 0:
            forward, strafe = 3 * draw() - 1, 2 * draw() - 1
            turn, pitch = 12 * draw() - 6, 3 * draw() - 1.5
        yield Input(forward, strafe, turn, pitch, draw() < 0.02, draw() < 0.3, draw() < 0.02)


def hall(*entities, game="", rules=None, at=(0, 0, 0)):
    """Ada in a level file's 20 m hall, facing +x. Each entity is the inside of a TOML table."""
    rows = "".join(f"{{ {entity} }},\n" for entity in entities)
    text = (
        "room = [{ outline = [[-10, -10], [10, -10], [10, 10], [-10, 10]], ceiling = 6 }]\n"
        f'entity = [\n{{ kind = "spawn", at = [-8, 0, -8] }},\n{rows}]\n[game]\n{game}'
    )
    world = World(level_from_text(text, "hall"), rules=rules)
    world.join("ada", at=at, toward=(at[0] + 1000, at[1] + 1.6, at[2]))
    return world


def seen(world, name="ada"):
    """A player as drawing sees them."""
    return next(pose for pose in snapshot_of(world).players if pose.name == name)
