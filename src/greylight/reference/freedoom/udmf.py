"""An arena as a UDMF map. Textures, their alignment and the light all come from the dream's guide,
so what Doom draws is what the model is told."""

import math
import struct
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from greylight.arrays import Vec3, as_vec3
from greylight.level.doom.site import UNIT_M
from greylight.level.outlines import PlanPoint
from greylight.looks.dream.casting import LAMP, LAMP_OUT, SKY, first_hit
from greylight.looks.dream.guide import Guider
from greylight.looks.dream.lighting import light_at
from greylight.looks.dream.sheets import NUMBERS, SIDES
from greylight.reference.freedoom.arena import RISE_M
from greylight.reference.freedoom.art import texture_of
from greylight.reference.freedoom.sectors import Tile
from greylight.scene.poses import Poses
from greylight.scene.snapshot import Snapshot

Block = dict[str, Any]

DARKEST, BRIGHTEST = 112, 240  # Doom's light levels, for a pool of 0 and of 1
PROBE_M = 0.02
_DOOR = {"special": 12, "arg1": 32, "arg2": 120, "playeruse": True, "repeatspecial": True}
_NO_DOORS = np.zeros(0, np.int64)


class _Surveyor:
    """Asks the guide what it shows at a place."""

    def __init__(self, guider: Guider, snapshot: Snapshot) -> None:
        self._solids, self._now = guider.solids(snapshot, Poses({})), guider.switches(snapshot)
        self._stage, self.trim = guider.stage, NUMBERS[f"{guider.theme} trim"]

    def surface(self, point: Vec3, normal: Vec3, doors: bool) -> tuple[int, list[float]]:
        """The sheet, and the map to its cells."""
        solids, charts = self._solids, self._solids.charts
        solids = solids if doors else solids._replace(moving_triangles=_NO_DOORS)
        start, way = (
            as_vec3(np.add(point, np.multiply(normal, PROBE_M))),
            as_vec3(np.negative(normal)),
        )
        triangle, far = first_hit(solids, start, way)
        if triangle == SKY or far > 4 * PROBE_M:  # a sliver
            return self.trim, [0.0] * 8
        sheet = int(charts.sheets[triangle, int(charts.normals[triangle] @ way > 0)])
        is_out = sheet == LAMP and solids.out[charts.surfaces[triangle]]
        return LAMP_OUT if is_out else sheet, charts.maps[triangle].tolist()

    def level(self, points: Sequence[Vec3], normal: Vec3, sheet: int = -1) -> int:
        given = self._stage, self._now, self._solids.exposure
        pool = sum(light_at(*given, point, normal)[1] for point in points) / len(points)
        return 255 if sheet == LAMP else round(DARKEST + (BRIGHTEST - DARKEST) * pool)


def _sector(tile: Tile, surveyor: _Surveyor) -> Block:
    x, z = tile.inside
    block: Block = {"heightfloor": tile.floor, "heightceiling": _shut(tile)}
    for part, height, up in (("floor", tile.floor, 1.0), ("ceiling", tile.ceiling, -1.0)):
        point, normal = (x, height * RISE_M, z), (0.0, up, 0.0)
        sheet, _ = surveyor.surface(point, normal, doors=False)
        block[f"texture{part}"] = texture_of(sheet)
        block[f"light{part}"] = surveyor.level([point], normal, sheet)
        block[f"light{part}absolute"] = True
    if tile.sky or tile.door:
        block["textureceiling"] = "F_SKY1" if tile.sky else texture_of(surveyor.trim)
    waist = x, min(tile.floor * RISE_M + 0.9, (tile.floor + tile.ceiling) * RISE_M / 2), z
    return block | {"lightlevel": surveyor.level([waist], (0.0, 0.0, 0.0))}


def _shut(tile: Tile) -> int:
    return tile.floor if tile.door else tile.ceiling


def _side(
    start: PlanPoint, end: PlanPoint, tile: Tile, beyond: Tile | None, surveyor: _Surveyor
) -> Block:
    """Each part is (its name, bottom, top, and the height from which Doom lays its texture)."""
    parts = [("mid", tile.floor, tile.ceiling, tile.floor)]
    if beyond:
        parts = [("bottom", tile.floor, beyond.floor, beyond.floor)]
        if not tile.door:
            parts.append(("top", _shut(beyond), tile.ceiling, _shut(beyond)))
    length = math.dist(start, end)
    east, south = (end[0] - start[0]) / length, (end[1] - start[1]) / length
    x, z, normal = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2, (-south, 0.0, east)
    block: Block = {}
    for part, low, high, peg in sorted(parts, key=lambda part: part[2] - part[1]):
        if low >= high:
            continue
        points = [(x, (low + (high - low) * share) * RISE_M, z) for share in (0.2, 0.5, 0.8)]
        sheet, chart = surveyor.surface(points[1], normal, doors=not tile.door)
        u, v = np.reshape(chart, (2, 4)) @ (start[0], peg * RISE_M, start[1], 1)
        block |= {
            "texturemiddle" if part == "mid" else f"texture{part}": texture_of(sheet),
            f"offsetx_{part}": float(u % SIDES[sheet]),
            f"offsety_{part}": float(v % SIDES[sheet]),
            f"scalex_{part}": max((chart[0] * east + chart[2] * south) * UNIT_M, 0.1),
            f"scaley_{part}": max(-chart[5] * RISE_M, 0.1),
            "light": surveyor.level(points, normal, sheet),  # the tallest part's stands
            "lightabsolute": True,
        }
    return block


def textmap(tiles: list[Tile], guider: Guider, snapshot: Snapshot, things: list[Block]) -> str:
    """`snapshot` says which lamps are broken. Doom's light does not change in play."""
    surveyor = _Surveyor(guider, snapshot)
    sectors: list[Block] = []
    numbers: dict[object, int] = {}  # a door's tiles are one sector
    vertices: dict[PlanPoint, int] = {}
    owners: dict[tuple[PlanPoint, PlanPoint], Tile] = {}
    for tile in tiles:
        if (key := tile.door or tile) not in numbers:
            numbers[key] = len(sectors)
            sectors.append(_sector(tile, surveyor))
        shape = shapely.orient_polygons(tile.shape)  # z runs south, so the inside is on the right
        for ring in (shape.exterior, *shape.interiors):
            owners |= dict.fromkeys(pairwise(ring.coords), tile)
    lines: list[Block] = []
    sides: list[Block] = []

    def side(start: PlanPoint, end: PlanPoint, tile: Tile, beyond: Tile | None) -> int:
        sides.append(
            {"sector": numbers[tile.door or tile]} | _side(start, end, tile, beyond, surveyor)
        )
        return len(sides) - 1

    for (start, end), tile in owners.items():
        beyond = owners.get((end, start))
        if beyond and (bool(tile.door), start) > (bool(beyond.door), end):
            continue
        line: Block = {"v1": vertices.setdefault(start, len(vertices))}
        line["v2"] = vertices.setdefault(end, len(vertices))
        line["sidefront"] = side(start, end, tile, beyond)
        if beyond:
            line["sideback"] = side(end, start, beyond, tile)
            line |= {"twosided": True} | (_DOOR if beyond.door and not tile.door else {})
        else:
            line |= {"blocking": True, "dontpegbottom": True}
        lines.append(line)
    corners = [{"x": x / UNIT_M, "y": -z / UNIT_M} for x, z in vertices]
    kinds = {
        "thing": things,
        "vertex": corners,
        "linedef": lines,
        "sidedef": sides,
        "sector": sectors,
    }
    blocks = [_block(kind, block) for kind, own in kinds.items() for block in own]
    return "\n".join(['namespace = "zdoom";', *blocks])


def thing(kind: int, x: float, z: float, yaw: float = 0.0) -> Block:
    place = {"x": x / UNIT_M, "y": -z / UNIT_M, "angle": round(90 - yaw) % 360, "type": kind}
    return place | dict.fromkeys(["single", *(f"skill{n}" for n in range(1, 6))], True)


def _block(kind: str, block: Block) -> str:
    def text(value: object) -> str:
        if isinstance(value, str):
            return f'"{value}"'
        return f"{value:.4f}" if isinstance(value, float) else str(value).lower()

    return f"{kind} {{ {' '.join(f'{key} = {text(value)};' for key, value in block.items())} }}"


def wad_of(text: str, others: Mapping[str, bytes]) -> bytes:
    lumps = {**others, "MAP01": b"", "TEXTMAP": text.encode(), "ENDMAP": b""}
    directory, place = b"", 12
    for name, data in lumps.items():
        directory += struct.pack("<ii8s", place, len(data), name.encode())
        place += len(data)
    return struct.pack("<4sii", b"PWAD", len(lumps), place) + b"".join(lumps.values()) + directory
