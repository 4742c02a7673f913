"""From a small frame and a picture made of it to a full-size `Frame`, under the five laws."""

import numpy as np

from greylight.arrays import Array
from greylight.looks.costume import Costume
from greylight.looks.painted import PaintedReadout, Patches
from greylight.looks.studio import Reduced
from greylight.scene.snapshot import PlayerPose, Snapshot

SAME_IN_EVERY_LOOK = ("depth", "motion", "ids", "classes")


class EnlargedReadout(PaintedReadout):
    """What is the same in every look is drawn at full size when it is asked for. The materials
    and the light are the small frame's, with each pixel repeated."""

    def __init__(
        self, picture: Array, reduced: Reduced, patches: Patches | None,
        costume: Costume, snapshot: Snapshot, viewer: PlayerPose | None,
    ) -> None:  # fmt: skip
        size = picture.shape[1], picture.shape[0]
        super().__init__(size, reduced.classic, patches, costume, snapshot, viewer)
        self._picture, self._small = picture, reduced.frame

    def _painted(self) -> Array:
        return self._picture

    def __call__(self, name: str) -> Array:
        if name in ("image", "protected", "hud"):
            return getattr(self, name)
        if name in SAME_IN_EVERY_LOOK:
            return getattr(self.classic, name)
        small: Array = getattr(self._small, name)
        for axis, length in enumerate(self._size[::-1]):
            nearest = (2 * np.arange(length) + 1) * small.shape[axis] // (2 * length)
            small = small.take(nearest, axis)
        return small
