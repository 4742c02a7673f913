"""Where a guest shows doors and lifts, which belong to two times at once.

Its own player is in the predicted future and the others are in the past. Doors, and lifts near
enough to board, keep the player's time. Other lifts keep their riders', so that shots at them hit.
"""

from collections.abc import Mapping
from dataclasses import replace

from greylight.arrays import as_vec3
from greylight.geometry.vectors import add, along, scale
from greylight.level.value import Entity, Level
from greylight.net.timeline import Timeline
from greylight.scene.snapshot import PlayerPose
from greylight.world.catalog import catalog_of, from_axis
from greylight.world.live import eased
from greylight.world.state import BODY, Door, Player

_NEAR_M = 3.0  # from the shaft: time for the lift to catch up before a runner is on it
_CATCH_UP = 2  # ticks of travel in one tick
_UNDERFOOT_M = 0.1


class Sliders:
    def __init__(self, level: Level) -> None:
        self._catalog = catalog_of(level)
        self._shown: dict[int, int] | None = None
        self._goals: dict[int, int] = {}

    def advance(self, predicted: Mapping[int, Door], past: Timeline, me: Player) -> None:
        shown, goals = {}, {}
        for id in sorted({*predicted, *past.moving(), *(self._shown or ())}):
            is_lift = self._catalog.by_id[id].kind == "lift"
            is_far = is_lift and from_axis(self._catalog.boxes[id], me) > _NEAR_M
            goal = round(past.travel(id)) if is_far else predicted.get(id, Door(id)).travel
            now = goal if self._shown is None else self._shown.get(id, 0)
            if (goal - now) * (goal - self._goals.get(id, 0)) >= 0:  # else the goal comes to it
                now += min(max(goal - now, -_CATCH_UP), _CATCH_UP)
            shown[id], goals[id] = now, goal
        self._shown, self._goals = {id: now for id, now in shown.items() if now}, goals

    @property
    def openness(self) -> tuple[tuple[int, float], ...]:
        by_id = self._catalog.by_id
        return tuple((id, eased(by_id[id], now)) for id, now in (self._shown or {}).items())

    def carry(self, poses: dict[int, PlayerPose], past: Timeline) -> None:
        """Keep the others' feet on a lift that is shown ahead of them."""
        for lift in self._catalog.lifts:
            then = eased(lift, round(past.travel(lift.id)))
            if ahead := eased(lift, (self._shown or {}).get(lift.id, 0)) - then:
                shift = scale(as_vec3(lift.slide), ahead)
                for id, p in poses.items():
                    if _rides(p, lift, then):
                        poses[id] = replace(
                            p, position=add(p.position, shift), eye=add(p.eye, shift)
                        )


def _rides(pose: PlayerPose, lift: Entity, openness: float) -> bool:
    (x, y, z), (cx, cy, cz) = pose.position, along(lift.at, lift.slide, openness)
    width, height, depth = lift.size
    return (
        pose.on_ground
        and abs(y - cy - height / 2) < _UNDERFOOT_M
        and abs(x - cx) < width / 2 + BODY.radius / 2
        and abs(z - cz) < depth / 2 + BODY.radius / 2
    )
