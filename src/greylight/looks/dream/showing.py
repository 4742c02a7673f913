"""From a small dreamt picture to a `Frame`'s arrays. All but the colours are the classic look's."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.looks.costume import Costume
from greylight.looks.painted import PaintedReadout, Patches
from greylight.scene.frame import Frame
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.srgb import to_linear


def enlarged(picture: Array, size: tuple[int, int]) -> Array:
    """To uint8, with square, sharp pixels whose edges are blended where the scale is not whole."""
    image = Image.fromarray((picture * 255 + 0.5).astype(np.uint8))
    times = max(round(size[1] / image.height), 1)
    image = image.resize((image.width * times, image.height * times), Image.Resampling.NEAREST)
    return np.array(image.resize(size, Image.Resampling.BILINEAR))


class DreamReadout(PaintedReadout):
    def __init__(
        self, picture: Array, size: tuple[int, int], classic: Callable[[], Frame], patches: Patches,
        costume: Costume, snapshot: Snapshot, viewer: PlayerPose | None,
    ) -> None:  # fmt: skip
        super().__init__(size, classic, patches, costume, snapshot, viewer)
        self._picture = picture

    def _painted(self) -> Array:
        return enlarged(self._picture, self._size)

    def __call__(self, name: str) -> Array:
        if name in ("image", "radiance", "protected", "hud"):
            return getattr(self, name)
        return getattr(self.classic, name)

    @cached_property
    def radiance(self) -> Array:
        """The model paints finished colours, so this is only those made linear."""
        return to_linear(self._painted() / np.float32(255))
