"""How much a picture changes from frame to frame, once the motion is taken out."""

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from greylight.arrays import Array

SAME_DEPTH = 0.1  # as a share. It allows for the camera's own step, and tells an occluder apart
LOST_DETAIL_PX = 2.5  # resampling changes what is finer than this, though nothing flickered


def changes(
    picture: Array, depth: Array, motion: Array, before: Array, depth_before: Array
) -> tuple[Array, Array]:
    """Each point's colour less what it was, (H, W, C), and whether it showed then too, (H, W).

    `motion` is in pixels, right and down, to where each point was. The sky is left out.
    """
    rows, columns = np.indices(depth.shape, np.float32)
    places = np.stack([rows + motion[..., 1], columns + motion[..., 0]])
    planes = np.moveaxis(before.astype(np.float32), -1, 0)
    warped = np.stack([map_coordinates(plane, places, order=1) for plane in planes], -1)
    was = map_coordinates(depth_before, places, order=0, cval=-1)
    with np.errstate(invalid="ignore"):  # the sky's depth, less itself
        return picture - warped, (np.abs(was - depth) < SAME_DEPTH * depth) & np.isfinite(depth)


def flicker_map(change: Array, seen: Array) -> Array:
    """(H, W): the size of those changes, without what resampling a fine texture makes of them."""
    sides = LOST_DETAIL_PX, LOST_DETAIL_PX, 0
    return np.abs(gaussian_filter(change * seen[..., None], sides, truncate=2)).mean(-1) * seen
