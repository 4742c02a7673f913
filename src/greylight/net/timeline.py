"""The other players, shown a little in the past, between the two updates around that tick."""

from collections import deque
from dataclasses import replace

from greylight.geometry.trig import wrap_degrees
from greylight.geometry.vectors import along, length, sub
from greylight.net.protocol import UPDATE_TICKS
from greylight.net.view import View
from greylight.scene.snapshot import PlayerPose
from greylight.world.state import TICK_S, Door

SPARE_TICKS = 2  # in hand when an update is due, so that it may be 30 ms late
DELAY_TICKS = UPDATE_TICKS + SPARE_TICKS
MAX_DELAY_TICKS = 16  # half of what the host can rewind for a shot
REVIEW_TICKS = 64
_LEAP_M = 1.0  # more than speed explains, between two updates: a respawn, which is not slid along


class Timeline:
    """The delay grows by each tick for which updates run out, and shrinks when that was not needed.

    The tick shown is a whole one, so the host can rewind a shot to just what was seen.
    """

    def __init__(self) -> None:
        self.tick = 0
        self._views: deque[View] = deque(maxlen=MAX_DELAY_TICKS)
        self._since_review, self._least = 0, MAX_DELAY_TICKS

    def add(self, view: View) -> None:
        is_under_way = self._views or 0 < self.tick <= view.tick  # as after an edit
        if not is_under_way or view.tick - self.tick > MAX_DELAY_TICKS:
            self.tick = max(view.tick - DELAY_TICKS, 0)
        self._views.append(view)

    def advance(self) -> None:
        newest = self._views[-1].tick
        self.tick = min(self.tick + 1, newest)
        self._since_review += 1
        self._least = min(self._least, newest - self.tick)
        if self._since_review == REVIEW_TICKS:
            self.tick += self._least > SPARE_TICKS
            self._since_review, self._least = 0, MAX_DELAY_TICKS
        while len(self._views) > 1 and self._views[1].tick <= self.tick:
            self._views.popleft()

    def _around(self) -> tuple[View, View, float]:
        a, b = self._views[0], self._views[min(1, len(self._views) - 1)]
        return a, b, max(self.tick - a.tick, 0) / max(b.tick - a.tick, 1)

    def poses(self) -> dict[int, PlayerPose]:
        """Of everyone in the newest update."""
        (a, b, share), poses = self._around(), {}
        for id, newest in self._views[-1].poses.items():
            after = b.poses.get(id, newest)
            before = a.poses.get(id, after)
            poses[id] = _between(before, after, share, (b.tick - a.tick) * TICK_S, self.tick)
        return poses

    def travel(self, id: int) -> float:
        """Of a door or a lift."""
        a, b, share = self._around()
        start, end = (view.doors.get(id, Door(id)).travel for view in (a, b))
        return start + (end - start) * share

    def moving(self) -> set[int]:
        """The doors and lifts that are not at rest."""
        a, b, _ = self._around()
        return {*a.doors, *b.doors}


def _between(a: PlayerPose, b: PlayerPose, share: float, span_s: float, tick: int) -> PlayerPose:
    way = sub(b.position, a.position)
    reach_m = _LEAP_M + max(length(a.velocity), length(b.velocity)) * span_s
    if share == 0.0 or (b.alive and not a.alive) or length(way) > reach_m:
        return a
    return replace(
        a,
        position=along(a.position, way, share),
        eye=along(a.eye, way, share),
        yaw=wrap_degrees(a.yaw + wrap_degrees(b.yaw - a.yaw) * share),
        pitch=a.pitch + (b.pitch - a.pitch) * share,
        velocity=along(a.velocity, sub(b.velocity, a.velocity), share),
        stride=(a.stride + (b.stride - a.stride) % 1.0 * share) % 1.0,
        alive=b.alive if b.died_at < tick else a.alive,
        shot_at=b.shot_at if b.shot_at < tick else a.shot_at,
        hurt_at=b.hurt_at if b.hurt_at < tick else a.hurt_at,
        died_at=b.died_at if b.died_at < tick else a.died_at,
    )
