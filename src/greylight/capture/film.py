"""Draws views one at a time and streams them to a video, a still or a capture folder."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from greylight.capture.folder import write_capture
from greylight.capture.output import Output
from greylight.capture.video import write_video
from greylight.files import replacing
from greylight.level.value import Level
from greylight.looks.renderer import Renderer
from greylight.looks.restyle import Restyler
from greylight.scene.camera import Camera
from greylight.scene.frame import Frame
from greylight.scene.snapshot import Snapshot


class View(NamedTuple):
    snapshot: Snapshot
    camera: Camera
    player: str | None = None  # whose eyes and HUD
    edited: Level | None = None  # the level from this view on, if it is another than before


def film(
    renderer: Renderer,
    views: Iterable[View | tuple[Snapshot, Camera]],
    output: Output,
    fps: int,
    compare: bool = False,
    on_frame: Callable[[], None] = lambda: None,
    restyler: Restyler | None = None,
) -> None:
    """Write `views` in the renderer's look. `compare` adds classic, on the left of a picture."""

    def frames() -> Iterator[tuple[Frame, Frame | None]]:
        for view in (View(*given) for given in views):
            if view.edited:
                renderer.relevel(view.edited)
            # The look goes first, so that its motion is measured from the view before.
            frame = _draw(renderer, view)
            classic = _draw_classic(renderer, view) if compare or restyler else None
            if restyler and classic:
                frame = restyler(renderer, frame, classic)
            yield frame, classic if compare else None
            on_frame()

    if output.kind == "capture":
        write_capture(output.path, frames(), fps)
        return
    images = (
        np.concatenate([classic.image, frame.image], axis=1) if classic else frame.image
        for frame, classic in frames()
    )
    if output.kind == "video":
        write_video(output.path, images, fps)
    else:
        image = Image.fromarray(next(images))
        with replacing(output.path) as scratch:
            image.save(scratch, "PNG")


def _draw(renderer: Renderer, view: View) -> Frame:
    return renderer.draw(view.snapshot, view.camera, player=view.player)


def _draw_classic(renderer: Renderer, view: View) -> Frame:
    look, renderer.look = renderer.look, "classic"
    try:
        return _draw(renderer, view)
    finally:
        renderer.look = look
