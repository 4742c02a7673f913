"""Floors, ceilings and walls, with textures placed as Doom places them.

The level's own walls stand as if every floor were at its lowest and every ceiling at its highest.
A floor or ceiling that moves is a block of its own, which slides into the solid behind it.
"""

from dataclasses import dataclass
from math import floor

from greylight.level.doom.bodies import Bodies
from greylight.level.doom.finishes import Finish, Finishes
from greylight.level.doom.plan import Edge, triangulated
from greylight.level.doom.records import NO_TEXTURE, NOTHING, Side, is_sky
from greylight.level.doom.sheets import FIXED, UNSEEN, Corner, Part, Sheets
from greylight.level.doom.site import Site, between
from greylight.level.outlines import distance

# Map units. A wall that a block slides behind stands this far out, or the two would flicker; and
# each face of a screen stands this far from the other.
_PROUD = 0.25
_BARE = Side(0, 0, NO_TEXTURE, NO_TEXTURE, NO_TEXTURE, NOTHING)


@dataclass(frozen=True)
class _Face:
    """How one stretch of wall is covered."""

    edge: Edge
    finish: Finish
    anchor: float  # the height of the texture's top row, before the side's offset


@dataclass(frozen=True)
class Shell:
    site: Site
    bodies: Bodies
    finishes: Finishes
    sheets: Sheets

    def build(self) -> None:
        self._flats()
        for edge in self.site.plan.edges:
            if not self._is_solid(edge.sector):
                self._plain_wall(edge) if edge.beyond == NOTHING else self._steps(edge)
        for number, line in enumerate(self.site.doom.lines):
            front, back = self.site.doom.sectors_of(line)
            start, end = self.site.doom.ends(line)
            if NOTHING not in (front, back) and start != end:
                self._screen(Edge(start, end, front, back, number, line.front))
                self._screen(Edge(end, start, back, front, number, line.back))

    def _is_solid(self, sector: int) -> bool:
        return self.site.headroom(sector) <= 0 and not self.site.doom.sectors[sector].has_sky

    def _flats(self) -> None:
        site, floors, ceilings = self.site, self.bodies.of_floor, self.bodies.of_ceiling
        for face, number in zip(site.plan.faces, site.plan.sectors, strict=True):
            if self._is_solid(number):
                continue
            sector, (points, triangles) = site.doom.sectors[number], triangulated(face)
            top = max(sector.ceiling, sector.floor)
            for shape, name, height, owner, way in (
                ("floor", sector.floor_flat, sector.floor, floors.get(number, FIXED), 1),
                ("ceiling", sector.ceiling_flat, top, ceilings.get(number, FIXED), -1),
            ):
                if is_sky(name) and shape == "ceiling":
                    continue
                finish = Finish(UNSEEN, (1, 1)) if is_sky(name) else self.finishes.of(name, "flat")
                wide, high = finish.size
                corners = [(x, y, height, x / wide, -y / high) for x, y in points.tolist()]
                part = Part(owner, shape, finish.material)
                self.sheets.add(part, corners, sector.light, triangles[:, ::way])

    def _plain_wall(self, edge: Edge) -> None:
        sector, movers = self.site.doom.sectors[edge.sector], self.site.movers
        from_floor = edge.line != NOTHING and self.site.doom.lines[edge.line].lower_unpegged
        finish = self._finish(self._side(edge).middle, sector.floor_flat)
        face = _Face(edge, finish, sector.floor if from_floor else sector.ceiling)
        self._wall(face, FIXED, movers.low[edge.sector], movers.high[edge.sector])

    def _steps(self, edge: Edge) -> None:
        """The walls under and over the opening into the next sector."""
        doom, movers, here, there = self.site.doom, self.site.movers, edge.sector, edge.beyond
        own, other, side = doom.sectors[here], doom.sectors[there], self._side(edge)
        line = None if edge.line == NOTHING else doom.lines[edge.line]
        low, high, is_open_air = movers.low[here], movers.high[here], own.has_sky and other.has_sky

        block = self.bodies.of_floor.get(there, FIXED)
        top = max(other.floor, movers.last_floor(there))
        if top > low and not (is_sky(other.floor_flat) and side.lower == NO_TEXTURE):
            anchor = own.ceiling if line and line.lower_unpegged else other.floor
            face = _Face(edge, self._finish(side.lower, other.floor_flat), anchor)
            sill = movers.low[there] if is_open_air else min(movers.low[there], high)
            self._wall(face, FIXED, low, sill, rim=sill if block else None)
            if block:
                self._wall(face, block, other.floor - (top - movers.low[there]), other.floor)

        block, bottom = self.bodies.of_ceiling.get(there, FIXED), max(other.ceiling, other.floor)
        if bottom < high and not is_open_air and not (other.has_sky and side.upper == NO_TEXTURE):
            anchor = own.ceiling if line and line.upper_unpegged else other.ceiling
            face = _Face(edge, self._finish(side.upper, other.ceiling_flat), anchor)
            lintel = max(movers.high[there], low)
            self._wall(face, FIXED, lintel, high, rim=lintel if block else None)
            if block:
                self._wall(face, block, bottom, movers.high[there])

    def _screen(self, edge: Edge) -> None:
        """A middle texture hangs once in the opening, and stops nothing."""
        side, doom = self._side(edge), self.site.doom
        if side.middle == NO_TEXTURE:
            return
        own, other = doom.sectors[edge.sector], doom.sectors[edge.beyond]
        finish, line = self.finishes.of(side.middle, "screen"), doom.lines[edge.line]
        is_cut = finish.material.alpha_mode == "mask"
        is_front = edge.side == line.front
        if is_cut and doom.sides[line.back if is_front else line.front].middle == side.middle:
            areas = self.site.plan.areas
            if (areas.get(edge.sector, 0), is_front) < (areas.get(edge.beyond, 0), not is_front):
                return  # one shows from both sides: that which the larger sector sees
        low, high = max(own.floor, other.floor), min(own.ceiling, other.ceiling)
        anchor = low + finish.size[1] if line.lower_unpegged else high
        top = anchor + side.y_offset
        if own.has_sky and other.has_sky:
            high = top
        face = _Face(edge, finish, anchor)
        if (high := min(high, top)) > (low := max(low, top - finish.size[1])):
            corners = self._corners(face, low, high, _PROUD)
            self.sheets.add(Part(FIXED, "screen", finish.material), corners, own.light)

    def _wall(
        self, face: _Face, owner: str, low: float, high: float, rim: float | None = None
    ) -> None:
        """With a `rim` it stands proud, and is joined back to its line at that height."""
        if high <= low:
            return
        part = Part(owner, "wall", face.finish.material)
        light = self.site.doom.sectors[face.edge.sector].light
        self.sheets.add(part, self._corners(face, low, high, 0 if rim is None else _PROUD), light)
        if rim is not None:
            out, back = self._corners(face, rim, rim, _PROUD), self._corners(face, rim, rim, 0)
            self.sheets.add(part, (out[:2] + back[2:])[:: 1 if rim == high else -1], light)

    def _corners(self, face: _Face, low: float, high: float, ahead: float) -> list[Corner]:
        edge, side, (wide, tall) = face.edge, self._side(face.edge), face.finish.size
        origin = edge.start
        if edge.line != NOTHING:
            line = self.site.doom.lines[edge.line]
            origin = self.site.doom.ends(line)[edge.side != line.front]
        left = (side.x_offset + distance(origin, edge.start)) / wide % 1
        right = left + distance(edge.start, edge.end) / wide
        above = (face.anchor + side.y_offset - high) / tall
        above -= floor(above)
        below = above + (high - low) / tall
        start, end = edge.start, edge.end
        if ahead:
            start, end = between(start, end, 0, ahead), between(start, end, 1, ahead)
        return [
            (*start, low, left, below), (*end, low, right, below),
            (*end, high, right, above), (*start, high, left, above),
        ]  # fmt: skip

    def _side(self, edge: Edge) -> Side:
        return _BARE if edge.side == NOTHING else self.site.doom.sides[edge.side]

    def _finish(self, name: str, flat: str) -> Finish:
        """Where a texture is missing, Doom lets the flat run on over the wall."""
        if name == NO_TEXTURE and not is_sky(flat):
            return self.finishes.of(flat, "flat")
        return self.finishes.of(name, "wall")
