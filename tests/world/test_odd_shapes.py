"""Doors and lifts that are not boxes, as importers make them."""

from dataclasses import replace

import numpy as np
import pytest
from world.courses import CLIFF, DOOR, LIFT, course, key

import greylight as gl
from greylight.level import shapes
from greylight.level.affine import IDENTITY
from greylight.world.navigation.reach import survey


def reshaped(level, name, mesh):
    """With a mesh in world space in place of an entity's box."""
    old = next(entity for entity in level.entities if entity.name == name)
    low, high = mesh.positions.min(axis=0), mesh.positions.max(axis=0)
    new = replace(old, at=tuple(((low + high) / 2).tolist()), size=tuple((high - low).tolist()))
    nodes = [
        replace(n, mesh=mesh, transform=IDENTITY) if n.id == old.id else n for n in level.nodes
    ]
    entities = [new if entity is old else entity for entity in level.entities]
    return replace(level, nodes=tuple(nodes), entities=tuple(entities))


def blocks(*corners):
    return shapes.joined(
        [shapes.moved(shapes.box(np.subtract(b, a)), np.add(a, b) / 2) for a, b in corners]
    )


LIFTS = {
    "a cage": blocks(((8, 0, -1), (9.95, 0.2, 1)), ((8, 0, 1), (9.95, 2.6, 1.1)),
                     ((8, 2.6, -1), (9.95, 2.7, 1.1))),
    "an L": blocks(((8.75, 0, -2.9), (9.95, 0.2, 2.9)), ((5, 0, 1.7), (8.75, 0.2, 2.9))),
}  # fmt: skip


@pytest.mark.parametrize("shape", LIFTS)
def test_a_lift_of_any_shape_is_ridden(shape):
    level = reshaped(course(LIFT, floors=CLIFF), "lift", LIFTS[shape])
    assert not survey(level).unreachable_entities
    world = gl.World(level)
    world.join("bot", bot=True)
    while world.winner is None and world.tick < 64 * 40:
        world.step()
    assert world.winner == "bot"


@pytest.mark.parametrize("yaw", [25, 45, 60])
def test_a_door_askew_bars_the_way(yaw):
    leaf = shapes.moved(shapes.turned(shapes.box((0.2, 9, 14)), yaw), (10, 4.5, 0))
    level = reshaped(course(DOOR + ', key = "key"', key(19)), "gate", leaf)
    assert {thing.name for thing in survey(level).unreachable_entities} == {"key", "exit"}


def test_a_spawn_on_a_floor_that_can_rise_leads_on():
    level = course(
        'kind = "door", at = [2, -4.5, 0], size = [4, 9, 6]', floors=((0, 4, -9), (4, 20, 0))
    )
    start = replace(level.entities[0], at=(1.0, 0.0, 0.0))
    walking = survey(replace(level, entities=(start, *level.entities[1:])))
    assert walking.area_m2 > 90 and not walking.unreachable_entities
