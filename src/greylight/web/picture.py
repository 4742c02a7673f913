"""Draws one view of one snapshot: a look, a split of two, or a control buffer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from greylight.arrays import Array
from greylight.scene.buffers import buffer_picture
from greylight.scene.camera import Camera
from greylight.scene.frame import Frame
from greylight.scene.snapshot import Snapshot
from greylight.web.outline import Marked, Outline

if TYPE_CHECKING:
    from greylight.looks.renderer import Renderer


@dataclass(frozen=True)
class Shot:
    """All that decides a picture. Two equal shots, once settled, look the same."""

    snapshot: Snapshot
    player: str
    camera: Camera
    size: tuple[int, int]
    looks: tuple[str, ...]  # one, or the left and right halves of a split
    buffer: str | None
    revision: int  # of the art direction
    marked: Marked | None
    network_every: int = 1  # with the size, it is what the budget guard takes away


@dataclass(frozen=True)
class Picture:
    pixels: Array  # (H, W, 3) uint8 sRGB
    looks: tuple[str, ...]  # those really used
    settled: float
    outline: Outline | None


def draw_frame(renderer: "Renderer", shot: Shot, look: str) -> Frame:
    renderer.look, renderer.size, renderer.network_every = look, shot.size, shot.network_every
    return renderer.draw(shot.snapshot, shot.camera, player=shot.player, wait=False)


def draw_shot(renderer: "Renderer", shot: Shot, outline: Outline | None = None) -> Picture:
    """The `outline` of an earlier picture of the same view saves reading its surfaces back."""
    frames = [draw_frame(renderer, shot, look) for look in shot.looks]
    if shot.buffer == "motion":  # a split's second draw has not moved since its first
        images = [buffer_picture(frames[0], shot.buffer)]
    else:
        images = [buffer_picture(f, shot.buffer) if shot.buffer else f.image for f in frames]
    middle = images[0].shape[1] // 2
    pixels = np.concatenate([images[0][:, :middle], images[-1][:, middle:]], axis=1)
    if shot.marked:
        outline = outline or Outline.around(shot.marked, frames[-1])
        pixels = outline.drawn_on(pixels)
    return Picture(pixels, tuple(f.look for f in frames), min(f.settled for f in frames), outline)
