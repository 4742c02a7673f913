"""Cached shadow maps: six tiles a lamp, and up to three cascades for the sun.

A map is drawn once. When a thing moves, goes, comes back or is edited, only the part that it can
cover is drawn again, which gives the same picture as drawing the whole map would.
"""

from greylight.arrays import Array, Vec3
from greylight.render.casting import Casters
from greylight.render.lamp_shadows import LampShadows
from greylight.render.occlusion import Screen
from greylight.render.sun_shadows import SunShadows
from greylight.scene.lamps import Reach
from greylight.scene.poses import Poses


class Shadows:
    def __init__(
        self, casters: Casters, lamps: Array, reach: Reach, bounds: Array, to_sun: Vec3,
        earlier: "Shadows | None",
    ) -> None:  # fmt: skip
        """`lamps` are (L, 3) positions. It takes over `earlier`'s maps, from before an edit."""
        self._casters, self._begun = casters, earlier is not None
        self.lamps: LampShadows = LampShadows(
            casters, lamps, reach, earlier.lamps if earlier else None
        )
        self.sun: SunShadows = SunShadows(casters, bounds, to_sun, earlier.sun if earlier else None)

    def update(self, poses: Poses, planes: Array, screen: Screen, sunny: bool, wait: bool) -> None:
        """Bring the maps up to date. Without `wait`, once begun, only as far as a view needs."""
        changed = self._casters.follow(poses)
        self.lamps.update(
            changed, poses.gone, (planes, screen) if self._begun and not wait else None
        )
        self.sun.update(changed, screen.eye, sunny)
        self._begun = True
