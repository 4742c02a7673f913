"""`Enhancer`: `greylight enhance` for a running game, on a thread of its own."""

import threading
from collections import deque
from dataclasses import replace
from typing import Any, Self

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import FilePath
from greylight.looks.enhance.optics import Pose
from greylight.looks.enhance.passes import (
    ColorKind,
    Conventions,
    DepthKind,
    MotionKind,
    NormalKind,
    Passes,
    checked,
)
from greylight.looks.enhance.pipeline import Pipeline, Settings
from greylight.scene.camera import Camera

MOST_SKIPPED = 8  # frames whose motion is kept, to be joined to that of the next one taken


class Enhancer:
    """Adds bounce light and a style's grade to the frames of any engine.

    `submit` hands over a frame and returns at once, and `latest` is the newest finished picture.
    Frames that come faster than they are finished are skipped. The light is worked out on every
    `every`th frame that is taken, and is reprojected to the others.
    """

    def __init__(
        self, style: FilePath | None = None, *, every: int = 3, strength: float = 1.0,
        exposure: float | None = None, ambient: float | None = None, color: ColorKind = "auto",
        depth: DepthKind = "auto", normals: NormalKind = "auto", motion: MotionKind = "pixels",
        fov: float | None = None, clip: tuple[float, float] | None = None, upscale: bool = False,
        model: FilePath | None = None, models: FilePath | None = None,
    ) -> None:  # fmt: skip
        settings = Settings(style, strength, exposure, ambient, every, upscale, model, models)
        planes: Any = None if clip is None else tuple(np.ravel(clip).tolist())
        self._pipeline = Pipeline(settings, Conventions(color, depth, normals, motion, fov, planes))
        self._changed = threading.Condition()
        self._waiting: Passes | None = None
        self._skipped: deque[Array] = deque(maxlen=MOST_SKIPPED)
        self._submitted = self._finished = 0
        self._error: Exception | None = None
        self._is_closed = False
        self.latest: Array | None = None
        """(H, W, 3) sRGB, uint8 unless the colour is uint16. None until the first is finished."""
        self._thread = threading.Thread(target=self._work, name="greylight-enhancer", daemon=True)
        self._thread.start()

    def submit(
        self, color: Array, depth: Array, *, normal: Array | None = None,
        albedo: Array | None = None, motion: Array | None = None, mask: Array | None = None,
        camera: Camera | None = None,
    ) -> None:  # fmt: skip
        """The arrays are copied. If an earlier frame has failed, its error is raised here."""
        if not isinstance(camera, Camera | None):
            raise GreylightError(f"The camera is a {type(camera).__name__}. Give a gl.Camera.")
        given = normal, albedo, motion, mask
        copies = (None if values is None else np.array(values) for values in given)
        passes = Passes(np.array(color), np.array(depth), *copies)  # type: ignore[arg-type]
        if camera is not None:
            passes = replace(passes, pose=Pose.of(camera), fov=camera.fov)
        with self._changed:
            if self._is_closed:
                raise GreylightError("This Enhancer is closed. Make another.")
            self._raise_any()
            if self._waiting and self._waiting.motion is not None:
                self._skipped.append(self._waiting.motion)
            self._waiting, self._submitted = passes, self._submitted + 1
            self._changed.notify_all()

    def wait(self, timeout: float | None = None) -> Array | None:
        """The picture of the last frame submitted; or `latest`, after `timeout` seconds."""
        with self._changed:
            wanted = self._submitted
            self._changed.wait_for(lambda: self._finished >= wanted or self._is_closed, timeout)
            self._raise_any()
            return self.latest

    def close(self) -> None:
        """Waits for the frame in hand, and drops any other."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _raise_any(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if self._is_closed or self._waiting is None:
                    return
                passes, skipped, number = self._waiting, list(self._skipped), self._submitted
                self._waiting = None
                self._skipped.clear()
            failure = None
            try:
                self.latest = self._pipeline(_checked(passes, skipped, number)).image
            except Exception as error:  # the caller's to see; the next frame may be sound
                failure = error
            with self._changed:
                self._finished, self._error = number, failure or self._error
                self._changed.notify_all()


def _checked(passes: Passes, skipped: list[Array], number: int) -> Passes:
    try:
        color = checked("color", passes.color)
        size, names = color.shape[:2], ("depth", "normal", "albedo", "motion", "mask")
        given = {name: getattr(passes, name) for name in names}
        sound = {name: checked(name, v, size) for name, v in given.items() if v is not None}
    except GreylightError as error:
        raise GreylightError(f"Frame {number} given to the Enhancer: {error}") from None
    earlier = [
        m[..., :2] for m in skipped if m.ndim == 3 and m.shape[:2] == size and m.shape[2] > 1
    ]
    return replace(passes, color=color, skipped=tuple(earlier), **sound)  # type: ignore[arg-type]
