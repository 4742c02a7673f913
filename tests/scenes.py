"""Small levels with known answers, shared by the tests of light and drawing."""

import numpy as np

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.level.value import Entity, Level, Light, Material, Mesh, Node
from greylight.metrics.psnr import psnr
from greylight.scene.snapshot import PlayerPose

SIZE = (160, 90)

# A lit hall, and beyond a door in a short passage a vault with no lamp of its own.
HALL_AND_VAULT = """
[material.wet]
color = [0.3, 0.3, 0.3]
roughness = 0.1

[[room]]
outline = [[0, 0], [8, 0], [8, 6], [0, 6]]
floor_material = "wet"

[[room]]
outline = [[8, 2], [8.3, 2], [8.3, 4], [8, 4]]

[[room]]
outline = [[8.3, 0], [13, 0], [13, 6], [8.3, 6]]
floor_material = "wet"

[[entity]]
kind = "spawn"
at = [1, 0, 3]
yaw = 90

[[entity]]
name = "sign"
kind = "lamp"
at = [5, 2.2, 3]
color = "#ff0000"
intensity = 30

[[entity]]
name = "bulb"
kind = "lamp"
at = [2, 2.4, 1]
color = "#00ff00"
intensity = 10

[[entity]]
name = "gate"
kind = "door"
at = [8.15, 1.5, 3]
size = [0.2, 3, 2]

[[entity]]
name = "key"
kind = "key"
at = [2.2, 1.4, 3.3]
"""
IN_HALL = gl.Camera((1, 1.6, 3), (8, 1.2, 3))
IN_VAULT = gl.Camera((12.5, 1.6, 5), (8.3, 1.0, 2.5))


def hall_and_vault():
    return level_from_text(HALL_AND_VAULT, "hall")


def shoot(world, at, toward):
    world.join("shooter", at=at, toward=toward)
    world.step({"shooter": gl.Input(fire=True)})
    world.leave("shooter")


def open_gate(world, ticks=64):
    world.join("porter", at=(7, 0, 3), toward=(8.15, 1.5, 3))
    world.step({"porter": gl.Input(use=True)})
    world.leave("porter")
    for _ in range(ticks):
        world.step({})


def quad(corners, id_=1, name=None, uvs=None, **material):
    triangles = np.array([[0, 1, 2], [0, 2, 3]], np.int32)
    mesh = Mesh(np.array(corners, float), triangles, Material(**material), uvs=uvs)
    return Node(name or f"quad{id_}", id_, mesh)


def ground(half=20.0, y=0.0, **more):
    return quad([(-half, y, half), (half, y, half), (half, y, -half), (-half, y, -half)], **more)


def closed_box(half, **material):
    """Six walls about the origin."""
    square = np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)]) * half
    walls = [np.roll(square * (1, 1, side), axis, 1) for axis in range(3) for side in (1, -1)]
    return [quad(wall, id_, **material) for id_, wall in enumerate(walls, 1)]


def lamp(at, id_=100, **light):
    return Entity(f"lamp{id_}", "lamp", id_, at, light=Light(at, **light))


def level_of(*nodes, lamps=(), **more):
    return Level("test", tuple(nodes), tuple(lamps), **more)


def draw(level, camera, look="classic", size=SIZE, **more):
    with gl.Renderer(level, size, look, **more) as renderer:
        frame = renderer.draw(gl.World(level), camera)
    assert frame.look == look, renderer.warnings
    return frame


def pose(number=0, at=(0.0, 0.0, 0.0), yaw=0.0, pitch=0.0, **more):
    """A player who needs no world, called by her number."""
    eye = (at[0], at[1] + 1.6, at[2])
    return PlayerPose(str(number), 1_000_000 + number, at, eye, yaw, pitch, number, **more)


def same(look, first, second):
    """Whether two images are, as the second law means it. Only `dream` has a history."""
    return psnr(first, second) >= 35 if look == "dream" else np.array_equal(first, second)
