"""The survey of a model, in which floors must be told from roofs and from the cores of solids.

Entities' bodies are left out of the slow part, and the last model's is kept: placing a door or a
crate on a model neither moves its lamps nor costs another survey.
"""

from dataclasses import dataclass, field
from hashlib import sha256

import numpy as np

from greylight.arrays import Array
from greylight.geometry.batches import lengths
from greylight.geometry.bvh import Bvh
from greylight.level.survey.floors import Floors, find_floors
from greylight.level.survey.grid import lay_grid
from greylight.level.survey.lamps import Lighting, place_lamps
from greylight.level.survey.regions import Regions, judge_regions
from greylight.level.survey.spawn import Pose, find_spawn
from greylight.level.value import Entity, Level, merged

REGIONS_TRIED = 8  # for a spawn, best first
PEDESTAL_M2 = 9.0  # a smaller bare top, above the model's base, is a prop's and not a floor
SIDE_REGION_WEIGHT = 0.4  # lamps go first to the floor that is surely reached


@dataclass(frozen=True)
class _Found:
    key: bytes  # of the solid and the opaque triangles
    floors: Floors
    regions: Regions
    lightings: dict[bytes, Lighting] = field(default_factory=dict)  # by the regions' weights


_last: _Found | None = None


class Modelled:
    """The level must have something solid."""

    def __init__(self, level: Level, with_bodies: bool = False) -> None:
        global _last
        self._solid = [node for node in level.nodes if node.solid and not node.fixture]
        things = {entity.id for entity in level.entities}
        if with_bodies or all(node.id in things for node in self._solid):
            things = set()
        self._fabric = [node for node in self._solid if node.id not in things]
        self._opaque = [node for node in level.nodes if node.opaque and node.id not in things]
        positions, triangles = self._shape = merged(self._fabric)
        self._bvh: Bvh | None = None
        shapes = (*self._shape, *(() if self._opaque == self._fabric else merged(self._opaque)))
        key, found = b"".join(sha256(array.tobytes()).digest() for array in shapes), _last
        if found is None or found.key != key:
            bvh, top_m = self._fabric_bvh(), float(positions[:, 1].max())
            floors = find_floors(bvh, lay_grid(positions, triangles), top_m)
            found = _last = _Found(key, floors, judge_regions(bvh, floors))
        self._found = found

    def pose(self, lamps: Array) -> Pose | None:
        floors, regions = self._found.floors, self._found.regions
        bvh = self._fabric_bvh() if self._solid == self._fabric else Bvh(*merged(self._solid))
        base_m = float(self._shape[0][:, 1].min())
        for region in np.argsort(-regions.worth, kind="stable")[:REGIONS_TRIED]:
            pose = find_spawn(bvh, floors, region, lamps) if regions.worth[region] > 0 else None
            small_top = regions.bare[region] and regions.area_m2[region] < PEDESTAL_M2
            if pose and not (small_top and pose.feet[1] > base_m + 0.5):
                return pose
        return None

    def lighting(self, spawns: list[Entity]) -> Lighting:
        floors, regions = self._found.floors, self._found.regions
        if not len(floors.feet):
            return Lighting([])
        weights = np.where(regions.worth > 0, SIDE_REGION_WEIGHT, 0.0)
        homes = [floors.region[lengths(floors.feet - one.at).argmin()] for one in spawns]
        if not regions.doubtful[homes].any():  # if one is, the whole level is wound carelessly
            weights[regions.doubtful] = 0.0
        weights[homes] = 1.0
        lightings, key = self._found.lightings, weights.tobytes()
        if key not in lightings:
            same = self._opaque == self._fabric
            bvh = self._fabric_bvh() if same else Bvh(*merged(self._opaque))
            lightings[key] = place_lamps(bvh, floors, weights[floors.region])
        return lightings[key]

    def _fabric_bvh(self) -> Bvh:
        if self._bvh is None:
            self._bvh = Bvh(*self._shape)
        return self._bvh
