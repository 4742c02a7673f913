"""The shapes of rooms. Each keeps a straight stretch in every side of its bounds, for a way."""

from dataclasses import dataclass
from functools import cached_property

from greylight.geometry.trig import sin_cos
from greylight.level.dice import Dice
from greylight.level.making.layout import Outline
from greylight.level.outlines import PlanPoint, edges_of

_STRAIGHT_M = 1.5  # either side of a side's middle: half a way, and its frame
_CORNERS = ((1, 1), (-1, 1), (-1, -1), (1, -1))


@dataclass(frozen=True)
class Footprint:
    """An outline about the origin."""

    outline: Outline
    half: PlanPoint

    @cached_property
    def straights(self) -> dict[tuple[int, int], tuple[float, float]]:
        """For each axis and sign, the stretch of that side which a way may open in."""
        return {
            (axis, sign): (min(a[1 - axis], b[1 - axis]), max(a[1 - axis], b[1 - axis]))
            for a, b in edges_of(list(self.outline))
            for axis in (0, 1)
            for sign in (-1, 1)
            if a[axis] == b[axis] == sign * self.half[axis]
        }


def footprint(shape: str, half: PlanPoint, dice: Dice) -> Footprint:
    odd, long_axis = dice.pick(_CORNERS), int(half[1] > half[0])
    points: list[PlanPoint] = []
    for corner in _CORNERS:
        is_cut = {"ell": corner == odd, "apse": corner[long_axis] == odd[long_axis]}.get(
            shape, True
        )
        quarter = _quarter(shape if is_cut else "box", *half)
        ordered = quarter if corner[0] == corner[1] else quarter[::-1]
        points += [(x * corner[0], z * corner[1]) for x, z in ordered]
    return Footprint(tuple(points), half)


def _quarter(shape: str, x: float, z: float) -> list[PlanPoint]:
    """One corner, from the side at `x` round to the side at `z`."""
    most = min(x, z) - _STRAIGHT_M
    if shape == "box":
        return [(x, z)]
    if shape == "octagon":
        cut = min(most, to_grid(0.55 * min(x, z)))
        return [(x, z - cut), (x - cut, z)]
    if shape == "cross":
        cut = min(most, 1.5)
        return [(x, z - cut), (x - cut, z - cut), (x - cut, z)]
    if shape == "ell":
        cut_x, cut_z = x - _STRAIGHT_M, z - _STRAIGHT_M
        return [(x, z - cut_z), (x - cut_x, z - cut_z), (x - cut_x, z)]
    # A round corner is a chord between each two of these bearings. They start off the axes, so
    # that the walls turn evenly from the straight stretches.
    arc = [sin_cos(degrees) for degrees in (34, 56)]
    radius = min(x, z) * 1.04
    middle = [
        (x - min(x, z) + round(radius * cosine, 1), z - min(x, z) + round(radius * sine, 1))
        for sine, cosine in arc
    ]
    return [(x, z - most), *(middle if most > 2 else []), (x - most, z)]


def to_grid(metres: float, grid_m: float = 0.5) -> float:
    return round(metres / grid_m) * grid_m
