"""A level's solid nodes as a two-level hierarchy, with one movable part for each id."""

from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

from greylight.arrays import Vec3
from greylight.geometry.bvh import Bvh
from greylight.level.value import Level, Node, merged
from greylight.world.derived import PerLevel


class Hit(NamedTuple):
    distance: float
    id: int  # of the node
    normal: Vec3  # unit, by the winding


@dataclass(frozen=True)
class Collision:
    bvh: Bvh
    ids: tuple[int, ...]  # of each part
    parts: dict[int, int]  # of each id
    lowest_m: float  # the height of the lowest solid point, with each lift at its lower end

    def ray(
        self, origin: Vec3, direction: Vec3, reach_m: float = inf, ignore: int = 0
    ) -> Hit | None:
        """The first surface on a ray, other than those with the id `ignore`."""
        hits = self.bvh.cast(origin, direction, reach_m, self.parts.get(ignore, -1))
        if hits.part[0] < 0:
            return None
        x, y, z = hits.normal[0].tolist()
        return Hit(float(hits.distance[0]), self.ids[hits.part[0]], (x, y, z))

    def place(self, id: int, offset: Vec3, present: bool = True) -> None:
        """Put the solid nodes with this id, if any, `offset` from their rest, or take them away."""
        if id in self.parts:
            self.bvh.place(self.parts[id], offset, present)


def collision_of(level: Level) -> Collision:
    """The caller's own collision, all at rest. The triangles are built once and shared."""
    shared = _at_rest(level)
    return replace(shared, bvh=shared.bvh.fork())


def solid_nodes(level: Level) -> list[Node]:
    """The nodes that stop players and shots, by id."""
    solid = (node for node in level.nodes if node.solid and len(node.mesh.triangles))
    return sorted(solid, key=lambda node: node.id)


@PerLevel
def _at_rest(level: Level) -> Collision:
    nodes = solid_nodes(level)
    sizes: dict[int, int] = {}
    for node in nodes:
        sizes[node.id] = sizes.get(node.id, 0) + len(node.mesh.triangles)
    positions, triangles = merged(nodes)
    ends_m = [float(e.at[1] + e.slide[1] - e.size[1] / 2) for e in level.of_kind("lift")]
    return Collision(
        Bvh(positions, triangles, list(sizes.values())),
        tuple(sizes),
        {id: part for part, id in enumerate(sizes)},
        min([float(positions[:, 1].min()) if nodes else 0.0, *ends_m]),
    )
