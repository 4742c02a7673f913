"""COLMAP's camera models, and photographs redrawn as a pinhole would have taken them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates

from greylight.arrays import Array
from greylight.errors import GreylightError, suggest

MODELS = {
    "SIMPLE_PINHOLE": "f cx cy",
    "PINHOLE": "fx fy cx cy",
    "SIMPLE_RADIAL": "f cx cy k1",
    "RADIAL": "f cx cy k1 k2",
    "OPENCV": "fx fy cx cy k1 k2 p1 p2",
    "OPENCV_FISHEYE": "fx fy cx cy k1 k2 k3 k4",
    "FULL_OPENCV": "fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6",
    "SIMPLE_RADIAL_FISHEYE": "f cx cy k1",
    "RADIAL_FISHEYE": "f cx cy k1 k2",
}
"""Each one's parameters, in their order in a file."""
TERMS = ("k1", "k2", "k3", "k4", "k5", "k6", "p1", "p2")
_ZOOMS = 1.005 ** np.arange(140)  # tried in turn, until no edge of the picture is left empty


class Lens(NamedTuple):
    """In pixels from the top left corner of a picture of `size`."""

    size: tuple[float, float]
    focal: tuple[float, float]
    centre: tuple[float, float]
    terms: tuple[float, ...] = (0.0,) * len(TERMS)
    is_fisheye: bool = False

    def bent(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Where it puts a ray that goes so far right and down for each unit ahead."""
        k1, k2, k3, k4, k5, k6, p1, p2 = self.terms
        r2 = x * x + y * y
        if self.is_fisheye:
            r = np.sqrt(r2 + 1e-18)
            a2 = np.arctan(r) ** 2
            gain = np.arctan(r) / r * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4))))
        else:
            gain = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        x, y = (
            x * gain + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
            y * gain + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
        )
        return x * self.focal[0] + self.centre[0], y * self.focal[1] + self.centre[1]

    def resized(self, size: tuple[int, int]) -> "Lens":
        x, y = size[0] / self.size[0], size[1] / self.size[1]
        (fx, fy), (cx, cy) = self.focal, self.centre
        return self._replace(size=size, focal=(fx * x, fy * y), centre=(cx * x, cy * y))


def parameters_of(model: str, where: str) -> list[str]:
    if model not in MODELS:
        raise GreylightError(
            f"{where}: the camera model {model} is not read. Undistort the photographs first, "
            f"with `colmap image_undistorter`. {suggest(model, MODELS)}"
        )
    return MODELS[model].split()


def lens_of(model: str, size: tuple[float, float], values: Sequence[float], where: str) -> Lens:
    """Raises ValueError for a wrong number of values."""
    given = dict(zip(parameters_of(model, where), values, strict=True))
    focal = (given["f"], given["f"]) if "f" in given else (given["fx"], given["fy"])
    terms = tuple(given.get(name, 0.0) for name in TERMS)
    return Lens(size, focal, (given["cx"], given["cy"]), terms, "FISHEYE" in model)


def undistorted(pixels: Array, lens: Lens) -> tuple[Array, Lens]:
    """(H, W, 4) uint8 of the same size, and the pinhole that it is now seen through."""
    if not (lens.is_fisheye or any(lens.terms)):
        return pixels, lens
    height, width = pixels.shape[:2]
    rows, columns = np.mgrid[:height, :width] + 0.5
    x, y = (columns - lens.centre[0]) / lens.focal[0], (rows - lens.centre[1]) / lens.focal[1]
    rim = np.ones((height, width), bool)
    rim[1:-1, 1:-1] = False
    for zoom in _ZOOMS.tolist():
        u, v = lens.bent(x[rim] / zoom, y[rim] / zoom)
        if min(u.min(), v.min(), width - u.max(), height - v.max()) >= 0:
            break
    places = np.array(lens.bent(x / zoom, y / zoom)[::-1]) - 0.5
    bands = [map_coordinates(pixels[..., k], places, order=1, mode="nearest") for k in range(4)]
    focal = lens.focal[0] * zoom, lens.focal[1] * zoom
    return np.dstack(bands), Lens(lens.size, focal, lens.centre)
