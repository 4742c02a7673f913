"""Merges a map's lights until a level can hold them."""

from dataclasses import dataclass, replace
from math import floor

from greylight.arrays import Vec3
from greylight.geometry.bvh import Bvh
from greylight.geometry.vectors import add, scale

_FIRST_CELL_M, _LAST_CELL_M, _GROWTH = 1.0, 64.0, 1.3
_HOSTS_TRIED = 8
_SPHERE_CONE_2 = 80_000  # square degrees: the cone, with its soft edge, that equals a bare lamp


@dataclass(frozen=True)
class Lamp:
    origin: Vec3  # in the file's units, for its name
    at: Vec3
    color: Vec3
    candela: float
    direction: Vec3 | None
    cone: float | None
    has_bulb: bool
    targetname: str
    is_switched: bool

    @property
    def output(self) -> float:
        """The candela of a bare lamp that gives about as much light in all."""
        return self.candela * (1.0 if self.cone is None else self.cone * self.cone / _SPHERE_CONE_2)


def thinned(lamps: list[Lamp], most: int, opaque: Bvh) -> list[Lamp]:
    """Faint lamps join brighter ones in sight, nearest first. The faintest that are left go."""
    if len(lamps) <= most:
        return lamps
    kept = dict(enumerate(sorted(lamps, key=lambda lamp: (not lamp.is_switched, -lamp.output))))
    cell_m = _FIRST_CELL_M
    while len(kept) > most and cell_m < _LAST_CELL_M:
        cells: dict[tuple[int, ...], list[int]] = {}
        for number, lamp in kept.items():
            cells.setdefault(tuple(floor(v / cell_m) for v in lamp.at), []).append(number)
        near = {number: cell[:_HOSTS_TRIED] for cell in cells.values() for number in cell}
        for number in reversed(list(kept)):
            hosts = (
                k for k in near[number] if k < number and _can_join(kept[number], kept[k], opaque)
            )
            if len(kept) > most and (host := next(hosts, None)) is not None:
                kept[host] = _joined(kept.pop(number), kept[host])
        cell_m *= _GROWTH
    return sorted(list(kept.values())[:most], key=lambda lamp: lamp.origin)


def _can_join(guest: Lamp, host: Lamp, opaque: Bvh) -> bool:
    switches = [lamp.targetname if lamp.is_switched else "" for lamp in (guest, host)]
    is_alike = switches[0] == switches[1] and host.direction in (None, guest.direction)
    return is_alike and (guest.at == host.at or opaque.is_clear(guest.at, host.at))


def _joined(guest: Lamp, host: Lamp) -> Lamp:
    gift = guest.candela if host.direction else guest.output
    candela = host.candela + gift
    mixed = add(scale(host.color, host.candela / candela), scale(guest.color, gift / candela))
    red, green, blue = (min(part, 1.0) for part in mixed)
    return replace(host, color=(red, green, blue), candela=candela)
