"""From a small frame and a picture made of it to a full-size `Frame`, under the five laws."""

from functools import cached_property

import numpy as np

from greylight.arrays import Array
from greylight.looks.bounds import held
from greylight.looks.costume import Costume
from greylight.looks.hud.layout import hud_of
from greylight.looks.studio import Reduced
from greylight.render.view import Window
from greylight.scene.frame import Frame
from greylight.scene.snapshot import PlayerPose, Snapshot

SAME_IN_EVERY_LOOK = ("depth", "motion", "ids", "classes")


class EnlargedReadout:
    """What is the same in every look is drawn at full size when it is asked for. The materials
    and the light are the small frame's, with each pixel repeated."""

    def __init__(
        self, picture: Array, reduced: Reduced, patches: list[tuple[Window, Array]] | None,
        costume: Costume, snapshot: Snapshot, viewer: PlayerPose | None,
    ) -> None:  # fmt: skip
        """`patches` hold all protected pixels. With None, they come from a classic frame."""
        self._picture, self._patches, self._costume = picture, patches, costume
        self._small, self._draw_classic = reduced.frame, reduced.classic
        self._shape = height, width = picture.shape[:2]
        self._hud = hud_of((width, height), viewer, snapshot) if viewer else None

    def __call__(self, name: str) -> Array:
        if name in ("image", "protected", "hud"):
            return getattr(self, name)
        if name in SAME_IN_EVERY_LOOK:
            return getattr(self.classic, name)
        small: Array = getattr(self._small, name)
        for axis, length in enumerate(self._shape):
            nearest = (2 * np.arange(length) + 1) * small.shape[axis] // (2 * length)
            small = small.take(nearest, axis)
        return small

    @cached_property
    def classic(self) -> Frame:
        return self._draw_classic()

    @cached_property
    def hud(self) -> Array:
        return self._hud.mask() if self._hud else np.zeros(self._shape, bool)

    @cached_property
    def protected(self) -> Array:
        if self._patches is None:
            classic, costume = self.classic, self._costume
            styled = costume.needs_classic and costume.kept(classic.ids, classic.classes)
            return classic.protected | styled
        kept = np.zeros(self._shape, bool)
        for (left, top, width, height), pixels in self._patches:
            kept[top : top + height, left : left + width] |= pixels[..., 3] > 127
        return kept

    @cached_property
    def image(self) -> Array:
        image = self._picture
        if self._patches is None:
            classic, keep = self.classic, self.protected | self.hud
            if self._costume.needs_classic:
                return held(image, classic.image, classic.classes, keep, self._costume.bounds)
            image[keep] = classic.image[keep]
            return image
        for (left, top, width, height), pixels in self._patches:
            part = image[top : top + height, left : left + width]
            np.copyto(part, pixels[..., :3], where=pixels[..., 3:] > 127)
        if self._hud:
            self._hud.paint(image)
        return image
