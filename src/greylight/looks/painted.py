"""A picture that a model has painted, with all that must keep its classic pixels put back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from greylight.arrays import Array
from greylight.looks.bounds import held
from greylight.looks.costume import Costume
from greylight.looks.hud.layout import hud_of
from greylight.render.view import Window
from greylight.scene.frame import Frame
from greylight.scene.snapshot import PlayerPose, Snapshot

Patches = list[tuple[Window, Array]]
"""Parts of the classic picture, as RGBA bytes whose alpha is over half where they are protected."""


class PaintedReadout(ABC):
    """`classic` draws the same view, and is called only if something is needed of it."""

    def __init__(
        self, size: tuple[int, int], classic: Callable[[], Frame], patches: Patches | None,
        costume: Costume, snapshot: Snapshot, viewer: PlayerPose | None,
    ) -> None:  # fmt: skip
        """`patches` hold all protected pixels. With None, they come from the classic frame."""
        self._size, self._draw, self._patches, self._costume = size, classic, patches, costume
        self._hud = hud_of(size, viewer, snapshot) if viewer else None

    @abstractmethod
    def _painted(self) -> Array:
        """(H, W, 3) uint8 at full size, which `image` may write on."""

    @cached_property
    def classic(self) -> Frame:
        return self._draw()

    @cached_property
    def hud(self) -> Array:
        return self._hud.mask() if self._hud else np.zeros(self._size[::-1], bool)

    @cached_property
    def protected(self) -> Array:
        kept = np.zeros(self._size[::-1], bool)
        if self._patches is None:
            kept |= self.classic.protected
        for (left, top, width, height), pixels in self._patches or ():
            kept[top : top + height, left : left + width] |= pixels[..., 3] > 127
        if self._costume.needs_classic:
            kept |= self._costume.kept(self.classic.ids, self.classic.classes)
        return kept

    @cached_property
    def image(self) -> Array:
        image = self._painted()
        if self._costume.needs_classic or self._patches is None:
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
