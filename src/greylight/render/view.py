"""One frame's camera, air and exposure, and the uniform that `common.wgsl` calls `View`."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.level.value import Sky
from greylight.render.clusters import frustum_planes
from greylight.render.occlusion import Screen
from greylight.render.shadows import Shadows
from greylight.scene.camera import Camera
from greylight.scene.lamps import LampGrid
from greylight.scene.poses import Poses
from greylight.scene.snapshot import Snapshot

Window = tuple[int, int, int, int]  # left, top, width and height, in pixels

VIEW_BYTES = 21 * 16
NEAR_M = 0.02
ZENITH_FOG_M, HORIZON_FOG_M = 12.0, 60.0  # how much fog the sky is seen through


@dataclass(frozen=True)
class Grading:
    tint: Vec3 = (1.0, 1.0, 1.0)
    shadows: Vec3 = (0.0, 0.0, 0.0)
    saturation: float = 1.0
    contrast: float = 0.0


UNGRADED = Grading()


@dataclass(frozen=True)
class Air:
    """All that a look sets for the whole picture."""

    to_sun: Vec3
    sun_lux: Vec3
    sky: Sky
    ambient: float
    exposure: float
    bloom: float
    fog_color: Vec3 = (0.0, 0.0, 0.0)
    fog_density: float = 0.0  # per metre
    clouds: float = 0.0
    rain: float = 0.0
    grade: Grading = UNGRADED
    lamps: tuple[Vec3, ...] = ()  # the colours that white lamps take in turn

    def fogged(self, color: Vec3, distance_m: float) -> Array:
        kept = math.exp(-self.fog_density * distance_m)
        return np.multiply(color, kept) + np.multiply(self.fog_color, 1 - kept)


@dataclass(frozen=True, eq=False)
class View:
    camera: Camera
    size: tuple[int, int]
    snapshot: Snapshot
    poses: Poses
    window: Window | None = None  # with one, only the protected pixels inside it are drawn

    @cached_property
    def eye(self) -> Array:
        return np.array(self.camera.position)

    @cached_property
    def matrix(self) -> Array:
        """(4, 4), world to clip."""
        right, up, forward = self.camera.axes
        half_width, half_height = self.camera.half_extent(*self.size)
        linear = np.array([right / half_width, up / half_height, np.zeros(3), forward])
        return np.column_stack([linear, (0, 0, NEAR_M, 0) - linear @ self.eye])

    @cached_property
    def screen(self) -> Screen:
        return Screen.empty(self.eye, self.matrix, self.size)

    @cached_property
    def planes(self) -> Array:
        if self.window is None:
            return frustum_planes(self.matrix)
        (left, top, wide, high), (width, height), crop = self.window, self.size, np.eye(4)
        crop[0] = width / wide, 0, 0, (width - 2 * left - wide) / wide
        crop[1] = 0, height / high, 0, (2 * top + high - height) / high
        return frustum_planes(crop @ self.matrix)

    @property
    def focal(self) -> float:
        """The pixels that a metre spans, a metre ahead."""
        return self.size[0] / 2 / self.camera.half_extent(*self.size)[0]

    def rays(self, columns: Array, rows: Array) -> Array:
        """(rows, columns, 3) float32: world-space rays through these pixels, one metre deep."""
        right, up, forward = self.camera.axes
        half_width, half_height = self.camera.half_extent(*self.size)
        across = ((columns + 0.5) * 2 / self.size[0] - 1)[None, :, None] * (right * half_width)
        down = ((rows + 0.5) * 2 / self.size[1] - 1)[:, None, None] * (up * half_height)
        return (forward - down).astype(np.float32) + across.astype(np.float32)

    def uniform(self, air: Air, plain: Air, block: int, grid: LampGrid, shadows: Shadows) -> Array:
        """`plain` is the classic look's air, which protected pixels keep. `block` is the pixels
        across one light hint."""
        right, up, forward = self.camera.axes
        width, height = self.size
        half_width, half_height = self.camera.half_extent(width, height)
        fields = [
            (*self.eye, air.exposure),
            (*right, half_width),
            (*up, half_height),
            (*forward, block),
            (width, height, 1 / width, 1 / height),
            (*air.to_sun, plain.exposure),
            (*air.sun_lux, plain.ambient),
            (*plain.sun_lux, air.bloom),
            (*air.fogged(air.sky.zenith, ZENITH_FOG_M), 0),
            (*air.fogged(air.sky.horizon, HORIZON_FOG_M), air.clouds),
            (*air.fog_color, air.fog_density),
            (*grid.least, 1 / grid.cell_m),
            (*grid.counts, 0),
            shadows.lamps.atlas,
            *shadows.sun.fields(self.eye),
            (*air.grade.tint, air.grade.saturation),
            (*air.grade.shadows, air.grade.contrast),
        ]
        return np.array(fields, np.float32)
