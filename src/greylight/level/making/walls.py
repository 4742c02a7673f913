"""A room's walls, divided into bays: pilasters between them, and a lamp or furniture in each."""

from dataclasses import dataclass
from itertools import cycle, pairwise

import shapely

from greylight.geometry.trig import atan2_degrees
from greylight.level.making.catalogue import Piece
from greylight.level.making.layout import CORRIDOR
from greylight.level.making.site import Glow, Site, is_pillar, outline_of
from greylight.level.outlines import PlanPoint, distance, edges_of, rectangle, turned
from greylight.level.schema import PropSpec

_BAY_M = 3.0
_LEAST_BAY_M = 1.2
_FLOOR_A_LAMP_M2 = 36.0
_MOST_WALL_LAMPS = 4
_HALLWAY_LAMP_M = 4.0  # half the way from one lamp to the next
_CANDELA_A_M2 = 0.3
_PENDANT_FROM_M2 = 30.0
_MOST_WALL_CANDELA = 14.0  # more burns out the wall behind
_FURNISHED_SHARE = 0.7  # of the bays that have no lamp


@dataclass(frozen=True)
class Bay:
    at: PlanPoint  # on the wall
    yaw: float  # that faces the room
    width: float

    def out(self, by_m: float, aside_m: float = 0.0) -> PlanPoint:
        x, z = turned((aside_m, -by_m), self.yaw)
        return self.at[0] + x, self.at[1] + z


def bays_of(site: Site, openings: list[shapely.Geometry]) -> list[list[Bay]]:
    """The bays of each stretch of wall between corners and `openings`."""
    stretches = []
    for a, b in edges_of(list(outline_of(site.area))):
        yaw = round(atan2_degrees(a[1] - b[1], a[0] - b[0]), 1) + 0.0
        wall = shapely.LineString([a, b]).difference(shapely.union_all(openings))
        ends = [sorted(part.coords) for part in shapely.get_parts(wall) if not part.is_empty]
        for (x0, z0), *_, (x1, z1) in sorted(ends):
            length = round(distance((x0, z0), (x1, z1)), 2)
            if length >= _LEAST_BAY_M:
                count = max(1, round(length / _BAY_M))
                shares = [(number + 0.5) / count for number in range(count)]
                spots = [(x0 + (x1 - x0) * share, z0 + (z1 - z0) * share) for share in shares]
                stretches.append([Bay(spot, yaw, length / count) for spot in spots])
    return stretches


def pilasters(site: Site, stretches: list[list[Bay]]) -> None:
    """Between the bays of a fine room."""
    if not site.role.is_fine or not site.job.allows("pillars"):
        return
    floor, height = site.room.floor, site.room.ceiling - site.room.floor
    for bays in stretches:
        yaw = bays[0].yaw
        joints = [
            Bay(((a.at[0] + b.at[0]) / 2, (a.at[1] + b.at[1]) / 2), yaw, 0.0).out(0.09)
            for a, b in pairwise(bays)
        ]
        spots = [at for at in joints if site.claim(shapely.Polygon(rectangle(at, yaw, 0.5, 0.18)))]
        keys = {"size": (0.5, height, 0.18), "yaw": yaw, "material": "pillar"}
        site.row("pilasters", spots, floor + height / 2, **keys)


def light(site: Site, bays: list[Bay], most: int) -> list[Bay]:
    """Lamps on the walls, far apart, and one hung in the middle. Returns the bays that are left."""
    area, mood = site.area.area, site.job.brief.mood
    count = min(_MOST_WALL_LAMPS, most, max(2, round(area / _FLOOR_A_LAMP_M2)))
    if site.room.role == CORRIDOR:
        count = min(most, 1 + int(site.area.length / 24))
    elif site.is_hallway:
        count = min(most, 2 + int(site.half[0] / _HALLWAY_LAMP_M))
    elif mood == "dark":
        count = max(1, count // 2)
    hangs = area >= _PENDANT_FROM_M2 and mood != "dark" and most > count
    hangs = not bays or (hangs and not site.is_open and site.role.structure != "spiral")
    candela = _CANDELA_A_M2 * max(area, 12.0) * (0.5 if mood == "dark" else 1.0)
    left, lit = list(bays), list[Bay]()
    while left and len(lit) < count:
        others = [bay.at for bay in lit] or [site.centre]
        bay = max(left, key=lambda b: round(min(distance(b.at, at) for at in others), 2))
        left.remove(bay)
        lit.append(bay)
    share, theme, boost = candela / (len(lit) + hangs), site.job.theme, site.job.brightness
    for bay, color in zip(lit, cycle(theme.wall_lights)):
        glow = Glow(color, boost * min(_MOST_WALL_CANDELA, share))
        _hang(site, site.job.piece("sconce"), bay, glow)
    if hangs:
        _pendant(site, Glow(theme.light, boost * share))
    return left


def furnish(site: Site, bays: list[Bay]) -> None:
    """Bays as far from the middle get the same piece, which keeps a symmetrical room so."""
    names = site.role.by_walls
    if not names or not site.job.allows("props"):
        return
    chosen: dict[float, str] = {}
    for bay in bays:
        key = round(distance(bay.at, site.centre), 1)
        if key not in chosen:
            is_furnished = site.dice.chance(_FURNISHED_SHARE)
            chosen[key] = names[len(chosen) % len(names)] if is_furnished else "banner"
        piece = site.job.piece(chosen[key])
        if piece.plan[0] > bay.width - 0.3 or piece.height > site.room.ceiling - site.room.floor:
            continue
        if piece.hangs:
            _hang(site, piece, bay)
        else:
            site.furnish(piece, bay.out(piece.plan[1] / 2 + 0.03), bay.yaw)


def _hang(site: Site, piece: Piece, bay: Bay, glow: Glow | None = None) -> None:
    x, z = bay.out(piece.plan[1] / 2)
    site.put(piece, (x, site.room.floor, z), bay.yaw, glow)


def _pendant(site: Site, glow: Glow) -> None:
    """From the nearest place to the middle that has a roof and no pillar."""
    gaps = [shapely.Polygon(r.outline) for r in site.rooms if r.sky or is_pillar(r)]
    for along in (0.0, 1.75, -1.75, 3.5, -3.5):
        x, z = site.at(along, 0)
        point = shapely.Point(x, z)
        if site.holds(point.buffer(0.5, 1)) and not shapely.dwithin(gaps, point, 0.3).any():
            low = min(site.ceiling - 0.45, site.room.floor + 3.8)
            site.put(site.job.piece("pendant"), (x, low, z), 0.0, glow)
            foot, top = (x, low, z), (x, site.ceiling, z)
            site.add(
                "chain", PropSpec(start=foot, end=top, size=0.04, material="iron", solid=False)
            )
            return
