"""A generated level, changed until Doom's sectors can hold all of it."""

import tomllib

import shapely
import tomlkit

from greylight.level.dice import Dice
from greylight.level.doom.site import STRETCH, UNIT_M
from greylight.level.generator import generate_text
from greylight.level.generator.furnishing import Table
from greylight.level.generator.layout import STEP_M

RISE_M = UNIT_M * STRETCH  # Doom's heights are whole numbers of these
STEP_RISES = 5
TALLEST_M = 4.5  # of a room: yards are raised to the highest roof, and should still show sky
THINNEST_M = 0.35  # of furniture
HANGING_LAMP_M, LAMP_POST_M = (0.5, 0.3, 0.5), (0.3, 1.5, 0.3)
PICKUP_ABOVE_M = 0.3
_POST_CHANCE, _POOL_CHANCE = 0.2, 0.7


def _rounded(height_m: float) -> float:
    """Stairs come out with whole rises."""
    return round(height_m / STEP_M * STEP_RISES) * RISE_M


def arena_text(seed: int) -> str:
    """The generator's level of this seed, as a level file."""
    level, dice = tomllib.loads(generate_text(seed)), Dice(seed).fork()
    level["material"]["slime"] = {}
    chambers = [room for room in level["room"] if "sky" in room]
    shapes = [shapely.Polygon(room["outline"]) for room in chambers]
    tops = [_rounded(min(room["ceiling"], room["floor"] + TALLEST_M)) for room in chambers]
    highest = max(
        *tops, *(_rounded(r["ceiling"]) for r in level["room"] if "sky" not in r and "ceiling" in r)
    )
    tops = [highest if room["sky"] else top for room, top in zip(chambers, tops, strict=True)]

    def around(x: float, z: float) -> tuple[Table, float]:
        nearest = int(shapely.distance(shapes, shapely.Point(x, z)).argmin())
        return chambers[nearest], tops[nearest]

    entities = []
    for entity in level["entity"]:
        x, _, z = entity["at"]
        entities += _CHANGES[entity["kind"]](entity, *around(x, z), dice)
    for room in level["room"]:
        if "ceiling" not in room:
            chamber, top = around(*room["outline"][0])
            if room["floor"] < chamber["floor"] and dice.chance(_POOL_CHANCE):
                room["floor_material"] = "slime"
            room["floor"] = top if room["floor"] >= chamber["ceiling"] else _rounded(room["floor"])
    for room in level["room"]:
        if "ceiling" in room:
            room |= {k: _rounded(room[k]) for k in ("floor", "ceiling", "rise_to") if k in room}
    for room, top, shape in zip(chambers, tops, shapes, strict=True):
        room["ceiling"] = top
        entities += _pickups(room, shape, level["room"], entities, dice)
    return tomlkit.dumps(level | {"entity": entities})


def _between(entity: Table, low: float, high: float) -> Table:
    (x, _, z), (width, _, depth) = entity["at"], entity["size"]
    return entity | {"at": [x, (low + high) / 2, z], "size": [width, high - low, depth]}


def _spawn(entity: Table, chamber: Table, top: float, dice: Dice) -> list[Table]:
    x, y, z = entity["at"]
    return [entity | {"at": [x, _rounded(y), z]}]


def _door(entity: Table, chamber: Table, top: float, dice: Dice) -> list[Table]:
    middle, half = entity["at"][1], entity["size"][1] / 2 - 0.02
    return [_between(entity, _rounded(middle - half), _rounded(middle + half))]


def _lamp(entity: Table, chamber: Table, top: float, dice: Dice) -> list[Table]:
    if "cone" in entity:
        return []
    if chamber["sky"] or dice.chance(_POST_CHANCE):
        floor = _rounded(chamber["floor"])
        post = entity | {"shape": "box", "size": LAMP_POST_M, "offset": [0, 0.6, 0]}
        return [_between(post, floor, floor + LAMP_POST_M[1])]
    hanging = entity | {"shape": "box", "size": HANGING_LAMP_M, "offset": [0, -0.45, 0]}
    return [_between(hanging, top - HANGING_LAMP_M[1], top)]


def _prop(entity: Table, chamber: Table, top: float, dice: Dice) -> list[Table]:
    """Beams, pillars, crates and drums stay. What has air under it, or a slope, does not."""
    (x, y, z), size = entity["at"], entity["size"]
    low, high = y - size[1] / 2, y + size[1] / 2
    reaches_up = high > chamber["ceiling"] - 0.01
    if reaches_up and "step" in entity:
        count, (east, _, south) = entity.pop("repeat"), entity.pop("step")
        beams = [entity | {"at": [x + east * n, y, z + south * n]} for n in range(count)]
        return [] if chamber["sky"] else [_between(b, top - _rounded(size[1]), top) for b in beams]
    is_upright = entity.get("shape", "box") in ("box", "cylinder")
    if not is_upright or min(size) < THINNEST_M or low > chamber["floor"] + 0.01:
        return []
    return [_between(entity, _rounded(chamber["floor"]), top if reaches_up else _rounded(high))]


_CHANGES = {"spawn": _spawn, "door": _door, "lamp": _lamp, "prop": _prop}


def _pickups(
    chamber: Table, shape: shapely.Polygon, rooms: list[Table], entities: list[Table], dice: Dice
) -> list[Table]:
    """A few, on bare floor. They are not protected, so that the model learns to paint them."""
    taken = [shapely.Polygon(room["outline"]) for room in rooms if "ceiling" not in room]
    taken += [shapely.Point(e["at"][::2]).buffer(0.6) for e in entities]
    west, north, east, south = shape.bounds
    pickups = []
    for _ in range(4):
        x, z = dice.between(west, east), dice.between(north, south)
        place = shapely.Point(x, z).buffer(0.6)
        if shape.contains(place) and not shapely.intersects(taken, place).any():
            at = [x, chamber["floor"] + PICKUP_ABOVE_M, z]
            pickups.append({"kind": dice.pick(("health", "ammo")), "at": at, "protected": False})
    return pickups
