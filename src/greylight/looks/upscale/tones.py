"""Tones, made from buffers that any engine has. Our renderer draws its own: see `tones.wgsl`.

A tone is four bytes: the square root of the albedo, and a signature of the normal and the depth.
Only its jumps from pixel to pixel are used, so any unit of depth and any space of normals will do.
"""

import numpy as np

from greylight.arrays import Array

SIGNED_BY = np.array([0.45, 0.8, 0.39], np.float32)  # gives each face of a box another signature


def tones_of(depth: Array, normal: Array, albedo: Array | None) -> Array:
    """(H, W, 4) uint8. A depth that is not a finite number over 0 is sky, which is all zeros."""
    depth = np.ascontiguousarray(depth, np.float32)
    zigzag = np.abs((depth.view(np.uint32) >> 8 & 0xFFFF).astype(np.float32) / 0xFFFF - 0.5)
    facing = np.nan_to_num(np.einsum("...i,i", np.asarray(normal, np.float32), SIGNED_BY))
    tones = np.zeros((*depth.shape, 4), np.uint8)
    tones[..., 3] = (0.35 + 0.28 * facing.clip(-1, 1) + 0.6 * zigzag) * 255 + 0.5
    if albedo is not None:
        tones[..., :3] = np.sqrt(np.fmin(np.fmax(albedo, 0), 1), dtype=np.float32) * 255 + 0.5
    tones[~(np.isfinite(depth) & (depth > 0))] = 0
    return tones
