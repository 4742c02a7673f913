"""From a small dreamt picture to a `Frame`'s arrays. All but the colours are the classic look's."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.looks.bounds import held
from greylight.looks.costume import Costume
from greylight.looks.hud.layout import hud_of
from greylight.render.view import Window
from greylight.scene.frame import Frame
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.srgb import to_linear


def enlarged(picture: Array, size: tuple[int, int]) -> Array:
    """To uint8, with square, sharp pixels whose edges are blended where the scale is not whole."""
    image = Image.fromarray((picture * 255 + 0.5).astype(np.uint8))
    times = max(round(size[1] / image.height), 1)
    image = image.resize((image.width * times, image.height * times), Image.Resampling.NEAREST)
    return np.array(image.resize(size, Image.Resampling.BILINEAR))


class DreamReadout:
    """`classic` draws the same view, and is called only if something is needed of it."""

    def __init__(
        self, picture: Array, size: tuple[int, int], classic: Callable[[], Frame],
        patch: tuple[Window, Array] | None, costume: Costume, snapshot: Snapshot,
        viewer: PlayerPose | None,
    ) -> None:  # fmt: skip
        """`patch` holds the protected pixels, if any are in view."""
        self._picture, self._size, self._draw = picture, size, classic
        self._patch, self._costume = patch, costume
        self._hud = hud_of(size, viewer, snapshot) if viewer else None

    def __call__(self, name: str) -> Array:
        if name in ("image", "radiance", "protected", "hud"):
            return getattr(self, name)
        return getattr(self.classic, name)

    @cached_property
    def classic(self) -> Frame:
        return self._draw()

    @cached_property
    def hud(self) -> Array:
        return self._hud.mask() if self._hud else np.zeros(self._size[::-1], bool)

    @cached_property
    def protected(self) -> Array:
        kept = np.zeros(self._size[::-1], bool)
        if self._patch:
            (left, top, width, height), pixels = self._patch
            kept[top : top + height, left : left + width] = pixels[..., 3] > 127
        if self._costume.needs_classic:
            kept = kept | self._costume.kept(self.classic.ids, self.classic.classes)
        return kept

    @cached_property
    def radiance(self) -> Array:
        """The model paints finished colours, so this is only those made linear."""
        return to_linear(enlarged(self._picture, self._size) / np.float32(255))

    @cached_property
    def image(self) -> Array:
        image = enlarged(self._picture, self._size)
        if self._costume.needs_classic:
            classic, keep = self.classic, self.protected | self.hud
            return held(image, classic.image, classic.classes, keep, self._costume.bounds)
        if self._patch:
            (left, top, width, height), pixels = self._patch
            part = image[top : top + height, left : left + width]
            np.copyto(part, pixels[..., :3], where=pixels[..., 3:] > 127)
        if self._hud:
            self._hud.paint(image)
        return image
