"""Doors as boxes that rays are tested against by hand, so that opening one rebuilds nothing.

Light that depends on doors is filed under a *channel*: one integer that names its source and up
to three conditions, each "this door is open" or "this door is shut". A hint holds light for every
channel that reaches it, so the state only chooses weights and nothing is traced again.
"""

import math

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light.vectors import dot, row, scale, sub, unit

# Columns of the door table. `TO_BOX` is three rows of a matrix into a cube from -1 to 1. One door
# may be several boxes. A row with a `SPAN` is only a sphere round so many of the rows after it.
CENTRE, RADIUS, TO_BOX, ALBEDO, DOOR, SPAN, COLUMNS = 0, 3, 4, 13, 16, 17, 18
FIELD_BITS, FIELD = 15, 2**15 - 1  # the source is a channel's lowest field; 0 is the sky's
CONDITIONS = 3
OPEN, SHUT = 1, 2
IMPOSSIBLE = -1


@kernel
def next_box(doors: Array, box: int, origin: Vec3, way: Vec3, reach: float, margin: float) -> int:
    """The first box from this row on whose sphere is within `margin` of a ray, or else the end."""
    while box < len(doors):
        offset = sub(origin, row(doors, box, CENTRE))
        ahead = min(max(-dot(offset, way), 0.0), reach)
        squared = dot(offset, offset) + ahead * (2.0 * dot(offset, way) + ahead)
        if squared > (doors[box, RADIUS] + margin) ** 2:
            box += int(doors[box, SPAN])
        elif doors[box, SPAN] == 0.0:
            break
        box += 1
    return box


@kernel
def box_entry(doors: Array, box: int, origin: Vec3, way: Vec3, reach: float) -> tuple[float, int]:
    """How far along a unit ray it enters a box, and by which axis. 0 if inside; inf on a miss."""
    offset = sub(origin, row(doors, box, CENTRE))
    enter, leave, face = 0.0, reach, 0
    for axis in range(3):
        to_box = row(doors, box, TO_BOX + 3 * axis)
        start, speed = dot(to_box, offset), dot(to_box, way)
        pace = 1.0 / (speed if abs(speed) > 1e-12 else 1e-12)
        near, far = -start * pace - abs(pace), -start * pace + abs(pace)
        if near > enter:
            enter, face = near, axis
        leave = min(leave, far)
    return (enter if enter <= leave else math.inf), face


@kernel
def first_door(
    doors: Array, origin: Vec3, way: Vec3, reach: float, channel: int
) -> tuple[int, float, Vec3]:
    """The nearest box on a ray that `channel` does not hold open, its distance and normal."""
    found, normal = -1, way
    box = next_box(doors, 0, origin, way, reach, 0.0)
    while box < len(doors):
        distance, face = box_entry(doors, box, origin, way, reach)
        if distance < reach and condition_on(channel, int(doors[box, DOOR])) != OPEN:
            found, reach, normal = box, distance, unit(row(doors, box, TO_BOX + 3 * face))
        box = next_box(doors, box + 1, origin, way, reach, 0.0)
    return found, reach, scale(normal, -1.0) if dot(normal, way) > 0.0 else normal


@kernel
def any_door(doors: Array, origin: Vec3, way: Vec3, reach: float) -> bool:
    box = next_box(doors, 0, origin, way, reach, 0.0)
    while box < len(doors):
        if box_entry(doors, box, origin, way, reach)[0] < reach:
            return True
        box = next_box(doors, box + 1, origin, way, reach, 0.0)
    return False


@kernel
def condition_on(channel: int, door: int) -> int:
    """OPEN or SHUT if the channel has a condition on this door, else 0."""
    for place in range(1, CONDITIONS + 1):
        code = channel >> (FIELD_BITS * place) & FIELD
        if code and (code - 1) >> 1 == door:
            return code - 2 * door
    return 0


@kernel
def requiring(channel: int, door: int, state: int) -> int:
    """The channel with one more condition; IMPOSSIBLE if it has the opposite, or no room."""
    held = condition_on(channel, door)
    if held:
        return channel if held == state else IMPOSSIBLE
    code, result = 2 * door + state, channel & FIELD
    for place in range(1, CONDITIONS + 1):  # kept in falling order, so equal sets are equal numbers
        other = channel >> (FIELD_BITS * place) & FIELD
        result |= max(code, other) << (FIELD_BITS * place)
        code = min(code, other)
    return IMPOSSIBLE if code else result


@kernel
def through_doors(doors: Array, origin: Vec3, way: Vec3, reach: float, channel: int) -> int:
    """The channel of light that has also come along this ray."""
    box = next_box(doors, 0, origin, way, reach, 0.0)
    while box < len(doors):
        if channel != IMPOSSIBLE and box_entry(doors, box, origin, way, reach)[0] < reach:
            channel = requiring(channel, int(doors[box, DOOR]), OPEN)
        box = next_box(doors, box + 1, origin, way, reach, 0.0)
    return channel


@kernel
def channel_weight(channel: int, lit: Array, openness: Array) -> float:
    """How much of a channel's light there is, given which sources are lit and doors are open."""
    weight = float(lit[channel & FIELD])
    for place in range(1, CONDITIONS + 1):
        code = channel >> (FIELD_BITS * place) & FIELD
        if code:
            share = openness[(code - 1) >> 1]
            weight *= share if code & 1 else 1.0 - share
    return weight
