"""Streams a clip through `enhance` to a video, a still or a capture folder."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from greylight.arrays import Array
from greylight.capture.exr import write_layers
from greylight.capture.folder import replacing_capture
from greylight.capture.foreign.clip import Clip
from greylight.capture.foreign.pictures import write_png
from greylight.capture.manifest import Entry, write_manifest
from greylight.capture.output import Output
from greylight.capture.video import write_video
from greylight.looks.enhance.developing import as_picture
from greylight.looks.enhance.passes import as_shares
from greylight.looks.enhance.pipeline import Enhanced, Pipeline

LOOK = "enhanced"


def enhance_clip(
    clip: Clip, pipeline: Pipeline, output: Output, fps: float, compare: bool = False,
    on_frame: Callable[[], None] = lambda: None,
) -> bool:  # fmt: skip
    """Whether any frame showed a surface to light.

    `compare` adds each frame as it came, on the left of a picture. A still is the first.
    """
    has_surfaces = False

    def frames() -> Iterator[tuple[Array, Enhanced]]:
        nonlocal has_surfaces
        for passes in clip:
            made = pipeline(passes, compare)
            has_surfaces = has_surfaces or bool(made.surfaces.depth.any())
            yield passes.color, made
            on_frame()

    if output.kind == "capture":
        with replacing_capture(output.path) as folder:
            _fill(folder, clip, frames(), fps, compare)
        return has_surfaces
    images = (
        np.hstack([made.original, made.image])
        if compare and made.original is not None
        else made.image
        for _, made in frames()
    )
    if output.kind == "video":
        write_video(
            output.path, (as_picture(image, np.uint8) for image in images), max(round(fps), 1)
        )
    else:
        write_png(output.path, next(images))
    return has_surfaces


def _radiance(color: Array, made: Enhanced) -> Array:
    """In the units of the linear colour that came in, and exactly that under the mask."""
    radiance = made.light / np.float32(made.surfaces.exposure)
    if (mask := made.surfaces.mask) is not None:
        radiance[mask] = as_shares(color)[mask]
    return radiance


def _fill(
    folder: Path, clip: Clip, frames: Iterator[tuple[Array, Enhanced]], fps: float, compare: bool
) -> None:
    entries = []
    for index, (color, made) in enumerate(frames):
        names = {"color": f"color.{index:06}.png"}
        write_png(folder / names["color"], made.image)
        if compare and made.original is not None:
            names["classic"] = f"classic.{index:06}.png"
            write_png(folder / names["classic"], made.original)
        if made.surfaces.is_linear and made.image.shape == made.light.shape:
            names["buffers"] = f"buffers.{index:06}.exr"
            write_layers(folder / names["buffers"], {"radiance": _radiance(color, made)})
        source = clip.manifest.frames[index] if clip.manifest else Entry()
        entries.append(Entry(source.camera, LOOK, roll=source.roll, **names))
    write_manifest(folder, (made.image.shape[1], made.image.shape[0]), fps, entries)
