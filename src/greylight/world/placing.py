"""Sets a body down where a door, a lift, a breakable thing or another player may be in the way.

Solids are hollow and a push knows only the nearest triangle. Left to `put`, a body could be shut
inside a tall lift, or squeezed through the floor by a thin one.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from greylight.arrays import Vec3
from greylight.geometry.boxes import Box
from greylight.geometry.capsule import Capsule
from greylight.geometry.trig import sin_cos
from greylight.geometry.vectors import add, length, scale, sub
from greylight.world.live import Live
from greylight.world.movement import put
from greylight.world.state import BODY, Player

_ELBOW_ROOM_M = 0.9
_RINGS_M = (1.2, 2.4, 3.6)  # around a place that is taken
_BEARINGS = (90.0, -90.0, 135.0, -135.0, 180.0, 45.0, -45.0, 0.0)  # in the line of fire last
_KERB_M = 0.3  # the way to a place beside it may rise or fall by this much
_PROBE = Capsule(radius=0.01, height=0.02)
_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


def placed(live: Live, player: Player, feet: Vec3, others: Sequence[Vec3] = ()) -> Player:
    """At `feet`, or else on top of what is there, or else on free ground a short walk away.

    `others` are the feet of those to stand apart from.
    """
    solids, blockers = live.collision.bvh, _blockers(live, feet)
    wanted = put(player, feet, solids)
    if blockers:
        with _without(live, blockers):
            bare = put(player, feet, solids)
        x, _, z = bare.position
        top = put(player, (x, max(box.high[1] for box in blockers.values()), z), solids)
        for there in (wanted, top):
            with _without(live, blockers):
                way = sub(there.position, bare.position)
                near = solids.near(*BODY.box(bare.position, length(way)))
            if is_clear(live, there.position) and not BODY.sweep(near, bare.position, way):
                wanted = there
                break
        else:
            return (
                _beside(live, bare, others, blockers) or _beside(live, bare, (), blockers) or bare
            )
    if _is_apart(wanted.position, others):
        return wanted
    return _beside(live, wanted, others, {}) or wanted


def is_clear(live: Live, feet: Vec3) -> bool:
    """Whether a body there is in no surface, and is not shut inside a blocker."""
    solids, middle = live.collision.bvh, add(feet, (0.0, BODY.height / 2, 0.0))
    if BODY.escape(solids.near(*BODY.box(feet)), feet):
        return False
    for id, box in _blockers(live, feet).items():
        corners = solids.near(*box, live.collision.parts[id])
        across_m = length(sub(box.high, box.low))
        ways = (scale(axis, far_m) for axis in _AXES for far_m in (across_m, -across_m))
        if all(_PROBE.sweep(corners, middle, way) for way in ways):
            return False
    return True


def _beside(
    live: Live, player: Player, others: Sequence[Vec3], passed: dict[int, Box]
) -> Player | None:
    """The walk may go through the blockers that are `passed`, and through nothing else."""
    solids = live.collision.bvh
    raised, down = add(player.position, (0.0, _KERB_M, 0.0)), (0.0, -2 * _KERB_M, 0.0)
    with _without(live, passed):
        corners = solids.near(*BODY.box(raised, _RINGS_M[-1]))
    for radius_m in _RINGS_M:
        for bearing in _BEARINGS:
            sin, cos = sin_cos(player.home_yaw + bearing)
            way = sin * radius_m, 0.0, -cos * radius_m
            if not _is_apart(add(player.position, way), others) or BODY.sweep(corners, raised, way):
                continue
            if ground := BODY.sweep(corners, add(raised, way), down):
                feet = add(add(raised, way), (0.0, down[1] * ground.fraction, 0.0))
                if is_clear(live, feet) and (beside := put(player, feet, solids)).on_ground:
                    return beside
    return None


def _is_apart(feet: Vec3, others: Sequence[Vec3]) -> bool:
    return all(length(sub(feet, other)) >= _ELBOW_ROOM_M for other in others)


def _blockers(live: Live, feet: Vec3) -> dict[int, Box]:
    """By id, the present bounds of each solid that moves or breaks, if they meet a body's."""
    (low, high), found = BODY.box(feet), {}
    for entity in live.catalog.changing.near(feet):
        if entity.id in live.collision.parts and entity.id not in live.broken:
            box = Box.around(add(entity.at, live.offset(entity.id)), entity.size)
            if all(box.low[k] < high[k] and low[k] < box.high[k] for k in range(3)):
                found[entity.id] = box
    return found


@contextmanager
def _without(live: Live, blockers: dict[int, Box]) -> Iterator[None]:
    for id in blockers:
        live.collision.place(id, live.offset(id), present=False)
    try:
        yield
    finally:
        for id in blockers:
            live.collision.place(id, live.offset(id))
