"""`Reference`: path-traced pictures of a level."""

from collections.abc import Iterable, Iterator, Set
from typing import Any, Literal

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.level.value import Level
from greylight.reference.runtime import load_mitsuba, require
from greylight.scene.camera import Camera

# Mitsuba's depth counts the camera's ray and the light's too. Past rr_depth, dim paths may end.
_TRUTH = {"max_depth": 48, "rr_depth": 6}  # leaves out under 0.01%, even where the albedo is 0.8
_QUICK = {"max_depth": 10, "rr_depth": 4}  # eight bounces, as someone who wanted speed would set it
_LARGEST_PASS = 1024  # samples a pixel
_MOST_RAYS = 2**31  # in a pass: Dr.Jit counts them in 32 bits


class Reference:
    """A level in one state, loaded once and traced from any camera. Sizes are (width, height).

    `broken`, `openness` and `gone` are as in `scene.snapshot.Snapshot`.
    """

    def __init__(
        self,
        level: Level,
        *,
        matte: bool,
        broken: Set[int] = frozenset(),
        openness: Iterable[tuple[int, float]] = (),
        gone: Set[int] = frozenset(),
    ) -> None:
        self._mi, _ = load_mitsuba()
        from greylight.reference.staging import stage  # late, because it loads Mitsuba

        staged = stage(level, matte, broken, dict(openness), gone)
        self._scene = staged.scene
        # `path` is faster, but its shadow rays stop at any surface, however clear.
        path = {"type": "volpath" if staged.has_alpha else "path"}
        self._truth = self._mi.load_dict(path | _TRUTH)
        self._quick = self._mi.load_dict(path | _QUICK)
        self._sensors: dict[tuple[int, int, int], tuple[Any, Any]] = {}

    @property
    def variant(self) -> str:
        """The Mitsuba variant in use. A timing means little unless it is the LLVM one."""
        return str(self._mi.variant())

    def render(self, camera: Camera, size: tuple[int, int], samples: int, seed: int = 0) -> Array:
        """(H, W, 3) float32 linear radiance: the mean over each pixel's square."""
        return self._trace(self._truth, camera, size, samples, seed)

    def denoised(
        self,
        camera: Camera,
        size: tuple[int, int],
        samples: int = 1,
        quality: Literal["fast", "balanced", "high"] = "fast",
        seed: int = 0,
    ) -> Array:
        """As `render`, cleaned by Open Image Denoise with albedo and normal guides.

        "fast" is the peer to time against, and stops at eight bounces. The first call for a size
        and a count compiles its kernel: leave that one out of a timing. "high" with a few hundred
        samples is nearer the truth than `render` gets in many times as long.
        """
        from greylight.reference.plugins import Guided

        denoise = require("pyoidn").denoise  # it keeps its device and filter between calls
        integrator = Guided(self._quick if quality == "fast" else self._truth)
        layers = self._trace(integrator, camera, size, samples, seed)
        color, albedo, normal = np.split(layers, 3, axis=2)
        return denoise(color, albedo=albedo, normal=normal, hdr=True, quality=quality)

    def _trace(
        self, integrator: Any, camera: Camera, size: tuple[int, int], samples: int, seed: int
    ) -> Array:
        if samples < 1 or min(size) < 1:
            raise GreylightError(f"Cannot trace {samples} samples at size {size}. Give 1 or more.")
        pictures = (
            np.float32(count / samples)
            * np.asarray(
                integrator.render(
                    self._scene, self._sensor(camera, size, count), (seed * 65_537 + index) % 2**32
                )
            )
            for index, count in enumerate(_passes(samples, size[0] * size[1]))
        )
        return sum(pictures, next(pictures))

    def _sensor(self, camera: Camera, size: tuple[int, int], samples: int) -> Any:
        """Kept and moved rather than made anew, so that Dr.Jit finds its kernel again."""
        width, height = size
        if (width, height, samples) not in self._sensors:
            film = {"type": "hdrfilm", "width": width, "height": height, "rfilter": {"type": "box"}}
            sampler = {"type": "multijitter" if samples > 1 else "independent"}
            sensor = self._mi.load_dict(
                {
                    "type": "perspective",
                    "fov_axis": "x",
                    "fov": 90.0,
                    "far_clip": 1e6,
                    "film": film,
                    "sampler": sampler | {"sample_count": samples},
                }
            )
            self._sensors[width, height, samples] = sensor, self._mi.traverse(sensor)
        sensor, settings = self._sensors[width, height, samples]
        right, up, forward = camera.axes
        to_world = np.eye(4)
        to_world[:3] = np.column_stack([-right, up, forward, camera.position])  # its +X is left
        settings["to_world"] = self._mi.ScalarTransform4f(to_world)
        settings["x_fov"] = float(camera.fov)
        settings.update()
        return sensor


def _passes(samples: int, pixels: int) -> Iterator[int]:
    """`samples` as a sum of powers of four, which the sampler can lay out as square grids."""
    count = _LARGEST_PASS
    while samples:
        while count > samples or (count > 1 and count * pixels > _MOST_RAYS):
            count //= 4
        yield count
        samples -= count
