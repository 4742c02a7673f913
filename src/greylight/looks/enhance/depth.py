"""Any engine's depth as distance along the view axis, and normals from that alone."""

import numpy as np

from greylight.arrays import Array
from greylight.looks.enhance.optics import Lens
from greylight.looks.enhance.passes import DepthKind, as_shares
from greylight.looks.enhance.points import lifted

SKY_BEYOND = 65_000.0  # engines write the largest half float, or 1e10, where nothing was drawn
SAME_SLOPE = 0.6  # of the other side's bend, under which a side's slope is taken alone


def _bend(values: Array, step: int) -> float:
    """How far the values are from changing evenly over the screen, for how much they change."""
    ratios = []
    for lines in (values[::step], values.T[::step]):
        before, here, after = lines[:, : -2 * step], lines[:, step:-step], lines[:, 2 * step :]
        change = np.abs(after - before)
        clear = change > 0.02 * np.nanstd(values)
        ratios.append(np.abs(before + after - 2 * here)[clear] / change[clear])
    found = np.concatenate(ratios)
    return float(np.nanpercentile(found, 40)) if np.isfinite(found).any() else np.inf


def guess_kind(depth: Array) -> DepthKind | None:
    """Across a flat surface, one over the true depth changes evenly. None if this cannot tell."""
    values = as_shares(depth).astype(np.float64)
    if ((values > 1) & (values < SKY_BEYOND)).any():
        return "linear"
    values[(values <= 0) | (values >= 1)] = np.nan
    if np.isnan(values).all():
        return None
    step, is_high = max(min(values.shape) // 24, 2), np.nanmedian(values) > 0.5
    # A hardware buffer spends nearly all of its range beside the near plane.
    bends: dict[DepthKind, float] = {"linear": _bend(1 / values, step)}
    bends["device" if is_high else "reversed"] = _bend(values, step)
    bends["inverted"] = _bend(1 / (1 - values), step) * (1 if is_high else 2)
    best = min(bends, key=lambda kind: bends[kind])
    return best if np.isfinite(bends[best]) else None


def linear_depth(
    depth: Array, kind: DepthKind, clip: tuple[float, float] | None, lens: Lens
) -> Array:
    """float32, 0 for the sky. Without `clip`, a kind that runs from 0 to 1 gives no real unit."""
    values = as_shares(depth)
    if depth.dtype.kind == "u" and kind in ("linear", "distance"):
        values[values == 1] = 0
    if kind in ("inverted", "device"):
        values = 1 - values
    shown = (values > 0) & (values < (1 if kind == "inverted" else SKY_BEYOND))
    values[~shown] = 1
    if kind in ("device", "reversed"):
        near, far = clip or (1.0, np.inf)
        values = 1 / (1 / far + values * (1 / near - 1 / far))
    elif clip and (kind == "inverted" or depth.dtype.kind == "u"):
        values = clip[0] + values * (clip[1] - clip[0])
    if kind == "distance":
        values /= np.linalg.norm(lifted(np.ones_like(values), lens), axis=-1)
    return np.where(shown & (values < 1e9), values, 0).astype(np.float32)


def _slope(inverse: Array, step: int) -> Array:
    """Along each row, from the side that runs on more evenly: the other may be across an edge."""
    wide, width = np.pad(inverse, [(0, 0), (2 * step, 2 * step)]), inverse.shape[1]
    far_left, left, _, right, far_right = (wide[:, n * step : n * step + width] for n in range(5))
    back, ahead = inverse - left, right - inverse
    bend_back, bend_ahead = np.abs(back - left + far_left), np.abs(far_right - right - ahead)
    bend_back[:, :step] = bend_ahead[:, -step:] = np.inf
    slope = np.where(bend_back < SAME_SLOPE * bend_ahead, back, (back + ahead) / 2)
    return np.where(bend_ahead < SAME_SLOPE * bend_back, ahead, slope) / step


def normals_from(depth: Array, lens: Lens, step: int = 1) -> Array:
    """(H, W, 3) in view space. A wider `step`, in pixels, sees through a coarse depth's stairs."""
    height, width = depth.shape
    inverse = np.divide(1, depth, out=np.zeros_like(depth), where=depth > 0)
    x = _slope(inverse, step) * np.float32(width / (2 * lens.half_width))
    y = _slope(inverse.T, step).T * np.float32(-height / (2 * lens.half_height))
    rays = lifted(np.ones_like(depth), lens)
    normal = -np.stack([x, y, inverse - x * rays[..., 0] - y * rays[..., 1]], axis=-1)
    return unit(normal) * (depth > 0)[..., None]


def unit(vectors: Array) -> Array:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-30)[..., None]


def without_stairs(depth: Array) -> Array:
    """An 8-bit depth's steps, smoothed into slopes. Larger jumps are edges, and stay."""
    values = depth.astype(np.float32)
    for reach in (1, 2, 4, 8):
        for axis in (0, 1):
            places = np.arange(values.shape[axis])
            before, after = (values.take(places + n, axis, mode="clip") for n in (-reach, reach))
            bend = before + after - 2 * values
            values = np.where(np.abs(bend) <= 1, values + bend / 3, values)
    return np.where((depth == 0) | (depth == 255), 0, values / 255).astype(np.float32)
