"""From a depth map of any kind and size to the nearness of each of the picture's pixels."""

import numpy as np
from scipy import ndimage

from greylight.arrays import Array
from greylight.splats.lift.depth_files import DepthMap
from greylight.splats.lift.planes import planes_of, squareness

NEAREST_M = 0.01
SKY_M = 5_000.0  # renderers write some huge depth for the sky
SKY_LEVEL = 0.005  # of an inverse map's range, at its far end
SKY_SHARE = 0.15  # of the top row
USUAL_OFFSET = 0.2  # of an inverse map's range: the farthest thing is six times the nearest
HABIT = 0.01  # the pull towards that, which decides only when no planes do
_OFFSETS = np.concatenate([[0], np.geomspace(0.005, 4, 400)])


def nearness_of(depth: DepthMap, rays: Array) -> Array:
    """(H, W) as `rays`: 0 for sky, NaN where unknown. For a metric map it is in 1/m."""
    values = depth.values
    is_metric = depth.kind in ("metres", "millimetres")
    known = values > 0 if is_metric else ~np.isnan(values)
    if not known.all():
        nearest = ndimage.distance_transform_edt(
            ~known, return_distances=False, return_indices=True
        )
        values = values[tuple(nearest)]
    if depth.step:
        values = _without_terraces(values, depth.step)
    if is_metric:
        metres = values / (1000 if depth.kind == "millimetres" else 1)
        near = _resized(np.where(metres < SKY_M, 1 / np.maximum(metres, NEAREST_M), 0), rays)
    elif depth.kind == "relative":
        near = _resized(_flattest_inverse(values), rays)
    else:
        near = _with_offset(_resized(_normalised(values), rays), rays)
    return np.where(_resized(known.astype(np.float32), rays) > 0.5, near, np.nan)


def _resized(values: Array, like: Array) -> Array:
    zoom = np.divide(like.shape[:2], values.shape)
    return ndimage.zoom(values, zoom, order=1, mode="nearest", grid_mode=True)


def _normalised(values: Array) -> Array:
    finite = values[np.isfinite(values)]
    low, high = finite.min(), finite.max()
    return np.clip((values - low) / (high - low), 0, 1) if high > low else np.ones_like(values)


def _without_terraces(values: Array, step: float) -> Array:
    """The widest blur that stays within the rounding of each value."""
    smooth, finite = values, np.nan_to_num(values, posinf=1e9)
    for radius in (1, 2, 4):
        blurred = ndimage.gaussian_filter(finite, radius)
        smooth = np.where(np.abs(blurred - values) < 0.6 * step, blurred, smooth)
    return smooth


def _flattest_inverse(values: Array) -> Array:
    """Of depth with an unknown offset. A wrong one bends planes, so take what bends least."""
    depth = _normalised(values)
    coarse = depth[:: max(len(depth) // 24, 1), :: max(depth.shape[1] // 24, 1)]
    runs = [np.stack([c[:-2], c[1:-1], c[2:]]).reshape(3, -1) for c in (coarse, coarse.T)]
    triples = np.concatenate(runs, axis=1)
    triples = triples[:, np.abs(triples[2] - triples[0]) > 0.01]
    offset = USUAL_OFFSET
    if triples.size:
        before, at, after = 1 / (triples[:, None] + _OFFSETS[1:, None])
        bends = np.abs((before + after - 2 * at) / (after - before))
        offset = _OFFSETS[1 + np.minimum(bends, 0.05).mean(axis=1).argmin()]
    return np.where(np.isinf(values), 0, 1 / (depth + offset))


def _with_offset(inverse: Array, rays: Array) -> Array:
    """Of nearness with an unknown offset. A wrong one skews rooms, so take what is squarest."""
    is_farthest = inverse < SKY_LEVEL
    may_be_sky = is_farthest[0].mean() > SKY_SHARE
    planes = planes_of(rays, np.where(is_farthest & may_be_sky, 0, inverse + USUAL_OFFSET))
    usual = 0 if may_be_sky else USUAL_OFFSET
    habit = HABIT * np.abs(np.log((_OFFSETS + 0.05) / (usual + 0.05)))
    offset = _OFFSETS[np.argmax(squareness(planes, _OFFSETS - USUAL_OFFSET) - habit)]
    if may_be_sky and offset < 4 * SKY_LEVEL:
        return np.where(is_farthest, 0, inverse + offset)
    return inverse + offset
