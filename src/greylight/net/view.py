"""What every guest knows of a world at one tick, rounded as it is sent."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from greylight.arrays import Array
from greylight.geometry.trig import wrap_degrees
from greylight.level.value import Level
from greylight.limits import MAX_STRAY_M
from greylight.net.protocol import need
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.world.catalog import catalog_of
from greylight.world.live import Live, travel_ticks
from greylight.world.movement import MAX_FALL_M_S
from greylight.world.sanity import is_name
from greylight.world.state import EYE_HEIGHT_M, MAX_AMOUNT, NEVER, PLAYER_IDS, Door, Hole

FAST_M_S = 100 * MAX_FALL_M_S
SETS = ("broken", "dark", "gone", "unlocked", "spent")
_LAST_TICK = 2**52  # exact as a float

# A player's row: how many steps make one unit, then the least and the most in units. The steps
# are well under a pixel at arm's length, and powers of two, so that round numbers stay exact.
_COLUMNS = np.array([
    (1, PLAYER_IDS.start, PLAYER_IDS.stop - 1),
    *[(1024, -MAX_STRAY_M, MAX_STRAY_M)] * 3,  # feet
    (128, -180, 180), (128, -90, 90),  # yaw, pitch
    (1, 0, MAX_AMOUNT),  # colour
    *[(16, -FAST_M_S, FAST_M_S)] * 3,
    (1, 0, 1), (256, 0, 1), (1, 0, 1),  # on the ground, stride, alive
    *[(1, NEVER, _LAST_TICK)] * 3,  # of the last shot, wound and death
    (1, -MAX_AMOUNT, MAX_AMOUNT), (1, 0, _LAST_TICK),  # score, deaths
], np.float64)  # fmt: skip
_STEPS, _LEAST, _MOST = _COLUMNS.T
PLAYER_COLUMNS, DOOR_COLUMNS = len(_COLUMNS), 4


@dataclass(frozen=True, eq=False)
class View:
    tick: int = 0
    names: tuple[str, ...] = ()
    players: Array = field(default_factory=lambda: np.zeros((0, PLAYER_COLUMNS), np.int64))
    sliders: Array = field(default_factory=lambda: np.zeros((0, DOOR_COLUMNS), np.int64))
    broken: frozenset[int] = frozenset()  # no longer solid
    dark: frozenset[int] = frozenset()  # as `Snapshot.broken`
    gone: frozenset[int] = frozenset()
    unlocked: frozenset[int] = frozenset()
    spent: frozenset[int] = frozenset()
    news: tuple[str, ...] = ()
    winner: str | None = None
    goal: str = ""
    holes: tuple[Hole, ...] = ()

    @cached_property
    def poses(self) -> dict[int, PlayerPose]:
        """By id, with nothing that only a player's own HUD shows."""
        poses = {}
        for name, row in zip(self.names, (self.players / _STEPS).tolist(), strict=True):
            id, x, y, z, yaw, pitch, color, vx, vy, vz, grounded, stride, alive, *counts = row
            shot_at, hurt_at, died_at, score, deaths = map(int, counts)
            poses[int(id)] = PlayerPose(
                name, int(id), (x, y, z), (x, y + EYE_HEIGHT_M, z), wrap_degrees(yaw), pitch,
                int(color), (vx, vy, vz), bool(grounded), stride % 1.0, bool(alive),
                shot_at, hurt_at, died_at, score, deaths,
            )  # fmt: skip
        return poses

    @cached_property
    def doors(self) -> dict[int, Door]:
        rows = self.sliders.tolist()
        return {id: Door(id, travel, hold, bool(latched)) for id, travel, hold, latched in rows}


def view_of(live: Live, snapshot: Snapshot) -> View:
    rows = [
        (
            p.id, *p.position, p.yaw, p.pitch, p.color, *p.velocity, p.on_ground, p.stride, p.alive,
            p.shot_at, p.hurt_at, p.died_at, p.score, p.deaths,
        )
        for p in snapshot.players
    ]  # fmt: skip
    table = np.array(rows, np.float64).reshape(-1, PLAYER_COLUMNS).clip(_LEAST, _MOST)
    doors = [(d.id, d.travel, d.hold, d.latched) for _, d in sorted(live.doors.items())]
    return View(
        snapshot.tick,
        tuple([pose.name for pose in snapshot.players]),
        np.rint(table * _STEPS).astype(np.int64),
        np.array(doors, np.int64).reshape(-1, DOOR_COLUMNS),
        live.broken,
        snapshot.broken,
        snapshot.gone,
        frozenset(live.unlocked),
        frozenset(live.spent),
        snapshot.news,
        snapshot.winner,
        snapshot.goal,
        snapshot.holes,
    )


class Inspector:
    """Refuses a view that no world on this level could give."""

    def __init__(self, level: Level) -> None:
        entities = catalog_of(level).by_id.values()
        lamps = {entity.id for entity in entities if entity.kind == "lamp"}
        self._may_hold = {
            "broken": lamps | {entity.id for entity in entities if entity.health},
            "dark": lamps,
            "gone": {entity.id for entity in entities if entity.vanishes},
            "unlocked": {entity.id for entity in entities if entity.key},
            "spent": {entity.id for entity in entities if entity.once},
        }
        self._travels = {entity.id: travel_ticks(entity) for entity in entities if entity.slides}

    def check(self, view: View) -> None:
        units = view.players / _STEPS
        in_range = ((units >= _LEAST) & (units <= _MOST)).all() and view.tick <= _LAST_TICK
        need(in_range, "a number is out of range")
        need(len(view.names) == len(view.players), "a player has no name")
        need(all(map(is_name, view.names)), "a name is not plain text")
        need(len(set(view.names)) == len(view.poses) == len(view.names), "two players are alike")
        for name in SETS:
            need(getattr(view, name) <= self._may_hold[name], "it names what the level lacks")
        for id, door in view.doors.items():
            fits = 0 <= door.travel <= self._travels.get(id, -1) and door.hold >= 0
            need(fits, "it moves a door that the level lacks, or past its end")
