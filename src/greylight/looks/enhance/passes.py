"""One frame of another engine, and what its numbers mean."""

import math
from dataclasses import dataclass, fields
from numbers import Real
from typing import Literal, get_args

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError, suggest
from greylight.limits import MAX_FRAME_SIDE, MIN_FRAME_SIDE
from greylight.looks.enhance.optics import Pose

ColorKind = Literal["auto", "linear", "srgb"]
DepthKind = Literal["auto", "linear", "distance", "inverted", "device", "reversed"]
NormalKind = Literal["auto", "world", "view"]
MotionKind = Literal["pixels", "blender", "unity", "unreal"]
CHANNELS = {"color": 3, "depth": 1, "normal": 3, "albedo": 3, "motion": 2, "mask": 1, "image": 3}


@dataclass(frozen=True)
class Conventions:
    """docs/enhance.md has what each choice means."""

    color: ColorKind = "auto"
    depth: DepthKind = "auto"
    normals: NormalKind = "auto"
    motion: MotionKind = "pixels"
    fov: float | None = None  # horizontal degrees, for frames that have no camera
    clip: tuple[float, float] | None = None  # the near and far planes

    def __post_init__(self) -> None:
        for field in fields(self)[:4]:
            if (value := getattr(self, field.name)) not in (known := get_args(field.type)):
                raise GreylightError(
                    f"There is no kind of {field.name} {value!r}. {suggest(str(value), known)}"
                )
        if self.fov is not None and not (isinstance(self.fov, Real) and 1 <= self.fov <= 170):
            raise GreylightError(f"The fov is {self.fov}. Give 1 to 170 degrees.")
        planes = [plane for plane in self.clip or () if isinstance(plane, Real)]
        if self.clip is not None and not (len(planes) == 2 and 0 < planes[0] < planes[1]):
            raise GreylightError(
                f"The clip planes are {self.clip}. Give near, over 0, and then a larger far."
            )


@dataclass(frozen=True, eq=False)
class Passes:
    """`[height, width, ...]`, top row first. Whole numbers stand for 0 to 1."""

    color: Array
    depth: Array
    normal: Array | None = None
    albedo: Array | None = None
    motion: Array | None = None
    mask: Array | None = None  # what is not zero is left untouched
    image: Array | None = None  # a linear `color` as its engine showed it
    pose: Pose | None = None
    fov: float | None = None
    skipped: tuple[Array, ...] = ()  # the motion of frames left out before this one, in order


def checked(name: str, values: Array, size: tuple[int, ...] | None = None) -> Array:
    """A pass without its spare channels. `size` is the colour's height and width."""
    values, count = np.asarray(values), CHANNELS[name]
    kinds = "buif" if name == "mask" else "f" if name == "motion" else "uf"
    is_wide = values.dtype.kind == "u" and values.itemsize > 2 and count > 1
    if values.dtype.kind not in kinds + "i" * (name == "depth") or is_wide:
        wanted = "floats" if name == "motion" else "floats, uint8 or uint16"
        raise GreylightError(f"the {name} is of type {values.dtype}. Give {wanted}.")
    planes = np.atleast_3d(values)
    if values.ndim not in (2, 3) or not count <= planes.shape[2] <= 4:
        wanted = "(height, width)" if count == 1 else f"(height, width, {count})"
        raise GreylightError(f"the {name} has the shape {values.shape}. Give {wanted}.")
    height, width = values.shape[:2]
    if size and (height, width) != size:
        raise GreylightError(
            f"the {name} is {width}×{height}, not {size[1]}×{size[0]}. "
            "Render every pass of every frame at one size."
        )
    if min(height, width) < MIN_FRAME_SIDE or max(height, width) > MAX_FRAME_SIDE:
        raise GreylightError(
            f"the {name} is {width}×{height}. "
            f"Each side must be from {MIN_FRAME_SIDE} to {MAX_FRAME_SIDE} pixels."
        )
    values = planes[..., 0] if count == 1 else planes[..., :count]
    if values.dtype.kind == "f":
        bad = np.isnan(values) if name == "depth" else ~np.isfinite(values)
        if bad.any():
            rows, columns = np.nonzero(np.atleast_3d(bad).any(axis=2))
            what = "NaN" if math.isnan(values[bad][0]) else "infinite"
            raise GreylightError(
                f"the {name} is {what} at x={columns[0]}, y={rows[0]}"
                + f", and at {len(rows) - 1:,} more pixels" * (len(rows) > 1)
                + ". Mend the shader or the lamp that gives it, and render the frame again."
            )
    return values


def as_shares(values: Array) -> Array:
    """float32, with whole numbers brought to 0 to 1."""
    top = np.iinfo(values.dtype).max if values.dtype.kind == "u" else 1
    return np.multiply(values, np.float32(1 / top), dtype=np.float32, order="C")
