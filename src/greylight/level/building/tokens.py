"""The shapes of what the game is played with. Each glows a little, to be found in the dark."""

from dataclasses import replace

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.geometry.trig import sin_cos
from greylight.level import shapes
from greylight.level.value import Material, Mesh

THROW_M = 0.2  # of a switch's handle
_CASE: Vec3 = (0.05, 0.055, 0.06)
_WHITE: Vec3 = (0.75, 0.76, 0.74)
_GREEN: Vec3 = (0.02, 0.45, 0.1)
_BRASS: Vec3 = (0.95, 0.55, 0.08)


def key(color: Vec3) -> list[Mesh]:
    """0.3 m long, bow up: large enough to be noticed from across a room."""
    parts = [
        shapes.moved(shapes.tube(_circle(8)[:, [0, 2, 1]] * 0.05, 0.03, 4), (0.0, 0.085, 0.0)),
        _box((0.028, 0.19, 0.02), (0.0, -0.055, 0.0)),
        _box((0.046, 0.022, 0.02), (0.037, -0.135, 0.0)),
        _box((0.034, 0.022, 0.02), (0.031, -0.092, 0.0)),
    ]
    return [_painted(parts, "key", color, glow=0.5)]


def health() -> list[Mesh]:
    """A green case with a white cross on each side and on top."""
    crosses = [
        _box(size)
        for size in (
            (0.22, 0.07, 0.31), (0.07, 0.22, 0.31), (0.41, 0.07, 0.2), (0.41, 0.2, 0.07),
            (0.2, 0.31, 0.07), (0.07, 0.31, 0.2),
        )
    ]  # fmt: skip
    return [
        _painted([_box((0.4, 0.3, 0.3))], "health", _GREEN, glow=0.3),
        _painted(crosses, "cross", _WHITE, glow=0.8),
    ]


def ammo() -> list[Mesh]:
    """Three brass rounds standing in a tray."""
    rounds = [
        shapes.moved(part, (x, y, 0.0))
        for x in (-0.11, 0.0, 0.11)
        for part, y in (
            (shapes.SHAPES["cylinder"]((0.08, 0.2, 0.08)), 0.0),
            (shapes.sphere((0.07, 0.1, 0.07)), 0.1),
        )
    ]
    tray = _box((0.38, 0.13, 0.16), (0.0, -0.085, 0.0))
    return [_painted(rounds, "ammo", _BRASS, glow=0.4), _painted([tray], "tray", _CASE, glow=0.3)]


def switch(color: Vec3) -> list[Mesh]:
    """The handle, then the plate that it slides down. It is alike from both sides."""
    handle = _box((0.2, 0.09, 0.2), (0.0, THROW_M / 2, 0.0))
    return [
        _painted([handle], "switch", color, glow=0.8),
        _painted([_box((0.3, 0.44, 0.1))], "plate", _WHITE, glow=0.05),
        _painted([_box((0.06, 0.32, 0.11))], "slot", _CASE, glow=0.0),
    ]


def goal(size: Vec3, color: Vec3) -> list[Mesh]:
    """Hoops around the lower part of its box, thinner as they rise."""
    across, height, deep = size
    hoops = [
        shapes.moved(
            shapes.tube(_circle(24) * (across / 2, 0.0, deep / 2), width_m, 4),
            (0.0, (share - 0.5) * height + 0.04, 0.0),
        )
        for share, width_m in ((0.0, 0.08), (0.15, 0.04), (0.3, 0.025), (0.45, 0.015))
    ]
    return [_painted(hoops, "goal", color, glow=1.0)]


def _circle(sides: int) -> Array:
    """(sides + 1, 3) level points, 1 from the origin, the last on the first."""
    turns = (sin_cos(180 + 360 * corner / sides) for corner in range(sides + 1))
    return np.array([(sin, 0.0, cos) for sin, cos in turns])


def _box(size: Vec3, at: Vec3 = (0.0, 0.0, 0.0)) -> Mesh:
    return shapes.moved(shapes.box(size), at)


def _painted(parts: list[Mesh], name: str, color: Vec3, glow: float) -> Mesh:
    red, green, blue = color
    material = Material(
        name, color, roughness=0.5, emissive=(red * glow, green * glow, blue * glow)
    )
    return replace(shapes.joined(parts), material=material)
