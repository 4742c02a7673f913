"""Levels from a seed, varied enough to train and to test the light network.

The generator writes a level file and reads it back, so whatever it makes can be saved and edited.
"""

import json
import math
from typing import Any

from greylight.geometry.trig import sin_cos
from greylight.level.dice import Dice
from greylight.level.generator.furnishing import Furnisher, Table
from greylight.level.generator.layout import STEP_M, Chamber, Passage, lay_out
from greylight.level.levelfile import level_from_text
from greylight.level.outlines import turned
from greylight.level.schema import FORMAT
from greylight.level.value import Level

_ALBEDO = (0.15, 0.8)
_FLOOR_LUX = (0.6, 1.8)  # mean direct light on a chamber's floor; bounce adds about half again
_VARIANTS = {"wall": 5, "floor": 3, "ceiling": 2, "prop": 6}
_STRONG_COLOR_CHANCE = {"wall": 0.3, "floor": 0.15, "ceiling": 0.1, "prop": 0.5}
_DOOR_CHANCE = 0.5  # of a level passage
_TURN_CHANCE = 0.4  # so that the network does not learn that walls follow the world's axes


def generate(seed: int, *, glossy: bool = False, fixtures: bool = True) -> Level:
    """The level of `generate_text`."""
    text = generate_text(seed, glossy=glossy, fixtures=fixtures)
    return level_from_text(text, f"generated-{seed}")


def generate_text(seed: int, *, glossy: bool = False, fixtures: bool = True) -> str:
    """A level file. The same seed gives the same text on every machine.

    `glossy` changes only roughness, metal and bump; `fixtures=False` only hides the lamps' bodies.
    """
    dice = Dice(seed)
    tables: dict[str, Table] = _materials(dice.fork(), dice.fork(), glossy)
    chambers, passages = lay_out(dice)
    if any(chamber.sky for chamber in chambers):
        tables |= _daylight(dice)

    (x, z), start = chambers[0].centre, chambers[0]
    rooms: list[Table] = []
    entities: list[Table] = [
        {"kind": "spawn", "at": [x, start.floor, z], "yaw": dice.between(-180, 180)}
    ]
    for number, chamber in enumerate(chambers, start=1):
        furnisher = Furnisher(dice, chamber, passages, lambda: _paint(dice, "prop"))
        furnisher.furnish()
        heights = {"floor": chamber.floor, "ceiling": chamber.ceiling, "sky": chamber.sky}
        rooms += [_room(dice, f"chamber-{number}", chamber) | heights, *furnisher.rooms]
        entities += furnisher.entities + _lamps(dice, chamber, furnisher)
    for number, passage in enumerate(passages, start=1):
        rooms.append(_room(dice, f"passage-{number}", passage) | _passage_heights(passage))
        if passage.ends[0].floor == passage.ends[1].floor and dice.chance(_DOOR_CHANCE):
            entities.append(_door(dice, passage))

    turn = dice.between(0, 90) if dice.chance(_TURN_CHANCE) else 0.0
    if not fixtures:
        entities = [e | {"shape": "none"} if e["kind"] == "lamp" else e for e in entities]
    sections = [_toml("", {"format": FORMAT, "style": "clay", "seed": int(seed) % 2**63})]
    sections += [_toml(f"[{name}]\n", table) for name, table in tables.items()]
    sections += [_toml("[[room]]\n", _turned(room, turn)) for room in rooms]
    sections += [_toml("[[entity]]\n", _turned(entity, turn)) for entity in entities]
    return "\n".join(sections)


def _materials(colors: Dice, finishes: Dice, glossy: bool) -> dict[str, Table]:
    tables = {}
    for part, count in _VARIANTS.items():
        for variant in range(1, count + 1):
            if colors.chance(_STRONG_COLOR_CHANCE[part]):
                low, high = colors.between(_ALBEDO[0], 0.22), colors.between(0.5, _ALBEDO[1])
                color = [low + (high - low) * share for share in _hue(colors)]
            else:
                grey = colors.between(_ALBEDO[0] + 0.05, _ALBEDO[1] - 0.05)
                color = [grey + colors.between(-0.04, 0.04) for _ in range(3)]
            finish = _finish(finishes, part) if glossy else {}
            tables[f"material.{part}-{variant}"] = {"color": color, **finish}
    return tables


def _finish(dice: Dice, part: str) -> Table:
    is_shiny = dice.chance(0.7 if part == "floor" else 0.25)
    finish: Table = {"roughness": dice.between(0.08, 0.35) if is_shiny else dice.between(0.3, 1.0)}
    if dice.chance(0.3 if part == "prop" else 0.08):
        finish |= {"metallic": 1.0, "class": part}
    if dice.chance(0.3):
        finish["bump"] = dice.between(0.03, 0.3)
    return finish


def _hue(dice: Dice) -> list[float]:
    """A fully saturated colour."""
    parts, first = [1.0, 0.0, 0.0], dice.whole(0, 2)
    parts[dice.whole(1, 2)] = dice.between(0, 1)
    return parts[first:] + parts[:first]


def _paint(dice: Dice, part: str) -> str:
    return f"{part}-{dice.whole(1, _VARIANTS[part])}"


def _daylight(dice: Dice) -> dict[str, Table]:
    is_day = dice.chance(0.6)
    rise, level = sin_cos(dice.between(30, 80) if is_day else dice.between(10, 30))
    east, south = sin_cos(dice.between(0, 360))
    glow = dice.between(0.5, 1.2) if is_day else dice.between(0.1, 0.4)
    zenith = (0.25, 0.42, 0.8) if is_day else (0.25, 0.28, 0.65)
    horizon = (0.65, 0.7, 0.78) if is_day else (1.0, 0.55, 0.4)
    return {
        "sun": {
            "direction": [east * level, -rise, south * level],
            "color": [1.0, 0.95, 0.86] if is_day else [1.0, 0.55, 0.28],
            "intensity": dice.between(2, 5) if is_day else dice.between(0.8, 2.5),
        },
        "sky": {"zenith": [glow * c for c in zenith], "horizon": [glow * c for c in horizon]},
    }


def _room(dice: Dice, name: str, space: Chamber | Passage) -> Table:
    paints = {f"{part}_material": _paint(dice, part) for part in ("wall", "floor", "ceiling")}
    return {"name": name, "outline": space.outline, **paints}


def _passage_heights(passage: Passage) -> Table:
    first, second = (end.floor for end in passage.ends)
    table: Table = {"floor": min(first, second), "ceiling": passage.ceiling}
    if steps := round(abs(second - first) / STEP_M):
        way = math.copysign(1, second - first)
        direction = [way, 0.0] if passage.axis == 0 else [0.0, way]
        table |= {"steps": steps, "rise_to": max(first, second), "direction": direction}
    return table


def _door(dice: Dice, passage: Passage) -> Table:
    (x0, z0), (x1, z1) = passage.mouths
    floor, share = passage.ends[0].floor, dice.pick((0.1, 0.5, 0.9))
    overlap_m = 0.04  # into the walls, floor and ceiling, so that no light gets round it
    return {
        "kind": "door",
        "at": [x0 + (x1 - x0) * share, (floor + passage.ceiling) / 2, z0 + (z1 - z0) * share],
        "size": [passage.width + overlap_m, passage.ceiling - floor + overlap_m, 0.2],
        "yaw": 90.0 if passage.axis == 0 else 0.0,
        "material": _paint(dice, "prop"),
    }


def _lamps(dice: Dice, chamber: Chamber, furnisher: Furnisher) -> list[Table]:
    count, lux, area = dice.whole(1, 3), dice.between(*_FLOOR_LUX), furnisher.area.area
    lamps = []
    for index in range(count):
        at = furnisher.lamp_place()
        height = at[1] - chamber.floor
        if dice.chance(0.25):
            color = [0.08 + 0.92 * share for share in _hue(dice)]
        else:
            warmth = dice.between(-0.15, 0.4)
            color = [min(1.0, 1 + warmth), 1 - abs(warmth) / 2, min(1.0, 1 - warmth)]
        # The floor, taken as a disc under the lamp, catches this solid angle of its light.
        caught = 2 * math.pi * (1 - height / math.sqrt(height * height + area / math.pi))
        lamp = {"kind": "lamp", "at": at, "color": color, "intensity": lux * area / caught / count}
        if index and dice.chance(0.4):  # the first lamp lights the whole chamber
            aim = [dice.between(-0.8, 0.8), dice.pick((-1, -1, -1, 1)), dice.between(-0.8, 0.8)]
            strength = dice.between(2, 4) * height * height
            lamp |= {"direction": aim, "cone": dice.between(45, 130), "intensity": strength}
        lamps.append(lamp)
    return lamps


def _turned(table: Table, degrees: float) -> Table:
    """A room or entity, turned to the right about the origin."""
    if not degrees:
        return table

    def turn(point: list[float]) -> list[float]:
        x, *height, z = point
        x, z = turned((x, z), degrees)
        return [x, *height, z]

    table = table | {key: turn(table[key]) for key in ("at", "step", "direction") if key in table}
    if "outline" in table:
        return table | {"outline": [turn(point) for point in table["outline"]]}
    return table | {"yaw": table.get("yaw", 0.0) + degrees}


def _toml(header: str, table: Table) -> str:
    return header + "".join(f"{key} = {_value(value)}\n" for key, value in table.items())


def _value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(round(value, 3) + 0.0 if isinstance(value, float) else value)
