"""Stills of the dream look, for `make_pictures.py`."""

import math
from itertools import permutations

import numpy as np
from PIL import Image

import greylight as gl
from greylight.world.bots.names import add_bots
from greylight.world.world import live_of

PLACES = (
    ("vault", "tech"), ("industrial", "factory"), ("dungeon", "castle"),
    ("alley", "brick"), ("dungeon", "temple"), ("vault", "desert"),
)  # fmt: skip
APART_M, AHEAD, FIRST_TICK = (3, 5), math.cos(math.radians(20)), 200


def facing_an_opponent(world):
    for own, other in permutations(world.players, 2):
        way = np.subtract(other.eye, own.eye)
        apart, ahead = np.linalg.norm(way), gl.Camera.facing(own.eye, own.yaw, 0).axes[2]
        is_near = APART_M[0] < apart < APART_M[1] and way @ ahead > AHEAD * apart
        is_calm = other.health and own.health == 100 and abs(own.pitch) < 10
        if is_near and is_calm and not live_of(world).collision.ray(own.eye, way / apart, apart):
            return own.name
    return None


def meetings(size, scratch):
    """In each theme, the view of the first bot to come face to face with another."""
    for seed, (name, theme) in enumerate(PLACES):
        world = gl.World(gl.load_level(name), seed=seed)
        add_bots(world, 7)
        while world.tick < FIRST_TICK or not (viewer := facing_an_opponent(world)):
            world.step()
        (style := scratch / f"{theme}.toml").write_text(f'dream = "{theme}"')
        with gl.Renderer(world.level, size, "dream", style) as renderer:
            yield Image.fromarray(renderer.draw(world, player=viewer).image)
