"""Lamps as a table, and the grid that says which of them reach where."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.errors import GreylightError
from greylight.level.value import Entity, Level
from greylight.limits import MAX_LAMPS

# Columns of the lamp table, which are also the first three `vec4f` of a lamp in WGSL.
POSITION, RADIUS, POWER, CONE_OFFSET, CONE_AXIS, LAMP_COLUMNS = 0, 3, 4, 7, 8, 12
LAMPS_PER_CELL = 16  # one 128-bit texel; where more reach a cell, the faintest are left out
LARGEST_RADIUS_M = 0.5
WHITE = 0.5  # a lamp is white if its least channel is over this share of its greatest
FLOORS_APART_M = 0.4  # nearer floors mirror as one
LEAST_LANDINGS = 8  # at one height: more than a wall gives


class LampGrid(NamedTuple):
    """A box of cubic cells. Outside it no lamp shines."""

    lists: Array  # (cells + 1, 16) uint8: lamp numbers from 1, brightest first; the last is empty
    least: tuple[float, float, float]
    counts: tuple[int, int, int]  # cell (x, y, z) is row x + counts[0] * (y + counts[1] * z)
    cell_m: float

    def lamps_in(self, box: Array) -> Array:
        """The numbers, from 0, of the lamps listed in a (2, 3) box or a cell beside it."""
        (x, y, z), ends = (
            np.floor((box - self.least) / self.cell_m + ((-1,), (2,))).clip(0).astype(int)
        )
        cells = self.lists[:-1].reshape(*self.counts[::-1], -1)[
            z : ends[2], y : ends[1], x : ends[0]
        ]
        return np.unique(cells[cells > 0]).astype(int) - 1


@dataclass(frozen=True, eq=False)
class Reach:
    """Where each lamp's light goes."""

    sight: Array  # (L, side²) float32 metres to the first wall; negative past a door or prop
    grid: LampGrid
    bounds: Array  # (L, 2, 3): the box that each lamp lights with every door open
    landings: tuple[Array, ...]  # for each, (N, 3) points where an even spread of its rays land

    def floors_m(self, lamp: int, height_m: float) -> list[float]:
        """The heights of the one or two largest level floors that a lamp at `height_m` lights."""
        points = self.landings[lamp]
        below = points[points[:, 1] < height_m - 0.1, 1]
        heights, counts = np.unique(np.round(below, 2), return_counts=True)
        floors: list[float] = []
        for index in np.argsort(-counts, kind="stable")[:6]:
            apart = all(abs(heights[index] - other) > FLOORS_APART_M for other in floors)
            if counts[index] >= LEAST_LANDINGS and apart:
                floors.append(float(heights[index]))
        return floors[:2]


def lamps_of(level: Level) -> list[Entity]:
    lamps = [entity for entity in level.entities if entity.light is not None]
    if len(lamps) > MAX_LAMPS:
        raise GreylightError(
            f"{level.name}: {len(lamps)} lamps is over the limit of {MAX_LAMPS}. Remove some."
        )
    return lamps


def lamp_tints(lamps: list[Entity], palette: Sequence[Vec3]) -> dict[int, Array]:
    """By id, what turns each white lamp to the palette's next colour, at the same mean power."""
    colors = {lamp.id: lamp.light.color for lamp in lamps if lamp.light and not lamp.protected}
    white = [id_ for id_, color in colors.items() if min(color) > WHITE * max(color)]
    return {
        id_: np.divide(wanted, colors[id_]) * np.mean(colors[id_]) / (np.mean(wanted) + 1e-9)
        for id_, wanted in zip(white, cycle(palette))
    }


def lamp_table(lamps: list[Entity], palette: Sequence[Vec3] = ()) -> Array:
    """(L, 12) float32. A spot's falloff is `clamp(dot(axis, way) + offset, 0, 1)` squared."""
    table = np.zeros((len(lamps), LAMP_COLUMNS), np.float32)
    tints = lamp_tints(lamps, palette)
    for line, lamp in zip(table, lamps, strict=True):
        light = lamp.light
        assert light is not None
        line[POSITION : POSITION + 3] = light.position
        line[RADIUS] = min(max(lamp.size) / 4, LARGEST_RADIUS_M)
        line[POWER : POWER + 3] = np.multiply(light.color, light.intensity) * tints.get(lamp.id, 1)
        line[CONE_OFFSET] = 1.0
        if light.direction is not None:
            steepness = 1 / max(light.cos_inner - light.cos_outer, 1e-3)
            line[CONE_AXIS : CONE_AXIS + 3] = np.multiply(light.direction, steepness)
            line[CONE_OFFSET] = -light.cos_outer * steepness
    return table
