"""From a file's rooms to a floor plan of cells: flat pieces that tile it and never overlap."""

from dataclasses import dataclass
from functools import cached_property

import shapely

from greylight.errors import GreylightError
from greylight.level import outlines
from greylight.level.building.nesting import nest, simple_polygons
from greylight.level.building.palette import Finish, Palette
from greylight.level.faults import Faults
from greylight.level.outlines import Ring
from greylight.level.schema import RoomSpec
from greylight.tomlfile import Document

_HEIGHT_M = 3.0  # of a room that gives no ceiling
_ROUNDING_M = 1e-7  # how far off its edge a computed point may land


@dataclass(frozen=True, eq=False)
class Room:
    """A room with all that it left out filled in."""

    index: int  # in the file
    name: str
    floor: float
    ceiling: float
    sky: bool
    is_stairs: bool
    finishes: dict[str, Finish]  # for "floor", "wall" and "ceiling"
    parent: "Room | None"

    @cached_property
    def lineage(self) -> list["Room"]:
        """This room, then the one around it, and so on outwards."""
        rooms = [self]
        while around := rooms[-1].parent:
            rooms.append(around)
        return rooms


@dataclass(frozen=True, eq=False)
class Cell:
    """A room without the rooms inside it, or one tread of a flight of stairs."""

    room: Room
    rings: list[Ring]  # as `outlines.rings_of` gives them
    floor: float

    @property
    def is_solid(self) -> bool:
        return self.floor == self.room.ceiling


def plan_cells(
    specs: tuple[RoomSpec, ...],
    names: list[str],
    palette: Palette,
    document: Document,
    faults: Faults,
) -> list[Cell]:
    """The cells, in the file's order of rooms. Neighbours have exactly the same edges."""
    if not specs:
        return []

    def place(index: int) -> str:
        return document.place("room", index, "outline")

    def label(index: int) -> str:
        return f"room {index + 1}" + (f" ({names[index]!r})" if specs[index].name else "")

    rings = outlines.conform([spec.outline for spec in specs], outlines.SNAP_M)
    polygons = simple_polygons(rings, place, faults)
    parents = nest(polygons, place, label, faults)

    rooms: dict[int | None, Room] = {}
    inside: dict[int | None, list[shapely.Polygon]] = {}
    areas = dict(zip(polygons, shapely.area(list(polygons.values())).tolist(), strict=True))
    for at in sorted(parents, key=lambda index: -areas[index]):
        around = parents[at]
        if around is not None and around not in rooms:  # it would inherit from a faulty room
            faults.left_out.add(("room", at))
            continue
        with faults.caught(("room", at)):
            rooms[at] = _room(specs[at], at, names[at], rooms.get(around), palette, document)
            inside.setdefault(around, []).append(polygons[at])

    pieces = []
    for at, polygon in polygons.items():
        if at in rooms:
            area = polygon.difference(shapely.union_all(inside[at])) if at in inside else polygon
            pieces += [(rooms[at], *piece) for piece in _flats(specs[at], rooms[at], area, polygon)]
    return _cells(pieces)


def _room(
    spec: RoomSpec, index: int, name: str, parent: Room | None, palette: Palette, document: Document
) -> Room:
    keys = ("room", index)
    flight = {"steps": spec.steps, "rise_to": spec.rise_to, "direction": spec.direction}
    missing = [key for key, value in flight.items() if value is None]
    if 0 < len(missing) < len(flight):
        raise GreylightError(
            f"{document.place(*keys)}: stairs need steps, rise_to and direction. "
            f"Add {' and '.join(missing)}."
        )
    if spec.direction and max(map(abs, spec.direction)) < _ROUNDING_M:
        raise GreylightError(
            f"{document.place(*keys, 'direction')}: this points nowhere. Give the way up as [x, z]."
        )

    floor = spec.floor if spec.floor is not None else parent.floor if parent else 0.0
    top = floor if spec.rise_to is None else max(floor, spec.rise_to)
    around = parent.ceiling if parent else top + _HEIGHT_M
    ceiling = around if spec.ceiling is None else spec.ceiling
    if ceiling < top or (ceiling == top and parent is None):
        raise GreylightError(
            f"{document.place(*keys, 'ceiling')}: the ceiling ({ceiling:g}) is not above the "
            f"floor ({top:g}). Both are heights in the world: raise the ceiling."
        )

    # In a room inside another, `color` is for the platform or beam, not what is over or under it.
    is_beam = parent is not None and ceiling != parent.ceiling
    is_platform = parent is not None and (top != parent.floor or floor != top or not is_beam)
    is_colored = {
        "floor": not parent or is_platform,
        "wall": True,
        "ceiling": not parent or is_beam,
    }
    finishes = {}
    for part in ("floor", "wall", "ceiling"):
        if (material := getattr(spec, f"{part}_material")) is not None:
            finishes[part] = palette.named(material, (*keys, f"{part}_material"))
        else:
            finish = parent.finishes[part] if parent else palette.named(part)
            color = spec.color if is_colored[part] else None
            finishes[part] = palette.recolored(finish, color, (*keys, "color"))
    sky = spec.sky if spec.sky is not None else bool(parent and parent.sky)
    return Room(index, name, floor, ceiling, sky, not missing, finishes, parent)


def _flats(
    spec: RoomSpec, room: Room, area: shapely.Geometry, outline: shapely.Polygon
) -> list[tuple[float, shapely.Polygon]]:
    """The room's level pieces of floor, each with its height."""
    if spec.steps is None or spec.rise_to is None or spec.direction is None:
        pieces = [(room.floor, [outline] if area is outline else outlines.polygons_of(area))]
    else:
        rise = spec.rise_to - room.floor
        treads = [room.floor + rise * step / spec.steps for step in range(1, spec.steps)]
        bands = outlines.bands(area, outline, spec.direction, spec.steps)
        pieces = list(zip([*treads, spec.rise_to], bands, strict=True))
    return [(floor, part) for floor, parts in pieces for part in parts]


def _cells(pieces: list[tuple[Room, float, shapely.Polygon]]) -> list[Cell]:
    """Cutting treads made new corners, which their neighbours must have too."""
    shapes = outlines.rings_of_each([part for _, _, part in pieces])
    rings = iter(outlines.conform([ring for shape in shapes for ring in shape], _ROUNDING_M))
    cells = [
        Cell(room, [next(rings) for _ in shape], floor)
        for (room, floor, _), shape in zip(pieces, shapes, strict=True)
    ]
    return [cell for cell in cells if len(set(cell.rings[0])) == len(cell.rings[0]) >= 3]
