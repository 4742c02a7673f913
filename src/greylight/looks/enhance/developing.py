"""From light to the finished picture: a style's bloom and grade, and the masks."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, maximum_filter, uniform_filter

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light.vectors import add, along, dot, mul, row, scale, sub
from greylight.looks.enhance.curves import display, film
from greylight.looks.enhance.passes import as_shares
from greylight.scene.style import Style
from greylight.tomlfile import parse_color
from greylight.workers import CORES, run_all, spans

GLOW_ROWS = 90
GLOWS = ((0.4, 1.0), (0.32, 3.5), (0.28, 10.0))  # shares, and widths in those rows: see bloom.wgsl
BRIGHTEST = 100.0  # one sparkling pixel must not flash the whole screen
ROWS_A_FEATHER = 240  # a mask's feather is two pixels wide for each so many rows


class Finish(NamedTuple):
    """See `develop` in present.wgsl."""

    exposure: float = 1.0
    bloom: float = 0.0
    saturation: float = 1.0
    contrast: float = 0.0
    tint: Vec3 = (1.0, 1.0, 1.0)
    shadows: Vec3 = (0.0, 0.0, 0.0)


def finish_of(style: Style) -> Finish:
    grade = style.grade
    tint, shadows = parse_color(grade.tint, "style"), parse_color(grade.shadows, "style")
    return Finish(style.exposure, style.bloom, grade.saturation, grade.contrast, tint, shadows)


@kernel
def relight(
    light: Array, albedo: Array, depth: Array, indirect: Array, ambient: Array, strength: float,
    out: Array,
) -> None:  # fmt: skip
    """Put `indirect` in place of `ambient`. At an edge the albedo may be another surface's, so no
    more is taken away than the pixel has."""
    for y in range(light.shape[0]):
        for x in range(light.shape[1]):
            share = strength if depth[y, x] > 0.0 else 0.0
            for c in range(3):
                own, change = light[y, x, c], share * (indirect[y, x, c] - ambient[c])
                least = own * min(max(1.0 + change / (ambient[c] + 1e-20), 0.0), 1.0)
                out[y, x, c] = max(own + albedo[y, x, c] * change, least)


def _glow(light: Array) -> Array:
    """(3, H, W)."""
    height, width = light.shape[:2]
    small = max(width * GLOW_ROWS // height, 1), GLOW_ROWS
    planes = []
    for plane in np.minimum(light.transpose(2, 0, 1), BRIGHTEST, order="C"):
        shrunk = np.asarray(Image.fromarray(plane).resize(small, Image.Resampling.BOX))
        blurs = [share * gaussian_filter(shrunk, sigma, truncate=3) for share, sigma in GLOWS]
        glow = np.sum(blurs, axis=0)
        planes.append(Image.fromarray(glow).resize((width, height), Image.Resampling.BILINEAR))
    return np.array(planes)


@kernel
def _develop(
    light: Array, glow: Array, finish: Finish, is_linear: bool, top: float, first: int, last: int,
    out: Array,
) -> None:  # fmt: skip
    for y in range(first, last):
        for x in range(light.shape[1]):
            own = row(light[y], x)
            if len(glow):
                own = along(
                    own, sub((glow[0, y, x], glow[1, y, x], glow[2, y, x]), own), finish.bloom
                )
            own = scale(own, finish.exposure)
            grey = dot(own, (0.21, 0.72, 0.07))
            r, g, b = along((grey, grey, grey), sub(own, (grey, grey, grey)), finish.saturation)
            own = add(mul((max(r, 0.0), max(g, 0.0), max(b, 0.0)), finish.tint), finish.shadows)
            shown = film(own) if is_linear else display(own)
            for c in range(3):
                value = min(shown[c], 1.0)
                value += value * (1.0 - value) * (2.0 * value - 0.8) * finish.contrast
                out[y, x, c] = int(min(max(value, 0.0), 1.0) * top + 0.5)


def develop(
    light: Array, finish: Finish, is_linear: bool, kind: type, mask: Array | None = None
) -> Array:
    """sRGB whole numbers. Light that came from a finished picture goes back by the same curve."""
    glow = np.zeros((0, 0, 0), np.float32)
    if finish.bloom:
        glow = _glow(light if mask is None else light * ~mask[..., None])  # a HUD has no halo
    out: Array = np.empty(light.shape, kind)
    top = float(np.iinfo(kind).max)

    def fill(rows: slice) -> None:
        _develop(light, glow, finish, is_linear, top, rows.start, rows.stop, out)

    run_all(fill, spans(len(out), -(-len(out) // CORES)))
    return out


def feathered(mask: Array) -> Array:
    """(H, W) float32: exactly 1 in the mask, and fading to 0 outside it."""
    side = 2 * max(round(len(mask) / ROWS_A_FEATHER), 1) + 1
    grown = uniform_filter(maximum_filter(mask, side).astype(np.float32), side)
    return np.where(mask, np.float32(1), np.where(grown > 1e-3, np.minimum(grown, 0.9), 0))


def kept(new: Array, old: Array, share: Array) -> Array:
    """`new`, changed in place to be `old` by each pixel's share, and exactly so where that is 1."""
    near = share > 0
    part, theirs = share[near][:, None], old[near]
    mixed = new[near] * (1 - part) + theirs * part + (0.5 if new.dtype.kind == "u" else 0)
    new[near] = np.where(part == 1, theirs, mixed.astype(new.dtype))
    return new


def as_picture(values: Array, kind: type) -> Array:
    """sRGB of any type, as whole numbers of one."""
    if values.dtype == kind:
        return values
    return (np.clip(as_shares(values), 0, 1) * np.iinfo(kind).max + 0.5).astype(kind)
