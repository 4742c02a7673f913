"""Where the things that move are in a snapshot, and the figure that stands for another player."""

from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.level.value import Level, Material, Mesh, Node
from greylight.scene.snapshot import Snapshot

FIGURE_ID = 999_999  # just under the players' own ids, which each copy of the figure is given
FIGURE_RADIUS_M, FIGURE_HEIGHT_M = 0.3, 1.8
Copy = tuple[float, float, float, float]  # metres from its rest pose, and what to add to its id
AT_REST: list[Copy] = [(0.0, 0.0, 0.0, 0.0)]


@dataclass(frozen=True)
class Poses:
    moved: dict[int, list[Copy]]  # by mover id: each copy to draw, for those not at rest
    gone: frozenset[int] = frozenset()

    def copies(self, mover: int) -> list[Copy]:
        return self.moved.get(mover, AT_REST)

    def shifts(self) -> dict[int, Vec3]:
        """By the id that shows in a frame."""
        return {
            mover + int(added): (x, y, z)
            for mover, copies in self.moved.items()
            for x, y, z, added in copies
        }


def poses_of(level: Level, snapshot: Snapshot, viewer: str | None, eye: Vec3) -> Poses:
    """The viewer is not drawn, nor is anyone whom the camera stands inside."""
    moved: dict[int, list[Copy]] = {FIGURE_ID: []}
    slides = {e.id: e.slide for e in level.entities if e.slides} if snapshot.openness else {}
    for door, share in snapshot.openness:
        x, y, z = slides[door]
        moved[door] = [(x * share, y * share, z * share, 0.0)]
    for player in snapshot.players:
        x, y, z = np.subtract(eye, player.position)
        inside = np.hypot(x, z) < FIGURE_RADIUS_M + 0.05 and -0.05 < y < FIGURE_HEIGHT_M + 0.05
        if player.name != viewer and not inside:
            moved[FIGURE_ID].append((*player.position, float(player.id - FIGURE_ID)))
    return Poses(moved, snapshot.gone)


def figure() -> Node:
    """The capsule that a player collides as, with its feet at the origin."""
    sides, latitudes = 16, np.radians([-90, -60, -30, 0, 0, 30, 60, 90])
    up, around = np.meshgrid(latitudes, np.arange(sides) * 2 * np.pi / sides, indexing="ij")
    normals = np.stack([np.cos(up) * np.sin(around), np.sin(up), np.cos(up) * np.cos(around)], -1)
    positions = normals * FIGURE_RADIUS_M
    positions[:4, :, 1] += FIGURE_RADIUS_M
    positions[4:, :, 1] += FIGURE_HEIGHT_M - FIGURE_RADIUS_M
    index: Array = np.arange(up.size).reshape(up.shape)
    a, b, c, d = index[:-1], np.roll(index[:-1], -1, 1), np.roll(index[1:], -1, 1), index[1:]
    triangles = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3).astype(np.int32)
    material = Material("player", color=(0.9, 0.45, 0.08), emissive=(0.09, 0.045, 0.008))
    mesh = Mesh(positions.reshape(-1, 3), triangles, material, normals.reshape(-1, 3))
    return Node("player", FIGURE_ID, mesh, surface_class="player", solid=False)
