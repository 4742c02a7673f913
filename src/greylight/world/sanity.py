"""Finds what no run of the rules could have made. A checksum does not stop a deliberate edit."""

from collections.abc import Callable, Iterable

import msgspec
import numpy as np

from greylight.level.value import Entity, Level
from greylight.limits import (
    MAX_LINE_CHARACTERS,
    MAX_NAME_CHARACTERS,
    MAX_PLAYERS,
    MAX_RULES_STATE_BYTES,
    MAX_STRAY_M,
)
from greylight.world import holes, marks
from greylight.world.catalog import catalog_of
from greylight.world.live import MAX_NEWS, travel_ticks
from greylight.world.movement import MAX_FALL_M_S
from greylight.world.state import MAX_LAG_TICKS, State

FITS: dict[str, Callable[[Entity], object]] = {
    "broken": lambda e: e.kind == "lamp" or e.health,
    "damage": lambda e: e.health,
    "dark": lambda e: e.kind == "lamp",
    "doors": lambda e: e.slides,
    "unlocked": lambda e: e.key,
    "taken": lambda e: e.kind in ("health", "ammo"),
    "spent": lambda e: e.once,
    "keys": lambda e: e.kind == "key",
    "inside": lambda e: not e.vanishes,
}
"""The entities that each field of a state or a player may name."""


def is_name(name: object) -> bool:
    return isinstance(name, str) and name.isprintable() and 0 < len(name) <= MAX_NAME_CHARACTERS


def fault(state: State, level: Level) -> str | None:
    """Why the state cannot be one of this level's, if it cannot."""
    return _in_shape(state) or _in_entities(state, level) or _in_numbers(state)


def fault_on_any_level(state: State) -> str | None:
    return _in_shape(state) or _in_numbers(state)


def _in_shape(state: State) -> str | None:
    players, pages = state.players + state.away, state.marks
    if not len({p.name for p in players}) == len({p.id for p in players}) == len(players):
        return "two players share a name or an id"
    if not all(is_name(p.name) for p in players):
        return "a player has no proper name"
    lines = [p.notice for p in players] + [news.text for news in state.news]
    if (
        max(len(state.players), len(state.away)) > MAX_PLAYERS
        or len(state.trail) > MAX_LAG_TICKS + 1
        or len(state.news) > MAX_NEWS
        or len(state.memory) > MAX_RULES_STATE_BYTES
        or any(len(line) > MAX_LINE_CHARACTERS for line in (*lines, state.winner or ""))
    ):
        return "a part of it is too long"
    if any(len(page) != marks.PAGE_BYTES for page in pages[:-1]) or (
        pages
        and (len(pages[-1]) % marks.RECORD.itemsize or not 0 < len(pages[-1]) <= marks.PAGE_BYTES)
    ):
        return "its marks are cut short"
    try:
        msgspec.msgpack.decode(state.memory or b"\x80", type=dict)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, TypeError):
        return "its rules' state cannot be read"
    return None


def _in_entities(state: State, level: Level) -> str | None:
    by_id, players = catalog_of(level).by_id, state.players + state.away
    named: list[tuple[str, Iterable[int], str]] = [
        ("breaks something", state.broken, "broken"),
        ("damages something", dict(state.damage), "damage"),
        ("switches a lamp", state.dark, "dark"),
        ("opens a door", [door.id for door in state.doors], "doors"),
        ("unlocks a door", state.unlocked, "unlocked"),
        ("takes a pickup", dict(state.taken), "taken"),
        ("uses up a switch or trigger", state.spent, "spent"),
        ("holds a key", [id for p in players for id in p.keys], "keys"),
        ("enters a trigger", [id for p in players for id in p.inside], "inside"),
    ]
    for deed, ids, field in named:
        if not all(id in by_id and FITS[field](by_id[id]) for id in ids):
            return f"it {deed} that the level lacks"
    if any(door.travel > travel_ticks(by_id[door.id]) for door in state.doors):
        return "a door is past its end"
    return None


def _in_numbers(state: State) -> str | None:
    players, shot = state.players + state.away, marks.records(state.marks)
    limits = (
        ([place for p in players for place in (p.position, p.home)], MAX_STRAY_M),
        ([feet for places in state.trail for _, feet in places], MAX_STRAY_M),
        ([p.ground_y or 0.0 for p in players], MAX_STRAY_M),
        ([p.velocity for p in players], 100 * MAX_FALL_M_S),
        ([(p.yaw, p.home_yaw, 2 * p.pitch, 180 * p.stride) for p in players], 180.001),
        (shot["position"], MAX_STRAY_M),
        (shot["normal"], 1.001),
    )
    if not all((np.abs(values) <= limit).all() for values, limit in limits):
        return "a number is out of range"
    if not holes.is_possible(state.holes or (), MAX_STRAY_M):
        return "a hole is out of range"
    return None
