"""Draws views, here or on a cluster, and streams them to a video, a still or a capture folder."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from greylight.capture.easel import Easel, Parcelled
from greylight.capture.folder import encoded, write_capture
from greylight.capture.foreign.pictures import write_png
from greylight.capture.output import Output
from greylight.capture.video import write_video
from greylight.cluster.pool import Pool
from greylight.level.value import Level
from greylight.looks.renderer import Renderer
from greylight.looks.restyle import Restyle, Restyler
from greylight.scene.camera import Camera
from greylight.scene.frame import Frame
from greylight.scene.snapshot import Snapshot

# Of one job on a cluster. Frames in a row share their light, but its result must stay small.
MOST_FRAMES, MOST_PIXELS = 12, 3_000_000


class View(NamedTuple):
    snapshot: Snapshot
    camera: Camera
    player: str | None = None  # whose eyes and HUD
    edited: Level | None = None  # the level from this view on, if it is another than before


class _Stretch(NamedTuple):
    """Views in a row. Each may come with the one that its motion is measured from."""

    edited: Parcelled | None
    views: list[tuple[View | None, View]]


class Cameraman:
    """Turns stretches into what the output is written from."""

    def __init__(
        self, easel: Easel, output: Output, compare: bool = False,
        restyle: tuple[Restyle, int] | None = None,
    ) -> None:  # fmt: skip
        """`compare` adds classic, on the left of a picture. `restyle` comes with its seed."""
        self.easel, self.output, self._compare, self._restyle = easel, output, compare, restyle

    @cached_property
    def _restyler(self) -> Restyler | None:
        return Restyler(*self._restyle) if self._restyle else None

    def __call__(self, stretch: _Stretch) -> tuple[list[Any], list[str]]:
        """A picture or a capture's files for each view, and any warnings."""
        restyler, renderer, made = self._restyler, self.easel.renderer(stretch.edited), []
        for before, view in stretch.views:
            if before:
                _draw_classic(renderer, before)
            # The look goes first, so that its motion is measured from the view before.
            frame = _draw(renderer, view)
            classic = _draw_classic(renderer, view) if self._compare or restyler else None
            if restyler and classic:
                frame = restyler(renderer, frame, classic)
            made.append(self._printed(frame, classic if self._compare else None))
        return made, self.easel.news() + (restyler.warnings if restyler else [])

    def _printed(self, frame: Frame, classic: Frame | None) -> Any:
        if self.output.kind == "capture":
            return encoded(frame, classic)
        return np.concatenate([classic.image, frame.image], axis=1) if classic else frame.image


def film(
    cameraman: Cameraman, views: Iterable[View], fps: int, pool: Pool, on_frame: Callable[[], None]
) -> list[str]:
    """Write `views`, and return the warnings."""
    easel, output, warnings = cameraman.easel, cameraman.output, dict[str, None]()
    length = min(max(MOST_PIXELS // (easel.size[0] * easel.size[1]), 1), MOST_FRAMES)
    has_gaps = pool.is_remote and output.kind == "capture"
    stretches = _stretches(easel, views, length if pool.is_remote else 1, has_gaps)

    def frames() -> Iterator[Any]:
        for made, news in results:
            warnings.update(dict.fromkeys(news))
            for frame in made:
                yield frame
                on_frame()

    with closing(easel), pool.run(cameraman, stretches) as results:
        if output.kind == "capture":
            write_capture(output.path, frames(), fps)
        elif output.kind == "video":
            write_video(output.path, frames(), fps)
        else:
            write_png(output.path, next(frames()))
    return list(warnings)


def _stretches(
    easel: Easel, views: Iterable[View], length: int, has_gaps: bool
) -> Iterator[_Stretch]:
    """Motion goes back to the viewer's last draw. With `has_gaps` another worker made that, so a
    stretch repeats it. A viewer who is new, or back after an absence or an edit, has no motion."""
    stretch, latest = _Stretch(None, []), dict[str | None, View]()
    for given in views:
        if stretch.views and given.edited:
            yield stretch
        if given.edited:
            stretch, latest = _Stretch(easel.parcelled(given.edited), []), {}
        view = given._replace(edited=None)
        is_first = all(view.player != other.player for _, other in stretch.views)
        before = latest.get(view.player, view) if has_gaps and is_first else None
        stretch.views.append((before, view))
        here = {None, *(player.name for player in view.snapshot.players)}
        latest = {who: seen for who, seen in latest.items() if who in here} | {view.player: view}
        if len(stretch.views) == length:
            yield stretch
            stretch = _Stretch(stretch.edited, [])
    if stretch.views:
        yield stretch


def _draw(renderer: Renderer, view: View) -> Frame:
    return renderer.draw(view.snapshot, view.camera, player=view.player)


def _draw_classic(renderer: Renderer, view: View) -> Frame:
    look, renderer.look = renderer.look, "classic"
    try:
        return _draw(renderer, view)
    finally:
        renderer.look = look
