"""A frame's indirect light on a small grid: hints from what it and earlier frames show, refined."""

import os
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.kernels import kernel
from greylight.looks.enhance.hints import Hints, hints_of
from greylight.looks.enhance.optics import Lens, Pose
from greylight.looks.enhance.points import Points, centres, grid_for
from greylight.looks.enhance.surfaces import Surfaces
from greylight.looks.enhance.surroundings import Surroundings
from greylight.models.network import Network

Refiner = Callable[[Hints], Array]
"""To the bounce light, shaped as `Hints.bounce`."""

INPUT_NAMES = ("features", "bounce")
MOST_LUX = 16.0  # exposed. What shows more for its albedo is a lamp, whose light is direct already
FLAT_SHARE = 0.75  # of a picture with no albedo, that is taken to be ambient
PLATEAU, PLATEAU_WIDTH = 0.04, 0.04  # so many points with so nearly the same, lowest light
LEAST_SPREAD = 0.1  # of their normals: direct light is even only on one flat surface


class Lighting(NamedTuple):
    """float32, `[rows, columns, 3]`, as seen from `pose`."""

    position: Array
    normal: Array
    indirect: Array  # what matte white would show
    shown: Array  # by the engine
    ambient: Array  # (3,): the engine's own, which that replaces
    lens: Lens
    pose: Pose


def enhance_network(folder: str | os.PathLike[str] | None) -> Refiner:
    """The trained network, from a folder of weights or else the shipped ones."""
    network = Network("enhance", INPUT_NAMES, folder)

    def refine(hints: Hints) -> Array:
        guess = hints.bounce[None]
        return np.maximum(network.answer(guess.shape, hints.features[None], guess)[0], 0)

    return refine


@kernel
def _average(light: Array, albedo: Array, depth: Array, hidden: Array, out: Points) -> None:
    """The mean light and albedo of each cell's pixels that lie at about its point's depth."""
    rows, columns = out.position.shape[:2]
    height, width = depth.shape
    for y in range(rows):
        top, bottom = y * height // rows, -(-(y + 1) * height // rows)
        for x in range(columns):
            left, right = x * width // columns, -(-(x + 1) * width // columns)
            own, count, step = out.position[y, x, 2], 1e-9, 1 + (bottom - top) // 8
            for row in range(top, bottom, step):
                for column in range(left, right, step):
                    if abs(depth[row, column] - own) <= 0.2 * own and not hidden[row, column]:
                        count += 1.0
                        for c in range(3):
                            out.light[y, x, c] += light[row, column, c]
                            out.albedo[y, x, c] += albedo[row, column, c]
            for c in range(3):
                out.light[y, x, c] /= count
                out.albedo[y, x, c] /= count


def points_of(frame: Surfaces) -> Points:
    """Masked pixels may be a HUD, so they neither give light nor take it away."""
    height, width = frame.depth.shape
    columns, rows = grid_for(width, height)
    x, y = (centres(columns) * width).astype(int), (centres(rows) * height).astype(int)[:, None]
    hidden = np.zeros((height, width), bool) if frame.mask is None else frame.mask
    depth = frame.depth[y, x] * ~hidden[y, x]
    position = frame.lens.lift((x + 0.5) / width, (y + 0.5) / height, depth)
    points = Points(position, frame.normal[y, x], *np.zeros((2, rows, columns, 3), np.float32))
    _average(frame.light, frame.albedo, frame.depth, hidden, points)
    return points


def flat_ambient(points: Points) -> Array | None:
    """(3,): the constant light that the engine gave its shadows; None if this view cannot tell."""
    clear = points.solid & (points.albedo.min(axis=-1) > 0.02)
    if clear.sum() < 100:
        return None
    lux = points.light[clear] / points.albedo[clear]
    level = lux.mean(axis=1)
    lowest = np.percentile(level, 100 * PLATEAU / 2)
    if lowest < 0.01 * level.mean():
        return np.zeros(3, np.float32)
    even = np.abs(level - lowest) <= PLATEAU_WIDTH * lowest
    if even.mean() < PLATEAU or points.normal[clear][even].var(axis=0).sum() < LEAST_SPREAD:
        return None
    return np.median(lux[even], axis=0)


class Lighter:
    def __init__(self, refine: Refiner, ambient: float | None) -> None:
        """`ambient` is the engine's flat light, as it shows on white. None looks for it."""
        self._refine, self._surroundings, self._looks = refine, Surroundings(), ambient is None
        self._ambient = np.full(3, ambient or 0.0, np.float32)

    def forget(self) -> None:
        self._surroundings.forget()

    def light(self, frame: Surfaces, pose: Pose) -> Lighting:
        points = points_of(frame)
        solid, shown = points.solid[..., None], points.light
        if frame.flat_light is not None:
            self._ambient = np.full(3, FLAT_SHARE * frame.flat_light, np.float32)
        elif self._looks and frame.has_albedo and (found := flat_ambient(points)) is not None:
            self._ambient = found
        ambient = self._ambient
        direct = np.clip(points.light - points.albedo * ambient, 0, MOST_LUX * points.albedo)
        points = points._replace(light=np.where(solid, direct, points.light))
        hints = hints_of(points, self._surroundings.discs(points, frame.lens, pose), frame.lens)
        indirect = self._refine(hints).transpose(1, 2, 0) * solid
        if ambient.any() and solid.any():
            # An ambient also stands for the sky and for light unseen. What the bounce does not
            # account for stays, but no longer reaches into corners.
            accounted = indirect.sum() / (solid.sum() * ambient.sum())
            if frame.flat_light is not None:
                indirect /= max(accounted, 1)
            indirect += max(1 - accounted, 0) * hints.openness[..., None] * ambient
        indirect = np.ascontiguousarray(indirect, np.float32)
        return Lighting(*points[:2], indirect, shown, ambient, frame.lens, pose)
