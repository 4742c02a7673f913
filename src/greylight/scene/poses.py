"""Where the things that move are in a snapshot, and which players a view shows."""

import math
from dataclasses import dataclass

from greylight.arrays import Vec3
from greylight.level.value import Level
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.world.state import BODY

FIGURE_REACH_M = 7.0  # from the feet: no further does a figure, or its shadow, change a pixel
INSIDE_M = 0.05  # a camera so near to a body's capsule counts as within it
Copy = tuple[float, float, float, float]  # metres from its rest pose, and a pass's own number
AT_REST: list[Copy] = [(0.0, 0.0, 0.0, 0.0)]


@dataclass(frozen=True)
class Poses:
    moved: dict[int, list[Copy]]  # by mover id: each copy to draw, for those not at rest
    gone: frozenset[int] = frozenset()
    figures: tuple[PlayerPose, ...] = ()

    def copies(self, mover: int) -> list[Copy]:
        return self.moved.get(mover, AT_REST)

    def shifts(self) -> dict[int, Vec3]:
        return {mover: copies[0][:3] for mover, copies in self.moved.items()}


def poses_of(level: Level, snapshot: Snapshot, viewer: str | None, eye: Vec3) -> Poses:
    """The viewer is not drawn, nor is anyone whom the camera stands inside."""
    moved: dict[int, list[Copy]] = {}
    slides = {e.id: e.slide for e in level.entities if e.slides} if snapshot.openness else {}
    for id_, share in snapshot.openness:
        x, y, z = slides[id_]
        moved[id_] = [(x * share, y * share, z * share, 0.0)]
    others = (player for player in snapshot.players if player.name != viewer)
    gone = snapshot.gone.union(cloud.id for cloud in level.clouds)  # they draw their own marks
    return Poses(moved, gone, tuple(p for p in others if not _holds(p, eye)))


def _holds(player: PlayerPose, eye: Vec3) -> bool:
    x, y, z = (a - b for a, b in zip(eye, player.position, strict=True))
    beside = math.hypot(x, z) < BODY.radius + INSIDE_M
    return player.alive and beside and -INSIDE_M < y < BODY.height + INSIDE_M
