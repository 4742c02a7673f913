"""One flat splat for each pixel, covering just the patch of surface that the pixel saw."""

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from greylight.arrays import Array
from greylight.splats.lift.edges import slopes
from greylight.splats.value import Splats

SPREAD_PX = 0.62  # less, and the background shows between splats from close by; more blurs
FLATNESS = 0.05  # a disc's thickness, over its lesser radius
SHOWING_PX = 0.8  # its nearer neighbours hide part of a disc: how far off centre the rest lies
MOST_STRETCH = 16.0  # of a disc that is seen edge on: a floor at 16 times the eye's height


def discs_of(pixels: Array, rays: Array, nearness: Array, kept: Array, focal: float) -> Splats:
    """In the camera's space. `pixels` is RGBA bytes, and `kept` says which of them to lift."""
    near = nearness[kept][:, None]
    positions = rays[kept] / near
    growth = slopes(nearness)[kept] / near
    stretch = np.linalg.norm(growth, axis=1, keepdims=True) * focal
    growth *= MOST_STRETCH / np.maximum(stretch, MOST_STRETCH)
    across = [1 / focal, 0, 0] / near - positions * growth[:, :1]
    down = [0, -1 / focal, 0] / near - positions * growth[:, 1:]

    # The axes of the ellipse that has these two as conjugate radii.
    lean = np.vecdot(across, across) - np.vecdot(down, down)
    angle = 0.5 * np.arctan2(2 * np.vecdot(across, down), lean)[:, None]
    major = across * np.cos(angle) + down * np.sin(angle)
    minor = down * np.cos(angle) - across * np.sin(angle)
    radii = np.linalg.norm([major, minor], axis=2)
    major, minor = major / radii[0, :, None], minor / radii[1, :, None]
    axes = np.stack([major, minor, np.cross(major, minor)], axis=2)
    return Splats(
        positions,
        SPREAD_PX * np.column_stack([*radii, FLATNESS * radii[1]]),
        np.roll(Rotation.from_matrix(axes).as_quat(), 1, axis=1),
        pixels[kept, 3] / 255,
        _colors(pixels, nearness, kept, growth),
        np.zeros((len(positions), 0, 3)),
    )


def _colors(pixels: Array, nearness: Array, kept: Array, growth: Array) -> Array:
    """(N, 3): the picture where each disc will show, unless that is another surface."""
    slope = np.linalg.norm(growth, axis=1)
    places = np.nonzero(kept) - SHOWING_PX * growth.T[::-1] / (slope + 1e-6)
    planes = (nearness, *pixels.transpose(2, 0, 1)[:3])
    there, *rgb = (
        ndimage.map_coordinates(plane, places, np.float32, order=1, mode="nearest")
        for plane in planes
    )
    is_same = np.abs(there / nearness[kept] - 1) < 2 * slope + 0.005
    return np.where(is_same[:, None], np.transpose(rgb), pixels[kept, :3]) / 255
