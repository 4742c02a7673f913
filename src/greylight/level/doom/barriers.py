"""Unseen parts that make Greylight's player go where Doom's goes, and nowhere else."""

from math import ceil

from greylight.level.doom.bodies import Bodies
from greylight.level.doom.plan import Edge
from greylight.level.doom.records import NO_TEXTURE, NOTHING, Point, is_sky
from greylight.level.doom.sheets import FIXED, Sheets
from greylight.level.doom.site import PLAYER_HEIGHT, STEP, Site, between
from greylight.level.importing.treads import flight, treads_needed

# No scale both fits 1.8 m into 56 units and makes 24 units a step of 0.46 m. So a tall step gets
# a toehold half-way up, just deep enough to stand on.
_TOEHOLD_M = 0.15
_MAX_TOEHOLDS = 4
# A line that stops players and not shots is a fence of thin rails. One of them always meets the
# straight 1.2 m of a body, so it slides along them as along a wall and cannot climb them.
_RAIL_EVERY_M, _RAIL_M = 1.1, 0.005
_MAX_RAILS = 24  # a taller fence is a plain sheet
_LEAP_M = 2.4  # a jump, and then the body's middle: how far a fence goes on above the sky


def add_barriers(site: Site, bodies: Bodies, sheets: Sheets) -> None:
    doom, low, high = site.doom, site.movers.low, site.movers.high
    leap = _LEAP_M / site.rise_m
    for edge in site.plan.edges:
        here, there = edge.sector, edge.beyond
        own, side = doom.sectors[here], None if edge.side == NOTHING else doom.sides[edge.side]
        if there == NOTHING:
            if own.has_sky and 0 < site.headroom(here) * site.rise_m < _LEAP_M:
                _fence(site, sheets, edge.start, edge.end, high[here], low[here] + leap)
            continue
        other = doom.sectors[there]
        if other.has_sky and (own.has_sky or side is None or side.upper == NO_TEXTURE):
            _fence(site, sheets, edge.start, edge.end, high[there], high[here])
        if is_sky(other.floor_flat) and (side is None or side.lower == NO_TEXTURE):
            _fence(site, sheets, edge.start, edge.end, low[here], low[there])
        if edge.line == NOTHING or not doom.lines[edge.line].blocks:
            _toeholds(site, bodies, sheets, edge)
    for line in doom.lines:
        front, back = doom.sectors_of(line)
        if line.blocks and NOTHING not in (front, back):
            bottom, top = max(low[front], low[back]), min(high[front], high[back])
            if top > bottom:
                _fence(site, sheets, *doom.ends(line), bottom, top)


def _fence(site: Site, sheets: Sheets, start: Point, end: Point, low: float, high: float) -> None:
    if high <= low or start == end:
        return
    gaps, thick = ceil((high - low) * site.rise_m / _RAIL_EVERY_M), _RAIL_M / site.rise_m
    spans = [(low, high)]
    if gaps < _MAX_RAILS:
        heights = (low + (high - low - thick) * number / gaps for number in range(gaps + 1))
        spans = [(height, height + thick) for height in heights]
    for bottom, top in spans:
        sheets.add_unseen(
            FIXED, "fences", [(start, bottom), (end, bottom), (end, top), (start, top)]
        )


def _toeholds(site: Site, bodies: Bodies, sheets: Sheets, edge: Edge) -> None:
    """For floors as they finally stand. Beside a lift, one would catch its riders."""
    movers, here, there = site.movers, edge.sector, edge.beyond
    foot, top = movers.last_floor(here), movers.last_floor(there)
    has_room = min(movers.high[here], movers.high[there]) - top >= PLAYER_HEIGHT
    if not (0 < top - foot <= STEP and has_room) or movers.is_lift(here) or movers.is_lift(there):
        return
    owner, sunk = FIXED, 0.0
    for sector in (here, there):  # it comes up with a floor that rises
        if (rise := movers.last_floor(sector) - movers.low[sector]) > 0:
            owner, sunk = bodies.of_floor.get(sector, FIXED), rise
    count = min(int(treads_needed((top - foot) * site.rise_m)), _MAX_TOEHOLDS)
    for drop, near, far in flight(top - foot, count, _TOEHOLD_M / site.unit_m):
        outline = (0, far), (1, far), (1, near), (0, near)
        corners = [(between(edge.start, edge.end, *at), top - drop - sunk) for at in outline]
        sheets.add_unseen(owner, "toeholds", corners)
