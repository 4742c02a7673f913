"""Checks a level file's outlines, and finds which room lies in which."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import shapely

from greylight.level.faults import Faults
from greylight.level.outlines import SNAP_M, Ring, from_rings

_LEAST_M2 = SNAP_M * SNAP_M
_MAX_CLASHES = 200  # that are described: a paste on top of itself makes them by the thousand


def simple_polygons(
    rings: Sequence[Ring], place: Callable[[int], str], faults: Faults
) -> dict[int, shapely.Polygon]:
    """By its index, each ring that has an inside and does not cross itself."""
    numbers = [at for at, ring in enumerate(rings) if len(set(ring)) >= 3]
    drawn = dict(zip(numbers, from_rings([[rings[at]] for at in numbers]), strict=True))
    shapes = np.array(list(drawn.values()), object)
    is_wide = dict(zip(drawn, shapely.area(shapely.convex_hull(shapes)) >= _LEAST_M2, strict=True))
    is_valid = dict(zip(drawn, shapely.is_valid(shapes), strict=True))
    for at in range(len(rings)):
        if not is_wide.get(at):
            faults.add(
                f"{place(at)}: the outline encloses no area. "
                "Give three or more corners, not in a line.",
                spoils=("room", at),
            )
        elif not is_valid[at]:
            reason = shapely.is_valid_reason(drawn[at])
            x, z = map(float, reason.rstrip("]").split("[")[1].split()[:2])
            faults.add(
                f"{place(at)}: the outline crosses or touches itself at [{x:g}, {z:g}]. "
                "List the corners in order around the room.",
                (x, z),
                ("room", at),
            )
    return {at: shape for at, shape in drawn.items() if ("room", at) not in faults.left_out}


def nest(
    polygons: Mapping[int, shapely.Polygon],
    place: Callable[[int], str],
    label: Callable[[int], str],
    faults: Faults,
) -> dict[int, int | None]:
    """For each polygon, the smallest other one that holds it. Any other overlap is a fault."""
    numbers, shapes = np.array(list(polygons), int), np.array(list(polygons.values()), object)
    pairs = shapely.STRtree(shapes).query(shapes)
    pairs = pairs[:, pairs[0] > pairs[1]]
    relations = shapely.relate(shapes[pairs[0]], shapes[pairs[1]])  # DE-9IM matrices
    holders: dict[int, list[int]] = {at: [] for at in polygons}
    clashing = set()
    for (one, other), relation in sorted(zip(numbers[pairs].T.tolist(), relations, strict=True)):
        if relation[0] == "F":
            continue
        sticks_out, is_outgrown = relation[2] != "F", relation[6] != "F"
        if sticks_out != is_outgrown:
            inner, outer = (other, one) if sticks_out else (one, other)
            holders[inner].append(outer)
        elif len(faults.found) < _MAX_CLASHES:
            spot = polygons[one].intersection(polygons[other]).representative_point()
            cause = (
                f"partly overlaps {label(other)} around [{spot.x:.2f}, {spot.y:.2f}]. "
                "Let them share an edge, or put one wholly inside."
                if sticks_out
                else f"is the same as that of {label(other)}. "
                "Remove or move one: rooms cannot be stacked."
            )
            faults.add(f"{place(one)}: the outline {cause}", (spot.x, spot.y))
        if sticks_out == is_outgrown:
            clashing.add(one)
    faults.left_out |= {("room", at) for at in clashing}
    return {
        at: min(
            (outer for outer in around if outer not in clashing),
            key=lambda outer: polygons[outer].area,
            default=None,
        )
        for at, around in holders.items()
        if at not in clashing
    }
