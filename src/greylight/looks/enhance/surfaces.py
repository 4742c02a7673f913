"""From an engine's passes to one form: linear light, depth along the axis, view-space normals."""

from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array
from greylight.looks.enhance import alignment, curves
from greylight.looks.enhance.depth import (
    guess_kind,
    linear_depth,
    normals_from,
    unit,
    without_stairs,
)
from greylight.looks.enhance.optics import Lens, Pose
from greylight.looks.enhance.passes import Conventions, DepthKind, Passes, as_shares

USUAL_FOV = 70.0
USUAL_ALBEDO, MOST_ALBEDO = 0.35, 0.85
USUAL_PEAK = 0.5  # of an albedo's strongest channel
GREYING = 0.25  # of a frame's brightness: darker pixels say little of their surface's colour
FITTING_FRAMES = 30  # after which the lens is no longer looked for
FOV_STEP = 0.2  # degrees a frame, to a lens that is found late: a jump would look like a cut
ADAPTING = 0.05  # of the way to a frame's own brightness, where that stands in for its light
ROWS_A_STEP = 270  # normals are taken from depths one pixel apart for each so many rows
# By kind: what stands for rest, and what makes pixels right and down to the previous place.
MOTIONS = {"pixels": (0, 1, 1), "blender": (0, 1, -1), "unity": (0, -1, 1), "unreal": (0.5, -1, 1)}


@dataclass(frozen=True, eq=False)
class Surfaces:
    """float32 and contiguous, at the frame's size."""

    light: Array  # (H, W, 3) linear and exposed
    depth: Array  # (H, W); 0 for the sky
    normal: Array  # (H, W, 3)
    albedo: Array  # (H, W, 3)
    motion: Array | None  # (H, W, 2) pixels, right and down, to the previous frame
    mask: Array | None  # (H, W) bool
    lens: Lens
    pose: Pose | None
    is_linear: bool  # else the colour was a finished picture
    exposure: float
    has_albedo: bool  # else it is a guess
    flat_light: float | None  # where the albedo is a guess: the even light that it supposes


class Interpreter:
    """Guesses what it was not told once for a clip, and lists its guesses in `notes`."""

    def __init__(
        self, conventions: Conventions, exposure: float | None, ambient: float | None = None
    ) -> None:
        self._knows_ambient = ambient is not None
        self._told, self._exposure = conventions, exposure
        self._kind: DepthKind | None = None if conventions.depth == "auto" else conventions.depth
        self._fov, self._tries, self._brightness = conventions.fov, 0, 0.0
        self._used_fov: float | None = None
        self.notes: dict[str, str] = {}

    def __call__(self, passes: Passes) -> Surfaces:
        color = passes.color
        is_linear = {"auto": color.dtype.kind == "f", "linear": True}.get(self._told.color, False)
        light = np.maximum(as_shares(color), 0) if is_linear else curves.picture_to_light(color)
        if self._exposure is None:
            shown = passes.image
            self._exposure = 1.0 if shown is None else curves.exposure_behind(shown, light)
        light = np.ascontiguousarray(np.minimum(light, 1e6) * np.float32(self._exposure))
        normal = None if passes.normal is None else _signed(passes.normal)
        lens = self._lens(passes, normal)
        depth = self._depth(passes.depth, lens)
        albedo, flat_light = self._albedo(passes.albedo, light, depth, is_linear)
        mask = passes.mask != 0 if passes.mask is not None and passes.mask.any() else None
        pose = passes.pose
        if pose and not self._told.clip and (self._kind or "linear") not in ("linear", "distance"):
            self.notes["pose"] = "cameras are not used: give the clip planes, so depth has a unit"
            pose = None
        normal = self._normal(normal, depth, lens, passes.pose)
        motion = None if passes.motion is None else self._motion(passes.motion)
        for earlier in reversed(passes.skipped):
            motion = None if motion is None else _joined(motion, self._motion(earlier))
        return Surfaces(
            light,
            depth,
            normal,
            albedo,
            motion,
            mask,
            lens,
            pose,
            is_linear,
            self._exposure,
            passes.albedo is not None,
            flat_light,
        )

    def _depth(self, depth: Array, lens: Lens) -> Array:
        if self._kind is None and (kind := guess_kind(depth)):
            self._kind = kind
            self.notes["depth"] = f"depth is {kind}"
        kind, clip = self._kind or "linear", self._told.clip
        if depth.dtype == np.uint8:
            depth = np.round(without_stairs(depth) * 65535).astype(np.uint16)
        return linear_depth(depth, kind, clip, lens)

    def _lens(self, passes: Passes, normal: Array | None) -> Lens:
        size = passes.depth.shape[::-1]
        if not (passes.fov or self._fov) and self._tries < FITTING_FRAMES:
            self._tries += 1
            self.notes["fov"] = f"the field of view is unknown, and taken as {USUAL_FOV:g}°"
            if normal is not None and self._kind != "distance":
                depth = self._depth(passes.depth, Lens.of(USUAL_FOV, *size))
                if fov := alignment.fitted_fov(normal, depth):
                    self._fov, self.notes["fov"] = fov, f"the field of view is {fov:.0f}°"
        wanted = self._fov or USUAL_FOV
        used = self._used_fov or wanted
        self._used_fov = min(max(wanted, used - FOV_STEP), used + FOV_STEP)
        return Lens.of(passes.fov or self._used_fov, *size)

    def _normal(self, given: Array | None, depth: Array, lens: Lens, pose: Pose | None) -> Array:
        if given is None:
            return normals_from(depth, lens, max(len(depth) // ROWS_A_STEP, 1))
        if self._told.normals == "view":
            turn = np.diag(np.array([1, 1, -1], np.float32))
        elif self._told.normals == "world" and pose:
            turn = pose.axes.T.astype(np.float32)
        else:
            turn = alignment.turn_to_view(given, depth, lens)
        return unit(given @ turn)

    def _albedo(
        self, given: Array | None, light: Array, depth: Array, is_linear: bool
    ) -> tuple[Array, float | None]:
        """A guess takes linear colour to be direct light, and a picture to be mostly ambient."""
        if given is not None:
            albedo = curves.srgb_to_linear(given) if given.dtype.kind == "u" else as_shares(given)
            return np.ascontiguousarray(np.clip(albedo, 0, 1)), None
        shown = np.minimum(light[::4, ::4][depth[::4, ::4] > 0], 1)
        now = max(float(shown.mean()) if len(shown) else 0.0, 1e-6)
        self._brightness += (now - self._brightness) * (ADAPTING if self._brightness else 1)
        is_direct = is_linear or self._knows_ambient
        if is_direct:
            self.notes["albedo"] = "with no albedo, each surface is taken to be middling bright"
            light = light + np.float32(GREYING * self._brightness)
        brightest = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2])
        if is_direct:
            return light * (USUAL_PEAK / brightest)[..., None], None
        self.notes["albedo"] = "with no albedo, the picture's light is reshaped and none is added"
        even = self._brightness / USUAL_ALBEDO
        return light / np.maximum(brightest / MOST_ALBEDO, even)[..., None], even

    def _motion(self, given: Array) -> Array:
        rest, *scale = MOTIONS[self._told.motion]
        if self._told.motion in ("unity", "unreal"):
            scale = [scale[0] * given.shape[1], scale[1] * given.shape[0]]
        return (as_shares(given) - np.float32(rest)) * np.array(scale, np.float32)


def _joined(motion: Array, earlier: Array) -> Array:
    """The motion over two frames."""
    height, width = motion.shape[:2]
    columns = np.clip(np.arange(width) + motion[..., 0] + 0.5, 0, width - 1).astype(int)
    rows = np.clip(np.arange(height)[:, None] + motion[..., 1] + 0.5, 0, height - 1).astype(int)
    return motion + np.nan_to_num(earlier[rows, columns], posinf=0, neginf=0)


def _signed(normal: Array) -> Array:
    """Normals may be stored from 0 to 1, in floats too: then only that reading gives unit ones."""
    values = as_shares(normal)
    some = values[::8, ::8][values[::8, ::8].any(axis=-1)]
    signed, packed = (np.abs(np.square(v).sum(axis=-1) - 1).sum() for v in (some, 2 * some - 1))
    return 2 * values - 1 if packed < signed and some.min() >= 0 else values
